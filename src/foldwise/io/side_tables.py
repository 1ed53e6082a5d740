"""The tables beside the data: one for all samples, or one of a kind for each run."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foldwise.errors import InputError
from foldwise.findings import Finding
from foldwise.io.bids import entities, partners
from foldwise.io.columns import find_name, loose_name, matching_names
from foldwise.io.events import Labeling, holds_events, label_volumes
from foldwise.io.files import is_table_path, split_name
from foldwise.io.identifiers import find_identifiers
from foldwise.io.matching import Rows, match_rows
from foldwise.io.nuisance import is_numbered
from foldwise.io.runs import Runs
from foldwise.io.tabular import Table, open_table


@dataclass(eq=False)
class SideTables:
    confounds: Any  # as given, with the names of their columns in place of files
    tables: list[Table] = field(default_factory=list)
    by_run: list[Table] = field(default_factory=list)  # those that are in the samples' order
    groups: Any = None  # the defaults
    blocks: Any = None
    n_unmatched: int = 0
    notes: list[Finding] = field(default_factory=list)
    gaps: dict[str, str] = field(default_factory=dict)  # a column, and a file that lacks it

    def refuse_gaps(self, names: Iterable[str]) -> None:
        for name in names:
            if (found := find_name(name, self.gaps)) is not None:
                raise InputError(f'{self.gaps[found]} lacks the column "{found}" of other runs.')


def open_tables(given: Any, name: str = "the table", stem: str = "column") -> list[Table]:
    sources = [] if given is None else given if isinstance(given, list | tuple) else [given]
    return [open_table(source, name, stem=stem) for source in sources]


def arrange_tables(
    tables: list[Table], confounds: Any, runs: Runs, labeling: Labeling
) -> SideTables:
    """Join the tables that are of single runs, also those of any files among `confounds`.

    A file of confounds gives all its columns, unless some of them are named.
    """
    entries = confounds if isinstance(confounds, list | tuple) else [confounds]
    files = [own for own in entries if is_table_path(own)]
    sides = SideTables(confounds)
    _add(sides, tables, runs, labeling)
    n_tables = len(sides.tables)
    _add(sides, open_tables(files, stem="confound"), runs, labeling)
    if files:
        names = [str(own) for own in entries if not is_table_path(own)]
        sides.confounds = list(names)
        for own in sides.tables[n_tables:]:
            if not any(matching_names(name, own.frame.columns) for name in names):
                sides.confounds += [name for name in own.frame if name not in own.identifying]
    if labeling.is_timed and not sides.notes:
        raise InputError(
            "delay= and tr= are for events, but no table has the columns onset and duration."
        )
    return sides


def _add(sides: SideTables, tables: list[Table], runs: Runs, labeling: Labeling) -> None:
    kinds: dict[Any, list[Table]] = {}
    for table in tables:
        table = _of_kept_epochs(table, np.concatenate(runs.kept)) if runs.kept else table
        kind = _kind(table, runs) or next(
            (own for own in kinds if isinstance(own, frozenset) and _share(own, table)),
            frozenset(map(loose_name, table.frame.columns)),
        )
        kinds.setdefault(kind, []).append(table)
    for kind, alike in kinds.items():
        timed = kind == "events" and (labeling.is_timed or runs.are_images)
        if timed and not labeling.is_timed and _has_a_row_for_each_sample(alike, runs):
            timed = False  # such as one map of a trial's estimates for each event
        if not timed and (len(alike) == 1 or len(runs.sizes) == 1):
            named = len(runs.sizes) == 1 and all(_is_named_for_a_run(own) for own in alike)
            sides.tables += _paired(alike, runs) if named and runs.paths else alike
            continue
        paired = _paired(alike, runs, may_share=kind == "events")
        names = [own.rows.name for own in paired]
        frames = [own.frame for own in paired] if timed else _matched(sides, paired, runs)
        frame = _stacked(sides, frames, names)
        if timed:
            frame, blocks, note = label_volumes(frame, names, runs, labeling)
            sides.blocks = None if blocks is None else {"event": blocks}
            sides.notes.append(note)
        if len(runs.sizes) > 1 and (timed or runs.are_images):
            # A target that is not the runs' own, such as a diagnosis, may be the participant's.
            people = None if labeling.column(frame) else runs.columns.get("participant_id")
            if sides.groups is None or people is None:
                sides.groups = {"run": runs.numbers} if people is None else "participant_id"
        rows = Rows(names[0], len(frame))
        sides.by_run.append(Table(frame.reset_index(drop=True), rows, frozenset(), frozenset()))
        sides.tables.append(sides.by_run[-1])


def _of_kept_epochs(table: Table, kept: NDArray[np.bool_]) -> Table:
    """A table with a row for each event loses the rows of the epochs that were dropped."""
    if kept.all() or table.rows.count != len(kept):
        return table
    shorter = open_table(table.frame[kept].reset_index(drop=True), table.rows.name)
    is_file = table.rows.index is None
    return replace(shorter, rows=replace(shorter.rows, index=None)) if is_file else shorter


def _kind(table: Table, runs: Runs) -> Any:
    """What is equal between the runs' tables of one kind, or None if their headers must tell."""
    if holds_events(table.frame):
        return "events"
    of_people = any(
        own.certain and own.labels.is_unique and own.heading.startswith(("part", "sub"))
        for own in table.rows.identifiers
    )
    if of_people or (len(runs.sizes) > 1 and table.rows.count == sum(runs.sizes)):
        return table
    first = loose_name(table.frame.columns[0])
    return (first, table.frame.shape[1]) if first in ("column 1", "confound 1") else None


