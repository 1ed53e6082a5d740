"""The events of a continuous run, as a table that is indexed by their samples."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from foldwise.errors import InputError
from foldwise.io.bids import partners
from foldwise.io.columns import find_name, listed, require_name
from foldwise.io.files import is_path, is_table_path, split_name
from foldwise.io.sensors import type_by_name
from foldwise.io.tables import read_table

_ANNOTATIONS = "annotations"


def bids_table(file: Path, kind: str) -> Path | None:
    """The `kind`.tsv beside a recording that is named as BIDS has it."""
    stem, _, suffix = file.name.rpartition("_")
    table = file.with_name(f"{stem}_{kind}.tsv")
    is_bids = suffix.split(".")[0] in ("eeg", "ieeg", "meg", "nirs")
    return table if is_bids and table.is_file() else None


def events_of_runs(given: Any, runs: list[Any]) -> list[Any]:
    """The source of each run's events. Files are paired by their names."""
    events = list(given) if isinstance(given, list | tuple) else [given]
    files = [split_name(own)[0].expanduser() for own in runs if is_path(own)]
    if len(files) == len(runs) and given is None:
        return [bids_table(file, "events") for file in files]
    if len(files) == len(runs) and all(map(is_table_path, events)):
        tables = [split_name(own)[0].expanduser() for own in events]
        return [events[k] for k in partners(files, tables, may_share=True)]
    if len(events) == 1 and not is_table(events[0]):
        return events * len(runs)
    if len(events) != len(runs):
        raise InputError(
            f"There are {len(runs)} runs and {len(events)} sources of events. Give one for each."
        )
    return events


def is_marker(name: str) -> bool:
    return type_by_name(name) == "stim"


def find_events(raw: Any, source: Any) -> pd.DataFrame:
    """From an events table, the annotations or a stim channel."""
    if is_table(source):
        return _from_table(source, raw)
    if source is not None:
        names = [require_name(str(source), [_ANNOTATIONS, *raw.ch_names])]
    else:
        stim = [
            n for n, t in zip(raw.ch_names, raw.get_channel_types(), strict=True) if t == "stim"
        ]
        # Neuromag has a channel for each trigger line, and one of these for their sum.
        names = [_ANNOTATIONS, *([n for n in ("STI101", "STI 014") if n in stim][:1] or stim)]
    return _only({name: _from_recording(raw, name) for name in names})


def marked_events(columns: pd.DataFrame, source: Any, raw: Any) -> pd.DataFrame:
    """From an events table, or where a column of markers changes to anything but 0 or nothing."""
    if is_table(source):
        return _from_table(source, raw)
    names = [name for name in columns.columns if is_marker(name)]
    found = {}
    for name in names if source is None else [require_name(str(source), columns.columns)]:
        marker = columns[name]
        starts = marker.notna() & ~marker.isin([0, "0"]) & marker.ne(marker.shift())
        found[name] = columns[starts].assign(event=_labels(marker[starts]))
    return _only(found)


def is_table(source: Any) -> bool:
    return isinstance(source, pd.DataFrame) or is_table_path(source)


def _only(found: dict[str, pd.DataFrame]) -> pd.DataFrame:
    filled = [name for name, events in found.items() if len(events)]
    if len(filled) > 1:
        raise InputError(f"It has events in {listed(filled, ' and ')}. Choose with events=.")
    if not filled:
        where = f" in {listed(list(found), ' or ')}" if found else ""
        raise InputError(
            f"It has no events{where}. Name their channel, column or BIDS file with events=."
        )
    return _distinct(found[filled[0]])


def _from_recording(raw: Any, name: str) -> pd.DataFrame:
    import mne

    if name == _ANNOTATIONS:
        words = sorted(set(raw.annotations.description))
        words = [word for word in words if not word.lower().startswith(("bad", "edge"))]
        if not words:
            return pd.DataFrame()
        codes = {word: code for code, word in enumerate(words)}
        events, _ = mne.events_from_annotations(raw, codes)
        labels = np.array(words, object)[events[:, 2]]
    else:
        events = mne.find_events(raw, name, shortest_event=1, consecutive="increasing")
        # Trigger lines do not all switch at once, so a code may pass through another.
        is_passing = np.append((np.diff(events[:, 0]) == 1) & (events[1:, 1] != 0), False)
        events = events[~is_passing[: len(events)]]
        labels = events[:, 2]
    return pd.DataFrame({"event": labels}, index=events[:, 0] - raw.first_samp)


def _from_table(source: Any, raw: Any) -> pd.DataFrame:
    table = source.rename(columns=str) if isinstance(source, pd.DataFrame) else read_table(source)
    onsets = pd.to_numeric(table[require_name("onset", table.columns)], errors="coerce")
    if not np.isfinite(onsets).all() or onsets.empty:
        raise InputError("Each of its events needs an onset in seconds.")
    label = find_name("trial_type", table.columns) or find_name("value", table.columns)
    if find_name("event", table.columns) is None and label is not None:
        table = table.assign(event=_labels(table[label]))
    return _distinct(
        table.set_axis(np.rint(onsets * raw.info["sfreq"]).astype(np.int64).to_numpy())
    )


def _labels(values: pd.Series) -> pd.Series:
    is_whole = values.dtype.kind == "f" and (values % 1 == 0).all()
    return values.astype(np.int64) if is_whole else values


def _distinct(events: pd.DataFrame) -> pd.DataFrame:
    """Events at one sample share one epoch, whose copies would otherwise be in several folds."""
    if events.index.is_unique:
        return events.sort_index()
    merged = events.groupby(level=0).first()
    for name in {"event", "trial_type"} & set(events.columns):
        labels = events[name].dropna().astype(str).groupby(level=0).unique()
        merged[name] = labels.map(lambda own: "/".join(sorted(own)))
    warnings.warn(
        f"{len(events) - len(merged)} events come at the same time as another, and share its "
        'epoch. Different names are joined, as in "a/b".',
        stacklevel=2,
    )
    return merged
