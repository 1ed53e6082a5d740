"""The lines of a text table or of a sheet, and what separates their cells."""

import csv
import gzip
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from foldwise.errors import InputError
from foldwise.io.cells import is_number, tidy
from foldwise.io.columns import find_name, listed
from foldwise.io.files import as_utf8
from foldwise.memory import require_memory

_QUOTED = re.compile(r'"[^"]*"')
_LINE = re.compile(rb"[^\n]+\n")
_SAMPLE_ROWS = 50
_SAMPLE_BYTES = 200_000
_COPIES = 4  # of a file, as text, tokens and numbers


class Row(NamedTuple):
    start: int  # in bytes
    end: int
    cells: list[str]


class Lines:
    """A table's text, in which rows without any value are empty lines."""

    def __init__(self, content: bytes, file: Path, separator: str | None = None) -> None:
        if b"\r" in content:
            content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        self.file = file
        self.content = content if content.endswith(b"\n") else content + b"\n"
        self.separator = separator or _separator(
            next((line.group().decode() for line in _LINE.finditer(self.content)), ""),
            [line for line in self.content[self._tail() :].decode().split("\n") if line.strip()],
            file,
        )
        # In a single column, "" is how a missing value is written.
        blank = rb'\n(?!""\n)[%b \t"]+(?=\n)' % self.separator.encode()
        self.content = re.sub(blank, b"\n", self.content)
        if self.separator == " ":
            self.content = self.content.replace(b"\t", b" ")

    def _tail(self) -> int:
        """Where the last few lines start. The end of a file has no title."""
        start, count = len(self.content) - 1, 0
        while start > 0 and count < _SAMPLE_ROWS:
            end, start = start, self.content.rfind(b"\n", 0, start)
            count += end - start > 1
            if count >= 3 and len(self.content) - start > _SAMPLE_BYTES:
                break
        return start + 1 if start > 0 else 0

    def rows(self, start: int = 0) -> Iterator[Row]:
        spans: list[tuple[int, int]] = []  # a quoted cell may have several lines

        def lines() -> Iterator[str]:
            for line in _LINE.finditer(self.content, start):
                spans.append(line.span())
                text = line.group().decode()
                yield text.strip() if self.separator == " " else text

        for cells in csv.reader(lines(), delimiter=self.separator, skipinitialspace=True):
            if any(cells := tidy(cells)):
                yield Row(spans[0][0], spans[-1][1], cells)
            spans.clear()

    def last_rows(self) -> list[Row]:
        return list(self.rows(self._tail()))

    def number(self, row: Row) -> int:
        return self.content.count(b"\n", 0, row.start) + 1


def read_lines(file: Path, sheet: str | None) -> Lines:
    remedy = "Save the features as a .npy array."
    require_memory(_COPIES * file.stat().st_size, f"Reading {file}", remedy)
    if file.suffix.lower() == ".xlsx":
        return Lines(_sheet_as_text(file, sheet).encode(), file, "\t")
    if sheet is not None:
        raise InputError(f'{file} is text, and has no sheets. Leave out ":{sheet}".')
    content = file.read_bytes()
    if file.suffix.lower() == ".gz":
        content = gzip.decompress(content)
    content = as_utf8(content)
    if b"\0" in content:  # pandas would end a cell there
        raise InputError(f'{file} is not text, or is damaged. Save it as "CSV UTF-8".')
    return Lines(content, file)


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


def _separator(first: str, sample: list[str], file: Path) -> str:
    found = [mark for mark in "\t;,|" if 2 * sum(mark in line for line in sample) > len(sample)]
    if found == [","] and all("." not in line for line in sample):
        # Decimal commas, in one column or between spaces.
        if "," not in first and all(is_number(line.strip()) for line in sample[1:]):
            return "\t"
        words = [[word for word in line.split() if "," in word] for line in sample[-5:]]
        if all(" " in line.strip() for line in sample) and all(
            is_number(word) and word[-1] != "," for own in words for word in own
        ):
            return " "
    if len(found) > 1 and "\t" not in found:
        import clevercsv

        start = "\n".join(line[:2000] for line in sample[-10:])
        dialect = clevercsv.Detector().detect(start, delimiters=found)
        # Commas are in every row of a table with decimal commas, but not in its header.
        if dialect and dialect.delimiter and dialect.delimiter in first:
            return str(dialect.delimiter)
    if found or not sample:
        return found[0] if found else "\t"
    n_words = Counter(len(_QUOTED.sub("x", line).split()) for line in sample)
    usually_split = file.suffix.lower() not in (".csv", ".tsv") and n_words.most_common(1)[0][0] > 1
    return " " if usually_split or len(n_words) == 1 else "\t"
