"""From the `covariance`, `pattern` and `normalizer` arguments to the core's recipe."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from foldwise import _core
from foldwise.arguments import choose
from foldwise.errors import InputError
from foldwise.layout import Layout
from foldwise.posthoc.modifiers import (
    CovarianceModifier,
    Function,
    GrandAverage,
    Modifier,
    TimeWindow,
)
from foldwise.posthoc.shapes import Matrix, as_numbers, flat_rows, times_of

_NOTHING = np.empty((0, 0))


@dataclass(frozen=True)
class Recipe:
    core: Any  # a `_core.Recipe`
    names: list[str]  # of the entries of a setting
    tuned: list[str]


def read_recipe(
    covariance: Any, pattern: Any, normalizer: Any, layout: Layout, n_outputs: int
) -> Recipe:
    covariance = _wrapped(covariance)
    steps = [_as_modifier(step) for step in pattern_steps(pattern)]
    on_grid = getattr(covariance, "_core_name", "") in ("kronecker", "separable")
    if "time" in list(layout.axes)[:-1] and (on_grid or TimeWindow in map(type, steps)):
        raise InputError(f"Time must be the last axis of X, which has {layout.outline()}.")
    core = _core.Recipe(
        layout.n_features,
        times_of(layout),
        _read_covariance(covariance),
        [_read_step(step, layout, n_outputs) for step in steps],
        _read_normalizer(normalizer),
    )
    values: dict[str, Any] = {}
    for modifier in (covariance, *steps):
        for name, value in modifier._parameters().items() if isinstance(modifier, Modifier) else ():
            values[name if name not in values else f"{name}_{len(values) + 1}"] = value
    return Recipe(core, list(values), [n for n, v in values.items() if not isinstance(v, Real)])


def pattern_steps(pattern: Any) -> list[Any]:
    """A list of numbers is one pattern, and any other list a chain."""
    if isinstance(pattern, list | tuple) and (
        not pattern or any(isinstance(step, Modifier) or callable(step) for step in pattern)
    ):
        return list(pattern)
    return [] if pattern is None else [pattern]


def _wrapped(given: Any) -> Any:
    if isinstance(given, type):
        raise InputError(f"Give an instance, as in {given.__name__}(), not the class itself.")
    return Function(given) if callable(given) else given


def _as_modifier(step: Any) -> Modifier:
    """Anything else is a pattern that replaces the model's."""
    step = _wrapped(step)
    return step if isinstance(step, Modifier) else GrandAverage(step, 1.0)


def _intervals(modifier: Modifier) -> list[Any]:
    intervals = []
    for name, value in modifier._parameters().items():
        ends = list(value) if isinstance(value, tuple | list) else [value, value]
        if value is None:
            ends = [np.nan, np.nan]
        elif len(ends) != 2 or not all(isinstance(end, Real) and end == end for end in ends):
            raise InputError(
                f"{name} must be a number, (low, high) to tune it in that range, or None to tune "
                f"it in its usual one, not {value!r}."
            )
        intervals.append(_core.Interval(*map(float, ends)))
    return intervals


def _call(function: Function, argument: Any, values: Matrix) -> Any:
    named = dict(zip(function._parameters(), values.tolist(), strict=True))
    return function.function(argument, **named)


def _square(name: str, values: Any) -> Matrix:
    matrix = np.atleast_2d(as_numbers(name, values))
    if matrix.ndim > 2:
        raise InputError(f"{name} must be a square matrix, not of shape {matrix.shape}.")
    return matrix


def _read_covariance(given: Any) -> Any:
    kinds, make = _core.CovarianceKind, _core.CovarianceModifier
    if isinstance(given, str | None):
        also = "a modifier such as Kronecker(), a matrix or a function"
        kind = choose(
            "covariance", given, dict.fromkeys([None, "empirical"], kinds.empirical), also
        )
        return make(kind, [], _NOTHING, None)
    if isinstance(given, CovarianceModifier):
        return make(given._kind(), _intervals(given), _NOTHING, None)
    if isinstance(given, Function):

        def estimate(rows: Matrix, values: Matrix) -> Matrix:
            return _square("The covariance", _call(given, rows, values))

        return make(kinds.custom, _intervals(given), _NOTHING, estimate)
    if isinstance(given, Modifier):
        raise InputError(f"{given!r} modifies a pattern. Give it as pattern=.")
    return make(kinds.given, [], _square("The covariance", given), None)


def _read_step(given: Any, layout: Layout, n_outputs: int) -> Any:
    kinds, make = _core.PatternKind, _core.PatternModifier
    if isinstance(given, CovarianceModifier):
        raise InputError(f"{given!r} modifies a covariance. Give it as covariance=.")
    if isinstance(given, Function):

        def modify(pattern: Matrix, values: Matrix) -> Matrix:
            shaped = layout.unflatten(pattern[0] if n_outputs == 1 else pattern)
            return flat_rows("The function's pattern", _call(given, shaped, values), layout)

        return make(kinds.custom, _intervals(given), _NOTHING, modify)
    kind = getattr(kinds, given._core_name)
    return make(kind, _intervals(given), given._matrix(layout, n_outputs), None)


def _read_normalizer(given: Any) -> Any:
    kinds = _core.NormalizerKind
    if isinstance(given, str | None):
        named = {
            "unit-gain": kinds.unit_gain,
            "keep": kinds.keep,
            "least-squares": kinds.least_squares,
        }
        return _core.Normalizer(choose("normalizer", given, named, "a matrix or a function"), None)

    def normalize(filters: Matrix, pattern: Matrix) -> Matrix:
        return _square("The normalizer", given(filters, pattern) if callable(given) else given)

    return _core.Normalizer(kinds.custom, normalize)
