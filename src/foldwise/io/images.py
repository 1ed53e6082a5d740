"""Volumes and surfaces, in and out."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foldwise.errors import InputError
from foldwise.io.files import reading
from foldwise.io.samples import Samples, as_matrix
from foldwise.layout import VOLUME_AXES, Grid, Layout

if TYPE_CHECKING:
    import xarray as xr
    from nibabel.nifti1 import Nifti1Image


def is_volume(data: Any) -> bool:
    return hasattr(data, "dataobj") and hasattr(data, "affine")


def is_surface(data: Any) -> bool:
    return hasattr(data, "darrays") or (hasattr(data, "mesh") and hasattr(data, "data"))


def from_volume(image: Any, mask: Any) -> Samples:
    """Read a 4-D image, or a 3-D one as a single sample."""
    grid = _grid(image)
    if is_volume(mask):
        if not grid.matches(_grid(mask)):
            raise InputError(
                f"The mask is on another grid than the data. The mask has {_grid(mask)}; the data "
                f"have {grid}. Resample it, for example with nilearn.image.resample_to_img."
            )
        mask = _voxels(mask)
    inside = _inside(mask, grid.shape)
    voxels = _voxels(image).reshape(*grid.shape, -1)
    values = (voxels.reshape(-1, voxels.shape[-1]) if inside is None else voxels[inside]).T
    stored = image.get_data_dtype()
    if stored.kind in "iu" and stored.itemsize <= 2:
        values = values.astype(np.float32)
    axes = {name: pd.RangeIndex(n) for name, n in zip(VOLUME_AXES, grid.shape, strict=True)}
    return Samples(as_matrix(values), Layout(axes, inside, attrs={"affine": grid.affine.ravel()}))


def from_surface(image: Any, mask: Any) -> Samples:
    """Read a GIFTI image or a nilearn SurfaceImage, whose parts follow one another."""
    vertices = _vertices(image)
    inside = _inside(_vertices(mask) if is_surface(mask) else mask, vertices.shape[:1])
    attrs: dict[str, Any] = {}
    if not hasattr(image, "darrays"):
        parts = dict(sorted(image.data.parts.items()))
        attrs = {"parts": " ".join(parts), "part_sizes": [len(part) for part in parts.values()]}
    values = as_matrix((vertices if inside is None else vertices[inside]).T)
    return Samples(values, Layout({"vertex": pd.RangeIndex(len(vertices))}, inside, attrs=attrs))


def to_image(array: xr.DataArray) -> Nifti1Image:
    """Turn a map over (x, y, z) into a NIfTI image. Leading axes become the fourth."""
    import nibabel

    if not is_volume_map(array):
        raise InputError(
            f"An image needs axes x, y and z and an affine attribute, but this has {array.dims}."
        )
    voxels = array.transpose(*VOLUME_AXES, ...).to_numpy().astype(np.float32)
    if voxels.ndim > 4:
        voxels = voxels.reshape(*voxels.shape[:3], -1)
    affine = np.reshape(array.attrs["affine"], (4, 4))
    image = nibabel.Nifti1Image(voxels, affine)  # type: ignore[no-untyped-call]
    image.header.set_xyzt_units("mm")  # type: ignore[no-untyped-call]
    return image


def is_volume_map(array: xr.DataArray) -> bool:
    return set(VOLUME_AXES) <= set(array.dims) and "affine" in array.attrs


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


def _inside(mask: Any, shape: tuple[int, ...]) -> NDArray[np.bool_] | None:
    if mask is None:
        return None
    array = np.asarray(mask)
    if array.dtype.kind not in "biuf":
        raise InputError("The mask must be a Boolean array, or an image of the data's kind.")
    if array.shape[: len(shape)] != shape or array.size != np.prod(shape):
        raise InputError(f"The mask has shape {array.shape}, but one sample has shape {shape}.")
    inside: NDArray[np.bool_] = ((array != 0) & ~np.isnan(array)).reshape(shape)
    if not inside.any():
        raise InputError("The mask is empty: all its values are 0.")
    return inside
