"""The files that MNE reads: epochs, time-frequency epochs and continuous recordings."""

import math
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import mne
import numpy as np

from foldwise.errors import InputError
from foldwise.io import hdf5
from foldwise.io.contents import Leaf, gathered, pick
from foldwise.io.files import require_room, unknown_format
from foldwise.io.matlab import open_matlab
from foldwise.io.orientation import side_columns
from foldwise.io.sensors import type_by_name
from foldwise.io.tables import read_table
from foldwise.io.triggers import bids_table

_BIDS_DATA = ("eeg", "seeg", "ecog", "dbs", "meg", "nirs")
# MNE warns of these, and reads what there is.
_CUT_SHORT = re.compile(r"Invalid tag with only|does not match the file size|likely truncated")


def open_recording(file: Path) -> Any:
    """Return Epochs, EpochsTFR or Raw, with the data loaded."""
    name = file.name.lower()
    header = {".eeg": ".vhdr", ".vmrk": ".vhdr", ".fdt": ".set"}.get(file.suffix.lower())
    if header and file.with_suffix(header).exists():
        raise InputError(f"{file} is a part of {file.with_suffix(header)}. Give that file.")
    if file.is_file() and h5py.is_hdf5(file):
        hdf5.screen(file)
    with _refusing_damage(file):
        if name.endswith((".h5", ".hdf5")):
            return _open_time_frequency(file)
        is_fif = name.endswith((".fif", ".fif.gz"))
        data = _open_fif(file) if is_fif else _open_eeglab(file) if name.endswith(".set") else None
        data = _open_raw(file) if data is None else data
        is_raw = isinstance(data, mne.io.BaseRaw)
        n_times = data.n_times if is_raw else len(data.events) * len(data.times)
        require_room(8 * int(n_times) * len(data.ch_names), file)
        data.load_data()
    if is_raw:
        _mark_seams(data)
    if not is_fif:
        _retype(data, {name: type_by_name(name) for name in data.ch_names})
    if table := bids_table(file, "channels"):
        _apply_bids_channels(data, table)
    return data


@contextmanager
def _refusing_damage(file: Path) -> Iterator[None]:
    with warnings.catch_warnings(record=True) as caught, mne.use_log_level("warning"):
        warnings.simplefilter("always")
        try:
            yield
        finally:
            said = " ".join(str(own.message) for own in caught)
            # A BrainVision header has no length, so that only the markers can tell.
            is_beyond = file.suffix.lower() == ".vhdr" and "outside data range" in said
            if is_beyond or _CUT_SHORT.search(said):
                raise InputError(
                    f"{file} is cut short: it has less data than its header or its events say. "
                    "Copy it again, or save what is left of it with MNE."
                )


def _open_raw(file: Path) -> Any:
    try:
        return mne.io.read_raw(file)
    except ValueError as error:
        if "Unsupported file type" in str(error) and "Try reading" not in str(error):
            raise unknown_format(file) from error
        raise


def _open_fif(file: Path) -> Any:
    try:
        return mne.read_epochs(file, preload=False)
    except ValueError as error:
        if "Could not find" not in str(error):
            raise
    return _open_raw(file)


def _open_time_frequency(file: Path) -> Any:
    with h5py.File(file, "r") as root:
        if "mnepython" not in root:
            raise unknown_format(file)
    power = mne.time_frequency.read_tfrs(file)
    power = power[0] if isinstance(power, list) and len(power) == 1 else power
    if not isinstance(power, mne.time_frequency.EpochsTFR):
        raise InputError(f"{file} has no single epochs. Compute them with average=False.")
    return power


def _open_eeglab(file: Path) -> Any:
    with open_matlab(file) as tree:
        study = tree.get("EEG", tree)
        n_trials, n_times, n_channels = (
            int(study[name].load().item()) for name in ("trials", "pnts", "nbchan")
        )
        require_room(8 * math.prod((n_trials, n_times, n_channels)), file)
        if n_trials == 1:
            return _open_raw(file)
        epochs = mne.read_epochs_eeglab(file)
        if isinstance(study.get("event"), np.ndarray) and "epoch" in study["event"].flat[0]:
            _describe_epochs(epochs, study)
    return epochs


def _describe_epochs(epochs: Any, study: dict[str, Any]) -> None:
    """By the fields of the event at time 0. MNE joins the names of all events in an epoch."""
    leaves = {name: gathered(pick(study, f"event.{name}")) for name in study["event"].flat[0]}
    fields = {
        name: leaf.load().ravel()
        for name, leaf in leaves.items()
        if isinstance(leaf, Leaf) and name != "urevent"
    }
    events = side_columns(fields, study["event"].size)
    zeros = (events["epoch"] - 1) * len(epochs.times) + 1 - epochs.tmin * epochs.info["sfreq"]
    nearest = (events["latency"] - zeros).abs().groupby(events["epoch"]).idxmin()
    locking = events.loc[nearest].set_index("epoch").reindex(range(1, len(epochs) + 1))
    locking = locking.drop(columns="latency").rename(columns={"type": "event"})
    epochs.metadata = locking.assign(type=locking["event"]).reset_index(drop=True)


def _mark_seams(raw: Any) -> None:
    """Where EEGLAB or BrainVision joined pieces, as MNE marks it. No epoch or filter spans one."""
    notes = raw.annotations
    seams = np.flatnonzero([own in ("boundary", "New Segment/") for own in notes.description])
    onsets = [onset for onset in notes.onset[seams] if onset > raw.first_time]
    notes.delete(seams)
    for name in ("BAD boundary", "EDGE boundary") if onsets else ():
        notes.append(onsets, 0, name)


def _retype(data: Any, types: dict[str, str]) -> None:
    stated = dict(zip(data.ch_names, data.get_channel_types(), strict=True))
    changed = {n: kind for n, kind in types.items() if stated.get(n) == "eeg" and kind != "eeg"}
    data.set_channel_types(changed, on_unit_change="ignore", verbose="error")


def _apply_bids_channels(data: Any, table: Path) -> None:
    channels = read_table(table).astype(str).reindex(columns=["name", "type", "status"])
    kinds = channels["type"].fillna("eeg").astype(str).str.lower()
    others = ~kinds.str.startswith(_BIDS_DATA)
    pairs = zip(channels["name"][others], kinds[others], strict=True)
    _retype(data, {name: "stim" if kind == "trig" else "misc" for name, kind in pairs})
    bad = set(channels["name"][channels["status"] == "bad"]) | set(data.info["bads"])
    data.info["bads"] = [name for name in data.ch_names if name in bad]
