"""Samples lined up with their targets, confounds and groups."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foldwise.errors import InputError
from foldwise.findings import Finding
from foldwise.io.columns import (
    checked,
    find_name,
    first_conflict,
    merge,
    require_name,
    require_names,
)
from foldwise.io.continuous import Recording
from foldwise.io.events import Labeling, holds_events
from foldwise.io.identifiers import best_pair, find_identifiers, index_identifiers
from foldwise.io.matching import Match, Rows, match_rows
from foldwise.io.nuisance import settle_nuisance
from foldwise.io.runs import Runs, runs_of
from foldwise.io.samples import Samples
from foldwise.io.side_tables import arrange_tables, open_tables
from foldwise.io.sources import read_data
from foldwise.io.tabular import Table, split_features
from foldwise.io.variables import aligned_values, column_names, only_column, rows_of
from foldwise.layout import Layout


@dataclass(frozen=True, eq=False)
class Dataset:
    """Everything an analysis needs, in the order of X's rows. All frames share `index`."""

    values: NDArray[Any]  # (n_samples, n_features), native float32 or float64, any strides
    layout: Layout
    index: pd.Index
    target: pd.DataFrame
    confounds: pd.DataFrame
    groups: pd.Series | None
    blocks: pd.Series | None
    table: pd.DataFrame  # every side column
    n_unmatched: int  # rows of the table or of data files that had no partner and are not here
    notes: tuple[Finding, ...] = ()  # what was decided in reading, for the result's findings
    runs: NDArray[Any] | None = None  # a code for each row, by its file and any column "run"
    kept: NDArray[Any] | None = None  # of a recording's events, those that gave a row

    def runs_within_groups(self) -> list[int]:
        """Each row's run, or nothing if no group has several."""
        if self.runs is None or self.groups is None:
            return []
        counts = pd.Series(self.runs).groupby(pd.factorize(self.groups)[0]).nunique()
        return self.runs.tolist() if counts.max() > 1 else []

    def column(self, name: str) -> pd.Series:
        """Look up a side column, overlooking letter case and suggesting near misses."""
        return checked(self.table[require_name(name, self.table.columns)])


def load_dataset(
    X: Any,
    y: Any,
    *,
    confounds: Any = None,
    groups: Any = None,
    blocks: Any = None,
    table: Any = None,
    mask: Any = None,
    exclude: str | Iterable[str] | None = (),
    reserve: Iterable[str] = (),
    needs_target: bool = True,
    source: Any = None,
    classes: Any = None,
    delay: float | None = None,
    tr: float | None = None,
) -> Dataset:
    """Read X and pair its rows with the other arguments, which are values or column names.

    `exclude` names columns of a tabular X that are not features. `reserve` does the same, but
    its names need not be there. A float array is neither copied nor scanned. `source` is what X
    was read from, if it was. The last three arguments say how events label volumes.
    """
    excluded = [exclude] if isinstance(exclude, str) else _names(exclude)
    tables = open_tables(table)
    if isinstance(X, Recording) and X.events is None:
        events = [own for own in tables if holds_events(own.frame)]
        sources = [own.rows.name if own.rows.index is None else own.frame for own in events]
        X, tables = replace(X, events=sources or None), [own for own in tables if own not in events]
    frames_beside = [table.frame for table in tables]
    data = read_data(X, mask, excluded, [y, confounds, groups, blocks, *reserve, *frames_beside])
    source = X if source is None else source
    runs = runs_of(source.source if isinstance(source, Recording) else source, data)
    own_rows = data.rows if isinstance(data, Table) else _rows_of_samples(data)
    sides = arrange_tables(tables, confounds, runs, Labeling(y, classes, delay, tr))
    labelled = list(_labelled_inputs(sides.tables, {"y": y, "confounds": confounds}))
    own_rows = runs.identify(own_rows, labelled)
    given = {"y": y, "confounds": sides.confounds}
    given["groups"] = sides.groups if groups is None else groups
    if given["groups"] is None and isinstance(X, Recording) and len(runs.sizes) > 1:
        given["groups"] = {"run": runs.numbers}
    given["blocks"] = sides.blocks if blocks is None else None if blocks is False else blocks
    rows = _anchored(own_rows, sides.tables, given)
    matches = {side: match_rows(rows, side.rows, side.frame) for side in sides.tables}
    for side in sides.tables:
        is_file = side.rows.index is None and not (runs.paths and side in sides.by_run)
        if is_file and not best_pair(own_rows.identifiers, list(side.rows.identifiers)):
            runs.refuse_accidental_order(side.rows.name)

    available = [name for side in matches for name in side.frame.columns.tolist()]
    available += [*_column_names(data), *runs.columns]
    names: dict[str, list[str]] = {}
    frames: dict[str, pd.DataFrame] = {}
    for role, value in given.items():
        wanted = column_names(value, rows.count, available)
        if wanted is None:
            frames[role] = aligned_values(value, role, rows)
        elif wanted:
            sides.refuse_gaps(wanted)
            names[role] = require_names(wanted, available)

    n_unmatched = sides.n_unmatched + sum(match.n_unused for match in matches.values())
    if isinstance(data, Table):
        n_unmatched += data.n_unmatched
        used = [name for wanted in names.values() for name in wanted] + list(reserve)
        samples = split_features(
            data, _not_features(data, used, excluded, frames, matches.values())
        )
    else:
        samples = data

    index = _row_labels(own_rows)
    columns = _side_columns(samples, matches, runs, index)
    for role, wanted in names.items():
        found = [require_name(name, columns.columns) for name in wanted]
        numbers = role in ("y", "confounds")
        frames[role] = pd.DataFrame({n: checked(columns[n], may_be_numbers=numbers) for n in found})
    for frame in frames.values():
        frame.index = index
    target = frames.get("y", pd.DataFrame(index=index))
    if needs_target and target.columns.empty:
        raise InputError("There is no target. Give y as values, or as the name of a column.")
    nuisance = frames.get("confounds", pd.DataFrame(index=index))
    target, nuisance, notes = settle_nuisance(target, nuisance)
    return Dataset(
        values=samples.values,
        layout=samples.layout,
        index=index,
        target=target,
        confounds=nuisance,
        groups=only_column(frames["groups"], "groups") if "groups" in frames else None,
        blocks=only_column(frames["blocks"], "blocks") if "blocks" in frames else None,
        table=columns,
        n_unmatched=n_unmatched,
        notes=(*samples.notes, *sides.notes, *notes),
        runs=runs.codes(columns),
        kept=np.concatenate(runs.kept) if runs.kept else None,
    )


