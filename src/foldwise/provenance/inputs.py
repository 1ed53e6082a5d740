"""The arguments of a call as text, with a checksum for all data that were in memory."""

import dataclasses
import inspect
import os
from collections.abc import Iterator, Mapping
from os import PathLike, fspath
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from foldwise.checksums import checksum
from foldwise.provenance.files import note_file
from foldwise.provenance.paths import shareable

_MOST_NUMBERS = 20  # that are written out
_MOST_ITEMS = 200
_SCALARS = (type(None), bool, int, float, str, np.generic)
_ARRAYS = (np.ndarray, pd.Series, pd.DataFrame, pd.Index, pd.api.extensions.ExtensionArray)
# Where the objects of MNE, nibabel, nilearn and SciPy keep their data, and the files of data that
# are read only when they are needed.
_CONTENTS = (
    *("_data", "_raw", "events", "_metadata"),
    *("_dataobj", "_affine", "darrays", "data", "parts", "indices", "indptr"),
)
_FILES = ("file_like", "filename", "filenames")


def is_default(value: Any, default: Any) -> bool:
    return value is default or (type(value) is type(default) in _SCALARS and value == default)


class Inputs:
    def __init__(self) -> None:
        self.arrays: list[dict[str, str]] = []
        self.files: list[dict[str, Any]] = []  # behind the results that were given

    def describe(self, value: Any, name: str) -> str:
        """As it would be typed, with <brackets> around what stands for data."""
        if isinstance(value, str | PathLike):
            text = fspath(value)
            if "." in text and os.path.isfile(text):  # noqa: PTH113 (it never raises)
                note_file(text)
            return repr(shareable(text))
        if isinstance(value, _SCALARS):
            return repr(value.item() if isinstance(value, np.generic) else value)
        if isinstance(value, Mapping) and len(value) <= _MOST_ITEMS:
            keyed = ((shareable(repr(key)), own) for key, own in value.items())
            items = (f"{key}: {self.describe(own, f'{name}[{key}]')}" for key, own in keyed)
            return f"{{{', '.join(items)}}}"
        if isinstance(value, list | tuple) and _is_short(value):
            inner = ", ".join(self.describe(own, f"{name}[{k}]") for k, own in enumerate(value))
            return (
                f"[{inner}]" if isinstance(value, list) else f"({inner}{',' * (len(value) == 1)})"
            )
        if (options := _options(value)) is not None:
            shown = (f"{key}={self.describe(own, f'{name}.{key}')}" for key, own in options.items())
            return f"{type(value).__name__}({', '.join(shown)})"
        if inspect.isroutine(value) or isinstance(value, type):
            return f"<function {getattr(value, '__qualname__', '')}>"
        parts = list(self._contents(value)) or [value] * hasattr(value, "__array__")
        if parts:
            self.arrays.append({"name": name, "what": _outline(value), "xxh3": checksum(*parts)})
        if parts or hasattr(value, "shape") or " at 0x" in (text := repr(value)):
            return f"<{_outline(value)}>"
        return shareable(" ".join(text.split()))

    def _contents(self, value: Any) -> Iterator[Any]:
        if isinstance(value, _ARRAYS):
            yield value
        elif isinstance(value, _SCALARS):
            yield str(value)
        elif isinstance(value, xr.DataArray):
            yield from (own.to_numpy() for own in (value, *value.coords.values()))
        elif hasattr(value, "provenance"):  # a result
            self.files += value.provenance.get("files", [])
            yield from (own.to_numpy() for own in value.arrays.values())
        elif isinstance(value, Mapping):
            yield from self._contents(list(value.items()))
        elif isinstance(value, list | tuple):
            if all(isinstance(own, _SCALARS) for own in value):
                yield np.asarray(value)
            else:
                yield from (part for own in value for part in self._contents(own))
        else:
            yield from self._held(value)

    def _held(self, value: Any) -> Iterator[Any]:
        attributes = getattr(value, "__dict__", {})
        for key in _CONTENTS:
            if attributes.get(key) is not None:
                yield from self._contents(attributes[key])
        for key in _FILES if attributes.get("_data") is None else ():
            found = getattr(value, key, None)
            for path in found if isinstance(found, list | tuple) else [found]:
                if isinstance(path, str | PathLike):
                    note_file(path)


def _is_short(items: list[Any] | tuple[Any, ...]) -> bool:
    if len(items) <= _MOST_NUMBERS or all(isinstance(own, PathLike) for own in items):
        return True
    is_names = len(items) <= _MOST_ITEMS and all(isinstance(own, str) for own in items)
    return is_names and len(set(items)) == len(items)


def _options(value: Any) -> dict[str, Any] | None:
    """What an estimator or a data class was made with, less its defaults."""
    if isinstance(value, type):
        return None
    if hasattr(value, "get_params"):
        given = value.get_params(deep=False)
    elif dataclasses.is_dataclass(value):
        given = {own.name: getattr(value, own.name) for own in dataclasses.fields(value)}
    else:
        return None
    known = inspect.signature(type(value)).parameters
    return {
        key: own
        for key, own in given.items()
        if key not in known or not is_default(own, known[key].default)
    }


def _outline(value: Any) -> str:
    name = "array" if isinstance(value, np.ndarray) else type(value).__name__
    if isinstance(value, list | tuple | Mapping):
        return f"{name} of {len(value)}"
    if not isinstance(shape := getattr(value, "shape", None), tuple):
        return name
    kind = f", {value.dtype}" if isinstance(value, np.ndarray) and value.dtype.kind != "U" else ""
    return f"{name} of {' × '.join(map(str, shape)) or 1}{kind}"
