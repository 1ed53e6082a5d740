"""Recognising the labels that say which sample a row belongs to."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

UNNAMED = "Unnamed: 0"  # pandas' name for row labels saved without a heading

_IDENTIFIER = re.compile(
    r"(.*[\s_.-])?e?id|(sub|subj|subject|participant|patient)[\s_.-]*(id|no|nr|num|number|code)?",
    re.IGNORECASE,
)
_COUNTER = re.compile(
    rf"(run|session|block|trial|epoch|sample|scan|index|row)[\s_.-]*(no|nr|num|number)?|{UNNAMED}",
    re.IGNORECASE,
)


def names_identifiers(heading: str) -> bool:
    return _IDENTIFIER.fullmatch(heading.strip()) is not None


def names_counter(heading: str) -> bool:
    return _COUNTER.fullmatch(heading.strip()) is not None


def keys(labels: Iterable[Any]) -> list[str | None]:
    """Spell labels so that "Sub-007 " equals "sub-007", "007", 7 and 7.0."""
    return [_key(label) for label in labels]


def _key(label: Any) -> str | None:
    if not isinstance(label, tuple) and pd.isna(label):
        return None
    text = str(label).strip().casefold().removeprefix("sub-")
    whole = re.fullmatch(r"0*(\d+)(\.0*)?", text)
    return whole[1] if whole else text


def holds_whole_numbers(column: pd.Series) -> bool:
    if column.dtype.kind == "f":
        present = column.dropna().to_numpy(dtype=float)
        return len(present) > 0 and bool((present == np.round(present)).all())
    return column.dtype.kind in "iu"


@dataclass(frozen=True, eq=False)
class Identifiers:
    """A column or an index that may identify rows."""

    labels: pd.Index
    column: str | None  # None for an index
    certain: bool  # otherwise it only counts if another table has much the same labels

    @cached_property
    def keys(self) -> list[str | None]:
        return keys(self.labels)

    @cached_property
    def distinct(self) -> set[str]:
        return {key for key in self.keys if key is not None}

    @property
    def heading(self) -> str:
        return str(self.labels.name or "").strip().casefold()

    @property
    def counts_rows(self) -> bool:
        """Whether these are row numbers, which overlap with any small numbers by accident."""
        return self.labels.dtype.kind in "iuf" and names_counter(self.heading)

    def __str__(self) -> str:
        place = "the index" if self.column is None else f'column "{self.column}"'
        return f"{place} ({', '.join(map(str, self.labels[:3]))}, ...)"


def index_identifiers(index: pd.Index) -> list[Identifiers]:
    """An unnamed index of integers is left over from numbering rows; any other identifies them."""
    if index.dtype.kind in "iu" and index.name is None:
        return []
    return [Identifiers(index.to_flat_index(), None, certain=True)]


def find_identifiers(frame: pd.DataFrame, *, trust_first: bool = True) -> list[Identifiers]:
    """List what may identify the rows of a table whose column names are strings.

    Certain are its index, columns headed like "participant_id", and a first column of mostly
    distinct text. Other distinct text, and distinct whole numbers in the first column, are not.
    """
    found = index_identifiers(frame.index)
    for i, (name, dtype) in enumerate(zip(frame.columns.tolist(), frame.dtypes, strict=True)):
        text, headed = dtype.kind == "O", names_identifiers(name)
        if not (text or headed or (i == 0 and dtype.kind in "iu")):
            continue
        column = frame[name]
        if not (holds_scalars(column) if text else holds_whole_numbers(column)):
            continue
        leads = trust_first and i == 0 and text and _mostly_distinct_words(column)
        if headed or leads or column.is_unique:
            found.append(Identifiers(pd.Index(column), name, certain=headed or leads))
    return found


def holds_scalars(column: pd.Series) -> bool:
    """Whether no cell holds a list or the like."""
    return column.dtype != object or bool(column.map(pd.api.types.is_scalar).all())


def _mostly_distinct_words(column: pd.Series) -> bool:
    fractions = column.iloc[:1000].astype(str).str.fullmatch(r"[-+]?\d*[.,]\d+([eE][-+]?\d+)?")
    return bool(2 * column.nunique() > len(column) and fractions.mean() < 0.5)


def best_pair(
    ours: Iterable[Identifiers], theirs: list[Identifiers]
) -> tuple[Identifiers, Identifiers] | None:
    """Choose the identifiers on which to join two tables, or None if they share none."""
    pairs = [(a, b) for a in ours for b in theirs if _correspond(a, b)]
    return max(pairs, key=lambda pair: _strength(*pair), default=None)


def _correspond(a: Identifiers, b: Identifiers) -> bool:
    if a.heading != b.heading and (a.counts_rows or b.counts_rows):
        return a.distinct == b.distinct
    n_shared = len(a.distinct & b.distinct)
    if a.certain and b.certain:
        return n_shared > 0
    return 2 * n_shared > min(len(a.distinct), len(b.distinct))


def _strength(a: Identifiers, b: Identifiers) -> tuple[bool, bool, int, bool]:
    named_alike = a.heading == b.heading
    row_numbers = a.counts_rows or b.counts_rows
    return a.certain and b.certain, not row_numbers, len(a.distinct & b.distinct), named_alike
