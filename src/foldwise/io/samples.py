"""Samples as a matrix, with whatever else their source says about them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foldwise.errors import InputError
from foldwise.findings import Finding
from foldwise.io.columns import require_names
from foldwise.io.sensors import sensor_attrs
from foldwise.layout import Layout
from foldwise.memory import require_memory

AXES = {2: ("feature",), 3: ("channel", "time"), 4: ("channel", "frequency", "time")}


@dataclass(frozen=True, eq=False)
class Samples:
    values: NDArray[Any]  # (n_samples, n_features), as `as_matrix` returns it
    layout: Layout
    index: pd.Index | None = None
    columns: pd.DataFrame | None = None  # side columns, with string names
    implied: Mapping[str, NDArray[Any]] = field(default_factory=dict)  # yield to real columns
    kept: tuple[NDArray[np.bool_], ...] = ()  # of each run's events, those that gave an epoch
    notes: tuple[Finding, ...] = ()  # what was decided in reading


def as_matrix(array: NDArray[Any]) -> NDArray[Any]:
    """Flatten each sample to native float32 or float64, copying only if that is unavoidable."""
    if array.ndim < 2 or array.size == 0:
        raise InputError(
            f"X has shape {array.shape}, but needs samples on its first axis and features on the "
            "others. For a single feature, use X.reshape(-1, 1)."
        )
    if array.dtype.kind == "c":
        raise InputError("X holds complex numbers. Decode their power, or their two parts.")
    if array.dtype.kind not in "biufO":
        raise InputError(f"X must hold numbers, but its type is {array.dtype}.")
    single = array.dtype.kind == "f" and array.dtype.itemsize == 4
    if array.dtype != np.float64 and not single:
        require_memory(
            8 * array.size, "The data, as floating-point numbers,", "Use a part of them."
        )
    try:
        floats = np.require(array, np.float32 if single else np.float64, "A")
    except (TypeError, ValueError) as error:
        raise InputError(f"X must hold only numbers: {error}") from error
    return np.asarray(floats).reshape(len(array), -1)


def from_array(data: Any) -> Samples:
    if hasattr(data, "toarray"):
        raise InputError("X is a sparse matrix. Pass X.toarray().")
    if isinstance(data, np.ma.MaskedArray):
        data = np.where(np.ma.getmaskarray(data), np.nan, data.data)
    try:
        array = np.asarray(data)
    except ValueError as error:
        raise InputError("The samples in X differ in shape.") from error
    if array.ndim == 0 or array.ndim > max(AXES):
        found = f"a {type(data).__name__}" if array.ndim == 0 else f"of shape {array.shape}"
        raise InputError(
            f"X must be an array of 2 to 4 axes, a table, epochs, an image or a path, not {found}."
        )
    values = as_matrix(array)
    axes = zip(AXES[array.ndim], array.shape[1:], strict=True)
    return Samples(values, Layout({name: pd.RangeIndex(n) for name, n in axes}))


def from_xarray(array: Any) -> Samples:
    """The first axis holds the samples; its coordinates are side columns."""
    values = as_matrix(array.to_numpy())
    first, *others = array.dims
    axes = {str(dim): array.get_index(dim).to_flat_index() for dim in others}
    units = {str(dim): array[dim].attrs["units"] for dim in others if "units" in array[dim].attrs}
    attrs = {"affine": np.ravel(array.attrs["affine"])} if "affine" in array.attrs else {}
    columns = {str(name): c.to_numpy() for name, c in array.coords.items() if c.dims == (first,)}
    index = array.indexes.get(first)
    if index is not None and index.dtype.kind in "iu":
        index = index.rename(None)  # xarray names every index, also mere row numbers
    layout = Layout(axes, units=units, attrs=attrs)
    return Samples(values, layout, index, pd.DataFrame(columns) if columns else None)


def data_channels(info: Any, exclude: Collection[str] = ()) -> NDArray[np.int64]:
    import mne

    kinds = dict.fromkeys(("meg", "eeg", "csd", "seeg", "ecog", "dbs", "fnirs"), True)
    left_out = [*info["bads"], *require_names(exclude, info["ch_names"])]
    picks: NDArray[np.int64] = mne.pick_types(info, **kinds, ref_meg=False, exclude=left_out)
    if len(picks) == 0:
        raise InputError(
            "There are no good data channels. Check info['bads'] and the channel types."
        )
    return picks


def from_epochs(epochs: Any, exclude: Collection[str] = ()) -> Samples:
    """Take the good data channels of mne.Epochs, an EpochsTFR or an EpochsSpectrum."""
    import mne

    picks = data_channels(epochs.info, exclude)
    axes = {"channel": pd.Index([epochs.ch_names[i] for i in picks])}
    if isinstance(epochs, mne.BaseEpochs):
        data = epochs.get_data(copy=False, verbose="error")  # may drop epochs, so it comes first
    else:
        is_spectrum = isinstance(epochs, mne.time_frequency.EpochsSpectrum)
        data = epochs.get_data("all", exclude=()) if is_spectrum else epochs.data
        axes["frequency"] = pd.Index(epochs.freqs, dtype=float)
    if hasattr(epochs, "times"):
        axes["time"] = pd.Index(epochs.times)
    if data.ndim > len(axes) + 1:
        raise InputError("X has an axis of tapers or segments. Compute power, averaged over them.")
    adjacent = picks[-1] - picks[0] + 1 == len(picks)
    values = as_matrix(data[:, slice(picks[0], picks[-1] + 1) if adjacent else picks])

    names = {code: name for name, code in epochs.event_id.items()}
    events = np.array([names.get(code, str(code)) for code in epochs.events[:, 2]], dtype=object)
    metadata = epochs.metadata
    return Samples(
        values,
        Layout(
            axes, units={"time": "s", "frequency": "Hz"}, attrs=sensor_attrs(epochs.info, picks)
        ),
        index=None if metadata is None else metadata.index,
        columns=None if metadata is None else metadata.rename(columns=str),
        implied={"event": events},
    )


def stack(runs: Sequence[Samples], names: Sequence[str]) -> Samples:
    """Put runs one after another. Column "run" numbers them from 1."""
    first = runs[0]
    if len(runs) == 1:
        return first
    for run, name in zip(runs[1:], names[1:], strict=True):
        if reason := first.layout.mismatch(run.layout):
            raise InputError(f"{names[0]} and {name} cannot be stacked as runs: {reason}.")
    sizes = [len(run.values) for run in runs]
    implied = {
        name: np.concatenate([run.implied[name] for run in runs])
        for name in first.implied
        if all(name in run.implied for run in runs)
    }
    require_memory(2 * sum(run.values.nbytes for run in runs), "Joining the runs", "Use fewer.")
    if max(sizes) > 1:
        implied["run"] = np.repeat(np.arange(1, len(runs) + 1), sizes)
    frames = [
        pd.DataFrame(index=range(size)) if run.columns is None else run.columns
        for run, size in zip(runs, sizes, strict=True)
    ]
    values = np.concatenate([run.values for run in runs])
    return Samples(values, first.layout, None, pd.concat(frames, ignore_index=True), implied)
