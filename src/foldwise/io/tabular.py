"""Data that come as tables, where features, identifiers and side columns are mixed."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from foldwise.errors import InputError
from foldwise.findings import Finding
from foldwise.io.cells import refuse_misread_numbers
from foldwise.io.columns import listed, merge, with_text_names
from foldwise.io.files import is_path
from foldwise.io.identifiers import (
    UNNAMED,
    find_identifiers,
    holds_whole_numbers,
    names_counter,
    names_identifiers,
)
from foldwise.io.matching import Rows, match_rows
from foldwise.io.samples import Samples, as_matrix
from foldwise.io.tables import read_table
from foldwise.layout import Layout

_MIN_ROWS_TO_SUSPECT = 10  # among fewer, any whole numbers are likely to be distinct
# FreeSurfer adds these to every table of regions.
_TOTALS = re.compile(r"eTIV|EstimatedTotalIntraCranialVol|BrainSegVol(NotVent)?")


@dataclass(frozen=True, eq=False)
class Table:
    frame: pd.DataFrame  # with string column names
    rows: Rows
    identifying: frozenset[str]  # columns known to be identifiers
    suspect: frozenset[str]  # columns that look like identifiers, with nothing to confirm it
    n_unmatched: int = 0


def open_table(source: Any, name: str, *, stem: str = "column") -> Table:
    """Take a DataFrame, called `name` in messages, or read a file."""
    if is_path(source):
        frame, name, index = read_table(source, stem=stem), str(source), None
    elif isinstance(source, pd.DataFrame):
        frame, index = with_text_names(source, name), source.index
    else:
        raise InputError(f"{name} must be a DataFrame or a path, not a {type(source).__name__}.")
    found = find_identifiers(frame)
    known = {i.column for i in found if i.column is not None and (i.certain or i.counts_rows)}
    suspect = {i.column for i in found if i.column is not None and i.labels.dtype.kind in "iu"}
    if any(i.certain for i in found) or len(frame) < _MIN_ROWS_TO_SUSPECT:
        suspect = set()
    return Table(frame, Rows(name, len(frame), index, found), frozenset(known), frozenset(suspect))


def by_identifier(source: Any, name: str) -> pd.DataFrame:
    """A table with its identifiers as its index too, if they tell all its rows apart."""
    table = open_table(source, name)
    known = (own.labels for own in table.rows.identifiers if own.certain and own.labels.is_unique)
    return table.frame.set_axis(next(known, table.frame.index))


def measurements(frame: pd.DataFrame) -> pd.DataFrame:
    """The columns of numbers, but for identifiers. Numbers with a slip among them are refused."""
    kept = frame[[name for name in frame if not (names_identifiers(str(name)) or name == UNNAMED)]]
    for name in kept.select_dtypes(exclude="number"):
        refuse_misread_numbers(kept[name])
    return kept.select_dtypes("number")


def join(tables: Sequence[Table], exclude: Collection[str]) -> Table:
    """Put tables side by side, keeping the rows that all have, in the order of the first."""
    first, *others = tables
    if not others:
        return first
    frame = first.frame.reset_index(drop=True)
    identifying, suspect = set(first.identifying), set(first.suspect)
    complete = np.ones(len(frame), dtype=bool)
    strays: set[str] = set()
    for other in others:
        match = match_rows(first.rows, other.rows, other.frame)
        identifying |= other.identifying | {name for name in match.columns if name is not None}
        suspect |= other.suspect
        if match.positions is not None:
            complete &= match.positions >= 0
            ours, theirs = (
                next((i.distinct for i in table.rows.identifiers if i.column == column), set())
                for table, column in zip((first, other), match.columns, strict=True)
            )
            strays |= theirs - ours
        what = f"{other.rows.name} and the data before it"
        frame = merge(frame, match.apply(other.frame), what, ignore=exclude)
    if not complete.any():
        raise InputError(f"No sample is in all of {listed([t.rows.name for t in tables])}.")
    rows = Rows(
        "the data",
        int(complete.sum()),
        None if first.rows.index is None else first.rows.index[complete],
        [replace(found, labels=found.labels[complete]) for found in first.rows.identifiers],
    )
    n_unmatched = len(strays) + int((~complete).sum())
    frame = frame[complete].reset_index(drop=True)
    return Table(frame, rows, frozenset(identifying), frozenset(suspect), n_unmatched)


def split_features(table: Table, set_aside: Collection[str]) -> Samples:
    """Make a feature of every column that is neither an identifier nor set aside."""
    aside = table.frame.columns.isin([*set_aside, *table.identifying])
    features = table.frame.loc[:, ~aside] if aside.any() else table.frame
    if features.columns.empty:
        raise InputError(f"No column of {table.rows.name} is left to be a feature.")
    if any(dtype.kind == "O" for dtype in set(features.dtypes)):
        features = features.infer_objects()
    _refuse_text(features)
    _refuse_identifiers(features, table.suspect)

    dtypes = set(features.dtypes)
    if len(dtypes) == 1 and isinstance(dtypes.pop(), np.dtype):
        values = features.to_numpy()
    else:
        values = features.to_numpy(dtype=np.float64, na_value=np.nan)
    layout = Layout({"feature": features.columns})
    samples = Samples(as_matrix(values), layout, table.rows.index, table.frame.loc[:, aside])
    return replace(samples, notes=_notes_of_totals(features.columns.tolist()))


def _notes_of_totals(names: list[str]) -> tuple[Finding, ...]:
    totals = list(filter(_TOTALS.fullmatch, names))
    if not 0 < 2 * len(totals) < len(names):
        return ()
    evidence = f"Beside the regions, the features hold the whole brain's size: {listed(totals)}."
    remedy = f"To ask about the regions, use exclude={totals}, or name it among the confounds."
    return (Finding("whole-brain-features", evidence, remedy),)


def _refuse_text(features: pd.DataFrame) -> None:
    text = features.columns[[dtype.kind not in "biuf" for dtype in features.dtypes]].tolist()
    if text:
        refuse_misread_numbers(features[text[0]])
        example = next(iter(features[text[0]].dropna()), "")
        raise InputError(
            f'Features must be numbers, but there is text (such as "{example}") in '
            f"{listed(text)}. Leave such columns out with exclude."
        )


def _refuse_identifiers(features: pd.DataFrame, suspect: Collection[str]) -> None:
    for name in features.columns.tolist():
        if names_counter(name) and holds_whole_numbers(features[name]):
            raise InputError(
                f'Column "{name}" seems to number the samples rather than measure them. Leave it '
                "out with exclude, or rename it if it is a feature."
            )
        if name in suspect:
            raise InputError(
                f'The first column, "{name}", has a different whole number in every row, as '
                'identifiers do. If it identifies the samples, rename it "id" or leave it out with '
                "exclude. If it is a feature, put a column of identifiers before it."
            )
