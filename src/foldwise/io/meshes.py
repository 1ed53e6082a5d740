"""The geometry of cortical surfaces."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foldwise import _core
from foldwise.errors import InputError
from foldwise.io.files import existing_file, is_path, open_file, reading
from foldwise.io.hemispheres import side_of


def read_mesh(mesh: Any, n_vertices: int) -> tuple[NDArray[np.float64], Any]:
    """Each vertex's coordinates and neighbours."""
    points, triangles = read_geometry(mesh, n_vertices)
    return points, _core.adjacent_vertices(n_vertices, triangles.ravel())


def read_geometry(mesh: Any, n_vertices: int) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """The coordinates and the triangles. Parts follow one another, left before right."""
    points, corners = np.empty((0, 3)), np.empty(0, np.int64)
    for own_points, triangles in map(_read_part, mesh_parts(mesh)):
        corners = np.append(corners, triangles.astype(np.int64) + len(points))
        points = np.concatenate([points, own_points])
    if len(points) != n_vertices:
        raise InputError(
            f"The mesh has {len(points)} vertices, but the data have {n_vertices}. "
            "Use the mesh that they were sampled on."
        )
    return points, corners.reshape(-1, 3)


def mesh_parts(mesh: Any) -> list[Any]:
    """Left before right. Files whose names do not tell are taken to be in that order."""
    parts = getattr(mesh, "parts", mesh)
    if isinstance(parts, Mapping):
        return [parts[name] for name in sorted(parts)]
    if not (isinstance(mesh, list | tuple) and mesh and all(map(is_path, mesh))):
        return [mesh]
    return sorted(mesh, key=lambda path: side_of(path) == "r")


def _read_part(part: Any) -> tuple[NDArray[Any], NDArray[Any]]:
    if is_path(part):
        part = open_file(part) if Path(part).suffix.lower() == ".gii" else _read_freesurfer(part)
    if hasattr(part, "darrays"):
        part = part.agg_data(("pointset", "triangle"))
    elif hasattr(part, "faces"):
        part = (part.coordinates, part.faces)
    if isinstance(part, tuple | list) and len(part) == 2:
        points, triangles = map(np.asarray, part)
        shaped = points.shape[1:] == triangles.shape[1:] == (3,)
        if shaped and points.dtype.kind in "fiu" and triangles.dtype.kind in "iu":
            if triangles.size and not 0 <= triangles.min() <= triangles.max() < len(points):
                raise InputError(
                    f"The mesh's triangles must number its vertices from 0 to {len(points) - 1}, "
                    f"but go from {triangles.min()} to {triangles.max()}."
                )
            return points, triangles
    raise InputError(
        "mesh must be a GIFTI or FreeSurfer file of a surface's geometry, a nilearn mesh, or "
        '(coordinates, triangles) with three columns each; for two, {"left": ..., "right": ...}.'
    )


def _read_freesurfer(path: Any) -> Any:
    from nibabel.freesurfer import io

    with reading(path):
        return io.read_geometry(existing_file(path))  # type: ignore[no-untyped-call]
