"""Responses and feature spaces as matrices with the same rows, cut into trials."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foldwise.dataset import Dataset, load_dataset
from foldwise.errors import InputError
from foldwise.io.files import existing_file, is_path, is_table_path, open_file, reading
from foldwise.io.identifiers import index_identifiers
from foldwise.io.matching import Rows
from foldwise.io.samples import Samples, as_matrix, data_channels, stack
from foldwise.io.sensors import sensor_attrs
from foldwise.io.sources import read_data
from foldwise.io.variables import aligned_column
from foldwise.layout import Layout, even_step

_RAW_SUFFIXES = tuple(f"{kind}.fif" for kind in ("raw", "_sss", "_tsss", "_meg", "_eeg", "_ieeg"))


@dataclass(frozen=True, eq=False)
class Series:
    samples: Samples
    lengths: list[int] | None = None  # of its trials, if the source has any
    sfreq: float | None = None


@dataclass(frozen=True, eq=False)
class Inputs:
    data: Dataset  # the responses
    spaces: dict[str, Samples]
    trials: NDArray[np.int64]
    sfreq: float | None


def read_inputs(
    features: Any, responses: Any, *, lagged: bool, trials: Any, mask: Any, **columns: Any
) -> Inputs:
    """`columns` are the confounds, groups, table and exclude of `load_dataset`."""
    named = dict(features) if isinstance(features, Mapping) else {"features": features}
    if not named or any(not isinstance(name, str) or not name or "+" in name for name in named):
        raise InputError(
            'Name the feature spaces with text that has no "+", as in {"envelope": A}, '
            f"not {list(named)}."
        )
    listed = {name: _column_names(own) for name, own in named.items()}
    series = {
        name: _read(own, f'the feature space "{name}"', lagged)
        for name, own in named.items()
        if not listed[name]
    }
    tabular = mask is None and (isinstance(responses, pd.DataFrame) or is_table_path(responses))
    target = None if tabular else _read(responses, "the responses", lagged, mask)
    lengths = _common_lengths(series if target is None else {"the responses": target, **series})
    if lengths is not None:
        columns["groups"] = _for_each_sample(columns["groups"], lengths)
        if _is_list_of_trials(columns["confounds"]):
            columns["confounds"] = _joined(columns["confounds"])
    data = load_dataset(
        responses if target is None else target.samples,
        None,
        blocks=trials,
        reserve=[name for own in listed.values() for name in own],
        needs_target=False,
        **columns,
    )
    spaces = {
        name: _from_columns(data, own) if own else _aligned(series[name].samples, name, data)
        for name, own in listed.items()
    }
    division = data.groups if data.blocks is None else data.blocks
    if data.blocks is None and lengths is not None:
        division = pd.Series(np.repeat(np.arange(len(lengths)), lengths))
    codes = np.zeros(len(data.index), np.int64)
    if division is not None:
        codes = pd.factorize(division, use_na_sentinel=False)[0].astype(np.int64)
    if data.groups is None and codes.max() > 0:
        data = replace(data, groups=pd.Series(codes + 1, data.index, name="trial"))
    return Inputs(data, spaces, codes, None if target is None else target.sfreq)


def _column_names(source: Any) -> list[str]:
    """The names, if the source is columns of the table rather than files."""
    names = list(source) if isinstance(source, list | tuple) else [source]
    suffixes = (".npy", ".fif", ".gz", ".nii", ".gii")
    plain = all(
        isinstance(name, str) and not is_table_path(name) and not name.lower().endswith(suffixes)
        for name in names
    )
    return names if plain else []


def _from_columns(data: Dataset, names: list[str]) -> Samples:
    frame = pd.DataFrame({name: data.column(name) for name in names})
    with reading(f"the columns {', '.join(names)} as numbers"):
        values = frame.to_numpy(float, na_value=np.nan)
    return Samples(values, Layout({"feature": pd.Index(frame.columns)}))


def _is_list_of_trials(source: Any) -> bool:
    return (
        isinstance(source, list | tuple)
        and len(source) > 0
        and not any(isinstance(item, list | tuple | str) or np.isscalar(item) for item in source)
    )


def _joined(trials: Any) -> Any:
    with reading("the confounds of the trials"):
        if isinstance(trials[0], pd.DataFrame | pd.Series):
            return pd.concat(trials, ignore_index=True)
        return np.concatenate(trials)


def _read(source: Any, name: str, lagged: bool, mask: Any = None) -> Series:
    several = isinstance(source, list | tuple) and len(source) > 0 and all(map(is_path, source))
    try:
        if not (several or _is_list_of_trials(source)):
            return _read_one(source, lagged, mask)
        parts = [_read_one(part, lagged, mask) for part in source]
        if len({part.sfreq for part in parts}) > 1:
            raise InputError("The trials differ in their sampling rates.")
        samples = stack(
            [part.samples for part in parts], [f"trial {k + 1}" for k in range(len(parts))]
        )
    except InputError as error:
        raise InputError(f"In {name}: {error}") from error
    lengths = [n for part in parts for n in part.lengths or [len(part.samples.values)]]
    return Series(samples, lengths if max(lengths) > 1 else None, parts[0].sfreq)


def _read_one(source: Any, lagged: bool, mask: Any) -> Series:
    if is_path(source) and not is_table_path(source):
        is_raw = str(source).lower().removesuffix(".gz").endswith(_RAW_SUFFIXES)
        source = _open_raw(source) if is_raw else open_file(source)
    if hasattr(source, "annotations") and hasattr(source, "first_samp"):
        return _from_raw(source)
    if isinstance(source, pd.Series):
        source = source.to_frame("value" if source.name is None else source.name)
    elif isinstance(source, list | tuple) or getattr(source, "ndim", None) == 1:
        with reading("the values"):
            source = np.asarray(source)
        source = source[:, None] if source.ndim == 1 else source
    read = read_data(source, mask, ())
    if not isinstance(read, Samples):
        data = load_dataset(source, None, needs_target=False)
        read = Samples(data.values, data.layout, data.index, data.table.reset_index(drop=True))
    return _unrolled(read) if lagged and "time" in read.layout.axes else Series(read)


def _open_raw(path: Any) -> Any:
    import mne

    with reading(path):
        return mne.io.read_raw_fif(existing_file(path), verbose="error")


def _from_raw(raw: Any) -> Series:
    """The good data channels. Samples that are annotated as bad are missing."""
    picks = data_channels(raw.info)
    values = raw.get_data(picks, reject_by_annotation="NaN", verbose="error").T
    names = pd.Index([raw.ch_names[pick] for pick in picks])
    layout = Layout({"channel": names}, attrs=sensor_attrs(raw.info, picks))
    return Series(Samples(as_matrix(values), layout), None, float(raw.info["sfreq"]))


def _unrolled(epochs: Samples) -> Series:
    """Each epoch as a trial, with a row for each of its times."""
    axes = dict(epochs.layout.axes)
    shaped = np.moveaxis(epochs.layout.unflatten(epochs.values), 1 + list(axes).index("time"), 1)
    times = axes.pop("time")
    step = even_step(times) if epochs.layout.units.get("time") == "s" else None
    columns = epochs.columns
    if columns is not None:
        columns = columns.iloc[np.repeat(np.arange(len(columns)), len(times))]
    samples = Samples(
        shaped.reshape(len(shaped) * len(times), -1),
        replace(epochs.layout, axes=axes or {"feature": pd.RangeIndex(1)}),
        columns=None if columns is None else columns.reset_index(drop=True),
        implied={name: np.repeat(own, len(times)) for name, own in epochs.implied.items()},
    )
    return Series(samples, [len(times)] * len(shaped), None if step is None else 1 / step)


def _common_lengths(series: dict[str, Series]) -> list[int] | None:
    known = {name: own.lengths for name, own in series.items() if own.lengths is not None}
    first, lengths = next(iter(known.items()), ("", []))
    for name, own in known.items():
        if len(own) != len(lengths):
            raise InputError(
                f"There are {len(lengths)} trials of {first}, but {len(own)} of {name}."
            )
        if own != lengths:
            k = int(np.argmax(np.not_equal(own, lengths)))
            raise InputError(
                f"Trial {k + 1} has {lengths[k]} samples of {first}, but {own[k]} of {name}. "
                "Resample and crop them alike, with time on the first axis."
            )
    return lengths or None


def _for_each_sample(groups: Any, lengths: list[int]) -> Any:
    if groups is None or isinstance(groups, str) or np.ndim(groups) != 1:
        return groups
    return np.repeat(np.asarray(groups), lengths) if len(groups) == len(lengths) else groups


def _aligned(space: Samples, name: str, data: Dataset) -> Samples:
    """The space's rows in the responses' order, by their labels where both have some."""
    count = len(data.index)
    if space.index is not None and not space.index.equals(data.index):
        labels = None if data.index.equals(pd.RangeIndex(count)) else data.index
        rows = Rows("the responses", count, labels, index_identifiers(data.index))
        numbers = pd.Series(np.arange(len(space.values)), space.index)
        order = aligned_column(numbers, f'the feature space "{name}"', rows)
        if order.isna().any():
            raise InputError(f'"{name}" has no row for {data.index[int(order.isna().argmax())]}.')
        return replace(space, values=space.values[order.to_numpy(int)])
    if len(space.values) != count:
        raise InputError(
            f'The feature space "{name}" has {len(space.values)} samples, but the responses have '
            f"{count}. Both need samples on their first axis, at one sampling rate."
        )
    return space
