"""Which samples came from which file, and what its name says of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foldwise.io.bids import entities, refuse_text_order
from foldwise.io.columns import find_name
from foldwise.io.files import is_path, split_name
from foldwise.io.hemispheres import Hemispheres, join_hemispheres
from foldwise.io.identifiers import Identifiers, best_pair
from foldwise.io.matching import Rows
from foldwise.io.samples import Samples
from foldwise.io.tabular import Table
from foldwise.layout import IMAGE_AXES

_COLUMNS = {"sub": "participant_id", "ses": "session", "task": "task", "run": "run"}


@dataclass(frozen=True, eq=False)
class Runs:
    """Files of one sample each, such as 3-D images, are together one run."""

    sources: list[Any]  # the first of each run
    sizes: list[int]
    files: list[Path]  # of each run, or else of each sample; empty if some have no name
    are_images: bool = False
    metadata: pd.DataFrame | None = None
    kept: tuple[NDArray[np.bool_], ...] = ()  # as in `Samples`

    @property
    def paths(self) -> list[Path]:
        """One for each run, or none."""
        return self.files if len(self.files) == len(self.sizes) else []

    @property
    def numbers(self) -> NDArray[Any]:
        numbers = np.repeat(np.arange(len(self.sizes)) + 1, self.sizes)
        return self.columns.get("run", numbers)

    def codes(self, columns: pd.DataFrame) -> NDArray[Any]:
        """Each sample's run, by its file and by any column "run"."""
        files = np.repeat(np.arange(len(self.sizes)), self.sizes)
        if (name := find_name("run", columns.columns)) is None:
            return files
        return pd.factorize(files + len(self.sizes) * pd.factorize(columns[name].astype(str))[0])[0]

    def name(self, run: int) -> str:
        return str(self.paths[run]) if self.paths else f"run {run + 1}"

    @cached_property
    def columns(self) -> dict[str, NDArray[Any]]:
        """The entities in which the files' names differ, for each sample."""
        named = [entities(file) for file in self.files]
        columns = {}
        for key, column in _COLUMNS.items():
            labels = [own.get(key, "") for own in named]
            if all(labels) and len(set(labels)) > 1:
                values = np.array([f"sub-{own}" for own in labels] if key == "sub" else labels)
                columns[column] = values.astype(int if key == "run" else object)
        if self.paths and len(set(columns.get("run", ()))) < len(self.paths):
            columns.pop("run", None)  # each session has a run 1
        return {
            name: np.repeat(own, self.sizes if self.paths else 1) for name, own in columns.items()
        }

    def identify(self, rows: Rows, others: Sequence[Rows]) -> Rows:
        """Add what identifies the samples by their files, if another input has it too."""
        found = []
        if "participant_id" in self.columns:
            labels = pd.Index(self.columns["participant_id"], name="participant_id")
            found.append(Identifiers(labels, "participant_id", certain=True))
        if len(self.files) > len(self.sizes):
            names = [(str(own), own.name, own.name.partition(".")[0]) for own in self.files]
            spellings = (pd.Index(list(own), name="file") for own in zip(*names, strict=True))
            found += [Identifiers(own, "file", certain=False) for own in spellings if own.is_unique]
        theirs = [own for other in others for own in other.identifiers]
        named = any(own.certain and own.labels.is_unique for own in theirs)
        known = [own for own in found if (own.certain and named) or best_pair([own], theirs)]
        return replace(rows, identifiers=[*rows.identifiers, *known])

    def refuse_accidental_order(self, table: str) -> None:
        remedy = "give a table for each run" if self.paths else "add a column of the files' names"
        refuse_text_order(self.files, f"the rows of {table}", remedy)


def runs_of(given: Any, data: Samples | Table) -> Runs:
    if isinstance(data, Table):
        return Runs([given], [data.rows.count], [])
    count, sizes = len(data.values), [len(data.values)]
    several = isinstance(given, list | tuple)
    sources = join_hemispheres(list(given)) if several else [given]
    if data.kept:
        sizes = [int(own.sum()) for own in data.kept]
    elif "run" in data.implied:
        sizes = np.unique(data.implied["run"], return_counts=True)[1].tolist()
    sources = [own.left if isinstance(own, Hemispheres) else own for own in sources]
    named = all(map(is_path, sources)) and len(sources) in (len(sizes), count)
    files = [split_name(own)[0].expanduser() for own in sources] if named else []
    are_images = next(iter(data.layout.axes), None) in IMAGE_AXES
    sources += [None] * (len(sizes) - len(sources))  # a file may hold several runs
    return Runs(sources[: len(sizes)], sizes, files, are_images, data.columns, data.kept)
