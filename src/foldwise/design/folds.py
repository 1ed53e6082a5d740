"""From the `cv` argument to the core's folds."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foldwise import _core
from foldwise.arguments import choose, whole_number
from foldwise.design.dataset import Dataset
from foldwise.design.isolating import ConfoundIsolating
from foldwise.errors import InputError, near_miss
from foldwise.io.columns import find_name
from foldwise.memory import require_memory

_FOLD_REQUESTS = {
    "loo": _core.FoldRequest.leave_one_out,
    "leave-one-per-class": _core.FoldRequest.leave_one_per_class,
}
_FOLD_NAMES = (*_FOLD_REQUESTS, "confound-isolating")


def read_named_folds(cv: Any, others: str) -> Any:
    """Read a count or a name. `others` lists what else the caller takes."""
    folds = _core.FoldOptions()
    if isinstance(cv, Integral):
        if whole_number("cv", cv) < 2:
            raise InputError(f"cv must be at least 2, not {cv}.")
        folds.n_folds = int(cv)
    elif cv is not None:
        folds.request = choose("cv", cv, _FOLD_REQUESTS, others)
    return folds


def fold_column(cv: Any) -> list[str]:
    """The column that `cv` names, if it may be one."""
    return [cv] if isinstance(cv, str) and cv not in _FOLD_NAMES else []


def folds_of_column(name: str, data: Dataset) -> list[tuple[Any, Any]]:
    """The rows of each value are tested in turn."""
    if find_name(name, data.table.columns) is None:
        raise InputError(
            f"cv must be a count, a column, or one of {', '.join(_FOLD_NAMES)}, not {name!r}."
            + near_miss(name, [*_FOLD_NAMES, *data.table.columns])
        )
    if len(data.table) != len(data.index):
        raise InputError("A second data set is tested whole. Leave out cv=.")
    folds = pd.factorize(data.column(name), sort=True)[0]
    if n_missing := np.sum((folds < 0) & data.target.notna().all(axis=1).to_numpy()):
        raise InputError(f'"{name}" has no fold for {n_missing} of the samples. Give each one.')
    if folds.max() < 1:
        raise InputError(f'"{name}" has only one value, and there must be two folds or more.')
    _require_room(int(folds.max()) + 1, len(folds))
    return [(folds != own, folds == own) for own in range(folds.max() + 1)]


def read_folds(cv: Any, n_repeats: int, data: Dataset, study: Any) -> Any:
    if fold_column(cv):
        cv = folds_of_column(cv, data)
    elif isinstance(cv, str) and cv == "confound-isolating":
        cv = ConfoundIsolating()
    is_own = not isinstance(cv, str) and (hasattr(cv, "split") or np.iterable(cv))
    others = "'confound-isolating', a count, a splitter, or a list of (train, test) indices"
    folds = read_named_folds(None if is_own else cv, others)
    folds.n_repeats = whole_number("n_repeats", n_repeats)
    if is_own:
        if n_repeats != 1:
            raise InputError("n_repeats repeats the built-in folds. With your own, repeat them.")
        folds.request = _core.FoldRequest.custom
        pairs = _run_splitter(cv, data, study) if hasattr(cv, "split") else cv
        folds.custom = [_split(pair, len(data.index)) for pair in pairs]
    return folds


def _require_room(n_folds: int, n_rows: int) -> None:
    """Before they are listed: here, in the core's options and in its plan."""
    require_memory(
        3 * 8 * n_folds * n_rows, f"{n_folds} folds of {n_rows} rows", "Use fewer folds."
    )


def _run_splitter(splitter: Any, data: Dataset, study: Any) -> list[tuple[Any, Any]]:
    """Split the rows that are used, so that those left out cannot upset a stratification."""
    if hasattr(splitter, "test_fold"):  # PredefinedSplit has an entry for every row
        return list(splitter.split())
    if hasattr(splitter, "split_study"):
        return list(splitter.split_study(data, study))
    rows = study.complete_rows()
    targets = study.targets[rows]
    groups = None if data.groups is None else np.asarray(data.groups.iloc[rows].tolist())
    try:
        arguments = rows[:, None], targets[:, 0] if targets.shape[1] == 1 else targets, groups
        if hasattr(splitter, "get_n_splits"):
            _require_room(int(splitter.get_n_splits(*arguments)), len(rows))
        pairs = splitter.split(*arguments)
        return [(rows[train], rows[test]) for train, test in pairs]
    except ValueError as error:
        raise InputError(f"cv could not split the samples: {error}") from error


def _split(pair: Any, n_samples: int) -> Any:
    def row_numbers(part: Any) -> NDArray[np.int64]:
        rows = np.asarray(part)
        if rows.dtype == bool and rows.shape == (n_samples,):
            return np.flatnonzero(rows)
        if rows.ndim != 1 or (rows.size and rows.dtype.kind not in "iu"):
            raise InputError("Each fold of cv must be a pair of lists of row numbers.")
        return rows.astype(np.int64)

    if not np.iterable(pair) or len(parts := list(pair)) != 2:
        raise InputError("Each fold of cv must be a pair: (train, test).")
    return _core.Split(row_numbers(parts[0]), row_numbers(parts[1]))
