"""Putting the samples of a stored array first. MATLAB has no rule for where they are."""

import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from foldwise.errors import InputError
from foldwise.io.arrays import Stored
from foldwise.io.samples import AXES

_SYNONYMS = {
    "sample": ("samples", "trial", "trials", "epoch", "epochs", "rpt", "participant", "subject"),
    "channel": ("channels", "chan", "sensor", "sensors", "electrode", "electrodes"),
    "time": ("times",),
    "frequency": ("frequencies", "freq", "freqs"),
    "feature": ("features",),
}
_AXIS_OF = {word: axis for axis, words in _SYNONYMS.items() for word in words}


def as_samples(stored: Stored) -> Stored:
    """Stack cells, each as a sample, unless they were said to have samples of their own."""
    axes = _named_axes(stored)
    if len(stored.parts) == 1 or "sample" in (axes or ()):
        return stored
    if len({part.shape for part in stored.parts}) > 1:
        raise InputError(
            f"The cells of {stored.name} differ in shape, so they cannot be samples. If each is a "
            f'run, name its axes, as in "{stored.name}[sample,feature]".'
        )
    array = np.asarray(stored)
    if axes is None and array.ndim > 2:
        _warn_of_axes(stored, list(AXES.get(array.ndim, ())))
    return Stored(stored.name, [array], stored.beside[:1], axes and ("sample", *axes), False)


def is_unsure(stored: Any) -> bool:
    return (
        isinstance(stored, Stored)
        and stored.from_matlab
        and stored.axes is None
        and any(part.squeeze().ndim > 1 for part in stored.parts)
    )


def sample_counts(runs: Sequence[Stored]) -> dict[int, int]:
    """For each axis along which the arrays could be joined, how many samples that would give."""
    shapes = [part.squeeze().shape for run in runs for part in run.parts]
    return {
        axis: sum(shape[axis] for shape in shapes)
        for axis in range(min(map(len, shapes)))
        if len({shape[:axis] + shape[axis + 1 :] for shape in shapes}) == 1
    }


def orient(runs: Sequence[Stored], counts: Collection[int] = ()) -> list[xr.DataArray]:
    """Each part with its samples first. `counts` are numbers of samples that other inputs have."""
    unsure = [run for run in runs if is_unsure(run)]
    axis = _sample_axis(unsure, counts) if unsure else 0
    arrays = []
    for run in runs:
        for part, beside in zip(run.parts, run.beside, strict=True):
            if run.axes is not None:
                array = _with_axes(run, part)
            else:
                part = np.atleast_1d(part.squeeze() if run.from_matlab else part)
                part = np.moveaxis(part, axis if run in unsure else 0, 0)
                others = AXES.get(part.ndim, [f"dim_{k}" for k in range(1, part.ndim)])
                array = xr.DataArray(part, dims=["sample", *others])
            columns = side_columns(beside, len(array)).items()
            first = array.dims[0]
            arrays.append(
                array.assign_coords(
                    {n: (first, own.to_numpy()) for n, own in columns if n not in array.dims}
                )
            )
    return arrays


def side_columns(arrays: Mapping[str, NDArray[Any]], count: int) -> pd.DataFrame:
    """The arrays with a row for each sample. A matrix gives name_1, name_2, ..."""
    columns: dict[str, Any] = {}
    for name, array in arrays.items():
        if array.shape.count(count) != 1 or array.dtype.kind not in "biufSUO":
            continue
        matrix = np.moveaxis(array, array.shape.index(count), 0).reshape(count, -1)
        for number, column in enumerate(matrix.T, start=1):
            columns[name if matrix.shape[1] == 1 else f"{name}_{number}"] = as_labels(column)
    return pd.DataFrame(columns, index=pd.RangeIndex(count))


def as_labels(values: NDArray[Any]) -> NDArray[Any]:
    """Whole numbers as integers, whichever type the file's version stores them in."""
    if values.dtype.kind == "S":
        return np.char.decode(values, "utf-8", "replace")
    if values.dtype.kind not in "iuf":
        return values
    whole = np.all((values == np.round(values)) & (np.abs(values.astype(float)) < 2**53))
    return values.astype(np.int64 if whole else float)


def _named_axes(stored: Stored) -> tuple[str, ...] | None:
    return stored.axes and tuple(_AXIS_OF.get(axis, axis) for axis in stored.axes)


def _with_axes(stored: Stored, part: NDArray[Any]) -> xr.DataArray:
    axes = _named_axes(stored) or ()
    shape = _size(part)
    if part.ndim > len(axes):
        part = part.squeeze()
    elif stored.from_matlab:  # which drops the last axes if their length is 1
        part = part.reshape(part.shape + (1,) * (len(axes) - part.ndim))
    if part.ndim != len(set(axes)) or part.ndim != len(axes):
        raise InputError(
            f"{stored.name} is {shape}, which does not fit [{','.join(axes)}]. Give each axis a "
            "name of its own."
        )
    order = [name for name in ("sample", "channel", "frequency", "time") if name in axes]
    if "sample" not in axes:
        if "time" not in axes:
            raise InputError(f'One axis of {stored.name} must be named "sample" or "time".')
        order = ["time"]
    array = xr.DataArray(part, dims=axes).transpose(order[0], ...)
    return array.transpose(*order) if len(order) == len(axes) else array


def _sample_axis(runs: Sequence[Stored], counts: Collection[int]) -> int:
    first = replace(runs[0], parts=[runs[0].parts[0].squeeze()])
    part, possible = first.parts[0], sample_counts(runs)
    fitting = [axis for axis, count in possible.items() if not counts or count in counts]
    others = list(AXES.get(part.ndim, [f"dim_{k}" for k in range(1, part.ndim)]))
    if len(fitting) == 1:
        if part.ndim > 2:
            _warn_of_axes(first, [*others[: fitting[0]], "sample", *others[fitting[0] :]])
        return fitting[0]
    if not possible:
        sizes = dict.fromkeys(_size(own) for run in runs for own in run.parts)
        raise InputError(f"{first.name} and the other runs differ in shape: {', '.join(sizes)}.")
    reason = (
        "it is unclear which axis holds the samples"
        if fitting
        else f"gives {' or '.join(map(str, possible.values()))} samples in all, where the other "
        f"inputs have {' or '.join(map(str, counts))}. Check that they belong together"
    )
    raise InputError(
        f"{first.name} is {_size(part)}, and {reason}. Name the axes in their order, as in "
        f'"{first.name}[{",".join([*others, "sample"])}]" or '
        f'"{first.name}[{",".join(["sample", *others])}]".'
    )


def _warn_of_axes(stored: Stored, axes: list[str]) -> None:
    """The samples are certain, but not which of the other axes is time."""
    warnings.warn(
        f'{stored.name} is {_size(stored.parts[0])}, and is read as "{stored.name}'
        f'[{",".join(axes)}]". Write that, or the right order of its axes.',
        stacklevel=2,
    )


def _size(array: NDArray[Any]) -> str:
    return " × ".join(map(str, array.shape))
