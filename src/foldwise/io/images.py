"""Reading volumes and surfaces, and the masks and atlases that lie over them."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foldwise.errors import InputError
from foldwise.io.cifti import cifti_layout, is_cifti, places_in
from foldwise.io.files import is_path, open_file, reading
from foldwise.io.hemispheres import Hemispheres, join_hemispheres
from foldwise.io.samples import Samples, as_matrix
from foldwise.io.voxels import all_values, masked_values, name_of, refuse_false_header
from foldwise.layout import VOLUME_AXES, Grid, Layout

_SPACE_UNITS = {1: "meter", 3: "micron"}  # by NIfTI's codes


def is_volume(data: Any) -> bool:
    return hasattr(data, "dataobj") and hasattr(data, "affine")


def is_surface(data: Any) -> bool:
    is_nilearns = hasattr(data, "mesh") and hasattr(data, "data")
    return (
        hasattr(data, "darrays") or is_nilearns or isinstance(data, Hemispheres) or is_cifti(data)
    )


def from_volume(image: Any, mask: Any) -> Samples:
    """Read a 4-D image, AFNI's 5-D one, or a 3-D one as a single sample."""
    refuse_false_header(image)
    grid = _grid(image)
    axes = {name: pd.RangeIndex(n) for name, n in zip(VOLUME_AXES, grid.shape, strict=True)}
    layout = Layout(axes, attrs={"affine": grid.affine.ravel(), **_header_forms(image.header)})
    if mask is not None:
        layout = replace(layout, mask=read_mask(mask, "mask", layout))
    return Samples(as_matrix(masked_values(image, layout)), layout)


def from_surface(image: Any, mask: Any) -> Samples:
    """Read a CIFTI or GIFTI image, or hemispheres, which follow one another."""
    if is_cifti(image):
        vertices = all_values(image).T
        with reading(name_of(image)):
            layout = cifti_layout(image)
        if layout.shape != vertices.shape[:1]:
            raise InputError(f"Cannot read {name_of(image)}: its header and values differ in size.")
    else:
        parts = _parts(image)
        vertices = np.concatenate(list(parts.values()))
        attrs: dict[str, Any] = {}
        if not hasattr(image, "darrays"):
            attrs = {"parts": " ".join(parts), "part_sizes": [len(own) for own in parts.values()]}
        elif structure := image.meta.get("AnatomicalStructurePrimary"):
            attrs = {"structure": structure}
        axes = {"vertex": pd.RangeIndex(len(vertices))}
        layout = Layout(axes, attrs=attrs, mesh=getattr(image, "mesh", None))
    if mask is not None:
        layout = replace(layout, mask=read_mask(mask, "mask", layout))
        vertices = vertices[layout.mask]
    return Samples(as_matrix(vertices.T), layout)


def open_overlay(source: Any, name: str) -> Any:
    """What a path holds, or those of two hemispheres. Anything else stays."""
    if isinstance(source, list | tuple) and source and all(map(is_path, source)):
        source, *others = join_hemispheres(list(source))
        if others:
            raise InputError(f"The {name} must be one file, or one for each hemisphere.")
    return open_file(source) if is_path(source) else source


def read_overlay(source: Any, name: str, layout: Layout) -> NDArray[Any]:
    """A number for each place of the layout, from an image, an array or a path to one."""
    source = open_overlay(source, name)
    if is_cifti(source) and "cifti" in layout.attrs:
        places = places_in(layout, source, name)
        source = np.where(places < 0, 0, all_values(source)[..., places]).T
    if is_volume(source):
        refuse_false_header(source)
        if layout.grid is not None and not layout.grid.matches(_grid(source)):
            raise InputError(
                f"The {name} is on another grid than the data. The {name} has {_grid(source)}; the "
                f"data have {layout.grid}. Resample it, for example with "
                "nilearn.image.resample_to_img."
            )
        source = all_values(source)
    elif is_surface(source):
        source = from_surface(source, None).values.T
    array, shape = np.asarray(source), layout.shape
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
        "space_unit": _SPACE_UNITS.get(int(header["xyzt_units"]) % 8, "mm"),
        "sform_code": int(header["sform_code"]),
        "qform_code": int(code),
        "qform": (qform if code else header.get_best_affine()).ravel(),
    }


def _grid(image: Any) -> Grid:
    if len(image.shape) < 3 or sum(n > 1 for n in image.shape[3:]) > 1:
        raise InputError(
            f"An image must be 3-D or 4-D, but {name_of(image)} has shape {image.shape}."
        )
    affine = image.header.get_best_affine() if image.affine is None else image.affine
    return Grid(tuple(image.shape[:3]), np.asarray(affine, dtype=np.float64))


def _parts(image: Any) -> dict[str, NDArray[Any]]:
    """Each hemisphere as (n_vertices, n_samples)."""
    if hasattr(image, "darrays"):
        return {"": _vertices(image)}
    if not isinstance(image, Hemispheres):
        return {side: own.reshape(len(own), -1) for side, own in sorted(image.data.parts.items())}
    left, right = (_vertices(open_file(own)) for own in (image.left, image.right))
    if left.shape[1] != right.shape[1]:
        raise InputError(
            f"{image.left} has {left.shape[1]} samples, but {image.right} has {right.shape[1]}."
        )
    return {"left": left, "right": right}


def _vertices(image: Any) -> NDArray[Any]:
    sizes = {len(array.data) for array in image.darrays}
    if image.get_arrays_from_intent("pointset") or len(sizes) != 1:
        raise InputError(
            f"{image.get_filename() or 'The GIFTI image'} does not hold one value per vertex and "
            "sample. Use the functional or shape file, not the mesh."
        )
    return np.column_stack([array.data for array in image.darrays])
