"""Labelled arrays as files in the input's own format, or else as CSV."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from foldwise.io.cifti import cifti_suffix
from foldwise.io.exports import is_volume_map, to_gifti, to_image
from foldwise.io.sensors import to_evoked
from foldwise.layout import even_step

Writer = Callable[[Path], object]

SUFFIXES = (
    ".nii.gz",
    ".func.gii",
    ".left.func.gii",
    ".right.func.gii",
    "-ave.fif",
    ".csv",
    ".dscalar.nii",
    ".pscalar.nii",
)
# Text that a spreadsheet would run, unlike a signed number.
_FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.]+$)")


def named_writers(exports: dict[str, xr.DataArray | pd.DataFrame]) -> dict[str, Writer]:
    """What writes each file, under its name. A table's column gets no CSV file of its own."""
    columns = {name for own in exports.values() if isinstance(own, pd.DataFrame) for name in own}
    return {
        name + suffix: write
        for name, values in exports.items()
        for suffix, write in _writers(values).items()
        if suffix != ".csv" or name not in columns
    }


def _writers(values: xr.DataArray | pd.DataFrame) -> dict[str, Writer]:
    """What writes each file of these values, under the end of its name."""
    if isinstance(values, pd.DataFrame):
        return {".csv": partial(_write_table, values)}
    if suffix := cifti_suffix(values):
        return {suffix: to_image(values).to_filename}
    if is_volume_map(values):
        return {".nii.gz": to_image(values).to_filename}
    if "vertex" in values.dims and "parts" in values.attrs:
        parts = values.attrs["parts"].split()
        return {f".{part}.func.gii": to_gifti(values, part).to_filename for part in parts}
    if "vertex" in values.dims:
        return {".func.gii": to_gifti(values).to_filename}
    if _fits_evoked(values):
        return {"-ave.fif": partial(_write_evokeds, values)}
    return {".csv": partial(_write_table, values.to_series().to_frame(values.name or "value"))}


def _fits_evoked(array: xr.DataArray) -> bool:
    regular = array.sizes.get("time", 1) == 1 or even_step(array["time"].to_numpy()) is not None
    return "sensors" in array.attrs and "channel" in array.dims and regular


def _write_evokeds(array: xr.DataArray, path: Path) -> None:
    """One Evoked for each entry of the other axes, which its comment names."""
    import mne

    others = [axis for axis in array.dims if axis not in ("channel", "time")]
    evokeds = []
    for place in np.ndindex(*(array.sizes[axis] for axis in others)):
        own = array.isel(dict(zip(others, place, strict=True)))
        evokeds.append(to_evoked(own))
        if others:
            evokeds[-1].comment = ", ".join(f"{axis} {own[axis].item()}" for axis in others)
    mne.write_evokeds(path, evokeds, overwrite=True, verbose="error")


def _write_table(frame: pd.DataFrame, path: Path) -> None:
    """An index is written if it has a name."""
    flat = frame.reset_index(drop=not any(frame.index.names)).rename(columns=_as_text)
    for column in flat.select_dtypes(exclude=["number", "bool"]):
        flat[column] = flat[column].map(_as_text)
    # Text is quoted only for the characters that end a line, and a spreadsheet takes both.
    flat.to_csv(path, index=False, lineterminator="\r\n")


def _as_text(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
