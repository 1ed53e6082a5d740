"""Predictions and data from an encoding result, from arrays and files, or as RDMs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from foldwise import _core
from foldwise.arguments import whole_number
from foldwise.comparison.stored import is_symmetric, take_variable, with_samples_first
from foldwise.encoding.result import EncodingResult
from foldwise.errors import InputError
from foldwise.info.variables import as_array, reorders
from foldwise.io.arrays import array_names
from foldwise.io.columns import checked, require_name
from foldwise.io.files import is_array_path, is_path, is_table_path, open_file
from foldwise.io.identifiers import index_identifiers
from foldwise.io.images import is_surface, is_volume
from foldwise.io.matching import Rows
from foldwise.io.samples import Samples, as_matrix, from_array
from foldwise.io.sources import read_data
from foldwise.io.tabular import by_identifier, measurements
from foldwise.io.variables import aligned_column, rows_of, stored_values
from foldwise.layout import Layout, layout_of

Codes = NDArray[np.int64]

_CONDITIONS = ("condition", "condition_b")
_MOST_GROUP_FOLDS = 20
_DEFAULT_FOLDS = 5
_NONE = np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class Inputs:
    """Matrices are (samples, targets), or have one column for all targets."""

    models: dict[str, NDArray[Any]]
    spaces: dict[str, frozenset[str]]  # that each model was fitted to
    observed: NDArray[Any]
    layout: Layout
    folds: Codes  # −1 for a row that is left out
    trials: Codes
    n_conditions: int = 0


def from_encoding(result: EncodingResult) -> Inputs:
    if "predictions" not in result.arrays:
        raise InputError("This encoding result does not hold its predictions. Encode again.")
    cells, n_samples = result.cells, result.observed.sizes["sample"]
    mask = cells.to_numpy() if "cell" in result.observed.dims else None
    spaces = {name: frozenset(own) for name, own in result.settings["models"].items()}
    predictions = result.predictions.to_numpy().reshape(len(spaces), n_samples, -1)
    return Inputs(
        models=dict(zip(spaces, predictions, strict=True)),
        spaces=spaces,
        observed=result.observed.to_numpy().reshape(n_samples, -1),
        layout=replace(layout_of(cells), mask=mask),
        folds=result.fold.to_numpy().astype(np.int64) - 1,
        trials=result.trial.to_numpy().astype(np.int64),
    )


def from_predictions(
    predictions: Any,
    observed: Any,
    *,
    wanted: list[Any] | None,
    groups: Any,
    cv: Any,
    table: Any,
    mask: Any,
) -> Inputs:
    side = None if table is None else by_identifier(table, "the table")
    if isinstance(predictions, pd.DataFrame) or is_table_path(predictions):
        frame = by_identifier(predictions, "the predictions")
        side = frame if side is None else side
        named = [own for own in (observed, groups, cv) if isinstance(own, str)]
        aside = {require_name(name, frame.columns) for name in named if side is frame}
        observed = _column(observed, side)
        predictions = measurements(frame.drop(columns=list(aside))).to_dict("series")
    elif is_array_path(predictions):
        predictions = array_names(predictions)
        observed, groups, cv = (take_variable(own, predictions) for own in (observed, groups, cv))
    elif isinstance(predictions, xr.DataArray) and "model" in predictions.dims:
        names = predictions["model"].to_numpy()
        predictions = {name: predictions.sel(model=name, drop=True) for name in names}
    if not isinstance(predictions, Mapping) or observed is None:
        raise InputError(
            "compare takes what encode returned, or a dict of each model's held-out predictions "
            'and then the observed data: compare({"a": pred_a, "b": pred_b}, observed).'
        )
    given = {str(name): own for name, own in predictions.items()}
    if wanted is not None and all(isinstance(name, str) and name in given for name in wanted):
        # What is missing in the others must not cost any rows.
        given = {name: own for name, own in given.items() if name in wanted or "+" in name}
    given = {name: _opened(own) for name, own in given.items()}
    if len(given) < 2:
        raise InputError(f"A comparison needs at least two models, not {len(given)}.")
    observed, *arrays = with_samples_first([_opened(observed), *given.values()])
    given = dict(zip(given, arrays, strict=True))
    spaces = {name: frozenset(name.split("+")) for name in given}
    if _are_rdms(given, observed):
        if groups is not None or cv is not None:
            raise InputError("groups= and cv= are for samples, and these are RDMs. Leave them out.")
        return _from_rdms(given, observed, spaces)

    data = _samples("the observed data", observed, mask)
    models = {
        name: _like(name, _samples(name, _arranged(own, observed), mask), data)
        for name, own in given.items()
    }
    rows = _rows(data)
    trials = np.zeros(rows.count, np.int64)
    if groups is not None:
        trials = _codes(aligned_column(_column(groups, side), "groups", rows))
    folds = _read_folds(_column(cv, side), trials, rows, has_groups=groups is not None)
    for values in (data.values, *models.values()):
        if np.isnan(values[:, 0]).any():
            folds[np.isnan(np.fmax.reduce(values, axis=1))] = -1
    return Inputs(models, spaces, data.values, data.layout, folds, trials)


def _column(given: Any, side: pd.DataFrame | None) -> Any:
    if is_array_path(given):
        return stored_values(given)
    if not isinstance(given, str):
        return given
    if side is None:
        raise InputError(f'"{given}" would be the name of a column, but there is no table.')
    return checked(side[require_name(given, side.columns)])


def _opened(source: Any) -> Any:
    if is_table_path(source):
        table = by_identifier(source, str(source))
        is_labeled_rdm = list(map(str, table.iloc[:, 0])) == list(table.columns[1:])
        return table.iloc[:, 1:].set_axis(table.columns[1:]) if is_labeled_rdm else table
    return open_file(source) if is_path(source) else source


def _arranged(given: Any, observed: Any) -> Any:
    """With the axes and labels in the order of the observed data's, where both have labels."""
    if isinstance(given, xr.DataArray) and isinstance(observed, xr.DataArray):
        shared = [dim for dim in observed.dims if dim in given.dims]
        given = given.transpose(..., *shared)
        for dim in set(shared) & set(given.indexes) & set(observed.indexes):
            if reorders(given.indexes[dim], observed.indexes[dim]):
                given = given.sel({dim: observed.indexes[dim].to_numpy()})
    if isinstance(given, pd.DataFrame) and isinstance(observed, pd.DataFrame):
        return given[observed.columns] if reorders(given.columns, observed.columns) else given
    return given


