"""A checksum of all that decides a chunk's result."""

import sys
from collections.abc import Iterator
from functools import cache
from importlib.metadata import version
from types import FunctionType
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

import foldwise
from foldwise import _core
from foldwise.checksums import checksum, file_checksum
from foldwise.chunks.work import Work
from foldwise.layout import Layout

# The packages whose code a version number stands for, by their names on import and on PyPI.
_VERSIONED = {"numpy": "numpy", "scipy": "scipy", "sklearn": "scikit-learn"}


class UnknownPartError(Exception):
    """The work holds something that could change unnoticed, such as a user's function."""


def fingerprint(work: Work, plan: bytes) -> str:
    try:
        return checksum(_versions(), plan, *_parts(work))
    except RecursionError:
        raise UnknownPartError("an object that refers to itself") from None


@cache
def _versions() -> str:
    numbers = [foldwise.__version__, *map(version, _VERSIONED.values())]
    return " ".join([*numbers, file_checksum(_core.__file__)])


def _parts(value: Any) -> Iterator[Any]:
    kind = type(value)
    yield f"{kind.__module__}.{kind.__qualname__}"
    if value is None or kind in (bool, int, float, str, range, slice, _core.Task):
        yield repr(value)
    elif kind in (list, tuple, dict):
        yield str(len(value))
        for entry in value.items() if kind is dict else value:
            yield from _parts(entry)
    elif isinstance(value, np.ndarray | np.generic | pd.Index):
        array = np.asarray(value)
        yield from _parts(array.tolist()) if array.dtype == object else [array]
    elif kind is pd.Series:
        yield from _parts((value.index, value.to_numpy()))
    elif kind is pd.DataFrame:
        yield from _parts((value.index, value.columns, value.to_numpy()))
    elif kind is xr.DataArray:
        yield from _parts((value.dims, dict(value.indexes), value.to_numpy()))
    elif kind is Layout:
        yield from _parts((dict(value.axes), value.mask))
    elif _is_versioned(value):
        yield f"{value.__module__}.{value.__qualname__}"
    elif _is_versioned(kind) and hasattr(value, "__dict__") and not isinstance(value, dict):
        yield from _parts(vars(value))  # not its parameters alone: it may have been fitted
    else:
        raise UnknownPartError(getattr(value, "__qualname__", kind.__qualname__))


def _is_versioned(code: Any) -> bool:
    """Whether it is a class or function at the top of a module of those packages."""
    if not isinstance(code, type | FunctionType):
        return False
    known = code.__module__.partition(".")[0] in ("foldwise", *_VERSIONED)
    return known and getattr(sys.modules.get(code.__module__), code.__qualname__, None) is code
