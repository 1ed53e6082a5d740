"""Labelled arrays as NIfTI, GIFTI and nilearn images."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from foldwise.arguments import choose
from foldwise.errors import InputError
from foldwise.io.cifti import cifti_suffix, to_cifti
from foldwise.layout import VOLUME_AXES

if TYPE_CHECKING:
    import xarray as xr

_STRUCTURES = {"left": "CortexLeft", "right": "CortexRight"}


def is_volume_map(array: xr.DataArray) -> bool:
    return set(VOLUME_AXES) <= set(array.dims) and "affine" in array.attrs


def to_image(array: xr.DataArray) -> Any:
    """Turn a map over (x, y, z) into a NIfTI image. Leading axes become the fourth.

    A map of CIFTI data becomes a CIFTI image.
    """
    import nibabel

    if cifti_suffix(array):
        return to_cifti(array)
    if not is_volume_map(array):
        raise InputError(
            f"An image needs axes x, y and z and an affine attribute, but this has {array.dims}."
        )
    voxels = array.transpose(*VOLUME_AXES, ...).to_numpy().astype(np.float32)
    if voxels.ndim > 4:
        voxels = voxels.reshape(*voxels.shape[:3], -1)
    affine = np.reshape(array.attrs["affine"], (4, 4))
    image: Any = nibabel.Nifti1Image(voxels, affine)  # type: ignore[no-untyped-call]
    image.header.set_xyzt_units(array.attrs.get("space_unit", "mm"))
    if "qform" in array.attrs:
        image.header.set_sform(affine, int(array.attrs["sform_code"]))
        qform = np.reshape(array.attrs["qform"], (4, 4))
        image.header.set_qform(qform, int(array.attrs["qform_code"]))
    return image


def to_gifti(array: xr.DataArray, part: str | None = None) -> Any:
    """Turn a map over vertices into a GIFTI image, with an array for each entry of other axes.

    If the data had both hemispheres, `part` is "left" or "right".
    """
    from nibabel import gifti

    parts = _parts(array)
    if part is None and len(parts) == 1:
        (part,) = parts
    values = choose("part", part, parts)
    structure = _STRUCTURES.get(part or "", array.attrs.get("structure"))
    library: Any = gifti  # it has no annotations
    return library.GiftiImage(
        meta=library.GiftiMetaData({"AnatomicalStructurePrimary": structure} if structure else {}),
        darrays=[library.GiftiDataArray(row) for row in np.atleast_2d(values.T).copy()],
    )


def to_surface_image(array: xr.DataArray, mesh: Any) -> Any:
    """Turn a map of a nilearn SurfaceImage into another, on `mesh`."""
    parts = _parts(array)
    if None in parts:
        raise InputError("These data did not come from a nilearn SurfaceImage. Use to_gifti.")
    from nilearn.surface import SurfaceImage

    return SurfaceImage(mesh, parts)


def _parts(array: xr.DataArray) -> dict[str | None, NDArray[np.float32]]:
    """The (vertices[, others]) values of each hemisphere, or of None if there are no names."""
    if "vertex" not in array.dims:
        raise InputError(f"A surface image needs a vertex axis, but this has {array.dims}.")
    values = array.transpose("vertex", ...).to_numpy().astype(np.float32)
    values = values.reshape(len(values), -1) if values.ndim > 2 else values
    if "parts" not in array.attrs:
        return {None: values}
    ends = np.cumsum(array.attrs["part_sizes"])
    if ends[-1] != len(values):
        raise InputError(f"A surface image needs all {ends[-1]} vertices, not {len(values)}.")
    return dict(zip(array.attrs["parts"].split(), np.split(values, ends[:-1]), strict=True))
