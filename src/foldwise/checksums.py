"""Checksums that tell inputs apart: SHA-256 for files, and the much faster XXH3 for memory."""

import hashlib
from collections.abc import Iterator
from itertools import chain, groupby
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xxhash
from numpy.typing import NDArray

_BLOCK_BYTES = 1 << 18  # of a strided array are gathered at a time, so that they stay in the cache
_COLUMN_VALUES = 1 << 20


def file_checksum(path: str | PathLike[str]) -> str:
    """What `sha256sum` prints."""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def checksum(*parts: Any) -> str:
    """The XXH3-128, as 32 hexadecimal digits, of bytes, text, arrays and pandas objects.

    An array's type and shape count, and so do a pandas object's labels. Values are taken in the
    order in which they lie in memory, so a copy in Fortran order has another checksum.
    """
    state = xxhash.xxh3_128()
    for part in parts:
        for piece in _pieces(part):
            state.update(piece)
    return state.hexdigest()


def _pieces(part: Any) -> Iterator[Any]:
    if isinstance(part, bytes | str):
        raw = part if isinstance(part, bytes) else part.encode(errors="backslashreplace")
        yield from (b"%d:" % len(raw), raw)
    elif isinstance(part, pd.DataFrame):
        for own in chain((part.index, part.columns), _columns(part)):
            yield from _pieces(own)
    elif isinstance(part, pd.Series):
        for own in (part.index, str(part.name), part.to_numpy()):
            yield from _pieces(own)
    else:
        yield from _array_pieces(np.asarray(part))


def _columns(frame: pd.DataFrame) -> Iterator[NDArray[Any]]:
    """Neighbours of one type together. pandas may copy them, so they are few at a time."""
    most, start = max(_COLUMN_VALUES // max(len(frame), 1), 1), 0
    for _, alike in groupby(frame.dtypes.tolist()):
        stop = start + len(list(alike))
        for first in range(start, stop, most):
            yield frame.iloc[:, first : min(first + most, stop)].to_numpy()
        start = stop


def _array_pieces(array: NDArray[Any]) -> Iterator[Any]:
    if array.dtype.kind in "OUT":  # objects are addresses, and text has padding of any width
        yield from _pieces(repr(array.tolist()))
        return
    axes = sorted(range(array.ndim), key=lambda k: -abs(array.strides[k]))
    order = [k for k in axes if array.shape[k] > 1]
    yield from _pieces(f"{array.dtype.str} {array.shape} {order}")
    for block in _blocks(array.transpose(axes)):
        yield block.reshape(-1).view(np.uint8).data


def _blocks(array: NDArray[Any]) -> Iterator[NDArray[Any]]:
    if array.flags.c_contiguous or array.nbytes <= _BLOCK_BYTES:
        yield np.ascontiguousarray(array)
    elif step := _BLOCK_BYTES * len(array) // array.nbytes:
        for start in range(0, len(array), step):
            yield from _blocks(array[start : start + step])
    else:
        for row in array:
            yield from _blocks(row)
