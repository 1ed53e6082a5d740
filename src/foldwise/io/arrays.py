"""One array, or one cell of arrays, out of a .npy, .npz or .mat file."""

import math
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from foldwise.errors import InputError
from foldwise.io.contents import (
    NUMBERS,
    TEXT,
    Leaf,
    describe,
    gathered,
    is_fieldtrip,
    items_of,
    long_axes,
    pick,
    variables,
)
from foldwise.io.files import DAMAGED, existing_file, reading, require_room, split_name

_MOST_SIDE_COLUMNS = 64  # a wider matrix beside the data is other data


@dataclass(frozen=True, eq=False)
class Stored:
    """An array as its file has it, before the axis of its samples is known."""

    name: str  # file:variable
    parts: list[NDArray[Any]]  # the array, or the cells
    beside: list[dict[str, NDArray[Any]]]  # for each part, the file's small variables
    axes: tuple[str, ...] | None  # as the user named them
    from_matlab: bool
    refused: Mapping[str, Leaf] = field(default_factory=dict)  # the file's objects

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if len({part.shape for part in self.parts}) > 1:
            raise InputError(f"The cells of {self.name} differ in shape.")
        array = self.parts[0] if len(self.parts) == 1 else np.stack(self.parts)
        return np.asarray(array.squeeze() if self.from_matlab else array, dtype)


@contextmanager
def open_contents(file: Path) -> Iterator[dict[str, Any]]:
    with reading(file, DAMAGED):
        if file.suffix.lower() == ".npy":
            yield {"array": _npy_leaf(lambda: file.open("rb"), file.stat().st_size, file, True)}
        elif file.suffix.lower() == ".npz":
            with zipfile.ZipFile(file) as archive:
                yield {
                    own.filename[:-4]: _npy_leaf(partial(archive.open, own), own.file_size, file)
                    for own in archive.infolist()
                    if own.filename.endswith(".npy")
                }
        else:
            from foldwise.io.matlab import open_matlab

            with open_matlab(file) as tree:
                yield tree


def open_array(path: Any, *, wide: bool = False) -> Any:
    """Return `Stored`, or MNE's objects for FieldTrip data. With `wide`, vectors are no rivals."""
    file, name = split_name(path)
    name, axes = _split_axes(name or "")
    from_matlab = file.suffix.lower() == ".mat"
    with open_contents(existing_file(file)) as tree:
        found = dict(variables(tree))
        name, node = _chosen(tree, found, name, file, wide)
        where = str(file) if file.suffix.lower() == ".npy" else f"{file}:{name}"
        if isinstance(node, dict):
            from foldwise.io.fieldtrip import from_fieldtrip

            return from_fieldtrip(node, where)
        parts = [leaf.load() for leaf in _leaves(node)]
        lengths = {len(parts), *(n for part in parts for n in part.shape)}
        others = {other: own for other, own in found.items() if other != name}
        refused = {
            other.rpartition(".")[2]: leaf
            for other, own in others.items()
            for leaf in _leaves(own)
            if isinstance(leaf, Leaf) and leaf.kind not in (NUMBERS, TEXT)
        }
        beside = _beside(others, lengths, len(parts))
        return Stored(where, parts, beside, axes, from_matlab, refused)


def array_names(path: Any) -> dict[str, str]:
    """The paths of a file's arrays by their names, or of the cells that `path` picks."""
    file, name = split_name(path)
    with open_contents(existing_file(file)) as tree:
        found = dict(variables(tree))
        if name is None:
            return {own: f"{file}:{own}" for own, node in found.items() if _is_candidate(node)}
        name, node = _chosen(tree, found, name, file, wide=False)
        struct = name.rpartition(".")[0]
        numbers = range(1, len(_leaves(node)) + 1) if isinstance(node, np.ndarray) else ()
        labels = [f"{name}{{{number}}}" for number in numbers]
        paths = [f"{file}:{label}" for label in labels]
        try:
            titles = gathered(pick(tree, f"{struct}.name")).load().ravel(order="F")
        except (LookupError, AttributeError):
            titles = ()
        named = len(set(titles)) == len(paths)
        return dict(zip(map(str, titles) if named else labels, paths, strict=True))


