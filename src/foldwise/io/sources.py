"""Choosing the reader for whatever was passed as X."""

from collections.abc import Collection, Iterator, Sequence, Sized
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from foldwise.errors import InputError
from foldwise.io.arrays import Stored
from foldwise.io.columns import find_name, require_name
from foldwise.io.continuous import REJECT_UNIT, Recording, clocks
from foldwise.io.files import is_array_path, is_path, is_table_path, open_file
from foldwise.io.hemispheres import join_hemispheres
from foldwise.io.images import from_surface, from_volume, is_surface, is_volume, open_overlay
from foldwise.io.orientation import as_samples, is_unsure, orient
from foldwise.io.samples import Samples, from_array, from_epochs, from_xarray, stack
from foldwise.io.tables import read_table
from foldwise.io.tabular import Table, join, open_table
from foldwise.io.triggers import events_of_runs, is_marker, is_table
from foldwise.io.variables import stored_values

_MOST_UNMARKED = 0.9

Runs = list[tuple[str, Any]]  # each with its name for messages


def read_data(
    data: Any, mask: Any, exclude: Collection[str], others: Sequence[Any] = ()
) -> Samples | Table:
    """Read one source or a list of them: tables are joined, anything else is stacked.

    `others` are the inputs with a row for each sample, as values or names. They tell which axis
    of a MATLAB array holds the samples, and which columns of a recording are no channels.
    """
    if isinstance(data, Samples):
        return data
    if isinstance(data, Recording):
        _refuse_mask(mask)
        return _read_recording(data, exclude, names_in(others))
    runs = list_runs(data)
    tabular = {name: is_table(own) for name, own in runs}
    if all(tabular.values()):
        _refuse_mask(mask)
        tables = [open_table(own, name, stem="feature") for name, own in runs]
        if _is_continuous(tables[0].frame, others[0] if others else None, exclude):
            raise _needs_epochs()
        return join(tables, exclude)
    if any(tabular.values()):
        table, other = (next(n for n in tabular if tabular[n] == side) for side in (True, False))
        raise InputError(
            f"{table} is a table but {other} is not. "
            "Give a table of targets and confounds as the table option."
        )
    mask = open_overlay(mask, "mask")
    runs = open_runs(runs, wide=True)
    for stored in (own for _, own in runs if isinstance(own, Stored)):
        for name in set(stored.refused) & set(names_in(others)):
            stored.refused[name].load()  # which says why it is no column
    runs = [(name, as_samples(own) if isinstance(own, Stored) else own) for name, own in runs]
    unsure = [own for _, own in runs if is_unsure(own)]
    counts = counts_of(others, unsure) if unsure else set()
    if unsure and not counts and others and isinstance(others[0], str):
        require_name(others[0], [*unsure[0].beside[0], *["run"] * (len(runs) > 1)])
    runs = oriented(runs, counts)
    parts = []
    for name, own in runs:
        with naming(name):
            parts.append(_read_samples(own, mask, exclude))
    return stack(parts, [name for name, _ in runs])


def list_runs(data: Any) -> Runs:
    several = isinstance(data, list | tuple) and len(data) > 0 and _is_source(data[0])
    return [
        (str(source) if is_path(source) else f"X[{i}]" if several else "X", source)
        for i, source in enumerate(join_hemispheres(list(data)) if several else [data])
    ]


def open_runs(runs: Runs, *, wide: bool = False) -> Runs:
    """Open the files that are not tables."""
    opened: Runs = []
    for name, source in runs:
        is_file = is_path(source) and not is_table_path(source)
        data = open_file(source, wide=wide) if is_file else source
        opened += _numbered(name, data) if is_file and isinstance(data, list) else [(name, data)]
    return opened


def oriented(runs: Runs, counts: Collection[int]) -> Runs:
    """Stored arrays with their samples first, and each of their cells as a run."""
    arrays = iter(orient([own for _, own in runs if isinstance(own, Stored)], counts))
    result: Runs = []
    for name, own in runs:
        is_stored = isinstance(own, Stored)
        result += _numbered(name, [next(arrays) for _ in own.parts] if is_stored else [own])
    return result


