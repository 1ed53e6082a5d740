"""When the volumes of a run were acquired."""

import math
from pathlib import Path
from typing import Any

from foldwise.arguments import amount
from foldwise.errors import InputError
from foldwise.io.bids import sidecar
from foldwise.io.cifti import is_cifti, series_step
from foldwise.io.files import is_path, open_file, split_name

_SECONDS = {"sec": 1, "unknown": 1, "msec": 1e-3, "usec": 1e-6}
_PLAUSIBLE = (0.02, 30)  # seconds; outside them, the unit is wrong


def volume_timing(source: Any, name: str, tr: float | None) -> tuple[float, float]:
    """The first volume's time and the repetition time, in seconds."""
    path = split_name(source)[0].expanduser() if is_path(source) else _file_of(source)
    fields = {} if path is None else sidecar(path)
    # fMRIPrep's slice timing correction moves each volume to the middle of its acquisition.
    start = _field(fields, "StartTime", name) or 0.0
    if tr is not None:
        if not _PLAUSIBLE[0] <= amount("tr", tr) <= _PLAUSIBLE[1]:
            raise InputError(f"tr must be the seconds between volumes, and cannot be {tr:g}.")
        return start, float(tr)
    stated = _field(fields, "RepetitionTime", name)
    header = _in_header(open_file(source) if is_path(source) else source)
    is_kept = header != 1 and _is_plausible(header)  # tools that lose the time write 1
    if stated and header and is_kept and not math.isclose(stated, header, rel_tol=0.005):
        raise InputError(
            f"The header of {name} has a repetition time of {header:g} s, but its sidecar has "
            f"{stated:g} s. Give the right one as tr=."
        )
    found = stated or header
    if found is None or not _is_plausible(found):
        cause = "states no repetition time" if not found else f"has volumes {found:g} s apart"
        raise InputError(
            f"To label volumes by events, give the seconds between them as tr=. {name} {cause}."
        )
    return start, found


def _is_plausible(tr: float | None) -> bool:
    return tr is not None and _PLAUSIBLE[0] <= tr <= _PLAUSIBLE[1]


def _file_of(image: Any) -> Path | None:
    name = image.get_filename() if hasattr(image, "get_filename") else None
    return Path(name) if name else None


def _field(fields: dict[str, Any], key: str, name: str) -> float | None:
    try:
        return float(fields[key]) if key in fields else None
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The sidecar of {name} has {key} {fields[key]!r}, not seconds."
        ) from error


def _in_header(image: Any) -> float | None:
    if is_cifti(image):
        return series_step(image)
    header = getattr(image, "header", None)
    if not hasattr(header, "get_xyzt_units") or len(image.shape) < 4:
        return None
    step = float(str(image.header["pixdim"][4]))  # 0.72, not its nearest single-precision number
    unit = image.header.get_xyzt_units()[1]
    if unit not in _SECONDS or (unit == "unknown" and step == 1):
        return None
    return step * _SECONDS[unit]
