"""CIFTI files, whose features are grayordinates or parcels."""

import base64
import zlib
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foldwise.errors import InputError
from foldwise.io.voxels import name_of
from foldwise.layout import Layout

# For each axis: the end of a file's name, and its NIfTI intent.
FORMATS = {
    "grayordinate": (".dscalar.nii", "ConnDenseScalar"),
    "parcel": (".pscalar.nii", "ConnParcelScalr"),
}
_MOST_XML = 2**28  # bytes


def is_cifti(data: Any) -> bool:
    return hasattr(data, "nifti_header")


def cifti_layout(image: Any) -> Layout:
    """The attribute "cifti" holds the brain models or parcels, from which a map's file is made."""
    kinds = [type(image.header.get_axis(i)).__name__ for i in range(image.ndim)]
    brain = ("BrainModelAxis", "ParcelsAxis")
    if len(kinds) != 2 or kinds[0] in brain or kinds[1] not in brain:
        raise InputError(
            f"{name_of(image)} is not a series of maps. Give a dtseries, dscalar, ptseries or "
            "pscalar file. For connectivity, give a table of the connections."
        )
    axis = image.header.get_axis(1)
    if kinds[1] == "ParcelsAxis":
        axes = {"parcel": pd.Index(axis.name.tolist())}
    else:
        axes = {"grayordinate": pd.RangeIndex(len(axis))}
    xml = _header(["map"], axis).to_xml()
    return Layout(axes, attrs={"cifti": base64.b64encode(zlib.compress(xml, 1)).decode()})


def brain_axis(text: str) -> Any:
    """nibabel's axis, from a layout's attribute."""
    from nibabel.cifti2.parse_cifti2 import Cifti2Parser

    parser: Any = Cifti2Parser()  # type: ignore[no-untyped-call]
    parser.parse(string=zlib.decompressobj().decompress(base64.b64decode(text), _MOST_XML))
    return parser.header.get_axis(1)


def structures(text: str) -> dict[str, int]:
    """Where each structure starts among a dense layout's grayordinates."""
    return {
        name.removeprefix("CIFTI_STRUCTURE_").replace("_", " ").capitalize(): places.start
        for name, places, _ in brain_axis(text).iter_structures()
    }


def places_in(layout: Layout, image: Any, name: str) -> NDArray[Any]:
    """The places of a dense mask or atlas that are the data's, or -1 where it has none."""
    ours, theirs = brain_axis(layout.attrs["cifti"]), image.header.get_axis(1)
    if ours == theirs:
        return np.arange(len(ours))
    dense = hasattr(ours, "vertex") and hasattr(theirs, "vertex")
    if dense and all(ours.nvertices.get(key, n) == n for key, n in theirs.nvertices.items()):
        volumes = [axis.affine for axis in (ours, theirs) if axis.affine is not None]
        if len(volumes) < 2 or np.allclose(volumes[0], volumes[1], atol=0.01):
            own, other = (
                pd.MultiIndex.from_arrays([axis.name, axis.vertex, *axis.voxel.T])
                for axis in (ours, theirs)
            )
            return other.get_indexer(own)
    raise InputError(f"The {name} has other grayordinates or parcels than the data. Resample it.")


def series_step(image: Any) -> float | None:
    axis = image.header.get_axis(0)
    return float(axis.step) if getattr(axis, "unit", None) == "SECOND" else None


def cifti_suffix(array: Any) -> str | None:
    """How the name of a map's file ends, if it is a CIFTI map."""
    ends = (FORMATS[axis][0] for axis in array.dims if axis in FORMATS and "cifti" in array.attrs)
    return next(ends, None)


def to_cifti(array: Any) -> Any:
    """Turn a map into a CIFTI image, with a named map for each entry of its other axes."""
    import nibabel

    (axis,) = FORMATS.keys() & set(array.dims)
    brain = brain_axis(array.attrs["cifti"])
    if array.sizes[axis] != len(brain):
        raise InputError(f"A CIFTI image needs all {len(brain)} {axis}s, not {array.sizes[axis]}.")
    others = [dim for dim in array.dims if dim != axis]
    places = pd.MultiIndex.from_product([array[dim].to_numpy() for dim in others] or [[""]])
    names = [
        ", ".join(f"{dim} {label}" for dim, label in zip(others, place, strict=False))
        or str(array.name or "map")
        for place in places
    ]
    values = array.transpose(..., axis).to_numpy().astype(np.float32).reshape(len(names), -1)
    image: Any = nibabel.Cifti2Image(values, _header(names, brain))  # type: ignore[no-untyped-call]
    image.nifti_header.set_intent(FORMATS[axis][1])
    return image


def _header(names: list[str], brain: Any) -> Any:
    from nibabel import cifti2

    library: Any = cifti2  # it has no annotations
    return library.Cifti2Header.from_axes((library.ScalarAxis(names), brain))
