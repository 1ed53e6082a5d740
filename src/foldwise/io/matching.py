"""Pairing the rows of a table or a pandas object with the samples."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foldwise.errors import InputError
from foldwise.io.identifiers import Identifiers, best_pair


@dataclass(frozen=True, eq=False)
class Rows:
    """What is known about the rows of one input."""

    name: str
    count: int
    index: pd.Index | None = None  # None for arrays and files, whose rows have only an order
    identifiers: Sequence[Identifiers] = ()


@dataclass(frozen=True, eq=False)
class Match:
    """For each sample, the position of its partner or -1. None pairs rows in order."""

    positions: NDArray[np.intp] | None = None
    columns: tuple[str | None, str | None] = (None, None)  # joined on: ours, theirs
    n_unused: int = 0

    def apply(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return the partners in the samples' order, numbered from 0, missing where none is."""
        numbered = frame.reset_index(drop=True)
        if self.positions is None:
            return numbered
        return numbered.reindex(self.positions).reset_index(drop=True)


def match_rows(ours: Rows, theirs: Rows, frame: pd.DataFrame) -> Match:
    """Pair `theirs`, the rows of `frame`, with `ours`: by identifier, by index, or in order."""
    if pair := best_pair(ours.identifiers, list(theirs.identifiers)):
        return _by_label(*pair, theirs.name, frame)
    named = [
        next(
            (found for found in rows.identifiers if found.certain and found.labels.is_unique), None
        )
        for rows in (ours, theirs)
    ]
    if named[0] and named[1]:
        raise InputError(
            f"No identifier is shared by {ours.name}, with {named[0]}, and {theirs.name}, with "
            f"{named[1]}. Spell the identifiers alike, or remove one set to pair rows in order."
        )
    if ours.index is not None and theirs.index is not None and _follow_row_numbers(ours, theirs):
        numbers = [Identifiers(index, None, certain=True) for index in (ours.index, theirs.index)]
        return _by_label(numbers[0], numbers[1], theirs.name, frame)
    require_length(ours, theirs.name, theirs.count)
    return Match()


def require_length(ours: Rows, name: str, count: int) -> None:
    if count != ours.count:
        raise InputError(
            f"There are {ours.count} samples in {ours.name} but {count} rows in {name}. "
            "Without shared identifiers, rows are paired in order and must be equal in number."
        )


def _follow_row_numbers(ours: Rows, theirs: Rows) -> bool:
    """Whether two integer indexes refer to the same original rows.

    An index of 0, 1, 2, ... may be original or made afresh; only the other index can tell.
    """
    a, b = ours.index, theirs.index
    assert a is not None
    assert b is not None
    if a.equals(b) or a.dtype.kind not in "iu" or b.dtype.kind not in "iu":
        return False
    fresh = [index.equals(pd.RangeIndex(len(index))) for index in (a, b)]
    if not any(fresh):
        return True
    whole, part = (a, b) if fresh[0] else (b, a)
    if all(fresh) or part.name is not None or not part.isin(whole).all():
        return False
    if len(a) != len(b):
        return True
    if not part.is_unique:
        return False  # pieces concatenated or resampled, each keeping its own numbers
    remedy = "To pair rows in order, pass plain arrays or use reset_index(drop=True)."
    if fresh[1]:
        raise InputError(
            f"The index of {ours.name} is shuffled while that of {theirs.name} is 0, 1, 2, ..., so "
            f"it is unclear which rows belong together. {remedy} To pair them by index, use "
            "sort_index()."
        )
    warnings.warn(
        f"The index of {theirs.name} is in another order than that of {ours.name}, so its rows "
        f"were matched by index. {remedy}",
        stacklevel=2,
    )
    return True


def _by_label(ours: Identifiers, theirs: Identifiers, name: str, frame: pd.DataFrame) -> Match:
    columns = (ours.column, theirs.column)
    if ours.keys == theirs.keys:
        return Match(None, columns)
    if not ours.distinct & theirs.distinct:
        raise InputError(
            f"No row of {name} has a partner: it has {theirs}, and the samples have {ours}. "
            "To pair rows in order, pass plain arrays."
        )
    place: dict[str | None, int] = {}
    for row, key in enumerate(theirs.keys):
        first = row if key is None else place.setdefault(key, row)
        if first != row and not frame.iloc[first].equals(frame.iloc[row]):
            raise InputError(
                f'"{theirs.labels[row]}" identifies data rows {first + 1} and {row + 1} of {name}, '
                "which differ. Give each row its own identifier, or remove one."
            )
    positions = np.array([place.get(key, -1) for key in ours.keys], dtype=np.intp)
    return Match(positions, columns, sum(key not in ours.distinct for key in theirs.keys))
