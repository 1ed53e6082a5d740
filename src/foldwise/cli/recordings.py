"""The options for continuous data, which become a `Recording`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import foldwise as fw
from foldwise.cli.option import Option, UsageError, one_or_all, take


def named_number(word: str) -> tuple[str, float]:
    name, _, number = word.rpartition("=")
    return name, float(number)


def one_or_named(flag: str, entries: list[tuple[str, float]]) -> float | dict[str, float]:
    numbers = dict(entries)
    if len(entries) > 1 and ("" in numbers or len(numbers) < len(entries)):
        raise UsageError(f"{flag} takes one number, or NAME=NUMBER once for each name.")
    return numbers.get("", numbers)


SFREQ = Option("--sfreq HZ", "Samples per second, unless the files say.", float)
BAND = Option("--band HZ...", "LOW HIGH: filter each run. 0 leaves a side open.", float)
CUTTING = (
    Option("--epoch SECONDS...", "START END: cut epochs around the events of each run.", float),
    Option(
        "--events NAME|FILE...",
        "Where the events are: annotations, a stim channel, a column of markers, or a BIDS events "
        "file for each run.",
    ),
    SFREQ,
    BAND,
    Option("--baseline SECONDS...", "START END: subtract each epoch's mean over this time.", float),
    Option(
        "--reject X...",
        "Leave out epochs that span more than this, in the data's unit: 100e-6, or by channel "
        "type, eeg=100e-6 mag=4e-12.",
        named_number,
    ),
    Option("--decimate N", "Keep every Nth time point of the epochs.", int),
)


def take_cutting(options: dict[str, Any]) -> Callable[[list[Any]], Any]:
    """Remove these options, and return what makes the data of some files."""
    given = take(options, CUTTING)
    if not given:
        return one_or_all
    if "epoch" not in given:
        raise UsageError(f"--{next(iter(given))} is for cutting epochs. Add --epoch START END.")
    if "reject" in given:
        given["reject"] = one_or_named("--reject", given["reject"])
    if isinstance(second := options.get("test"), fw.Data):
        from foldwise.io.files import is_table_path

        if any(map(is_table_path, given.get("events", ()))):
            raise UsageError("--test-data needs its own events. Name the files as BIDS does.")
        options["test"] = replace(second, X=fw.Recording(second.X, **given))
    return partial(fw.Recording, **given)
