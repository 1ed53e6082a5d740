"""The lines of a text table or of a sheet, and what separates their cells."""

import csv
import gzip
import re
from collections import Counter
from collections.abc import Iterator
from itertools import compress, count, islice, repeat
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from foldwise.errors import InputError
from foldwise.io.cells import is_number, tidy
from foldwise.io.columns import find_name, listed
from foldwise.memory import require_memory

QUOTED = re.compile(r'"[^"]*"')
_SAMPLE_ROWS = 50
_SAMPLE_CHARACTERS = 200_000
_COPIES = 6  # of a file's text, as lines, tokens and numbers


class Row(NamedTuple):
    place: int  # of its last line, among those that are not empty
    cells: list[str]


class Lines:
    """The lines of a table that are not empty."""

    def __init__(self, text: str, file: Path, separator: str | None = None) -> None:
        lines = text.split("\n")
        self.file = file
        self.n_sampled = max(5, min(_SAMPLE_ROWS, _SAMPLE_CHARACTERS // (1 + max(map(len, lines)))))
        self.separator = separator or _separator(list(filter(str.strip, lines)), file)
        if self.separator == " ":
            lines = [line.replace("\t", " ").strip() for line in lines]
        blank = f'{self.separator} \t"\u00a0'
        filled = list(map(str.lstrip, lines, repeat(blank)))
        self.numbers = list(compress(count(1), filled))
        self.lines = list(compress(lines, filled))

    def rows(self, start: int = 0) -> Iterator[Row]:
        reader = csv.reader(islice(self.lines, start, None), delimiter=self.separator, skipinitialspace=True)
        return (Row(start + reader.line_num - 1, tidy(cells)) for cells in reader)

    def last_rows(self) -> list[Row]:
        return list(self.rows(max(0, len(self.lines) - self.n_sampled)))

    def line(self, row: Row) -> str:
        return f"{self.numbers[row.place]} of {self.file}"


def read_lines(file: Path, sheet: str | None) -> Lines:
    remedy = "Save the features as a .npy array."
    require_memory(_COPIES * file.stat().st_size, f"Reading {file}", remedy)
    if file.suffix.lower() == ".xlsx":
        return Lines(_sheet_as_text(file, sheet), file, "\t")
    if sheet is not None:
        raise InputError(f'{file} is text, and has no sheets. Leave out ":{sheet}".')
    return Lines(_file_as_text(file), file)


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
            is_number(word) and word[-1] != "," for own in words for word in own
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
    n_words = Counter(len(QUOTED.sub("x", line).split()) for line in sample)
    usually_split = file.suffix.lower() not in (".csv", ".tsv") and n_words.most_common(1)[0][0] > 1
    return " " if usually_split or len(n_words) == 1 else "\t"
