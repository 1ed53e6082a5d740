"""MNE's sensors, kept as JSON in an attribute of labelled arrays, and the way back to MNE."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from foldwise.errors import InputError
from foldwise.layout import even_step

if TYPE_CHECKING:
    import xarray as xr

_NO_HEAD = 20  # metres: a file with such positions has them in millimetres
_TRIGGER = re.compile(r"(sti|stim|trig|trigger|status|marker|event)s?[\W_\d]*", re.IGNORECASE)
_AUXILIARY = re.compile(
    r"eog|ecg|ekg|emg|(?<![a-z])(aux|misc|resp|gsr|eda|ppg|acc|gyro)(?![a-z])", re.IGNORECASE
)


def type_by_name(name: str, stated: str = "eeg") -> str:
    """Most formats call every channel EEG, and only its name says otherwise."""
    if stated != "eeg":
        return stated
    return "stim" if _TRIGGER.fullmatch(name) else "misc" if _AUXILIARY.search(name) else stated


def sensor_attrs(info: Any, picks: NDArray[np.int64]) -> dict[str, str]:
    channels = [info["chs"][pick] for pick in picks]
    to_head = info["dev_head_t"]
    sensors = {
        "names": [channel["ch_name"] for channel in channels],
        "types": info.get_channel_types(picks),
        "coils": [int(channel["coil_type"]) for channel in channels],
        "locations": [channel["loc"].tolist() for channel in channels],
        "device_to_head": None if to_head is None else to_head["trans"].tolist(),
        "sfreq": float(info["sfreq"]),
    }
    return {"sensors": json.dumps(sensors)}


def positions_of(attrs: Mapping[str, Any]) -> NDArray[np.float64] | None:
    """The sensors' places on the head in millimetres, or None unless all are known."""
    if "sensors" not in attrs:
        return None
    sensors = json.loads(attrs["sensors"])
    positions: NDArray[np.float64] = np.array(sensors["locations"])[:, :3]
    if not (np.isfinite(positions).all() and positions.any(axis=1).all()):
        return None
    if sensors["device_to_head"] is not None:
        to_head, meg = (
            np.array(sensors["device_to_head"]),
            np.isin(sensors["types"], ["mag", "grad"]),
        )
        positions[meg] = positions[meg] @ to_head[:3, :3].T + to_head[:3, 3]
    in_metres = np.abs(positions).max() < _NO_HEAD
    return 1000 * positions if in_metres else positions


def to_evoked(array: xr.DataArray) -> Any:
    """Turn values over channels, or over channels and times, into an `mne.Evoked`."""
    import mne

    if "sensors" not in array.attrs or "channel" not in array.dims:
        raise InputError(
            f"An Evoked needs a channel axis that came from MNE epochs, but this has {array.dims}."
        )
    if others := [axis for axis in array.dims if axis not in ("channel", "time")]:
        raise InputError(
            f'An Evoked has only channels and times. Pick one first: .isel({{"{others[0]}": 0}}).'
        )
    names = array["channel"].to_numpy().tolist()
    times = np.atleast_1d(array.coords.get("time", 0.0))
    info = _info(json.loads(array.attrs["sensors"]), names, times)
    values = np.array(array.transpose("channel", ...), float).reshape(len(names), -1)
    evoked = mne.EvokedArray(values, info, comment=str(array.name or ""), verbose="error")
    # `tmin` would be rounded to a whole step, which the middle of a window need not be.
    return evoked.shift_time(float(times[0]), relative=False)


def _info(sensors: dict[str, Any], names: list[str], times: NDArray[np.float64]) -> Any:
    import mne

    step = even_step(times) if len(times) > 1 else 1 / sensors["sfreq"]
    if step is None:
        raise InputError("An Evoked needs times that rise in even steps. Pick a slice of them.")
    rows = [sensors["names"].index(name) for name in names]
    types, locations = np.array(sensors["types"])[rows], np.array(sensors["locations"])[rows]
    info = mne.create_info(names, 1 / step, types.tolist())
    electrodes = {names[k]: locations[k, :3] for k in np.flatnonzero(types == "eeg")}
    if electrodes and np.isfinite(list(electrodes.values())).all():
        montage = mne.channels.make_dig_montage(electrodes, coord_frame="head")
        info.set_montage(montage, on_missing="ignore", verbose="error")
    for channel, row, location in zip(info["chs"], rows, locations, strict=True):
        channel["loc"] = location
        channel["coil_type"] = sensors["coils"][row]
    if sensors["device_to_head"] is not None:
        info["dev_head_t"] = mne.Transform("meg", "head", np.array(sensors["device_to_head"]))
    return info
