"""One side of an encoding, from whatever holds it, as trials that follow one another."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from foldwise.design.dataset import load_dataset
from foldwise.errors import InputError
from foldwise.io.continuous import Recording, clocks
from foldwise.io.files import is_path, reading
from foldwise.io.hemispheres import join_hemispheres
from foldwise.io.samples import Samples, as_matrix, data_channels, stack
from foldwise.io.sensors import sensor_attrs
from foldwise.io.sources import Runs, is_raw, open_runs, prepared, read_data
from foldwise.io.tabular import open_table
from foldwise.io.triggers import is_table
from foldwise.layout import Layout, even_step


@dataclass(frozen=True, eq=False)
class Series:
    samples: Samples
    lengths: list[int] | None = None  # of its trials, if the source has any
    sfreq: float | None = None


def is_list_of_trials(source: Any) -> bool:
    return (
        isinstance(source, list | tuple)
        and len(source) > 0
        and not any(isinstance(item, list | tuple | str) or np.isscalar(item) for item in source)
    )


def open_trials(source: Any) -> Runs:
    source = source.source if isinstance(source, Recording) else source
    several = isinstance(source, list | tuple) and len(source) > 0 and all(map(is_path, source))
    parts = join_hemispheres(list(source)) if several or is_list_of_trials(source) else [source]
    return open_runs(
        [(str(own) if is_path(own) else f"trial {k}", own) for k, own in enumerate(parts, start=1)]
    )


def read_series(
    runs: Runs,
    *,
    lagged: bool,
    recording: Any = None,
    sfreq: float | None = None,
    mask: Any = None,
    exclude: Collection[str] = (),
    reserve: Collection[str] = (),
) -> Series:
    """With its own `sfreq`, a table may have a column of times, which is left out."""
    if isinstance(recording, Recording):
        runs, exclude = prepared(recording, runs, exclude, reserve), ()
    parts = []
    for name, source in runs:
        if sfreq is not None and is_table(source):
            frame = open_table(source, name, stem="feature").frame
            source = frame.drop(columns=clocks(frame))
        parts.append(_read_one(source, lagged, mask, exclude, reserve))
    if len({part.sfreq for part in parts}) > 1:
        raise InputError("The trials differ in their sampling rates.")
    own = parts[0].sfreq
    if own and sfreq and not np.isclose(own, sfreq, rtol=1e-4):
        raise InputError(f"It is sampled at {own:g} Hz, not at {sfreq:g} Hz.")
    if len(parts) == 1:
        return replace(parts[0], sfreq=own or sfreq)
    samples = stack([part.samples for part in parts], [name for name, _ in runs])
    lengths = [n for part in parts for n in part.lengths or [len(part.samples.values)]]
    return Series(samples, lengths if max(lengths) > 1 else None, own or sfreq)


def _read_one(
    source: Any, lagged: bool, mask: Any, exclude: Collection[str], reserve: Collection[str]
) -> Series:
    if is_raw(source):
        return _from_raw(source, exclude)
    if isinstance(source, pd.Series):
        source = source.to_frame("value" if source.name is None else source.name)
    elif isinstance(source, list | tuple | np.ndarray):
        with reading("the values"):
            source = np.asanyarray(source)
        source = source[:, None] if source.ndim == 1 else source
    if is_table(source):
        data = load_dataset(
            source, None, mask=mask, exclude=exclude, reserve=reserve, needs_target=False
        )
        return Series(
            Samples(data.values, data.layout, data.index, data.table.reset_index(drop=True))
        )
    read = read_data(source, mask, exclude)
    assert isinstance(read, Samples)
    return _unrolled(read) if lagged and "time" in read.layout.axes else Series(read)


def _from_raw(raw: Any, exclude: Collection[str]) -> Series:
    """The good data channels. Samples that are annotated as bad are missing."""
    picks = data_channels(raw.info, exclude)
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
