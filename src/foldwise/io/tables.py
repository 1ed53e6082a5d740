"""Reading a text table or a workbook as people save them."""

import csv
import io
import os
import re
import unicodedata
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from foldwise.errors import InputError
from foldwise.io.cells import is_missing, is_number, parse_columns
from foldwise.io.files import TABLE_SUFFIXES, existing_file, is_table_path, reading
from foldwise.io.identifiers import UNNAMED, names_identifiers

_SAMPLE_ROWS = 50
_SUMMARY = re.compile(r"(grand )?totals?:?|sum:?|mean:?|average:?", re.IGNORECASE)


class _Row(NamedTuple):
    line: int
    cells: list[str]


def read_table(path: str | os.PathLike[str], *, stem: str = "column") -> pd.DataFrame:
    """Read a .csv, .tsv, .txt or .xlsx table.

    Titles and empty rows are skipped. Without a header, columns are named `stem`_1, `stem`_2, ...
    """
    file = existing_file(path)
    if not is_table_path(file):
        raise InputError(f"{file} is not a table. Tables end in {', '.join(TABLE_SUFFIXES)}.")
    with reading(file):
        rows = _workbook_rows(file) if file.suffix.lower() == ".xlsx" else _text_rows(file)
    if len(rows) < 2:
        raise InputError(f"{file} has no rows of data.")
    header, body = _split_header(rows, file)
    _refuse_summary_row(body, file)

    columns: dict[str, tuple[str, ...]] = {}
    for i, cells in enumerate(zip(*(row.cells for row in body), strict=True)):
        heading = header[i] if header else ""
        if not heading and not any(cells):
            continue
        name = heading or (UNNAMED if header and not columns else f"{stem}_{i + 1}")
        if columns.setdefault(name, cells) != cells:
            raise InputError(f'{file} has two different columns named "{name}". Rename one.')
    return pd.DataFrame(dict(zip(columns, parse_columns(list(columns.values())), strict=True)))


def _workbook_rows(file: Path) -> list[_Row]:
    sheets = pd.read_excel(
        file, sheet_name=None, header=None, dtype=str, na_filter=False, engine="calamine"
    )
    filled = {name: sheet for name, sheet in sheets.items() if len(sheet) > 1}
    # A sheet of notes beside the data is one column wide.
    filled = {name: sheet for name, sheet in filled.items() if sheet.shape[1] > 1} or filled
    if len(filled) > 1:
        raise InputError(
            f"{file} has several sheets ({', '.join(filled)}). Save the one to use on its own."
        )
    rows = [row for sheet in filled.values() for row in sheet.fillna("").to_numpy().tolist()]
    return _tidy([_Row(line, cells) for line, cells in enumerate(rows, start=1)])


def _text_rows(file: Path) -> list[_Row]:
    try:
        text = file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f'{file} is not UTF-8 text. Save it as "CSV UTF-8".') from error
    separator = _separator([line for line in text.split("\n") if line.strip()], file)
    if separator == " ":
        text = "\n".join(line.strip() for line in text.replace("\t", " ").split("\n"))
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    return _tidy([_Row(reader.line_num, cells) for cells in reader])


def _separator(lines: list[str], file: Path) -> str:
    sample = lines[-_SAMPLE_ROWS:]  # the end of a file has no title
    found = [mark for mark in "\t;,|" if 2 * sum(mark in line for line in sample) > len(sample)]
    if found == [","] and "," not in lines[0] and all(is_number(x.strip()) for x in lines[1:]):
        return "\t"  # one column with decimal commas
    if len(found) > 1 and "\t" not in found:
        import clevercsv

        dialect = clevercsv.Detector().detect("\n".join(sample[-10:]), delimiters=found)
        # Commas are in every row of a table with decimal commas, but not in its header.
        if dialect and dialect.delimiter and dialect.delimiter in lines[0]:
            return str(dialect.delimiter)
    if found:
        return found[0]
    n_words = Counter(len(line.split()) for line in sample)
    usually_split = file.suffix.lower() == ".txt" and n_words.most_common(1)[0][0] > 1
    return " " if usually_split or len(n_words) == 1 else "\t"


def _tidy(rows: list[_Row]) -> list[_Row]:
    tidied = (_Row(line, _stripped(cells)) for line, cells in rows)
    return [row for row in tidied if any(row.cells)]


def _stripped(cells: list[str]) -> list[str]:
    if not "".join(cells).isascii():
        cells = [unicodedata.normalize("NFC", cell) for cell in cells]
    return list(map(str.strip, cells))


def _split_header(rows: list[_Row], file: Path) -> tuple[list[str] | None, list[_Row]]:
    """Return the column names, if any, and the rows of data, all of one width."""
    sample = rows[-_SAMPLE_ROWS:]
    width = Counter(len(row.cells) for row in reversed(sample)).most_common(1)[0][0]
    full = [row.cells for row in sample if len(row.cells) == width]
    used = [i for i in range(width) if 2 * sum(bool(cells[i]) for cells in full) > len(full)]
    if not used:
        used = [i for i in range(width) if any(cells[i] for cells in full)]

    if len(rows[0].cells) == width - 1 > 1 and all(rows[0].cells) and used[-1] == width - 1:
        rows = [_Row(rows[0].line, ["", *rows[0].cells]), *rows[1:]]  # R leaves row names unheaded
    start = next((i for i, row in enumerate(rows) if _spans(row.cells, used, width)), 0)
    first, *body = (_fit(row, width, used[-1] + 1, file) for row in rows[start:])
    if not body:
        raise InputError(f"{file} has no rows of data.")
    if _is_header(first.cells, [row.cells for row in body[:_SAMPLE_ROWS]], used):
        return first.cells, body
    if any(not row.cells[0].startswith("#") for row in rows[:start]):
        raise InputError(
            f"The data in {file} start at line {first.line}, but line {rows[start - 1].line} "
            "does not name every column. Complete that header, or remove it."
        )
    return None, [first, *body]


def _spans(cells: list[str], used: list[int], width: int) -> bool:
    """Whether a row covers the table as a header does. Row labels may have no heading."""
    return len(cells) > used[-1] and not any(cells[width:]) and all(cells[i] for i in used[1:])


def _fit(row: _Row, width: int, least: int, file: Path) -> _Row:
    if len(row.cells) < least or any(row.cells[width:]):
        raise InputError(
            f'Line {row.line} of {file}, which starts with "{row.cells[0][:40]}", has '
            f"{len(row.cells)} fields where the other lines have {width}. Correct or remove it."
        )
    return _Row(row.line, row.cells[:width] + [""] * (width - len(row.cells)))


def _is_header(first: list[str], body: list[list[str]], used: list[int]) -> bool:
    numeric = [i for i in used if 2 * sum(is_number(cells[i]) for cells in body) > len(body)]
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
    steps = np.diff(pd.to_numeric(pd.Series(cells), errors="coerce").to_numpy(dtype=float))
    return len(steps) > 1 and bool(steps[0] > 0) and np.allclose(steps, steps[0], rtol=0.01)


def _refuse_summary_row(body: list[_Row], file: Path) -> None:
    line, cells = body[-1]
    i, cell = next((i, cell) for i, cell in enumerate(cells) if cell)
    if _SUMMARY.fullmatch(cell) and not any(row.cells[i] == cell for row in body[:-1]):
        raise InputError(f'Line {line} of {file} is a summary ("{cell}"), not a sample. Remove it.')
