"""MATLAB files as trees of contents.

SciPy and h5py read them. pymatreader, which wraps those two, drops axes of length 1, and all but
one column of a struct array.
"""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.io import matlab

from foldwise.io import hdf5
from foldwise.io.contents import NUMBERS, TEXT, Leaf, cells_of, items_of
from foldwise.io.files import require_room

_BYTES = {"double": 8, "single": 4, "logical": 1, "char": 2} | {
    f"{sign}int{bits}": bits // 8 for sign in ("", "u") for bits in (8, 16, 32, 64)
}
_HISTORY = "cfg"  # FieldTrip's record of earlier steps, which can have 100,000 parts


@contextmanager
def open_matlab(file: Path) -> Iterator[dict[str, Any]]:
    with file.open("rb") as stream:
        is_hdf5 = matlab.matfile_version(stream)[0] == 2
    if is_hdf5:
        with h5py.File(file, "r") as root:
            yield _from_hdf5(root, {})
    else:
        yield _read_v5(file)


def _object(file: object) -> Leaf:
    return Leaf.refused(
        "a MATLAB object or function handle",
        file,
        "Save plain arrays, cells or structs: convert strings and categories with cellstr, and "
        "tables with table2struct.",
    )


def _read_v5(file: Path) -> dict[str, Any]:
    with suppress(TypeError):  # SciPy cannot list a file with objects
        sizes = [
            math.prod(map(int, shape)) * _BYTES.get(kind, 8)
            for _, shape, kind in matlab.whosmat(file)
            if kind not in ("sparse", "logical")  # which may be sparse too
        ]
        require_room(sum(sizes), file)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", matlab.MatReadWarning)  # all objects are named "None"
        stored = matlab.loadmat(file)
    return {
        _name(name, value): _from_v5(value, file)
        for name, value in stored.items()
        if not name.startswith("__")
    }


def _name(name: str, value: Any) -> str:
    is_unnamed = isinstance(value, matlab.MatlabOpaque) and "s0" in value.dtype.names
    return str(value["s0"][0].decode()) if is_unnamed else name


def _from_v5(value: Any, file: Path) -> Any:
    if isinstance(value, matlab.MatlabOpaque | matlab.MatlabFunction | matlab.MatlabObject):
        return _object(file)
    if sparse.issparse(value):
        return Leaf(value.shape, NUMBERS, lambda: _dense(value, file))
    if value is None or value.size == 0:
        return Leaf.of(np.empty((0, 0)))
    if value.dtype.names:
        fields = [name for name in value.dtype.names if name != _HISTORY]
        items = [{name: _from_v5(own[name], file) for name in fields} for own in items_of(value)]
    elif value.dtype == object:
        items = [_from_v5(own, file) for own in items_of(value)]
    else:
        return Leaf.of(np.char.rstrip(value) if value.dtype.kind == "U" else value)
    return _container(items, value.shape)


def _container(items: list[Any], shape: tuple[int, ...]) -> Any:
    return items[0] if len(items) == 1 else cells_of(items, shape)


def _dense(matrix: Any, file: object) -> NDArray[Any]:
    require_room(8 * math.prod(map(int, matrix.shape)), file)
    matrix = sparse.csc_array(matrix)
    matrix.check_format()
    return np.asarray(matrix.toarray())


def _from_hdf5(item: Any, seen: dict[Any, Any]) -> Any:
    if item not in seen:  # references may lead to one item many times
        convert = _from_group if isinstance(item, h5py.Group) else _from_dataset
        seen[item] = convert(item, seen)
    return seen[item]


def _class_of(item: Any) -> str:
    kind = item.attrs.get("MATLAB_class", "")
    return str(kind.decode() if isinstance(kind, bytes) else kind)


def _from_group(group: Any, seen: dict[Any, Any]) -> Any:
    file = group.file.filename
    members = {n: hdf5.member(group, n) for n in group if n[0] != "#" and n != _HISTORY}
    if "MATLAB_sparse" in group.attrs:
        shape = (int(group.attrs["MATLAB_sparse"]), len(members["jc"]) - 1)

        def load() -> NDArray[Any]:
            parts: Any = (_values(members[n]) if n in members else [] for n in ("data", "ir", "jc"))
            return _dense(sparse.csc_array(tuple(parts), shape), file)

        return Leaf(shape, NUMBERS, load)
    if _class_of(group) not in ("", "struct"):
        return _object(file)
    fields = {name: _from_hdf5(own, seen) for name, own in members.items()}
    # A struct array has for each field a cell without a class.
    first = next(iter(members.values()), None)
    if not isinstance(first, h5py.Dataset) or first.dtype != object or _class_of(first):
        return fields
    if first.size == 1:
        return fields
    rows = zip(*map(items_of, fields.values()), strict=True)
    return cells_of([dict(zip(fields, row, strict=True)) for row in rows], first.shape[::-1])


def _from_dataset(dataset: Any, seen: dict[Any, Any]) -> Any:
    kind, shape = _class_of(dataset), dataset.shape[::-1]
    if dataset.attrs.get("MATLAB_empty") or dataset.size == 0:
        return Leaf.of(np.empty((0, 0)))
    if kind not in (*_BYTES, "cell", ""):
        return _object(dataset.file.filename)
    if dataset.dtype == object:
        root = dataset.file
        items = [_from_hdf5(hdf5.own(root[link]), seen) for link in items_of(_values(dataset))]
        return _container(items, shape)
    if kind == "char":
        return Leaf(shape[:1], TEXT, lambda: _lines(_values(dataset)))
    return Leaf(shape, NUMBERS, lambda: _values(dataset))


def _values(dataset: Any) -> NDArray[Any]:
    require_room(dataset.nbytes, dataset.file.filename)
    values: NDArray[Any] = np.asarray(dataset[()]).T
    return values["real"] + 1j * values["imag"] if values.dtype.names else values


def _lines(codes: NDArray[Any]) -> NDArray[Any]:
    return np.array([row.astype("<u2").tobytes().decode("utf-16-le").rstrip() for row in codes])