def _samples(name: str, given: Any, mask: Any) -> Samples:
    if isinstance(given, pd.DataFrame):
        numbers = measurements(given)
        if numbers.shape[1] == 1:
            return _samples(name, numbers.iloc[:, 0], mask)
        values = as_matrix(numbers.to_numpy(na_value=np.nan))
        return Samples(values, Layout({"target": numbers.columns}), given.index)
    if mask is not None or is_volume(given) or is_surface(given) or hasattr(given, "get_data"):
        return _read(given, mask)
    array = as_array(name, given)
    if array.ndim == 1:
        is_labeled = isinstance(given, xr.DataArray) and given.indexes
        index = next(iter(given.indexes.values())) if is_labeled else None
        index = given.index if isinstance(given, pd.Series) else index
        return Samples(as_matrix(array[:, None]), Layout({}), index)
    if isinstance(given, xr.DataArray):
        return replace(_read(given, mask), layout=layout_of(given[0]))
    samples = from_array(array)
    if array.ndim == 2:
        return replace(samples, layout=Layout({"target": pd.RangeIndex(array.shape[1])}))
    return samples


def _read(given: Any, mask: Any) -> Samples:
    samples = read_data(given.to_numpy() if isinstance(given, pd.Series) else given, mask, ())
    assert isinstance(samples, Samples)
    return samples


def _like(name: str, own: Samples, data: Samples) -> NDArray[Any]:
    """A model's values, with the rows of the data."""
    is_named = all(i is not None and index_identifiers(i) for i in (own.index, data.index))
    if len(own.values) != len(data.values) and not is_named:
        raise InputError(
            f"The model {name} has {len(own.values)} samples, but the observed data have "
            f"{len(data.values)}. Samples must come first on every array."
        )
    is_plain = all(isinstance(labels, pd.RangeIndex) for labels in own.layout.axes.values())
    fits = own.layout.n_features == 1 or (is_plain and own.layout.shape == data.layout.shape)
    if (not fits or own.layout.grid) and (reason := own.layout.mismatch(data.layout)):
        raise InputError(f"The targets of {name} and of the observed data differ: {reason}.")
    if own.index is None or data.index is None or own.index.equals(data.index):
        return own.values
    numbers = pd.Series(np.arange(len(own.index)), own.index)
    rows = aligned_column(numbers, name, _rows(data)).fillna(-1).to_numpy(np.intp)
    return np.where(rows[:, None] < 0, np.nan, own.values[rows])


