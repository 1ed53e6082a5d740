"""Checks of single arguments, with messages that name the argument and what it may be."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np

from foldwise.errors import InputError, near_miss

Choice = TypeVar("Choice")


def whole_number(name: str, value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise InputError(f"{name} must be a whole number, not {value!r}.")
    if abs(int(value)) >= 2**63:
        raise InputError(f"{name} is too large: {value}.")
    return int(value)


def amount(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < np.inf:
        raise InputError(f"{name} must be a number of 0 or more, not {value!r}.")
    return float(value)


def positive(name: str, value: Any) -> float:
    if amount(name, value) == 0:
        raise InputError(f"{name} must be more than 0.")
    return float(value)


def numbers(name: str, value: Any) -> list[float]:
    """Read one number, or a list of them."""
    values = as_list(value)
    if not values or not all(isinstance(entry, Real) for entry in values):
        raise InputError(f"{name} must be a number or a list of numbers, not {value!r}.")
    return [float(entry) for entry in values]


def as_list(value: Any) -> list[Any]:
    return list(value) if np.iterable(value) and not isinstance(value, str) else [value]


def choose(name: str, value: Any, choices: Mapping[Any, Choice], also: str = "") -> Choice:
    """Look `value` up. `also` describes what else the argument may be."""
    if isinstance(value, str | bool | np.bool_ | None) and value in choices:
        return choices[value]
    allowed = ", ".join(repr(choice) for choice in choices)
    raise InputError(
        f"{name} must be one of {allowed}{also and ', or '}{also}, not {value!r}."
        + near_miss(value, choices)
    )
