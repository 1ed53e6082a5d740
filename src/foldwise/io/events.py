"""Labelling volumes by the events during which they were acquired."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foldwise.arguments import as_list, numbers
from foldwise.errors import InputError
from foldwise.findings import Finding
from foldwise.io.columns import checked, find_name, loose_label
from foldwise.io.identifiers import keys
from foldwise.io.runs import Runs
from foldwise.io.timing import volume_timing

_ROUNDING = 1e-6  # of a volume
_MOST_LATE = 0.2  # of a run's events. A few are late when the scanner is stopped early


@dataclass(frozen=True, eq=False)
class Labeling:
    """The arguments of `decode` that bear on events."""

    target: Any = None
    classes: Any = None
    delay: float | None = None
    tr: float | None = None

    @property
    def is_timed(self) -> bool:
        return self.delay is not None or self.tr is not None

    def column(self, frame: pd.DataFrame) -> str | None:
        """The target, or the first of several, if it is a column of `frame`."""
        first = self.target[0] if isinstance(self.target, list) and self.target else self.target
        return find_name(first, frame.columns) if isinstance(first, str) else None


def holds_events(frame: pd.DataFrame) -> bool:
    return {"onset", "duration"} <= set(map(loose_label, frame.columns))


def label_volumes(
    events: pd.DataFrame, names: list[str], runs: Runs, labeling: Labeling
) -> tuple[pd.DataFrame, NDArray[np.intp] | None, Finding]:
    """Give each volume the row of its event. Return those rows, their blocks and what was done.

    The index of `events` is the position of each one's run, whose file is called `names[run]`.
    """
    delay = 0.0 if labeling.delay is None else numbers("delay", labeling.delay)[0]
    run_of, events = events.index.to_numpy(), events.reset_index(drop=True)
    target = labeling.column(events)
    labels = pd.Series(events.index) if target is None else checked(events[target])
    steps, starts, stops = _spans(events, run_of, names, runs, delay, labeling.tr)
    owners, mixed = _owners(starts, stops, labels, labeling.classes, sum(runs.sizes))

    volumes = events.reindex(owners).reset_index(drop=True)
    volume_runs = np.repeat(np.arange(len(runs.sizes)), runs.sizes)
    by_run = events.groupby(run_of)
    # What holds for a whole run, such as its session, holds at rest too.
    for name in events.columns[(by_run.nunique(dropna=False) == 1).all()]:
        volumes[name] = by_run[name].first().reindex(volume_runs).to_numpy()
    blocks = None
    if target is not None:
        volumes[target] = labels.reindex(np.where(mixed, -1, owners)).to_numpy()
        asked = [] if labeling.classes is None else as_list(labeling.classes)
        if asked and (labels.dtype.kind == "O" or "rest" in map(loose_label, asked)):
            words = volumes[target].map(_spelled, na_action="ignore").astype(object)
            volumes[target] = words.mask(owners < 0, _rest(labels))
        blocks = _blocks(owners, labels, starts, run_of, volume_runs)
    counts = {
        "{} volumes were at rest, outside all events.": (owners < 0).sum(),
        "{} in events with different targets were left out.": mixed.sum() * (target is not None),
        "{} events had no onset or lay outside their run.": (starts == stops).sum(),
    }
    evidence = [
        f"Events labelled the volumes, with a delay of {delay:g} s and a repetition time of "
        f"{' or '.join(f'{step:g}' for step in sorted(set(steps)))} s.",
        *(text.format(count) for text, count in counts.items() if count),
    ]
    remedy = "The BOLD response peaks 4 to 6 s after an event, which delay= allows for."
    note = Finding("events", " ".join(evidence), remedy if labeling.delay is None else "Nothing.")
    return volumes, blocks, note


def _spelled(label: Any) -> str:
    return str(label).removesuffix(".0") if isinstance(label, float) else str(label)


def _rest(labels: pd.Series) -> str:
    return next((own for own in labels.dropna().unique() if loose_label(own) == "rest"), "rest")


def _seconds(events: pd.DataFrame, name: str, files: list[str]) -> NDArray[np.float64]:
    column = events[find_name(name, events.columns)]
    seconds = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    wrong = column.notna().to_numpy() & ~np.isfinite(seconds)
    if name == "duration":
        wrong |= seconds < 0
    if wrong.any():
        row = int(wrong.argmax())
        raise InputError(
            f'An event of {files[row]} has the {name} "{column[row]}". Write seconds, as a plain '
            "number with a decimal point, or n/a."
        )
    return seconds


def _spans(
    events: pd.DataFrame,
    run_of: NDArray[np.intp],
    names: list[str],
    runs: Runs,
    delay: float,
    tr: float | None,
) -> tuple[list[float], NDArray[np.intp], NDArray[np.intp]]:
    """Each run's repetition time, and the volumes at which each event starts and stops.

    It has the volumes with onset <= time - delay < onset + duration, or else the next one.
    """
    files = [names[run] for run in run_of]
    onsets, durations = (_seconds(events, name, files) for name in ("onset", "duration"))
    spans, steps, offset = np.zeros((2, len(events)), np.intp), [], 0
    for run, size in enumerate(runs.sizes):
        start, step = volume_timing(runs.sources[run], runs.name(run), tr)
        own = (run_of == run) & ~np.isnan(onsets)
        times = np.array([onsets[own], onsets[own] + np.nan_to_num(durations[own])])
        first, last = np.ceil((times + delay - start) / step - _ROUNDING)
        spans[:, own] = offset + np.clip([first, np.maximum(last, first + 1)], 0, size)
        late = np.count_nonzero(times[0] >= size * step)
        if late > _MOST_LATE * len(first) or not np.diff(spans[:, own], axis=0).any():
            raise InputError(
                f"The events of {names[run]} do not fit {runs.name(run)}. Its {size} volumes, "
                f"{step:g} s apart, last {size * step:g} s, but with the delay the last onset is "
                f"at {times[0].max(initial=0) + delay:g} s. Onsets, tr= and delay= are in seconds."
            )
        steps.append(step)
        offset += size
    return steps, spans[0], spans[1]


def _owners(
    starts: NDArray[np.intp], stops: NDArray[np.intp], labels: pd.Series, classes: Any, count: int
) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Each volume's event or -1, and whether another one gives it another target.

    Events without a target, or of a class that is not asked for, yield to the others.
    """
    codes = pd.factorize(labels)[0]
    ranks = (codes >= 0).astype(int)
    if classes is not None:
        asked = set(keys(map(loose_label, as_list(classes))))
        ranks += [key in asked for key in keys(labels.map(loose_label))]
    owners, mixed = np.full(count, -1, np.intp), np.zeros(count, bool)
    for event in np.lexsort((starts, ranks)):
        span = slice(starts[event], stops[event])
        rival = (owners[span] >= 0) & (ranks[owners[span]] == ranks[event])
        mixed[span] = rival & (mixed[span] | (codes[owners[span]] != codes[event]))
        owners[span] = event
    return owners, mixed


def _blocks(
    owners: NDArray[np.intp],
    labels: pd.Series,
    starts: NDArray[np.intp],
    run_of: NDArray[np.intp],
    volume_runs: NDArray[np.intp],
) -> NDArray[np.intp]:
    """Each event is a block, as is each stretch of rest.

    Where a block design lists every stimulus, successive events with one target are one block:
    a null that moved them apart would be too narrow.
    """
    codes = pd.factorize(labels)[0]
    order = np.argsort(starts, kind="stable")
    order = order[np.isin(order, owners) & (codes[order] >= 0)]
    repeats = (np.diff(codes[order]) == 0) & (np.diff(run_of[order]) == 0)
    by_chance = np.sum((np.bincount(codes[order]) / max(len(order), 1)) ** 2)
    blocks = np.arange(len(labels))
    if 2 * repeats.sum() > (1 + by_chance) * len(repeats):
        blocks[order] = order[np.flatnonzero(np.r_[True, ~repeats])][np.r_[0, np.cumsum(~repeats)]]
    stretches = np.cumsum(np.diff(owners, prepend=-2) != 0) + volume_runs
    return pd.factorize(np.where(owners < 0, -stretches, blocks[owners]))[0] + 1
