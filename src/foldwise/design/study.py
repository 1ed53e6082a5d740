"""From labelled columns to the numbers that the core takes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foldwise import _core
from foldwise.arguments import as_list
from foldwise.design.dataset import Dataset
from foldwise.errors import InputError, near_miss
from foldwise.io.columns import loose_label, require_name


@dataclass(frozen=True)
class CodedStudy:
    core: Any  # a `_core.Study`
    classes: pd.Index | None  # in the order of the result
    n_not_chosen: int  # rows that `classes=`, `train=` and `test=` left out


def code_study(
    data: Dataset, task: Any, classes: Any, categorical: Any, uses: NDArray[np.int64] | None
) -> CodedStudy:
    """Code the target, confounds, groups and blocks. `task` is None if no model has settled it."""
    study = _core.Study()
    study.task = _infer_task(data.target, classes) if task is None else task
    study.confounds = code_confounds(data.confounds, categorical)
    if data.groups is not None:
        study.groups = code_division(data.groups)
    if data.blocks is not None:
        study.blocks = code_division(data.blocks)
    unused = np.zeros(len(data.index), bool) if uses is None else uses == 0
    if uses is not None:
        study.set_uses(uses)
    if study.task == _core.Task.regression:
        if classes is not None:
            raise InputError("classes= picks classes, but the model predicts numbers.")
        study.targets = _numeric_targets(data.target)
        return CodedStudy(study, None, int(np.count_nonzero(unused)))
    if data.target.shape[1] > 1:
        raise InputError(
            f"Classes are one column, but the target has {data.target.shape[1]}. "
            "Decode each on its own."
        )
    column = _plain(data.target.iloc[:, 0])
    labels = _sorted_labels(column) if classes is None else _pick_classes(column, classes)
    codes = labels.get_indexer(pd.Index(column))
    study.targets = np.where(codes < 0, np.nan, codes)[:, None]
    study.class_names = [str(label) for label in labels]
    unasked = unused | ((codes < 0) & column.notna().to_numpy())
    # A class whose rows are all left out is no class of the result.
    present = np.unique(codes[study.complete_rows()])
    return CodedStudy(study, labels[present], int(np.count_nonzero(unasked)))


def code_confounds(confounds: pd.DataFrame, categorical: Any) -> Any:
    """Text becomes category codes. `categorical` overrides the core's rule for numbers."""
    declared = _declared_kinds(confounds.columns, categorical)
    values = np.empty(confounds.shape)
    kinds = []
    for position, (name, given) in enumerate(confounds.items()):
        column = _plain(given)
        if _is_number(given):
            values[:, position] = column.to_numpy(dtype=float, na_value=np.nan)
            kinds.append(declared.get(name, _core.ConfoundKind.automatic))
        elif column.dtype.kind in "mM":
            values[:, position] = (column - column.min()).dt.total_seconds()
            kinds.append(declared.get(name, _core.ConfoundKind.number))
        else:
            codes = _sorted_labels(column).get_indexer(pd.Index(column))
            values[:, position] = np.where(codes < 0, np.nan, codes)
            kinds.append(_core.ConfoundKind.category)
    return _core.Confounds(values, kinds, [str(name) for name in confounds.columns])


def _declared_kinds(names: pd.Index, categorical: Any) -> dict[Any, Any]:
    def column(key: Any) -> Any:
        if names.empty:
            raise InputError(
                f'categorical names "{key}", but there are no confounds. Add confounds=.'
            )
        is_position = isinstance(key, int) and key not in names and 0 <= key < len(names)
        return key if key in names else names[key] if is_position else require_name(str(key), names)

    kind = _core.ConfoundKind
    flags = categorical_flags(categorical, list(names), column)
    return {name: kind.category if flag else kind.number for name, flag in flags.items()}


def categorical_flags(
    categorical: Any, columns: list[Any], find: Callable[[Any], Any]
) -> dict[Any, bool]:
    """What `categorical` declares of the columns. `find` gives the column that a key names."""
    if categorical is None:
        return {}
    if isinstance(categorical, bool):
        return dict.fromkeys(columns, categorical)
    if isinstance(categorical, Mapping):
        return {find(key): flag for key, flag in categorical.items()}
    return dict.fromkeys(columns, False) | {find(key): True for key in as_list(categorical)}


def _plain(column: pd.Series) -> pd.Series:
    """The column as its values' own type, whether it was categorical or held objects."""
    if column.dtype == object or isinstance(column.dtype, pd.CategoricalDtype):
        return column.astype(object).convert_dtypes()
    return column


def _is_number(column: pd.Series) -> bool:
    return not isinstance(column.dtype, pd.CategoricalDtype) and _plain(column).dtype.kind in "fiu"


def _infer_task(target: pd.DataFrame, classes: Any) -> Any:
    if classes is not None or not all(_is_number(column) for _, column in target.items()):
        return _core.Task.classification
    return _core.infer_task(_numeric_targets(target))


def _numeric_targets(target: pd.DataFrame) -> NDArray[np.float64]:
    for name, dtype in target.dtypes.items():
        if dtype.kind not in "fiub" and _plain(target[name]).dtype.kind not in "fiub":
            raise InputError(
                f'The model predicts numbers, but the target "{name}" is not numeric. '
                'For classes, use model="lda", "logistic", "svm" or "naive-bayes".'
            )
    return target.to_numpy(dtype=float, na_value=np.nan)


def _sorted_labels(column: pd.Series) -> pd.Index:
    labels = column.dropna().unique().tolist()
    mixed = len({isinstance(label, str) for label in labels}) > 1
    return _as_index(sorted(labels, key=str if mixed else None))


def _as_index(labels: list[Any]) -> pd.Index:
    index: pd.Index = pd.Index(labels, tupleize_cols=False)
    return index


def _same_label(label: Any, wanted: Any) -> bool:
    """Whether `wanted`, which may have been typed as text, names the label."""
    if label == wanted or str(label) == str(wanted):
        return True
    return not isinstance(label, str) and bool(pd.to_numeric(str(wanted), errors="coerce") == label)


def find_label(column: pd.Series, wanted: Any) -> Any:
    labels = _sorted_labels(_plain(column))
    for label in labels:
        if _same_label(label, wanted):
            return label
    if alike := [label for label in labels if loose_label(label) == loose_label(wanted)]:
        return alike[0]
    shown = ", ".join(f'"{label}"' for label in labels[:12]) + (", ..." * (len(labels) > 12))
    raise InputError(
        f'"{column.name}" has no value "{wanted}". It has {shown}.{near_miss(wanted, labels)}'
    )


def _pick_classes(column: pd.Series, classes: Any) -> pd.Index:
    picked = dict.fromkeys(find_label(column, wanted) for wanted in as_list(classes))
    if len(picked) < 2:
        raise InputError(f"classes must name at least two classes, not {classes!r}.")
    return _as_index(list(picked))


def code_division(given: pd.Series) -> Any:
    column = _plain(given)
    labels = _sorted_labels(column)
    return _core.Division(labels.get_indexer(pd.Index(column)), [str(label) for label in labels])
