"""Responses and feature spaces as matrices with the same rows, cut into trials."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foldwise.arguments import as_list, positive
from foldwise.design.dataset import Dataset, load_dataset
from foldwise.encoding.rates import count_spikes, resample
from foldwise.encoding.series import Series, is_list_of_trials, open_trials, read_series
from foldwise.errors import InputError
from foldwise.io.arrays import Stored
from foldwise.io.files import is_data_path, is_path, is_table_path, reading
from foldwise.io.identifiers import index_identifiers
from foldwise.io.matching import Rows
from foldwise.io.orientation import is_unsure, sample_counts
from foldwise.io.samples import Samples
from foldwise.io.sources import Runs, counts_of, names_in, naming, oriented
from foldwise.io.tables import read_table
from foldwise.io.tabular import open_table
from foldwise.io.triggers import is_table
from foldwise.io.variables import aligned_column
from foldwise.layout import Layout

_RESPONSES = "the responses"


@dataclass(frozen=True, eq=False)
class Inputs:
    data: Dataset  # the responses
    spaces: dict[str, Samples]
    trials: NDArray[np.int64]
    sfreq: float | None


def read_inputs(
    features: Any,
    responses: Any,
    *,
    lagged: bool,
    trials: Any,
    mask: Any,
    sfreq: float | None,
    features_sfreq: Any,
    spike_times: str | None,
    **columns: Any,
) -> Inputs:
    """`columns` are the confounds, groups, table and exclude of `load_dataset`."""
    named = dict(features) if isinstance(features, Mapping) else {"features": features}
    if not named or any(not isinstance(name, str) or not name or "+" in name for name in named):
        raise InputError(
            'Name the feature spaces with text that has no "+", as in {"envelope": A}, '
            f"not {list(named)}."
        )
    listed = {name: _column_names(own) for name, own in named.items()}
    titles = {name: f'the feature space "{name}"' for name in named if not listed[name]}
    rates = _own_rates(features_sfreq, list(titles))
    sources = {title: named[name] for name, title in titles.items()}
    options: dict[str, dict[str, Any]] = {
        title: {"lagged": lagged, "sfreq": rates[name], "recording": named[name]}
        for name, title in titles.items()
    }
    reserve = [name for own in listed.values() for name in own]
    used = names_in([reserve, trials, columns["groups"], columns["confounds"]])
    tabular = mask is None and is_table(responses) and spike_times is None
    if not tabular and spike_times is None:
        exclude = [] if columns["exclude"] is None else as_list(columns["exclude"])
        sources[_RESPONSES] = responses
        options[_RESPONSES] = {
            "lagged": lagged,
            "recording": responses,
            "mask": mask,
            "exclude": exclude,
            "reserve": used,
        }
    tables = [responses] if tabular else columns["table"]
    tables = tables if isinstance(tables, list | tuple) else [tables]
    series = _read_sides(sources, options, [*used, *tables])
    target = series.pop(_RESPONSES, None)
    sfreq = _sampling_rate(sfreq, None if target is None else target.sfreq)
    wanted = [] if target is None else _lengths(target)
    if any(rates.values()) and sfreq is None:
        raise InputError("features_sfreq= needs the responses' rate too. Give it with sfreq=.")
    if any(rates.values()) and tabular:
        wanted = [open_table(responses, _RESPONSES).rows.count]
    series = {n: _at_rate(own, sfreq, wanted, spike_times is None) for n, own in series.items()}
    if spike_times is not None:
        target = _from_spikes(responses, spike_times, sfreq, list(series.values()))
    lengths = _common_lengths(series if target is None else {_RESPONSES: target, **series})
    if lengths is not None:
        columns["groups"] = _for_each_sample(columns["groups"], lengths)
        if is_list_of_trials(columns["confounds"]) and not is_path(columns["confounds"][0]):
            columns["confounds"] = _joined(columns["confounds"])
    data = load_dataset(
        responses if target is None else target.samples,
        None,
        source=responses,
        blocks=trials,
        reserve=reserve,
        needs_target=False,
        **columns,
    )
    spaces = {
        name: _from_columns(data, own)
        if own
        else _aligned(series[titles[name]].samples, name, data)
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
    return Inputs(data, spaces, codes, sfreq)


def _column_names(source: Any) -> list[str]:
    """The names, if the source is columns of the table rather than files."""
    names = list(source) if isinstance(source, list | tuple) else [source]
    plain = all(isinstance(name, str) and not is_data_path(name) for name in names)
    return names if plain else []


def _from_columns(data: Dataset, names: list[str]) -> Samples:
    frame = pd.DataFrame({name: data.column(name) for name in names})
    with reading(f"the columns {', '.join(names)} as numbers"):
        values = frame.to_numpy(float, na_value=np.nan)
    return Samples(values, Layout({"feature": pd.Index(frame.columns)}))


def _joined(trials: Any) -> Any:
    with reading("the confounds of the trials"):
        if isinstance(trials[0], pd.DataFrame | pd.Series):
            return pd.concat(trials, ignore_index=True)
        return np.concatenate(trials)


def _sampling_rate(given: float | None, own: float | None) -> float | None:
    if given is not None:
        positive("sfreq", given)
    if given is not None and own is not None and not np.isclose(given, own, rtol=1e-4):
        raise InputError(f"sfreq is {given}, but the responses are sampled at {own:g} Hz.")
    return given if own is None else round(own, 6)


def _own_rates(given: Any, names: list[str]) -> dict[str, float | None]:
    rates = dict(given) if isinstance(given, Mapping) else dict.fromkeys(names, given)
    if unknown := set(rates) - set(names):
        raise InputError(f'features_sfreq= names "{unknown.pop()}", which is not one of {names}.')
    known = {
        name: positive("features_sfreq", own) for name, own in rates.items() if own is not None
    }
    return {name: known.get(name) for name in names}


def _read_sides(
    sources: dict[str, Any], options: dict[str, dict[str, Any]], others: list[Any]
) -> dict[str, Series]:
    """A MATLAB matrix comes last, since the rest tell which of its axes holds the samples."""
    opened: dict[str, Runs] = {}
    for name, source in sources.items():
        with naming(name):
            opened[name] = open_trials(source)
    unsure = {name: [own for _, own in runs if is_unsure(own)] for name, runs in opened.items()}
    series: dict[str, Series] = {}
    for name in sorted(opened, key=lambda name: bool(unsure[name])):
        counts = {len(own.samples.values) for own in series.values()}
        if unsure[name]:
            tables = [open_table(own, name).frame if is_table(own) else own for own in others]
            possible = (set(sample_counts(own).values()) for own in unsure.values() if own)
            counts = counts | counts_of(tables, unsure[name]) or set.intersection(*possible)
        with naming(name):
            series[name] = read_series(oriented(opened[name], counts), **options[name])
    return series


def _lengths(series: Series) -> list[int]:
    return series.lengths or [len(series.samples.values)]


def _at_rate(space: Series, sfreq: float | None, wanted: list[int], centered: bool) -> Series:
    """A trial that comes within a sample of its `wanted` length gets that length."""
    if space.sfreq is None or sfreq is None or np.isclose(space.sfreq, sfreq, rtol=1e-6):
        return space
    ratio, old = space.sfreq / sfreq, _lengths(space)
    lengths = [max(1, round(n / ratio)) for n in old]
    if len(wanted) == len(old):
        pairs = zip(lengths, wanted, strict=True)
        lengths = [n if abs(own - n) <= max(1, 1 / ratio) else own for own, n in pairs]
    trials = np.split(space.samples.values, np.cumsum(old)[:-1])
    values = [
        resample(own, ratio, n, centered=centered) for own, n in zip(trials, lengths, strict=True)
    ]
    return Series(Samples(np.concatenate(values), space.samples.layout), space.lengths and lengths)


def _from_spikes(source: Any, unit: str, sfreq: float | None, spaces: list[Series]) -> Series:
    if sfreq is None or not spaces:
        raise InputError(
            "Spikes are counted in the samples of the features. Give these as arrays or files, "
            "and the rate of the counts with sfreq=."
        )
    trials: list[Any] = []
    for _, own in open_trials(source):
        parts: list[Any] = own.parts if isinstance(own, Stored) else [own]
        trials += [read_table(part) if is_table_path(part) else part for part in parts]
    timed = next((own for own in spaces if own.lengths), spaces[0])
    return Series(count_spikes(trials, unit, sfreq, _lengths(timed)), timed.lengths, sfreq)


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
                "Crop them alike, with time on the first axis, or give the rate of the features "
                "with features_sfreq=."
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
            f"{count}. Both need samples on their first axis, at one sampling rate, or else "
            "features_sfreq=."
        )
    return space
