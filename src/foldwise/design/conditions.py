"""Training on one condition or data set, and testing on another."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foldwise.design.dataset import Dataset, load_dataset
from foldwise.design.study import find_label
from foldwise.errors import InputError

_TRAIN, _TEST = 1, 2  # the core's `Use`


@dataclass(frozen=True, eq=False)
class Data:
    """A second data set, for `decode(..., test=Data(X2, y2))`. The fields are as in `decode`.

    If `y` names a column, `delay` and `tr` are by default those of the training data.
    """

    X: Any
    y: Any
    _: KW_ONLY
    confounds: Any = None
    groups: Any = None
    blocks: Any = None
    table: Any = None
    delay: float | None = None
    tr: float | None = None


def condition_columns(*conditions: Any) -> list[str]:
    """The columns that conditions of the form "column=value" refer to."""
    return [text.partition("=")[0].strip() for text in conditions if isinstance(text, str)]


def assign_uses(
    data: Dataset, train: Any, test: Any, **reading: Any
) -> tuple[Dataset, NDArray[np.int64] | None]:
    """Say what each row may be used for, after appending a second data set if there is one.

    That is loaded with `reading`, the first one's options, unless it has its own.
    """
    if train is None and test is None:
        return data, None
    if isinstance(test, tuple) and len(test) == 2 and not np.isscalar(test[1]):
        test = Data(*test)
    if isinstance(test, Data):
        if not isinstance(test.y, str):  # labels that are given come from no events
            reading |= {"delay": None, "tr": None}
        own = {name: value for name, value in vars(test).items() if value is not None}
        other = load_dataset(**reading | own | {"y": test.y})
        trains = np.ones(len(data.index), bool) if train is None else _rows(data, "train", train)
        uses = np.concatenate([_TRAIN * trains, np.full(len(other.index), _TEST)])
        return _append(data, other), uses
    trains = ~_rows(data, "test", test) if train is None else _rows(data, "train", train)
    tests = ~trains if test is None else _rows(data, "test", test)
    return data, _TRAIN * trains + _TEST * tests


def _rows(data: Dataset, name: str, condition: Any) -> NDArray[np.bool_]:
    n_samples = len(data.index)
    if isinstance(condition, str) and "=" in condition:
        column_name, _, value = condition.partition("=")
        column = data.column(column_name.strip())
        return np.asarray(column.isin([find_label(column, value.lstrip("=").strip())]))
    if isinstance(condition, pd.Series) and not condition.index.equals(data.index):
        condition = load_dataset(pd.DataFrame(np.zeros(n_samples), data.index), condition).target
    rows = np.asarray(condition).ravel()
    if rows.dtype == bool and len(rows) == n_samples:
        return rows
    if rows.dtype.kind in "iu" and np.all((rows >= 0) & (rows < n_samples)):
        if len(np.unique(rows)) < len(rows):
            raise InputError(f"{name} repeats row numbers. If it is a mask, make it Boolean.")
        return np.isin(np.arange(n_samples), rows)
    raise InputError(
        f'{name} must be "column=value", {n_samples} Booleans, or row numbers below {n_samples}.'
    )


def _append(data: Dataset, other: Dataset) -> Dataset:
    if reason := data.layout.mismatch(other.layout):
        raise InputError(f"The training and test data have different features: {reason}.")
    return replace(
        data,
        values=np.concatenate([data.values, other.values]),
        index=data.index.append(other.index),
        target=_append_columns("target columns", data.target, other.target),
        confounds=_append_columns("confounds", data.confounds, other.confounds),
        groups=_append_division("groups", data.groups, other.groups, len(other.index)),
        blocks=_append_division("blocks", data.blocks, other.blocks, len(other.index)),
        n_unmatched=data.n_unmatched + other.n_unmatched,
        notes=(*data.notes, *other.notes),
        runs=_append_runs(data, other),
    )


def _append_runs(data: Dataset, other: Dataset) -> NDArray[Any] | None:
    if data.runs is None or other.runs is None:
        return None
    return np.concatenate([data.runs, other.runs + data.runs.max() + 1])


def _append_columns(what: str, first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    if first.shape[1] != second.shape[1]:
        raise InputError(
            f"The training data have {first.shape[1]} {what}, but the test data have "
            f"{second.shape[1]}. Give the same ones in test=fw.Data(...)."
        )
    if set(first.columns) != set(second.columns):
        second = second.set_axis(first.columns, axis="columns")
    return pd.concat([first, second], ignore_index=True)


def _append_division(
    what: str, first: pd.Series | None, second: pd.Series | None, n_second: int
) -> pd.Series | None:
    if first is None and second is None:
        return None
    if first is None or (second is None and what == "blocks"):
        raise InputError(f"Only one of the training and test data has {what}. Give both.")
    if second is None:
        second = pd.Series(["test data"] * n_second)
    return pd.concat([first.astype(object), second.astype(object)], ignore_index=True)
