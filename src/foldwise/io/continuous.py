"""Continuous data: filtering them, and cutting epochs around their events, by MNE."""

import re
import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
import pandas as pd

from foldwise.arguments import amount, as_list, numbers, whole_number
from foldwise.errors import InputError
from foldwise.findings import Finding
from foldwise.io.cells import refuse_misread_numbers
from foldwise.io.columns import listed, matching_names, require_names
from foldwise.io.samples import data_channels
from foldwise.io.sensors import type_by_name
from foldwise.io.triggers import find_events, marked_events
from foldwise.layout import even_step
from foldwise.memory import require_memory

_CLOCK = re.compile(r"(time|timestamp|sample|index)s?([\W_].*)?|t|unnamed.*", re.IGNORECASE)
_FAR = 1000  # a threshold this many times the data's range, or the reverse, is in another unit
REJECT_UNIT = "Give it in the data's unit, which for MNE's formats is volts or tesla."


@dataclass(frozen=True, eq=False)
class Recording:
    """Continuous data, with how to filter them and cut them into epochs.

    Parameters
    ----------
    source : mne.Raw, table, (times, channels) array, a path to one, or a list of them
        Each is a run. The epochs of several runs are held out a run at a time by default.
    epoch : (start, end)
        In seconds from each event, both ends included. Decoding needs it.
    events : str, path or DataFrame, or a list with one for each run
        "annotations", a stim channel, a table's column of markers, or a BIDS events table. By
        default the BIDS file beside the recording, or else the only one of the others that it has.
    sfreq : float
        Samples per second, for tables and arrays.
    band : (low, high)
        In Hz, of a zero-phase Butterworth filter of order 4. None or 0 leaves a side open.
    baseline : (start, end)
        Subtract each epoch's mean over this time.
    reject : float, or dict by channel type
        Leave out epochs in which a channel spans more than this, in the data's unit.
    decimate : int
        Keep every so-manieth time point of the epochs.
    """

    source: Any
    _: KW_ONLY
    epoch: Sequence[float] | None = None
    events: Any = None
    sfreq: float | None = None
    band: Sequence[float | None] | None = None
    baseline: Sequence[float] | None = None
    reject: float | Mapping[str, float] | None = None
    decimate: int | None = None

    def __post_init__(self) -> None:
        for name in ("events", "baseline", "reject", "decimate"):
            if getattr(self, name) is not None and self.epoch is None:
                raise InputError(f"{name}= is for cutting epochs. Give their window with epoch=.")
        for name in ("epoch", "baseline"):
            if (given := getattr(self, name)) is not None:
                window = numbers(name, given)
                if len(window) != 2 or not -np.inf < window[0] < window[1] < np.inf:
                    raise InputError(f"{name} must be a start and a later end, not {given!r}.")
        if self.sfreq is not None and amount("sfreq", self.sfreq) == 0:
            raise InputError("sfreq must be more than 0.")
        if self.decimate is not None and whole_number("decimate", self.decimate) < 1:
            raise InputError(f"decimate must be 1 or more, not {self.decimate}.")
        if self.band is not None and len(as_list(self.band)) != 2:
            raise InputError(f"band must be a low and a high frequency, not {self.band!r}.")

    def prepare(
        self, data: Any, events: Any, exclude: Collection[str], reserve: Collection[str]
    ) -> Any:
        """Turn one run into Raw, or into Epochs. A table's `reserve` columns are no channels."""
        import mne

        frame = None
        if isinstance(data, mne.io.BaseRaw):
            if self.sfreq is not None and not np.isclose(self.sfreq, data.info["sfreq"], rtol=1e-4):
                raise InputError(f"sfreq is {self.sfreq}, but it has {data.info['sfreq']:g} Hz.")
            raw = data.copy() if self.band is not None or exclude else data
            raw.info["bads"] += require_names(exclude, raw.ch_names)
        else:
            marker = [events] if isinstance(events, str) else []
            raw, frame = self._as_raw(data, exclude, [*reserve, *marker])
        with mne.use_log_level("error"):
            if self.band is not None:
                self._filter(raw)
            if self.epoch is None:
                return raw
            found = find_events(raw, events) if frame is None else marked_events(frame, events, raw)
            return self._cut(raw, found)

    def note(self, fates: list[tuple[str, ...]], channels: list[str]) -> Finding:
        """What was done. `fates` are MNE's reasons for dropping each epoch."""
        n_rejected = sum(bool(fate) and fate[0] in channels for fate in fates)
        n_broken = sum(map(bool, fates)) - n_rejected
        start, end = self.epoch or ()
        text = f"Epochs from {start:g} to {end:g} s were cut around {len(fates):,} events"
        if self.band is not None:
            low, high = self.band
            edges = [f"above {low:g} Hz"] if low else []
            edges += [f"below {high:g} Hz"] if high else []
            text += ", after a zero-phase Butterworth filter of order 4 had kept what is "
            text += " and ".join(edges)
        steps = [text]
        if self.baseline is not None:
            steps.append("The mean from {:g} to {:g} s was subtracted".format(*self.baseline))
        if n_broken:
            steps.append(f"Those in bad stretches or beyond their run ({n_broken:,}) were left out")
        if self.reject is not None:
            steps.append(
                f"Those that spanned more than {_shown(self.reject)} ({n_rejected:,}) were rejected"
            )
        if (self.decimate or 1) > 1:
            steps.append(f"One time point in {self.decimate} was kept")
        return Finding("epochs", ". ".join(steps) + ".", "Nothing.")

    def _as_raw(
        self, data: Any, exclude: Collection[str], reserve: Collection[str]
    ) -> tuple[Any, pd.DataFrame]:
        """The channels, and the other columns."""
        import mne

        table = data.rename(columns=str) if isinstance(data, pd.DataFrame) else _as_table(data)
        if self.sfreq is None:
            raise InputError("A table or an array has no sampling rate. Give it with sfreq=.")
        aside = set(require_names(exclude, table.columns))
        reserved = {found for name in reserve for found in matching_names(name, table.columns)}
        aside |= reserved | set(clocks(table))
        aside |= set(getattr(data, "coords", ()))
        names = [
            name for name in table.columns if name not in aside and type_by_name(name) == "eeg"
        ]
        for name in names:
            refuse_misread_numbers(table[name])
        names = [name for name in names if table[name].dtype.kind in "iuf"]
        if not names:
            raise InputError("No column of numbers is left to be a channel.")
        info = mne.create_info(names, self.sfreq, "eeg")
        values = np.array(table[names].to_numpy(float, na_value=np.nan).T, order="C")
        others = table.drop(columns=[*names, *(set(clocks(table)) - reserved)])
        return mne.io.RawArray(values, info, verbose="error"), others.reset_index(drop=True)

    def _filter(self, raw: Any) -> None:
        low, high = (amount("band", edge or 0) or None for edge in self.band or ())
        nyquist = raw.info["sfreq"] / 2
        if not (low or 0) < (high or nyquist) <= nyquist or high == nyquist or not (low or high):
            raise InputError(
                f"band must rise, and stay below half the sampling rate, {nyquist:g} Hz. "
                f"It is {self.band!r}."
            )
        picks = data_channels(raw.info)
        raw.load_data()
        for pick in picks:
            if not (finite := np.isfinite(raw.get_data([pick])[0])).all():
                raise InputError(
                    f'Channel "{raw.ch_names[pick]}" has no value at '
                    f"{finite.argmin() / raw.info['sfreq']:.3f} s, so it cannot be filtered. "
                    "Fill the gap, or leave the channel out with exclude=."
                )
        raw.filter(low, high, picks, method="iir")

    def _cut(self, raw: Any, events: pd.DataFrame) -> Any:
        """`events` are indexed by their samples."""
        import mne

        start, end = self.epoch or ()
        sfreq, picks = raw.info["sfreq"], data_channels(raw.info)
        if end - start > raw.n_times / sfreq:
            raise InputError(
                f"An epoch of {end - start:g} s is longer than the recording, which has "
                f"{raw.n_times / sfreq:.4g} s. Give the window in seconds."
            )
        require_memory(
            8 * len(events) * len(picks) * (end - start) * sfreq,
            f"{len(events):,} epochs of {end - start:g} s",
            "Use a shorter window, or fewer events.",
        )
        if self.baseline is not None and not start <= self.baseline[0] < self.baseline[1] <= end:
            raise InputError(f"The baseline must lie inside the epoch, {start:g} to {end:g} s.")
        marks = np.column_stack([events.index + raw.first_samp, *np.ones((2, len(events)), int)])
        epochs = mne.Epochs(
            raw,
            marks,
            tmin=start,
            tmax=end,
            baseline=None if self.baseline is None else tuple(self.baseline),
            picks=picks,
            metadata=events.reset_index(drop=True),
            preload=True,
        )
        if len(epochs) == 0:
            raise InputError(
                f"None of its {len(events)} events has a whole, good epoch in the "
                f"{raw.n_times / sfreq:.4g} s of data. Onsets must be in seconds."
            )
        if self.reject is not None:
            self._reject(epochs)
        epochs.metadata = epochs.metadata.reset_index(drop=True)
        step = self.decimate or 1
        if step > len(epochs.times):
            raise InputError(f"decimate is {step}, but an epoch has {len(epochs.times)} samples.")
        if step > 1 and raw.info["lowpass"] > sfreq / step / 2:
            warnings.warn(
                f"After decimation, frequencies above {sfreq / step / 2:.3g} Hz pass for lower "
                "ones. Unless the data are already filtered, give a band below that.",
                stacklevel=2,
            )
        return epochs.decimate(step)

    def _reject(self, epochs: Any) -> None:
        types = epochs.get_channel_types(unique=True)
        limits = self.reject if isinstance(self.reject, Mapping) else {types[0]: self.reject}
        if not set(limits) <= set(types) or (len(types) > 1 and limits is not self.reject):
            raise InputError(f"Give reject for each type of channel by its name: {listed(types)}.")
        limits = {kind: amount("reject", limit) for kind, limit in limits.items()}
        for kind, limit in limits.items():
            spans = np.fmax.reduce(np.ptp(epochs.get_data(kind), axis=2), axis=1)
            if not np.nanmin(spans) / _FAR <= limit <= _FAR * np.nanmax(spans):
                raise InputError(
                    f"reject is {limit:g}, but the epochs span from {np.nanmin(spans):.3g} to "
                    f"{np.nanmax(spans):.3g}. {REJECT_UNIT}"
                )
        epochs.drop_bad(limits)


def clocks(table: pd.DataFrame) -> list[str]:
    """The columns that count time: by their names, or a first that rises in even steps."""
    named = [name for name in table.columns if _CLOCK.fullmatch(str(name))]
    counts = table.shape[1] > 1 and even_step(table.iloc[:, 0].to_numpy()) is not None
    return list(dict.fromkeys([*table.columns[: int(counts)], *named]))


def _shown(reject: float | Mapping[str, float]) -> str:
    if not isinstance(reject, Mapping):
        return f"{reject:g} from peak to peak"
    return " or ".join(f"{limit:g} in {kind}" for kind, limit in reject.items())


def _as_table(data: Any) -> pd.DataFrame:
    if np.ndim(data) not in (1, 2) or hasattr(data, "info"):
        raise InputError(
            "These are not continuous data, as a raw recording, a table or a (times, channels) "
            "array is. Leave out the options for filtering and cutting them."
        )
    table = pd.DataFrame(np.asarray(data)).rename(columns=lambda k: str(k + 1))
    beside = getattr(data, "coords", {})
    return table.assign(**{n: c.to_numpy() for n, c in beside.items() if c.dims == data.dims[:1]})
