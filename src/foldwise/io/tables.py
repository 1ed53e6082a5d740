"""Reading a text table or a workbook as people save them.

A few rows show where the table is and how it is written. Then pandas reads the whole.
"""

import io
import os
import re
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from foldwise.errors import InputError
from foldwise.io.cells import MISSING_SPELLINGS, parse_table
from foldwise.io.files import TABLE_SUFFIXES, existing_file, is_table_path, reading, split_name
from foldwise.io.headers import SAMPLE_COLUMNS, find_header
from foldwise.io.identifiers import UNNAMED
from foldwise.io.lines import Lines, Row, read_lines

_SUMMARY = re.compile(r"(grand )?totals?:?|sum:?|mean:?|average:?", re.IGNORECASE)
# Before 3.1, pandas by default stops after 17 digits, even if they are leading zeros.
_PRECISION: Any = "round_trip" if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1) else None


def read_table(path: str | os.PathLike[str], *, stem: str = "column") -> pd.DataFrame:
    """Read a text table, or a workbook, of which `book.xlsx:name` picks a sheet.

    Titles and empty rows are skipped. Without a header, columns are named `stem`_1, `stem`_2, ...
    """
    name, sheet = split_name(path)
    file = existing_file(name)
    if not is_table_path(file):
        raise InputError(f"{file} is not a table. Tables end in {', '.join(TABLE_SUFFIXES)}.")
    with reading(file):
        return _read(read_lines(file, sheet), stem)


def _read(text: Lines, stem: str) -> pd.DataFrame:
    last = text.last_rows()
    if len(last) < 2:
        raise InputError(f"{text.file} has no rows of data.")
    width = Counter(len(row.cells) for row in reversed(last)).most_common(1)[0][0]
    full = [row.cells for row in last if len(row.cells) == width]
    counts = [len(cells) - cells.count("") for cells in zip(*full, strict=True)]
    used = [i for i, n in enumerate(counts) if 2 * n > len(full)] or np.flatnonzero(counts).tolist()
    header, start = find_header(text, used, width, len(last))
    sample = [row.cells[:SAMPLE_COLUMNS] for row in last if row.start >= start]
    frame = parse_table(lambda mark: _parse(text, start, mark, width, used[-1] + 1), sample)
    _refuse_summary_row(text, last[-1], frame)
    return _named(frame, header, stem, text.file, {i for i, n in enumerate(counts) if n})


def _parse(text: Lines, start: int, mark: str, width: int, least: int) -> pd.DataFrame:
    """Lines must have from `least` to `width` fields, and any more must be empty."""

    def read(**columns: Any) -> pd.DataFrame:
        source = io.BytesIO(text.content)
        source.seek(start)
        frame: pd.DataFrame = pd.read_csv(
            source,
            sep=r"\s+" if text.separator == " " else text.separator,
            header=None,
            decimal=mark,
            skipinitialspace=True,
            keep_default_na=False,
            na_values=MISSING_SPELLINGS,
            low_memory=False,
            float_precision=_PRECISION,
            **columns,
        )
        return frame

    try:
        frame = read()
    except pd.errors.ParserError:  # a line is longer than the first
        frame = pd.DataFrame()
    fits = frame.shape[1] == width
    # pandas pads a short line with missing values.
    for row in () if fits and not frame[least - 1].hasnans else text.rows(start):
        if len(row.cells) < least or any(row.cells[width:]):
            raise InputError(
                f'Line {text.number(row)} of {text.file}, which starts with "{row.cells[0][:40]}", '
                f"has {len(row.cells)} fields where the other lines have {width}. Correct or "
                "remove it."
            )
    return frame if fits else read(names=range(width), usecols=range(width), index_col=False)


def _refuse_summary_row(text: Lines, row: Row, frame: pd.DataFrame) -> None:
    i, cell = next((i, cell) for i, cell in enumerate(row.cells) if cell)
    if _SUMMARY.fullmatch(cell) and (frame[i] == cell).sum() == 1:
        raise InputError(
            f'Line {text.number(row)} of {text.file} is a summary ("{cell}"), not a sample. '
            "Remove it."
        )


def _named(
    frame: pd.DataFrame, header: list[str] | None, stem: str, file: Path, filled: set[int]
) -> pd.DataFrame:
    """Name the columns, without those that are empty and unnamed, or repeats."""
    places: dict[str, int] = {}
    for i in range(frame.shape[1]):
        heading = header[i] if header else ""
        if heading or i in filled or frame[i].notna().any():
            name = heading or (UNNAMED if header and not places else f"{stem}_{i + 1}")
            if places.setdefault(name, i) != i and not frame[places[name]].equals(frame[i]):
                raise InputError(f'{file} has two different columns named "{name}". Rename one.')
    kept = frame if len(places) == frame.shape[1] else frame[list(places.values())]
    kept.columns = pd.Index(list(places))
    return kept
