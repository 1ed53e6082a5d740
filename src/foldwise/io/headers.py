"""Telling a table's header from the title above it and the data below."""

import re
from itertools import islice

import numpy as np
import pandas as pd

from foldwise.errors import InputError
from foldwise.io.cells import is_missing, is_number
from foldwise.io.identifiers import names_identifiers
from foldwise.io.lines import Lines, Row

SAMPLE_COLUMNS = 200
_TITLE_ROWS = 20
_MANY = 10
_DIGIT = re.compile(r"\d")


def find_header(
    text: Lines, used: list[int], width: int, n_rows: int
) -> tuple[list[str] | None, int]:
    """Return the column names, if any, and where the data start, by the first `n_rows` rows."""

    def as_header(cells: list[str]) -> list[str]:
        if cells[0].startswith("#"):  # as NumPy writes it
            cells = cells[1:] if len(cells) > width else [cells[0].lstrip("# "), *cells[1:]]
        elif len(cells) == width - 1 > 1 and all(cells) and used[-1] == width - 1:
            cells = ["", *cells]  # R leaves row names unheaded
        return cells

    above: list[Row] = []
    top = _below_wide_title(text, used, width)
    for row in text.rows(top):
        first = as_header(row.cells) if not above or row.cells[0][:1] == "#" else row.cells
        commented = text.content.startswith(b"#", row.end)
        if _spans(first, used, width) and not (commented and row.cells[0].startswith("#")):
            body = list(islice(text.rows(row.end), n_rows))
            if not body:
                raise InputError(f"{text.file} has no rows of data.")
            padded = [
                cells + [""] * (width - len(cells)) for cells in (first, *(r.cells for r in body))
            ]
            if _is_header(padded[0], padded[1:], used[:SAMPLE_COLUMNS]):
                has_units = _holds_units(padded[1:], used[:SAMPLE_COLUMNS])
                return padded[0], body[0].end if has_units else row.end
            break
        above.append(row)
    else:
        return None, 0
    titles = [own for own in above if not own.cells[0].startswith("#")]
    # One cell of words is a title; more could be a header with gaps, or a row of data.
    if unclear := [o for o in titles if sum(map(bool, o.cells)) > 1 or is_number(o.cells[0])]:
        raise InputError(
            f"The data in {text.file} start at line {text.number(row)}, but line "
            f"{text.number(unclear[-1])} does not name every column. Complete that header, or "
            "remove it."
        )
    return None, row.start


def _below_wide_title(text: Lines, used: list[int], width: int) -> int:
    """Where the header is, if a title of as many cells is above it, as happens in narrow tables.

    The header then follows an empty line or names identifiers, and is unlike the rows below.
    """
    rows = list(islice(text.rows(), _TITLE_ROWS + _MANY)) if width < _MANY else []
    for k, (start, _, cells) in enumerate(rows[1:_TITLE_ROWS], 1):
        set_off = start > rows[k - 1].end
        body = [row.cells for row in rows[k + 1 :] if len(row.cells) >= width]
        if body and _spans(cells, used, width) and (set_off or names_identifiers(cells[0])):
            tops = [row.cells + [""] * width for row in rows[: k + 1]]
            if numeric := _numeric(body, used):
                words = not any(_DIGIT.search(cells[i]) or is_missing(cells[i]) for i in numeric)
                unlike = words and not any(is_number(top[i]) for top in tops for i in numeric)
            else:
                labels = {own[used[-1]] for own in body}
                unlike = 2 * len(labels) <= len(body) and not labels & {t[used[-1]] for t in tops}
            if unlike:
                return start
    return 0


def _numeric(body: list[list[str]], used: list[int]) -> list[int]:
    return [i for i in used if 2 * sum(is_number(cells[i]) for cells in body) > len(body)]


def _holds_units(body: list[list[str]], used: list[int]) -> bool:
    """Whether the first row has no label, and only such cells as "mm" or "-" among numbers."""
    first, numeric = body[0], _numeric(body, used)
    units = [first[i] for i in numeric if first[i].lower() not in ("n/a", "na", "nan")]
    unlabeled = len(numeric) < len(used) and not any(first[i] for i in {*used} - {*numeric})
    return unlabeled and any(units) and not any(map(is_number, units))


def _spans(cells: list[str], used: list[int], width: int) -> bool:
    """Whether a row covers the table as a header does. Row labels may have no heading."""
    return len(cells) > used[-1] and not any(cells[width:]) and all(cells[i] for i in used[1:])


def _is_header(first: list[str], body: list[list[str]], used: list[int]) -> bool:
    numeric = _numeric(body, used)
    if not numeric:
        return not any(cells[i] == first[i] for cells in body for i in used)
    if not first[used[0]] or names_identifiers(first[used[0]]):
        return True
    if any(not is_number(first[i]) and not is_missing(first[i]) for i in numeric):
        return True
    # Features are often headed 0, 1, 2 or by their times.
    return _evenly_spaced([first[i] for i in numeric]) and not _evenly_spaced(
        [body[0][i] for i in numeric]
    )


def _evenly_spaced(cells: list[str]) -> bool:
    numbers = pd.to_numeric(pd.Series(cells).str.replace(",", "."), errors="coerce")
    steps = np.diff(numbers.to_numpy(dtype=float))
    return len(steps) > 1 and bool(steps[0] > 0) and np.allclose(steps, steps[0], rtol=0.01)