def _share(names: frozenset[str], table: Table) -> bool:
    shared = names.intersection(map(loose_name, table.frame.columns))
    return 2 * len(shared) > min(len(names), table.frame.shape[1])


def _has_a_row_for_each_sample(tables: list[Table], runs: Runs) -> bool:
    counts = sorted(table.rows.count for table in tables)
    return counts in (sorted(runs.sizes), [sum(runs.sizes)])


def _is_named_for_a_run(table: Table) -> bool:
    return table.rows.index is None and bool(entities(split_name(table.rows.name)[0]))


def _paired(tables: list[Table], runs: Runs, *, may_share: bool = False) -> list[Table]:
    if runs.paths and all(table.rows.index is None for table in tables):
        files = [split_name(table.rows.name)[0].expanduser() for table in tables]
        return [tables[j] for j in partners(runs.paths, files, may_share=may_share)]
    if len(tables) != len(runs.sizes):
        raise InputError(
            f"There are {len(runs.sizes)} runs, but {len(tables)} tables like "
            f"{tables[0].rows.name}. Give one for each run."
        )
    return tables


def _matched(sides: SideTables, tables: list[Table], runs: Runs) -> list[pd.DataFrame]:
    """Each run's table, with a row for each of its samples."""
    frames, ends = [], np.cumsum(runs.sizes)
    for run, (table, size) in enumerate(zip(tables, runs.sizes, strict=True)):
        table = _of_kept_epochs(table, runs.kept[run]) if runs.kept else table
        found = []
        if runs.metadata is not None:
            own = runs.metadata.iloc[ends[run] - size : ends[run]].reset_index(drop=True)
            found = find_identifiers(own, trust_first=False)
        match = match_rows(Rows(runs.name(run), size, None, found), table.rows, table.frame)
        sides.n_unmatched += match.n_unused
        frames.append(match.apply(table.frame))
    return frames


def _stacked(sides: SideTables, frames: list[pd.DataFrame], names: list[str]) -> pd.DataFrame:
    """The columns that all runs have, indexed by run."""
    spelled: dict[str, str] = {}
    frames = [
        frame.rename(columns=lambda name: spelled.setdefault(loose_name(name), name))
        for frame in frames
    ]
    stacked = pd.concat(frames).set_axis(np.repeat(range(len(frames)), list(map(len, frames))))
    for column in stacked.columns:
        lacking = [name for name, own in zip(names, frames, strict=True) if column not in own]
        if lacking and is_numbered(column):
            stacked[column] = stacked[column].fillna(0)
        elif lacking:
            sides.gaps[column] = lacking[0]
            del stacked[column]
        elif stacked[column].dtype == object:  # codes may be numbers in one run, words in another
            stacked[column] = stacked[column].map(str, na_action="ignore")
    return stacked