def _split_axes(name: str) -> tuple[str, tuple[str, ...] | None]:
    match = re.fullmatch(r"(.*)\[([A-Za-z][\w\s,]*)\]", name)
    if match is None:
        return name, None
    return match[1].strip(), tuple(re.findall(r"\w+", match[2].lower()))


def _npy_leaf(opener: Callable[[], IO[bytes]], size: int, file: Path, mapped: bool = False) -> Leaf:
    with opener() as stream:
        is_first_version = npy.read_magic(stream) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
        shape, _, dtype = read_header(stream)
        n_held = size - stream.tell()
    if dtype.hasobject:
        remedy = "Save arrays of numbers, or of text with .astype(str)."
        return Leaf.refused("a pickle of Python objects", file, remedy)

    def load() -> NDArray[Any]:
        n_bytes = math.prod(shape) * dtype.itemsize
        require_room(n_bytes, file)
        if n_bytes > n_held:
            raise InputError(
                f"{file} is cut short: it has {n_held:,} of its {n_bytes:,} bytes of data. "
                "Copy or save it again."
            )
        if mapped:
            return np.asarray(np.load(file, mmap_mode="r", allow_pickle=False))
        with opener() as stream:
            return npy.read_array(stream, allow_pickle=False)

    return Leaf(shape, TEXT if dtype.kind in "SU" else NUMBERS, load)


def _leaves(node: Any) -> list[Leaf]:
    return items_of(node) if isinstance(node, np.ndarray) else [node]


def _is_candidate(node: Any, n_axes: int = 1) -> bool:
    """Whether it is numbers that extend along at least so many axes."""
    if isinstance(node, dict):
        return True
    leaves = [leaf for leaf in _leaves(node) if 0 not in leaf.shape]
    if not leaves or any(leaf.kind != NUMBERS for leaf in leaves):
        return False
    return max(long_axes(leaf.shape) for leaf in leaves) + (len(leaves) > 1) >= n_axes


def _chosen(
    tree: dict[str, Any], found: dict[str, Any], name: str, file: Path, wide: bool
) -> tuple[str, Any]:
    if name:
        try:
            node = pick(tree, name)
        except LookupError:
            raise InputError(
                f'There is no "{name}" in {file}. It holds {describe(found)}.'
            ) from None
        if is_fieldtrip(node):
            return name, node
        found = dict(variables(node, name))
    if len(found) == 1:
        return next(iter(found.items()))
    candidates = {own: node for own, node in found.items() if _is_candidate(node)}
    matrices = {own: node for own, node in candidates.items() if wide and _is_candidate(node, 2)}
    if len(matrices or candidates) == 1:
        return next(iter((matrices or candidates).items()))
    if not candidates:
        raise InputError(f"{file} has no array of numbers. It holds {describe(found)}.")
    raise InputError(
        f"{file} holds several arrays: {describe(candidates)}. Pick one by its name, as in "
        f'"{file}:{next(iter(matrices or candidates))}".'
    )


def _beside(
    others: dict[str, Any], lengths: set[int], n_parts: int
) -> list[dict[str, NDArray[Any]]]:
    """Variables that may describe the samples. A cell like that of the data is shared out."""

    def is_small(leaf: Leaf) -> bool:
        sizes = sorted(n for n in leaf.shape if n != 1)
        narrow = len(sizes) == 1 or (len(sizes) == 2 and sizes[0] <= _MOST_SIDE_COLUMNS)
        return narrow and sizes[-1] in lengths

    last = {name: name.rpartition(".")[2] for name in others}
    counts = Counter(last.values())
    beside: list[dict[str, NDArray[Any]]] = [{} for _ in range(n_parts)]
    for name, node in others.items():
        leaves = [] if isinstance(node, dict) else _leaves(node)
        if len(leaves) in (1, n_parts) and all(map(is_small, leaves)):
            arrays = [leaf.load().squeeze() for leaf in leaves] * (n_parts // len(leaves))
            for own, array in zip(beside, arrays, strict=True):
                own[last[name] if counts[last[name]] == 1 else name] = array
    return beside