def prepared(
    recording: Recording, runs: Runs, exclude: Collection[str], reserve: Collection[str]
) -> Runs:
    """Each run filtered and cut. They are opened in turn, since their epochs are much smaller."""
    events = events_of_runs(recording.events, [source for _, source in runs])
    result: Runs = []
    for run, own_events in zip(runs, events, strict=True):
        opened = open_runs([run], wide=True)
        if len(opened) > 1 and is_table(own_events):
            raise InputError(f"{run[0]} has {len(opened)} trials, but one table of events.")
        marker = [] if is_table(own_events) else [own_events]
        counts = counts_of([*marker, *reserve], [own for _, own in opened if is_unsure(own)])
        for name, data in oriented(opened, counts):
            data = read_table(data) if is_table_path(data) else data
            with naming(name):
                result.append((name, recording.prepare(data, own_events, exclude, reserve)))
    return result


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Say which of the inputs a problem is in."""
    try:
        yield
    except InputError as error:
        if name == "X" or name in str(error):
            raise
        raise InputError(f"In {name}: {error}") from error


def is_raw(data: Any) -> bool:
    return _is_a(data, "BaseRaw")


def _numbered(name: str, items: list[Any]) -> Runs:
    several = len(items) > 1
    return [(f"part {k} of {name}" if several else name, own) for k, own in enumerate(items, 1)]


def names_in(others: Sequence[Any]) -> list[str]:
    lists = (own if isinstance(own, list | tuple) else [own] for own in others)
    return list(dict.fromkeys(name for own in lists for name in own if isinstance(name, str)))


def counts_of(others: Sequence[Any], runs: Sequence[Stored]) -> set[int]:
    """The numbers of samples that the other inputs may have."""
    counts = {len(own) for own in others if isinstance(own, Sized) and not names_in([own])}
    if rows := [len(own) for own in others if _is_a(own, "DataFrame")]:
        counts.add(sum(rows))  # each run may have its own table
    for own in others:
        if isinstance(own, list | tuple) and len(names_in([own])) < len(own):
            counts.add(len(own))  # labels, since they repeat
        elif is_array_path(own):
            counts |= set(stored_values(own).shape)
    beside = [own for run in runs for own in run.beside]
    for name in names_in(others) if beside else ():
        found = find_name(name, beside[0]) or find_name(name.rpartition("_")[0], beside[0])
        if found is not None and all(found in own for own in beside):
            counts.add(sum(max(own[found].shape) for own in beside))
    return counts


def _read_recording(recording: Recording, exclude: Collection[str], reserve: list[str]) -> Samples:
    if recording.epoch is None:
        raise _needs_epochs()
    runs = prepared(recording, list_runs(recording.source), exclude, reserve)
    left = [(name, own) for name, own in runs if len(own)]
    if not left:
        raise InputError(f"reject leaves no epoch. {REJECT_UNIT}")
    parts = [replace(from_epochs(own), index=None, implied={}) for _, own in left]
    samples = stack(parts, [name for name, _ in left])
    numbers = np.repeat(np.arange(len(runs)) + 1, [len(own) for _, own in runs])
    fates = [fate for _, own in runs for fate in own.drop_log]
    return replace(
        samples,
        implied={"run": numbers} if len(runs) > 1 else {},
        notes=(recording.note(fates, runs[0][1].ch_names),),
        kept=tuple(np.array([not fate for fate in own.drop_log]) for _, own in runs),
    )


def _is_continuous(frame: Any, target: Any, exclude: Collection[str]) -> bool:
    """Whether the target is a column of markers, beside a clock that would be a feature."""
    name = find_name(target, frame.columns) if isinstance(target, str) else None
    if name is None or not is_marker(name) or exclude or not clocks(frame):
        return False
    return bool((frame[name].isna() | frame[name].eq(0)).mean() > _MOST_UNMARKED)


def _needs_epochs() -> InputError:
    return InputError(
        "These data are continuous, or are trials with different times. Give the window to cut "
        "around each event: --epoch 0 0.8, or in Python fw.Recording(data, epoch=(0, 0.8))."
    )


def _read_samples(data: Any, mask: Any, exclude: Collection[str]) -> Samples:
    if is_raw(data):
        raise _needs_epochs()
    if exclude and not _is_epochs(data):
        raise InputError(
            "exclude names columns or channels to leave out, and these data have none."
        )
    if is_volume(data):
        return from_volume(data, mask)
    if is_surface(data):
        return from_surface(data, mask)
    _refuse_mask(mask)
    if _is_epochs(data):
        return from_epochs(data, exclude)
    if not _is_a(data, "DataArray"):
        return from_array(data)
    return from_xarray(data.expand_dims("feature", 1) if data.ndim == 1 else data)


def _is_source(item: Any) -> bool:
    """Whether an item of a list is a whole input, rather than one row of an array."""
    is_image = is_volume(item) or is_surface(item)
    return is_table(item) or is_path(item) or is_image or _is_epochs(item) or is_raw(item)


def _is_epochs(data: Any) -> bool:
    return any(_is_a(data, kind) for kind in ("BaseEpochs", "EpochsTFR", "EpochsSpectrum"))


def _is_a(data: Any, class_name: str) -> bool:
    """`isinstance` without importing the class's library."""
    return any(base.__name__ == class_name for base in type(data).__mro__)


def _refuse_mask(mask: Any) -> None:
    if mask is not None:
        raise InputError("A mask applies only to volumes and surfaces, and these data are neither.")
