"""From arrays to the core's variables and options, and back to labelled values."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from foldwise import _core
from foldwise.arguments import choose, whole_number
from foldwise.design.options import read_seed
from foldwise.errors import InputError
from foldwise.io.samples import as_matrix
from foldwise.memory import require_memory
from foldwise.runtime import count_threads, single_threaded_blas

MEASURES = {name.replace("_", "-"): own for name, own in _core.PidMeasure.__members__.items()}
_MOST_CLASSES = 10
_BYTES_OF_A_TARGET = 64  # its place in each variable, and its results


class InformationWarning(UserWarning):
    """A variable is constant, or a value is infinite or undefined."""


@dataclass(frozen=True, eq=False)
class Vector:
    """Marks the last axis of `values` as the components of one variable, rather than targets."""

    values: Any


@dataclass(frozen=True, eq=False)
class Classes:
    """Marks `values` as discrete, as text, Booleans and up to 10 distinct integers are anyway."""

    values: Any


def read_options(
    *,
    ties: str = "average",
    measure: str = "iccs",
    n_points: int | None = None,
    random_state: int | None = 0,
    **others: Any,
) -> Any:
    options = _core.InfoOptions()
    options.ties = choose("ties", ties, _core.Ties.__members__)
    options.measure = choose("measure", measure, MEASURES)
    options.seed = read_seed(random_state)
    if n_points is not None:
        options.n_points = whole_number("n_points", n_points)
    for name, value in others.items():
        setattr(options, name, value)
    return options


def estimate(function: Any, *arguments: Any, n_jobs: int | None) -> Any:
    """Call the core, and turn its findings into warnings for the caller's caller."""
    with single_threaded_blas:
        estimates = function(*arguments, count_threads(n_jobs))
    for finding in estimates.findings:
        warnings.warn(f"{finding.evidence} {finding.remedy}", InformationWarning, stacklevel=3)
    return estimates


def as_array(name: str, given: Any) -> NDArray[Any]:
    try:
        if isinstance(given, np.ma.MaskedArray):
            return np.where(np.ma.getmaskarray(given), np.nan, given.data)
        return np.asarray(given)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of one shape: {error}") from error


def as_numbers(name: str, given: Any) -> NDArray[np.float64]:
    array = as_array(name, given)
    if array.dtype.kind not in "biuf" or array.size == 0:
        raise InputError(f"{name} must hold real numbers, not {array.size} of type {array.dtype}.")
    return np.asarray(array, float, order="C")


@dataclass(frozen=True)
class Axes:
    """The axes of a batch of targets, and their labels where they have any."""

    shape: tuple[int, ...]
    labels: Mapping[str, Any]

    @classmethod
    def of(cls, given: Any, shape: tuple[int, ...], first: int) -> "Axes":
        """Those of `given` from its axis `first` on."""
        if isinstance(given, xr.DataArray):
            dims = given.dims[first : first + len(shape)]
            return cls(shape, {str(dim): given.indexes.get(dim) for dim in dims})
        if isinstance(given, pd.DataFrame) and len(shape) == first == 1:
            return cls(shape, {"target": given.columns})
        return cls(shape, {})

    def label(self, values: Any, last: Mapping[str, Any] | None = None) -> Any:
        """A float, or a DataArray that ends in the axes `last`."""
        last = last or {}
        names = ["target"] if len(self.shape) == 1 else [f"dim_{k}" for k in range(len(self.shape))]
        axes = {**(self.labels or dict.fromkeys(names)), **last}
        shaped = np.reshape(values, (*self.shape, *(len(own) for own in last.values())))
        coords = {name: np.asarray(own) for name, own in axes.items() if own is not None}
        return xr.DataArray(shaped, dims=list(axes), coords=coords) if axes else float(shaped)


def read_variables(given: Mapping[str, Any], *, numeric: bool = False) -> tuple[list[Any], Axes]:
    """The core's variables, with their targets broadcast against each other."""
    read = {name: _Variable(name, own, numeric) for name, own in given.items()}
    _check_order(read)
    try:
        shape = np.broadcast_shapes(*(own.axes.shape for own in read.values()))
    except ValueError as error:
        shapes = " and ".join(f"{name} has {own.axes.shape}" for name, own in read.items())
        raise InputError(
            f"The axes after the samples are targets, and must broadcast, but {shapes}. "
            "For the components of one variable, use fw.info.Vector(x)."
        ) from error
    n_targets = math.prod(shape)
    require_memory(
        _BYTES_OF_A_TARGET * n_targets, f"A broadcast to {n_targets:,} targets", "Give fewer."
    )
    labeled = [own.axes for own in read.values() if own.axes.labels and own.axes.shape == shape]
    axes = labeled[0] if labeled else Axes(shape, {})
    for other in labeled[1:]:
        same = list(other.labels) == list(axes.labels) and all(
            ours is None or theirs is None or not reorders(ours, theirs)
            for ours, theirs in zip(axes.labels.values(), other.labels.values(), strict=True)
        )
        if not same:
            raise InputError("The variables' targets have other axes or another order. Align them.")
    return [own.core(shape) for own in read.values()], axes


def reorders(ours: pd.Index, theirs: pd.Index) -> bool:
    """Whether these are the same distinct labels in another order."""
    if len(ours) != len(theirs) or ours.equals(theirs) or not ours.is_unique:
        return False
    return bool(ours.isin(theirs).all())


class _Variable:
    def __init__(self, name: str, given: Any, numeric: bool) -> None:
        marks = set()
        while isinstance(given, Vector | Classes):
            marks.add(type(given))
            given = given.values
        array = as_array(name, given)
        if array.ndim == 0 or array.size == 0 or array.dtype.kind == "c":
            raise InputError(f"{name} must hold real values, with the samples on its first axis.")
        require_memory(8 * array.size, name, "Use fewer samples or targets.")
        is_vector = Vector in marks and array.ndim > 1
        self.name = name
        self.index = given.index if isinstance(given, pd.Series | pd.DataFrame) else None
        self.n_components = array.shape[-1] if is_vector else 1
        self.axes = Axes.of(given, array.shape[1 : array.ndim - is_vector], 1)
        if array.dtype == object:
            array = pd.Series(array.ravel()).infer_objects().to_numpy().reshape(array.shape)
        is_categorical = isinstance(getattr(given, "dtype", None), pd.CategoricalDtype)
        self.discrete = not numeric and (Classes in marks or is_categorical or _has_classes(array))
        if self.discrete:
            codes = pd.factorize(array.ravel())[0]
            array = np.where(codes < 0, np.nan, codes).reshape(array.shape)
        self.values = as_matrix(array if array.ndim > 1 else array[:, None])

    def core(self, shape: tuple[int, ...]) -> Any:
        own = np.arange(math.prod(self.axes.shape)).reshape(self.axes.shape)
        targets = np.broadcast_to(own, shape).flatten()
        return _core.Variable(self.values, self.n_components, self.discrete, targets, self.name)


def _has_classes(array: NDArray[Any]) -> bool:
    if array.dtype.kind in "iu":
        return len(pd.unique(array.ravel())) <= _MOST_CLASSES
    return array.dtype.kind != "f"


def _check_order(variables: Mapping[str, _Variable]) -> None:
    indexed = [(name, own.index) for name, own in variables.items() if own.index is not None]
    for name, index in indexed[1:]:
        if reorders(indexed[0][1], index):
            raise InputError(
                f"{indexed[0][0]} and {name} have their rows in different orders. Align them, as "
                "with .loc[other.index]."
            )
