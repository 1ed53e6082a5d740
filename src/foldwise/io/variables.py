"""Targets, confounds, groups and blocks, given as values or as column names."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foldwise.arguments import as_list
from foldwise.errors import InputError
from foldwise.io.arrays import Stored
from foldwise.io.cells import refuse_misread_numbers
from foldwise.io.columns import find_name, with_text_names
from foldwise.io.files import is_array_path, open_file, split_name
from foldwise.io.identifiers import Identifiers, find_identifiers, index_identifiers
from foldwise.io.matching import Rows, match_rows, require_length
from foldwise.io.orientation import side_columns

_DEFAULT_NAMES = {"y": "target", "confounds": "confound", "groups": "group", "blocks": "block"}


def column_names(given: Any, n_samples: int, columns: Collection[str]) -> list[str] | None:
    """Return the column names that `given` stands for, or None if it holds values."""
    if _are_array_paths(given):
        return None
    if given is None or isinstance(given, str):
        return [] if given is None else [given]
    if not isinstance(given, list | tuple | pd.Index) or not all(isinstance(x, str) for x in given):
        return None
    if len(given) == n_samples:
        return None
    names = list(dict.fromkeys(given))
    if len(names) == len(given) or all(find_name(name, columns) for name in names):
        return names
    return None


def rows_of(given: pd.Series | pd.DataFrame, role: str) -> Rows:
    found = index_identifiers(given.index)
    if isinstance(given, pd.DataFrame) and given.shape[1] > 1:
        candidates = find_identifiers(with_text_names(given, role), trust_first=False)
        found = [i for i in candidates if i.column is None or (i.certain and i.labels.is_unique)]
    return Rows(role, len(given), given.index, found)


def aligned_values(given: Any, role: str, rows: Rows) -> pd.DataFrame:
    """Return values as named columns, in the order of `rows` and numbered from 0."""
    if isinstance(given, Mapping):
        parts = {str(key): aligned_column(v, f'{role}["{key}"]', rows) for key, v in given.items()}
        return pd.DataFrame(parts, index=pd.RangeIndex(rows.count))
    name = _DEFAULT_NAMES.get(role, "value")
    if _are_array_paths(given):
        frame = pd.concat([_stored_columns(own, role, rows) for own in as_list(given)], axis=1)
    elif isinstance(given, pd.Series | pd.DataFrame):
        frame = _aligned_pandas(given, role, name, rows)
    else:
        frame = _as_frame(given, role, name)
        require_length(rows, role, len(frame))
    if any(dtype.kind == "O" for dtype in frame.dtypes):
        frame = frame.infer_objects()
        if role not in ("groups", "blocks"):
            for _, column in frame.items():
                refuse_misread_numbers(column)
    return frame


def aligned_column(given: Any, role: str, rows: Rows) -> pd.Series:
    return only_column(aligned_values(given, role, rows), role)


def only_column(frame: pd.DataFrame, role: str) -> pd.Series:
    if frame.shape[1] != 1:
        raise InputError(f"{role} must be one column, but has {frame.shape[1]}.")
    return frame.iloc[:, 0]


def stored_values(path: Any) -> NDArray[Any]:
    stored = open_file(path)
    if not isinstance(stored, Stored):
        raise InputError(f"{path} is a recording. Name one of its fields, such as trialinfo.")
    return np.atleast_1d(np.asarray(stored).squeeze())


def _are_array_paths(given: Any) -> bool:
    is_list = isinstance(given, list | tuple) and len(given) > 0
    return all(map(is_array_path, given if is_list else [given]))


def _stored_columns(path: Any, role: str, rows: Rows) -> pd.DataFrame:
    file, name = split_name(path)
    values = stored_values(path)
    frame = side_columns({name or file.stem: values}, rows.count)
    if frame.columns.empty:
        raise InputError(
            f"There are {rows.count} samples in {rows.name}, but {path}, given as {role}, has "
            f"shape {values.shape}. One of its axes must have the samples' length."
        )
    return frame


def _aligned_pandas(
    given: pd.Series | pd.DataFrame, role: str, name: str, rows: Rows
) -> pd.DataFrame:
    theirs = rows_of(given, role)
    if isinstance(given, pd.Series):
        frame = given.to_frame(name if given.name is None else str(given.name))
    else:
        frame = with_text_names(given, role)
    if rows.index is None and not theirs.identifiers and not isinstance(given.index, pd.RangeIndex):
        # The data come from a file, so a bare integer index can only mean its numeric identifiers.
        numbers = Identifiers(given.index, None, certain=True)
        if any(numbers.distinct <= ours.distinct for ours in rows.identifiers):
            theirs = Rows(role, len(given), given.index, [numbers])
    match = match_rows(rows, theirs, frame)
    identifiers = [i.column for i in theirs.identifiers if i.column is not None]
    return match.apply(frame.drop(columns=identifiers) if identifiers else frame)


def _as_frame(given: Any, role: str, name: str) -> pd.DataFrame:
    if isinstance(given, pd.Index | pd.api.extensions.ExtensionArray):
        return pd.DataFrame({name: given})
    if isinstance(given, np.ma.MaskedArray):
        given = given.tolist()  # masked values become None
    # As objects, a list of labels keeps its NaN, which NumPy would turn into the text "nan".
    array = np.asarray(given, dtype=object if isinstance(given, list | tuple) else None)
    if array.ndim not in (1, 2):
        raise InputError(
            f"{role} must be column names, or values with one row per sample, but is "
            + (f"{given!r}." if array.ndim == 0 else f"of shape {array.shape}.")
        )
    if array.dtype == object and not all(map(pd.api.types.is_scalar, array.flat)):
        raise InputError(f"The rows of {role} differ in length.")
    if array.dtype.kind == "S":
        array = np.char.decode(array, "utf-8", "replace")
    if not array.dtype.isnative:
        array = array.astype(array.dtype.newbyteorder("="))
    if array.ndim == 1 or array.shape[1] == 1:
        return pd.DataFrame({name: array.ravel()})
    return pd.DataFrame(array, columns=[f"{name}_{i + 1}" for i in range(array.shape[1])])