def _rows(data: Samples) -> Rows:
    if data.index is None:
        return Rows("the observed data", len(data.values), None, [])
    return rows_of(pd.Series(0.0, data.index), "the observed data")


def _codes(column: pd.Series) -> Codes:
    return pd.factorize(column, sort=True)[0].astype(np.int64)


def _read_folds(cv: Any, trials: Codes, rows: Rows, *, has_groups: bool) -> Codes:
    if cv is None and trials.max() < _MOST_GROUP_FOLDS:
        return trials.copy()
    if cv is None or isinstance(cv, Integral):
        count = _DEFAULT_FOLDS if cv is None else whole_number("cv", cv)
        units = trials if has_groups else np.arange(rows.count)
        if not 1 <= count <= units.max() + 1:
            raise InputError(f"cv must be between 1 and {units.max() + 1} folds, not {count}.")
        return np.array(_core.contiguous_parts(units, count))
    if hasattr(cv, "split"):
        try:
            cv = list(cv.split(trials[:, None], None, trials if has_groups else None))
        except (TypeError, ValueError) as error:
            raise InputError(f"cv could not split the samples: {error}. Give its folds.") from error
    if not np.iterable(cv):
        raise InputError(f"cv must be a count, a splitter, folds or each row's fold, not {cv!r}.")
    entries = cv if hasattr(cv, "__len__") else list(cv)
    if not any(np.iterable(own) and not isinstance(own, str) for own in entries):
        return _codes(aligned_column(entries, "cv", rows))
    folds = np.full(rows.count, -1)
    for number, pair in enumerate(entries):
        try:
            _, test = pair
            is_repeated = (folds[np.asarray(test)] >= 0).any()
        except (IndexError, TypeError, ValueError) as error:
            raise InputError("Each fold of cv must be a pair of lists of row numbers.") from error
        if is_repeated:
            raise InputError("cv tests some rows twice, but each has only one prediction.")
        folds[np.asarray(test)] = number
    return folds


def _are_rdms(models: Mapping[str, Any], observed: Any) -> bool:
    """By their axes' names, or because every model is a symmetric matrix."""
    everything = (observed, *models.values())
    if any(set(_CONDITIONS) <= set(getattr(own, "dims", ())) for own in everything):
        return True
    if not all(isinstance(own, np.ndarray | list | pd.DataFrame) for own in models.values()):
        return False
    return all(is_symmetric(as_array(name, own)) for name, own in models.items())


def _as_rdm(name: str, given: Any) -> xr.DataArray:
    if isinstance(given, xr.DataArray) and set(_CONDITIONS) <= set(given.dims):
        rdm = given.transpose(..., *_CONDITIONS)
    else:
        array = as_array(name, given)
        leading = [f"dim_{k}" for k in range(array.ndim - 2)] if array.ndim != 3 else ["target"]
        rdm = xr.DataArray(np.atleast_2d(array), dims=[*leading, *_CONDITIONS])
        if isinstance(given, pd.DataFrame) and given.index.equals(given.columns):
            rdm = rdm.assign_coords(dict.fromkeys(_CONDITIONS, given.index.to_numpy()))
    if not is_symmetric(rdm.to_numpy()):
        raise InputError(
            f"These are compared as RDMs, but {name} does not end in a symmetric square matrix. "
            "For a vector of distances, use scipy.spatial.distance.squareform."
        )
    return rdm


def _from_rdms(
    given: Mapping[str, Any], observed: Any, spaces: dict[str, frozenset[str]]
) -> Inputs:
    data = _as_rdm("the observed data", observed)
    n, layout = data.shape[-1], layout_of(data[..., 0, 0])

    def entries(rdm: xr.DataArray) -> NDArray[Any]:
        return as_matrix(rdm.to_numpy().reshape(-1, n * n)).T

    models = {}
    for name, own in given.items():
        rdm = _arranged(_as_rdm(name, own), data)
        labels = [one.indexes.get("condition") for one in (rdm, data)]
        named = [index for index in labels if index is not None and not _is_numbering(index)]
        if rdm.shape[-1] != n or (len(named) == 2 and not named[0].equals(named[1])):
            raise InputError(f"The model {name} and the observed data have other conditions.")
        if rdm.ndim > 2 and (reason := layout_of(rdm[..., 0, 0]).mismatch(layout)):
            raise InputError(f"The RDMs of {name} and of the observed data differ: {reason}.")
        models[name] = entries(rdm)
    return Inputs(models, spaces, entries(data), layout, _NONE, _NONE, n)


def _is_numbering(index: pd.Index) -> bool:
    return index.equals(pd.RangeIndex(len(index)))
