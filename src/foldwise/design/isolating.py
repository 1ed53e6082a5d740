"""Folds whose test rows are free of the confounds."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foldwise import _core
from foldwise.arguments import amount, whole_number
from foldwise.design.dataset import Dataset, load_dataset
from foldwise.design.options import read_seed
from foldwise.design.study import code_study

Pair = tuple[NDArray[np.int64], NDArray[np.int64]]


@dataclass(eq=False)
class ConfoundIsolating:
    """A `cv` whose test rows have the target independent of the confounds (Chyzhyk et al. 2022).

    Each fold trains on all other rows. The test sets overlap, so the folds' scores are dependent.
    It also serves as a scikit-learn splitter.

    Parameters
    ----------
    confounds : values, or names of columns
        By default those of `decode`. Give them only here to leave the features as they are.
    n_splits : int
    test_size : float
        The share of the samples that each fold tests.

    Attributes
    ----------
    dependence_ : array (n_splits)
        After use: the largest correlation between target and confound left in each test set.
    """

    confounds: Any = None
    n_splits: int = 10
    test_size: float = 0.1
    random_state: int | None = 0

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits

    def split(self, X: Any, y: Any, groups: Any = None) -> Iterator[Pair]:
        data = load_dataset(np.zeros((len(y), 1)), y, confounds=self.confounds, groups=groups)
        study = code_study(data, None, None, None, None).core
        yield from self._isolate(study)

    def split_study(self, data: Dataset, study: Any) -> list[Pair]:
        """The folds for what `decode` has read."""
        if self.confounds is None:
            return self._isolate(study)
        table = data.table if len(data.table.columns) else None
        own = load_dataset(
            np.zeros((len(data.index), 1)), data.target, confounds=self.confounds, table=table
        )
        changed = _core.Study(study)
        changed.confounds = code_study(own, study.task, None, None, None).core.confounds
        return self._isolate(changed)

    def _isolate(self, study: Any) -> list[Pair]:
        n_splits, share = (
            whole_number("n_splits", self.n_splits),
            amount("test_size", self.test_size),
        )
        folds = _core.isolate_confounds(study, n_splits, share, read_seed(self.random_state))
        self.dependence_ = np.array(folds.dependence)
        rows = study.complete_rows()
        return [(rows[split.train], rows[split.test]) for split in folds.splits]
