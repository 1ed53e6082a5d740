"""Reading volumes and surfaces, and the masks and atlases that lie over them."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foldwise.errors import InputError
from foldwise.io.files import is_path, open_file, reading
from foldwise.io.samples import Samples, as_matrix
from foldwise.layout import VOLUME_AXES, Grid, Layout


def is_volume(data: Any) -> bool:
    return hasattr(data, "dataobj") and hasattr(data, "affine")


def is_surface(data: Any) -> bool:
    return hasattr(data, "darrays") or (hasattr(data, "mesh") and hasattr(data, "data"))


def from_volume(image: Any, mask: Any) -> Samples:
    """Read a 4-D image, or a 3-D one as a single sample."""
    grid = _grid(image)
    axes = {name: pd.RangeIndex(n) for name, n in zip(VOLUME_AXES, grid.shape, strict=True)}
    layout = Layout(axes, attrs={"affine": grid.affine.ravel(), **_header_forms(image.header)})
    if mask is not None:
        layout = replace(layout, mask=read_mask(mask, "mask", layout))
    values = _gather(_voxels(image).reshape(*grid.shape, -1), layout)
    stored = image.get_data_dtype()
    if stored.kind in "iu" and stored.itemsize <= 2:
        values = values.astype(np.float32)
    return Samples(as_matrix(values), layout)


def from_surface(image: Any, mask: Any) -> Samples:
    """Read a GIFTI image or a nilearn SurfaceImage, whose parts follow one another."""
    vertices = _vertices(image)
    attrs: dict[str, Any] = {}
    if not hasattr(image, "darrays"):
        parts = dict(sorted(image.data.parts.items()))
        attrs = {"parts": " ".join(parts), "part_sizes": [len(part) for part in parts.values()]}
    elif structure := image.meta.get("AnatomicalStructurePrimary"):
        attrs = {"structure": structure}
    axes = {"vertex": pd.RangeIndex(len(vertices))}
    layout = Layout(axes, attrs=attrs, mesh=getattr(image, "mesh", None))
    if mask is not None:
        layout = replace(layout, mask=read_mask(mask, "mask", layout))
        vertices = vertices[layout.mask]
    return Samples(as_matrix(vertices.T), layout)


def read_overlay(source: Any, name: str, layout: Layout) -> NDArray[Any]:
    """A number for each place of the layout, from an image, an array or a path to one."""
    source = open_file(source) if is_path(source) else source
    if is_volume(source):
        if layout.grid is not None and not layout.grid.matches(_grid(source)):
            raise InputError(
                f"The {name} is on another grid than the data. The {name} has {_grid(source)}; the "
                f"data have {layout.grid}. Resample it, for example with "
                "nilearn.image.resample_to_img."
            )
        source = _voxels(source)
    array, shape = np.asarray(_vertices(source) if is_surface(source) else source), layout.shape
    if array.dtype.kind not in "biuf":
        raise InputError(
            f"The {name} must be an array of Booleans or numbers, or an image of the data's kind."
        )
    if array.shape[: len(shape)] != shape or array.size != np.prod(shape):
        raise InputError(f"The {name} has shape {array.shape}, but one sample has shape {shape}.")
    return array.reshape(shape)


def read_mask(source: Any, name: str, layout: Layout) -> NDArray[np.bool_]:
    array = read_overlay(source, name, layout)
    inside = np.ascontiguousarray((array != 0) & ~np.isnan(array))
    if not inside.any():
        raise InputError(f"The {name} is empty: all its values are 0.")
    return inside


def _header_forms(header: Any) -> dict[str, Any]:
    """What a NIfTI header says of its space, beyond the affine."""
    if not hasattr(header, "get_qform"):
        return {}
    qform, code = header.get_qform(coded=True)
    return {
        "sform_code": int(header["sform_code"]),
        "qform_code": int(code),
        "qform": (qform if code else header.get_best_affine()).ravel(),
    }


def _gather(voxels: NDArray[Any], layout: Layout) -> NDArray[Any]:
    """(n_samples, n_features), reading the memory in the order in which it lies."""
    n_samples = voxels.shape[-1]
    if voxels.flags.c_contiguous:
        series = voxels.reshape(-1, n_samples)
        whole = layout.n_features == len(series)
        return (series if whole else series.take(layout.places, axis=0)).T
    place = np.unravel_index(layout.places, layout.shape)
    if not voxels.flags.f_contiguous:
        return np.asarray(voxels[place].T)
    # A volume is read in its own order, and put in the features' order once it is in the cache.
    stored, order = np.unique(
        np.ravel_multi_index(place, layout.shape, order="F"), return_inverse=True
    )
    values = np.empty((n_samples, len(stored)), voxels.dtype)
    for volume, row in zip(voxels.T.reshape(n_samples, -1), values, strict=True):
        volume.take(stored, mode="clip").take(order, out=row, mode="clip")  # "raise" would buffer
    return values


def _grid(image: Any) -> Grid:
    if len(image.shape) < 3 or sum(n > 1 for n in image.shape[3:]) > 1:
        raise InputError(f"An image must be 3-D or 4-D, but this one has shape {image.shape}.")
    affine = image.header.get_best_affine() if image.affine is None else image.affine
    return Grid(tuple(image.shape[:3]), np.asarray(affine, dtype=np.float64))


def _voxels(image: Any) -> NDArray[Any]:
    with reading(image.get_filename() or "the image"):
        return np.asarray(image.dataobj)


def _vertices(image: Any) -> NDArray[Any]:
    """Return (n_vertices, n_samples)."""
    if not hasattr(image, "darrays"):
        joined = np.concatenate([part for _, part in sorted(image.data.parts.items())])
        return joined.reshape(len(joined), -1)
    sizes = {len(array.data) for array in image.darrays}
    if image.get_arrays_from_intent("pointset") or len(sizes) != 1:
        raise InputError(
            f"{image.get_filename() or 'The GIFTI image'} does not hold one value per vertex and "
            "sample. Use the functional or shape file, not the mesh."
        )
    return np.column_stack([array.data for array in image.darrays])
