"""Reading a text table or a workbook as people save them.

A few rows show where the table is and how it is written. Then pandas reads the whole.
"""

import csv
import gzip
import io
import os
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from foldwise.errors import InputError
from foldwise.io.cells import MISSING_SPELLINGS, is_missing, is_number, parse_table, tidy
from foldwise.io.columns import find_name, listed
from foldwise.io.files import TABLE_SUFFIXES, existing_file, is_table_path, reading, split_name
from foldwise.io.identifiers import UNNAMED, names_identifiers

_SAMPLE_ROWS = 50
_SAMPLE_CHARACTERS = 200_000
_SAMPLE_COLUMNS = 200
_SUMMARY = re.compile(r"(grand )?totals?:?|sum:?|mean:?|average:?", re.IGNORECASE)
_QUOTED = re.compile(r'"[^"]*"')


class _Row(NamedTuple):
    place: int  # of its last line, among those that are not empty
    cells: list[str]


class _Text:
    """The lines of a table that are not empty."""

    def __init__(self, text: str, file: Path, separator: str | None = None) -> None:
        lines = text.split("\n")
        self.file = file
        self.n_sampled = max(5, min(_SAMPLE_ROWS, _SAMPLE_CHARACTERS // (1 + max(map(len, lines)))))
        self.separator = separator or _separator(list(filter(str.strip, lines)), file)
        if self.separator == " ":
            lines = [line.replace("\t", " ").strip() for line in lines]
        blank = f'{self.separator} \t"\u00a0'
        self.numbers = [number for number, line in enumerate(lines, 1) if line.lstrip(blank)]
        self.lines = [lines[number - 1] for number in self.numbers]

    def rows(self, start: int = 0) -> Iterator[_Row]:
        reader = csv.reader(self.lines[start:], delimiter=self.separator, skipinitialspace=True)
        return (_Row(start + reader.line_num - 1, tidy(cells)) for cells in reader)

    def last_rows(self) -> list[_Row]:
        return list(self.rows(max(0, len(self.lines) - self.n_sampled)))

    def line(self, row: _Row) -> str:
        return f"{self.numbers[row.place]} of {self.file}"


def read_table(path: str | os.PathLike[str], *, stem: str = "column") -> pd.DataFrame:
    """Read a text table, or a workbook, of which `book.xlsx:name` picks a sheet.

    Titles and empty rows are skipped. Without a header, columns are named `stem`_1, `stem`_2, ...
    """
    name, sheet = split_name(path)
    file = existing_file(name)
    if not is_table_path(file):
        raise InputError(f"{file} is not a table. Tables end in {', '.join(TABLE_SUFFIXES)}.")
    with reading(file):
        if file.suffix.lower() == ".xlsx":
            return _read(_Text(_sheet_as_text(file, sheet), file, "\t"), stem)
        if sheet is not None:
            raise InputError(f'{file} is text, and has no sheets. Leave out ":{sheet}".')
        return _read(_Text(_file_as_text(file), file), stem)


def _sheet_as_text(file: Path, wanted: str | None) -> str:
    with pd.ExcelFile(file, engine="calamine") as book:
        names = list(map(str, book.sheet_names))
        if wanted is not None:
            if (found := find_name(wanted, names)) is None:
                raise InputError(f'{file} has no sheet "{wanted}". It has {listed(names)}.')
            names = [found]
        sheets = pd.read_excel(book, names, header=None, dtype=str, na_filter=False)
    filled = {str(name): sheet for name, sheet in sheets.items() if len(sheet) > 1}
    # A sheet of notes beside the data is one column wide.
    filled = {name: sheet for name, sheet in filled.items() if sheet.shape[1] > 1} or filled
    if len(filled) > 1:
        raise InputError(
            f"{file} has several sheets: {listed(list(filled))}. Pick one, as in "
            f'"{file}:{next(iter(filled))}".'
        )
    return "".join(
        sheet.to_csv(sep="\t", header=False, index=False, lineterminator="\n")
        for sheet in filled.values()
    )


def _file_as_text(file: Path) -> str:
    opener = gzip.open if file.suffix.lower() == ".gz" else open
    try:
        with opener(file, "rt", encoding="utf-8-sig") as stream:
            text: str = stream.read()
    except UnicodeDecodeError as error:
        raise InputError(f'{file} is not UTF-8 text. Save it as "CSV UTF-8".') from error
    if "\0" in text:  # pandas would end the cell there
        raise InputError(f'{file} is damaged, or is not UTF-8 text. Save it as "CSV UTF-8".')
    return text


def _separator(lines: list[str], file: Path) -> str:
    sample = lines[-_SAMPLE_ROWS:]  # the end of a file has no title
    sample = sample[-5:] if sum(map(len, sample)) > _SAMPLE_CHARACTERS else sample
    found = [mark for mark in "\t;,|" if 2 * sum(mark in line for line in sample) > len(sample)]
    if found == [","] and all("." not in line for line in sample):
        # Decimal commas, in one column or between spaces.
        if "," not in lines[0] and all(is_number(line.strip()) for line in lines[1:]):
            return "\t"
        words = [[word for word in line.split() if "," in word] for line in sample[-5:]]
        if all(" " in line.strip() for line in sample) and all(
            is_number(word) for own in words for word in own
        ):
            return " "
    if len(found) > 1 and "\t" not in found:
        import clevercsv

        start = "\n".join(line[:2000] for line in sample[-10:])
        dialect = clevercsv.Detector().detect(start, delimiters=found)
        # Commas are in every row of a table with decimal commas, but not in its header.
        if dialect and dialect.delimiter and dialect.delimiter in lines[0]:
            return str(dialect.delimiter)
    if found or not sample:
        return found[0] if found else "\t"
    n_words = Counter(len(_QUOTED.sub("x", line).split()) for line in sample)
    usually_split = file.suffix.lower() not in (".csv", ".tsv") and n_words.most_common(1)[0][0] > 1
    return " " if usually_split or len(n_words) == 1 else "\t"


def _read(text: _Text, stem: str) -> pd.DataFrame:
    if len(text.lines) < 2:
        raise InputError(f"{text.file} has no rows of data.")
    last = text.last_rows()
    width = Counter(len(row.cells) for row in reversed(last)).most_common(1)[0][0]
    full = [row.cells for row in last if len(row.cells) == width]
    counts = [len(cells) - cells.count("") for cells in zip(*full, strict=True)]
    used = [i for i, n in enumerate(counts) if 2 * n > len(full)] or np.flatnonzero(counts).tolist()
    header, start = _find_header(text, used, width)
    body = "\n".join(text.lines[start:])
    regular = _has_width(text, body, start, width)
    if not regular:
        _refuse_misfits(text, start, width, used[-1] + 1)
    source = body.encode()

    def parse(mark: str) -> pd.DataFrame:
        return pd.read_csv(
            io.BytesIO(source),
            sep=text.separator,
            header=None,
            names=None if regular else range(width),
            usecols=None if regular else range(width),
            index_col=False,
            decimal=mark,
            skipinitialspace=True,
            keep_default_na=False,
            na_values=MISSING_SPELLINGS,
            low_memory=False,
        )

    sample = [row.cells[:_SAMPLE_COLUMNS] for row in last if row.place >= start]
    frame = parse_table(parse, sample)
    _refuse_summary_row(text, last[-1], frame)
    return _named(frame, header, stem, text.file, {i for i, n in enumerate(counts) if n})


def _find_header(text: _Text, used: list[int], width: int) -> tuple[list[str] | None, int]:
    """Return the column names, if any, and the line at which the data start."""

    def as_header(cells: list[str]) -> list[str]:
        if cells[0].startswith("#"):  # as NumPy writes it
            cells = cells[1:] if len(cells) > width else [cells[0].lstrip("# "), *cells[1:]]
        elif len(cells) == width - 1 > 1 and all(cells) and used[-1] == width - 1:
            cells = ["", *cells]  # R leaves row names unheaded
        return cells

    above: list[_Row] = []
    for row in text.rows():
        first = as_header(row.cells) if not above or row.cells[0][:1] == "#" else row.cells
        commented = "".join(text.lines[row.place + 1 : row.place + 2]).startswith("#")
        if _spans(first, used, width) and not (commented and row.cells[0].startswith("#")):
            body = [own.cells for own in islice(text.rows(row.place + 1), text.n_sampled)]
            if not body:
                raise InputError(f"{text.file} has no rows of data.")
            padded = [cells + [""] * (width - len(cells)) for cells in (first, *body)]
            if _is_header(padded[0], padded[1:], used[:_SAMPLE_COLUMNS]):
                return padded[0], row.place + 1
            break
        above.append(row)
    else:
        return None, 0
    titles = [own for own in above if not own.cells[0].startswith("#")]
    # One cell of words is a title; more could be a header with gaps, or a row of data.
    if unclear := [o for o in titles if sum(map(bool, o.cells)) > 1 or is_number(o.cells[0])]:
        raise InputError(
            f"The data start at line {text.line(row)}, but line {text.numbers[unclear[-1].place]} "
            "does not name every column. Complete that header, or remove it."
        )
    return None, above[-1].place + 1 if above else 0


def _spans(cells: list[str], used: list[int], width: int) -> bool:
    """Whether a row covers the table as a header does. Row labels may have no heading."""
    return len(cells) > used[-1] and not any(cells[width:]) and all(cells[i] for i in used[1:])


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
    numbers = pd.to_numeric(pd.Series(cells).str.replace(",", "."), errors="coerce")
    steps = np.diff(numbers.to_numpy(dtype=float))
    return len(steps) > 1 and bool(steps[0] > 0) and np.allclose(steps, steps[0], rtol=0.01)


def _has_width(text: _Text, body: str, start: int, width: int) -> bool:
    lines = _QUOTED.sub("x", body).split("\n") if '"' in body else text.lines[start:]
    if text.separator == " ":
        return all(len(line.split()) == width for line in lines)
    return all(line.count(text.separator) == width - 1 for line in lines)


def _refuse_misfits(text: _Text, start: int, width: int, least: int) -> None:
    """pandas would pad a short line and cut a long one."""
    for row in text.rows(start):
        if len(row.cells) < least or any(row.cells[width:]):
            raise InputError(
                f'Line {text.line(row)}, which starts with "{row.cells[0][:40]}", has '
                f"{len(row.cells)} fields where the other lines have {width}. Correct or remove it."
            )


def _refuse_summary_row(text: _Text, row: _Row, frame: pd.DataFrame) -> None:
    i, cell = next((i, cell) for i, cell in enumerate(row.cells) if cell)
    if _SUMMARY.fullmatch(cell) and (frame[i] == cell).sum() == 1:
        raise InputError(f'Line {text.line(row)} is a summary ("{cell}"), not a sample. Remove it.')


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
