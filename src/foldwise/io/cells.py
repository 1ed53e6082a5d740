"""Telling numbers from labels in the cells of a table."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foldwise.errors import InputError

_MISSING = frozenset({"", "n/a", "na", "nan", "<na>", "#n/a"})
# Among words, these can be labels: a "null" trial, a dose of "None".
_MISSING_AMONG_NUMBERS = _MISSING | {"none", "null", ".", "-", "--", "?"}
_GROUPING = " '\u00a0\u202f"
_MAX_CODES = 10


def _number_pattern(point: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{thousands}{_GROUPING}]\d{{3}})+)"
    digits = rf"(?:{whole}(?:[{point}]\d*)?|[{point}]\d+)(?:e[-+]?\d+)?"
    return re.compile(rf"[-+−]?(?:{digits}|inf|infinity)", re.IGNORECASE)


_NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_TO_PYTHON = {
    ".": str.maketrans("−", "-", "," + _GROUPING),
    ",": str.maketrans("−,", "-.", "." + _GROUPING),
}
_NOT_PLAIN = re.compile(r"[^-+.0-9eE]")
# A number with anything people put around one: brackets, a trailing minus, a unit.
_NUMBER_LIKE = re.compile(rf"[(<>~]?[-+−]?\d[\d.,{_GROUPING}]*(?:[eE][-+]?\d+)?[-)]?\D{{0,6}}")


def is_number(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in _NUMBER.values())


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING_AMONG_NUMBERS


def parse_columns(columns: Sequence[Sequence[str]]) -> list[NDArray[Any]]:
    """Turn each column of stripped cells into numbers, Booleans or labels.

    "1,234" and "1.234" follow the decimal mark that other cells prove. Where nothing does, a point
    is decimal and a column with commas stays text, which `refuse_misread_numbers` reports on use.
    """
    plain = [_plain_numbers(cells) for cells in columns]
    marks = [_possible_marks(c) if n is None else "." for c, n in zip(columns, plain, strict=True)]
    proven = {possible for possible in marks if len(possible) == 1}
    parsed = []
    for cells, possible, numbers in zip(columns, marks, plain, strict=True):
        if numbers is not None:
            parsed.append(numbers)
            continue
        if len(possible) == 2 and len(proven) == 1:
            (possible,) = proven
        elif len(possible) == 2:
            possible = "" if "," in "".join(cells) else "."
        parsed.append(_numbers(cells, possible) if possible else _labels(cells))
    return parsed


def _plain_numbers(cells: Sequence[str]) -> NDArray[np.float64] | None:
    """Read a column of fractions as programs write them, which is far quicker than the rest."""
    if _NOT_PLAIN.search("".join(cells)) or all(map(_NUMBER[","].fullmatch, cells)):
        return None
    try:
        return np.array(cells, dtype=np.float64)
    except ValueError:
        return None


def _possible_marks(cells: Sequence[str]) -> str:
    present = [cell for cell in set(cells) if not is_missing(cell)]
    return "".join(mark for mark, number in _NUMBER.items() if all(map(number.fullmatch, present)))


def _numbers(cells: Sequence[str], mark: str) -> NDArray[Any]:
    lines = "\n".join(["nan" if is_missing(cell) else cell for cell in cells])
    plain = lines.translate(_TO_PYTHON[mark]).split("\n")  # far quicker than cell by cell
    try:
        return np.array([int(cell) for cell in plain], dtype=np.int64)
    except (ValueError, OverflowError):
        return np.array([float(cell) for cell in plain])


def _labels(cells: Sequence[str]) -> NDArray[Any]:
    if {cell.lower() for cell in cells} <= {"true", "false"}:
        return np.array([cell.lower() == "true" for cell in cells])
    return np.array([None if cell.lower() in _MISSING else cell for cell in cells], dtype=object)


def refuse_misread_numbers(column: pd.Series) -> None:
    """Raise if a column of text is really one of measurements, naming the cell at fault.

    A few repeated codes, such as 1, 2 and "rest", or "10 Hz" and "20 Hz", are labels.
    """
    if column.dtype.kind != "O" or isinstance(column.dtype, pd.CategoricalDtype):
        return
    cells = [str(cell).strip() for cell in column.dropna()]
    numbers = [cell for cell in cells if _NUMBER_LIKE.fullmatch(cell)]
    distinct = set(numbers)
    fractions = any(is_number(cell) and re.search(r"[.,]\d", cell) for cell in distinct)
    varied = len(distinct) > min(_MAX_CODES, len(numbers) / 2)
    if 2 * len(numbers) <= len(cells) or not (fractions or varied):
        return
    start = f'Column "{column.name}" holds numbers, but'
    numbered = column.index.dtype.kind in "iu" and column.index.name is None
    for row, (label, cell) in enumerate(column.items(), start=1):
        if pd.notna(cell) and not is_number(str(cell).strip()):
            sample = f"sample {row if numbered else label}"
            raise InputError(
                f'{start} {sample} has "{cell}". Write a plain number there, or n/a for a '
                "missing one. If these are labels, start them with a letter."
            )
    if comma := next((cell for cell in cells if "," in cell), None):
        raise InputError(
            f'{start} the comma in "{comma}" could mark decimals or thousands. '
            "Save them with a decimal point and no thousands separator."
        )
    if fractions:
        raise InputError(f"{start} stored as text. Convert it with pandas.to_numeric.")
