"""FieldTrip's raw, timelock and frequency structures as MNE's objects."""

import warnings
from typing import Any

import mne
import numpy as np
from numpy.typing import NDArray

from foldwise.errors import InputError
from foldwise.io.contents import Leaf, gathered, items_of
from foldwise.io.orientation import side_columns
from foldwise.io.sensors import type_by_name

_TYPES = {"megmag": "mag", "meggrad": "grad", "megplanar": "grad", "megaxial": "grad"} | {
    kind: kind for kind in ("eeg", "ecog", "seeg", "dbs")
}
_METRES = {"m": 1, "dm": 0.1, "cm": 0.01, "mm": 0.001}
_NOSE_ALONG_X = ("ctf", "4d", "bti", "eeglab", "yokogawa", "als")


def from_fieldtrip(data: dict[str, Any], name: str) -> Any:
    """Epochs; or a list of Raw, if there is one trial or the trials have different times."""
    order = "".join(_vector(data["dimord"])) if "dimord" in data else "rpt"
    if order.split("_")[0] not in ("rpt", "subj"):
        raise InputError(
            f"{name} has the axes {order}, and no single trials. Use cfg.keeptrials = 'yes'."
        )
    times = [_vector(own) for own in _cells(data["time"])] if "time" in data else [np.zeros(1)]
    if "fsample" in data and len(times[0]) == 1:
        sfreq = float(_vector(data["fsample"])[0])
    else:  # fsample is often left as it was before resampling
        sfreq = (len(times[0]) - 1) / float(np.ptp(times[0])) if len(times[0]) > 1 else 1.0
    info = _info(data, round(sfreq, 6))
    n_channels = info["nchan"]
    if "powspctrm" in data:
        freqs = _vector(data["freq"]).astype(float)
        values = _shaped(data["powspctrm"].load(), (n_channels, len(freqs), len(times[0])), name)
        epochs = mne.time_frequency.EpochsTFRArray(info, values, times[0].astype(float), freqs)
    else:
        trials = [own.load() for own in _cells(data["trial"])]
        if "dimord" in data and len(trials) == 1:
            values = _shaped(trials[0], (n_channels, len(times[0])), name)
        elif len(trials) > 1 and all(_same_times(times[0], own, sfreq) for own in times):
            values = np.stack(trials)
        else:
            return [mne.io.RawArray(own, info, verbose="error") for own in trials]
        epochs = mne.EpochsArray(values, info, verbose="error")
        epochs.shift_time(float(times[0][0]), relative=False)
    fields = {
        field: leaf.load()
        for field, node in data.items()
        if field not in ("label", "time", "freq", "trial", "powspctrm", "sampleinfo")
        and isinstance(leaf := gathered(node), Leaf)
        and len(leaf.shape) <= 2
        and len(values) in leaf.shape
    }
    if np.ndim(fields.get("trialinfo", 0)) == 2 and len(fields["trialinfo"]) == len(values) > 1:
        columns = fields["trialinfo"].T  # its rows are the trials, even if it is square
        if len(columns) > 1:
            del fields["trialinfo"]
            fields |= {f"trialinfo_{k}": own for k, own in enumerate(columns, start=1)}
    elif "trialinfo" in data and "trialinfo" not in fields:
        warnings.warn(
            f"The trialinfo of {name} is not read, since it is not a matrix with a row for each "
            "trial. Convert it with table2array, or give it as a table file.",
            stacklevel=2,
        )
    with mne.use_log_level("error"):
        epochs.metadata = side_columns(fields, len(values))
    return epochs


def _cells(node: Any) -> list[Any]:
    return items_of(node) if isinstance(node, np.ndarray) else [node]


def _vector(node: Any) -> NDArray[Any]:
    return np.asarray(gathered(node).load()).ravel(order="F")


def _shaped(values: NDArray[Any], shape: tuple[int, ...], name: str) -> NDArray[Any]:
    """With the last axes of length 1, which MATLAB drops."""
    if values.shape[1:] != shape[: values.ndim - 1] or values[0].size != np.prod(shape):
        raise InputError(f"The data in {name} are {values.shape}, where each trial is {shape}.")
    return values.reshape(-1, *shape)


def _same_times(first: NDArray[Any], other: NDArray[Any], sfreq: float) -> bool:
    return len(first) == len(other) and np.allclose(first, other, rtol=0, atol=0.5 / sfreq)


def _info(data: dict[str, Any], sfreq: float) -> Any:
    names = [str(label) for label in _vector(data["label"])]
    types: dict[str, str] = {}
    places: dict[str, NDArray[Any]] = {}
    for field, default in (("hdr", None), ("elec", "eeg"), ("grad", "mag")):
        sensors = data.get(field)
        if not isinstance(sensors, dict) or "label" not in sensors:
            continue
        labels = _vector(sensors["label"])
        kinds = _vector(sensors["chantype"]) if "chantype" in sensors else ["unknown"] * len(labels)
        for label, kind in zip(labels, kinds, strict=True):
            if own := default if kind == "unknown" else _TYPES.get(kind, "misc"):
                types[label] = own
        if "chanpos" in sensors and "unit" in sensors:
            places |= dict(zip(labels, _positions(sensors), strict=True))
    kinds = [type_by_name(name, types.get(name, "eeg")) for name in names]
    info = mne.create_info(names, sfreq, kinds, verbose="error")
    for channel in info["chs"]:
        channel["loc"][:3] = places.get(channel["ch_name"], np.nan)
    return info


def _positions(sensors: dict[str, Any]) -> NDArray[Any]:
    """In metres, with x to the right and y to the nose."""
    positions = sensors["chanpos"].load() * _METRES.get(_vector(sensors["unit"])[0], np.nan)
    if "coordsys" in sensors and str(_vector(sensors["coordsys"])[0]).lower() in _NOSE_ALONG_X:
        positions = positions[:, [1, 0, 2]] * [-1, 1, 1]
    return np.asarray(positions)