def _names(names: Iterable[Any] | None) -> list[str]:
    return [] if names is None else [str(name) for name in names]


def _column_names(data: Samples | Table) -> list[str]:
    if isinstance(data, Table):
        return data.frame.columns.tolist()
    return [*([] if data.columns is None else data.columns.columns), *data.implied]


def _rows_of_samples(samples: Samples) -> Rows:
    found = [] if samples.index is None else index_identifiers(samples.index)
    if samples.columns is not None:
        found += find_identifiers(samples.columns.reset_index(drop=True), trust_first=False)
    return Rows("the data", len(samples.values), samples.index, found)


def _anchored(rows: Rows, sides: list[Table], given: Mapping[str, Any]) -> Rows:
    """Lend unlabelled samples the labels of y, or else of the first input that has some.

    The remaining inputs are then matched with that one, rather than each taken in its own order.
    """
    for lender in _labelled_inputs(sides, given):
        if rows.identifiers or lender.count != rows.count:
            continue
        if rows.index is None:
            rows = lender
        elif (
            lender.index is None
            or lender.index.equals(rows.index)
            or index_identifiers(lender.index)
        ):
            rows = replace(rows, identifiers=[i for i in lender.identifiers if i.certain])
    return rows


def _labelled_inputs(sides: list[Table], given: Mapping[str, Any]) -> Iterator[Rows]:
    for role, value in {"y": None, "table": dict(enumerate(sides)), **given}.items():
        for part in value.values() if isinstance(value, Mapping) else [value]:
            if isinstance(part, pd.Series | pd.DataFrame):
                yield rows_of(part, role)
            elif isinstance(part, Table):
                yield part.rows


def _not_features(
    data: Table,
    used: list[str],
    excluded: list[str],
    frames: Mapping[str, pd.DataFrame],
    matches: Iterable[Match],
) -> set[str]:
    columns = data.frame.columns
    aside = set(require_names(excluded, columns))
    aside |= {found for name in used if (found := find_name(name, columns)) is not None}
    if data.rows.identifiers:
        aside |= {match.columns[0] for match in matches if match.columns[0] is not None}
    for frame in frames.values():  # y=df["sex"] with X=df
        for name in frame.columns:
            if name in columns and first_conflict(data.frame[name], frame[name]) is None:
                aside.add(name)
    return aside


def _row_labels(rows: Rows) -> pd.Index:
    numbers = pd.RangeIndex(rows.count)
    if rows.index is not None and not rows.index.equals(numbers):
        return rows.index
    usable = (i.labels for i in rows.identifiers if i.certain and i.labels.is_unique)
    return next(usable, numbers if rows.index is None else rows.index)


def _side_columns(
    samples: Samples, matches: Mapping[Table, Match], runs: Runs, index: pd.Index
) -> pd.DataFrame:
    if samples.columns is None:
        columns = pd.DataFrame(index=pd.RangeIndex(len(index)))
    else:
        columns = samples.columns.reset_index(drop=True)
    for side, match in matches.items():
        columns = merge(columns, match.apply(side.frame), f"the data and {side.rows.name}")
    for name, values in {**samples.implied, **runs.columns}.items():
        if find_name(name, columns.columns) is None:
            columns = columns.assign(**{name: values})
    columns.index = index
    return columns
