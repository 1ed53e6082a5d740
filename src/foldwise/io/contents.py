"""What a MATLAB or NumPy file holds, as a tree, and picking from it in MATLAB's notation.

A struct is a dict. A cell or struct array is an array of objects, in MATLAB's shape, unless it has
one item, which then stands for it. All else is a `Leaf`, which is read only when it is needed.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foldwise.errors import InputError

NUMBERS, TEXT = "numbers", "text"

_STEP = re.compile(r"\.?(\w+)|\{([^{}]*)\}|\(([^()]*)\)")
_MOST_LISTED = 20


@dataclass(frozen=True, eq=False)
class Leaf:
    shape: tuple[int, ...]
    kind: str  # NUMBERS, TEXT, or what it is instead
    load: Callable[[], NDArray[Any]]

    @staticmethod
    def of(array: NDArray[Any]) -> "Leaf":
        return Leaf(array.shape, TEXT if array.dtype.kind in "SUO" else NUMBERS, lambda: array)

    @staticmethod
    def refused(kind: str, where: object, remedy: str) -> "Leaf":
        def refuse() -> NDArray[Any]:
            raise InputError(
                f"{where} holds {kind}, which is never loaded, since that can run code. {remedy}"
            )

        return Leaf((), kind, refuse)


def cells_of(items: list[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    """An array of objects from its items in MATLAB's order."""
    return np.fromiter(items, object, len(items)).reshape(shape, order="F")


def items_of(cells: NDArray[Any]) -> list[Any]:
    return list(cells.ravel(order="F"))


def long_axes(shape: tuple[int, ...]) -> int:
    return sum(n != 1 for n in shape)


def variables(node: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Every leaf, every cell of leaves and every FieldTrip structure, with its name."""
    if isinstance(node, dict) and not (name and is_fieldtrip(node)):
        for field, inner in node.items():
            yield from variables(inner, f"{name}.{field}" if name else field)
    elif isinstance(node, np.ndarray) and not all(isinstance(i, Leaf) for i in node.flat):
        if _is_struct_array(node) and not is_fieldtrip(node.flat[0]):
            yield from variables({own: _field(node, own) for own in node.flat[0]}, name)
        else:
            for number, inner in enumerate(items_of(node), start=1):
                yield from variables(inner, f"{name}{{{number}}}")
    else:
        yield name, gathered(node)


def is_fieldtrip(node: Any) -> bool:
    return (
        isinstance(node, dict)
        and "label" in node
        and ({"trial", "time"} <= set(node) or {"powspctrm", "freq"} <= set(node))
    )


def gathered(node: Any) -> Any:
    """A cell with one number or word in each place is a vector, missing where it is empty."""
    if not isinstance(node, np.ndarray) or not all(
        isinstance(i, Leaf)
        and i.kind in (NUMBERS, TEXT)
        and (0 in i.shape or not long_axes(i.shape))
        for i in node.flat
    ):
        return node
    kind = TEXT if any(i.kind == TEXT for i in node.flat) else NUMBERS

    def load() -> NDArray[Any]:
        values = [np.nan if 0 in i.shape else i.load().item() for i in items_of(node)]
        return np.array(values, object if kind == TEXT else None).reshape(node.shape, order="F")

    return Leaf(node.shape, kind, load)


def describe(found: dict[str, Any]) -> str:
    entries = [f"{name} ({outline(node)})" for name, node in list(found.items())[:_MOST_LISTED]]
    more = f" and {len(found) - _MOST_LISTED} more" if len(found) > _MOST_LISTED else ""
    return (", ".join(entries) or "nothing") + more


def outline(node: Any) -> str:
    if isinstance(node, dict):
        return "FieldTrip data"
    if isinstance(node, np.ndarray):
        return f"{node.size} cells, the first {outline(node.flat[0])}"
    size = " × ".join(map(str, node.shape)) or "1"
    return {NUMBERS: size, TEXT: f"{size}, text"}.get(node.kind, node.kind)


def pick(tree: dict[str, Any], name: str) -> Any:
    """Follow a name such as `data.trial{1:5}`. Raise LookupError if it leads nowhere."""
    if name in tree:
        return tree[name]
    node: Any = tree
    steps = list(_STEP.finditer(name))
    if "".join(step[0] for step in steps) != name:
        raise LookupError(name)
    for step in steps:
        if step[1]:
            node = _field(node, step[1])
            continue
        if isinstance(node, dict) or (isinstance(node, Leaf) and step[2]):
            node = cells_of([node], (1, 1))
        node = _indexed(node, step[2] or step[3] or "", name)
    return node


def _is_struct_array(node: NDArray[Any]) -> bool:
    return all(isinstance(i, dict) and i.keys() == node.flat[0].keys() for i in node.flat)


def _field(node: Any, name: str) -> Any:
    if isinstance(node, dict):
        return node[name]
    if isinstance(node, np.ndarray) and _is_struct_array(node):
        return cells_of([item[name] for item in items_of(node)], node.shape)
    if isinstance(node, Leaf) and node.kind not in (NUMBERS, TEXT):
        return node
    raise LookupError(name)


def _indexed(node: Any, text: str, name: str) -> Any:
    array = node.load() if isinstance(node, Leaf) else node
    subscripts = re.split(r",(?![^\[]*\])", text)
    if len(subscripts) == 1:
        array = array.ravel(order="F")
    if len(subscripts) != array.ndim:
        raise InputError(f"{name} has {len(subscripts)} subscripts for {array.ndim} axes.")
    pairs = zip(subscripts, array.shape, strict=True)
    chosen = array[np.ix_(*(_positions(own, n, name) for own, n in pairs))]
    if isinstance(node, Leaf):
        return Leaf.of(chosen)
    return chosen.item() if chosen.size == 1 else chosen


def _positions(subscript: str, length: int, name: str) -> list[int]:
    positions: list[int] = []
    text = re.sub(r"\s*:\s*", ":", subscript.strip("[] ")).replace("end", str(length))
    for term in re.split(r"[\s,]+", f"1:{length}" if text == ":" else text):
        match = re.fullmatch(r"(\d+)(?:(?::([1-9]\d*))?:(\d+))?", term)
        if match is None or not 1 <= int(match[1]) <= int(match[3] or match[1]) <= length:
            raise InputError(
                f'"{subscript}" in {name} must count from 1 to {length}, as in 2, 1:5 or [3 7].'
            )
        positions += range(int(match[1]) - 1, int(match[3] or match[1]), int(match[2] or 1))
    return positions
