"""Telling numbers from labels in the cells of a table."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from itertools import compress, zip_longest
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foldwise.errors import InputError

_MISSING = frozenset({"", "n/a", "na", "nan", "<na>", "#n/a"})
MISSING_SPELLINGS = [*_MISSING, *map(str.upper, _MISSING), "NaN"]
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
# A number with anything people put around one: brackets, a trailing minus, a unit.
_NUMBER_LIKE = re.compile(rf"[(<>~]?[-+−]?\d[\d.,{_GROUPING}]*(?:[eE][-+]?\d+)?[-)]?\D{{0,6}}")


def is_number(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in _NUMBER.values())


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING_AMONG_NUMBERS


def tidy(cells: list[str]) -> list[str]:
    if not "".join(cells).isascii():
        cells = [unicodedata.normalize("NFC", cell).replace("\u00a0", " ") for cell in cells]
    return list(map(str.strip, cells))


def parse_table(parse: Callable[[str], pd.DataFrame], sample: list[list[str]]) -> pd.DataFrame:
    """Let `parse` read a table with a decimal mark, and then settle what it left as text.

    "1,234" and "1.234" follow the decimal mark that other cells prove. Where nothing does, a point
    is decimal and a column with commas stays text, which `refuse_misread_numbers` reports on use.
    """
    proven = _proven(map(_possible_marks, zip_longest(*sample, fillvalue="")))
    mark = "," if proven == {","} else "."
    frame = parse(mark)
    texts = _text_columns(frame)
    proven |= _proven(marks for *_, marks in texts.values())
    if (proven == {","}) != (mark == ","):
        frame = parse("." if mark == "," else ",")
        texts = _text_columns(frame)
    for name, (places, cells, marks) in texts.items():
        if len(marks) == 2 and len(proven) == 1:
            (marks,) = proven
        elif len(marks) == 2:
            marks = "" if "," in "".join(cells) else "."
        frame[name] = (_numbers(cells, marks) if marks else _labels(cells))[places]
    return frame


def _text_columns(frame: pd.DataFrame) -> dict[Any, tuple[NDArray[np.intp], list[str], str]]:
    """For each column of text: its rows' cells, those cells, and the marks that they may have."""
    texts = {}
    for name in frame.columns[[dtype.kind == "O" for dtype in frame.dtypes.tolist()]]:
        places, distinct = pd.factorize(np.asarray(frame[name]))
        cells = tidy(list(map(str, distinct.tolist()))) + [""] * bool(places.min() < 0)
        texts[name] = places, cells, _possible_marks(cells)
    return texts


def _proven(possible: Iterable[str]) -> set[str]:
    return {marks for marks in possible if len(marks) == 1}


def _possible_marks(cells: Sequence[str]) -> str:
    return "".join(
        mark
        for mark, number in _NUMBER.items()
        if all(number.fullmatch(cell) or is_missing(cell) for cell in cells)
    )


def _numbers(cells: Sequence[str], mark: str) -> NDArray[Any]:
    lines = "\n".join(["nan" if is_missing(cell) else cell for cell in cells])
    plain = lines.translate(_TO_PYTHON[mark]).split("\n")  # far quicker than cell by cell
    try:
        return np.array([int(cell) for cell in plain], dtype=np.int64)
    except (ValueError, OverflowError):
        return np.array([float(cell) for cell in plain])


def _labels(cells: Sequence[str]) -> NDArray[Any]:
    if all(cell.lower() in ("true", "false") for cell in cells):
        return np.array([cell.lower() == "true" for cell in cells])
    return np.array([None if cell.lower() in _MISSING else cell for cell in cells], dtype=object)


def refuse_misread_numbers(column: pd.Series) -> None:
    """Raise if a column of text is really one of measurements, naming the cell at fault.

    A few repeated codes, such as 1, 2 and "rest", or "10 Hz" and "20 Hz", are labels.
    """
    if column.dtype.kind != "O" or isinstance(column.dtype, pd.CategoricalDtype):
        return
    counts = column.value_counts(sort=False)
    cells = [str(cell).strip() for cell in counts.index.tolist()]
    like = [_NUMBER_LIKE.fullmatch(cell) is not None for cell in cells]
    n_numbers, distinct = counts[like].sum(), set(compress(cells, like))
    fractions = any(is_number(cell) and re.search(r"[.,]\d", cell) for cell in distinct)
    varied = len(distinct) > min(_MAX_CODES, n_numbers / 2)
    if 2 * n_numbers <= counts.sum() or not (fractions or varied):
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
