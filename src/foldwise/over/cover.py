"""Neighbourhoods of features, with the cells of the map that they give."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foldwise import _core
from foldwise.errors import InputError
from foldwise.layout import Layout


@dataclass(frozen=True, eq=False)
class Cover:
    axes: tuple[str, ...]  # one of the sample's, or all of them
    lists: Any  # a `_core.FeatureLists` of positions on that axis, or of features
    cells: Layout
    description: str
    links: NDArray[np.int64] | None = None  # pairs that touch, on an axis that is no chain
    generalize: bool = False
    regions: NDArray[np.int32] | None = None  # an atlas: each place's cell, or -1


def lists_of_rows(rows: NDArray[Any]) -> Any:
    return _core.FeatureLists(np.arange(len(rows) + 1) * rows.shape[1], rows.ravel())


def require_axis(layout: Layout, axis: str) -> None:
    if axis not in layout.axes:
        raise InputError(
            f'A map over {axis} needs a "{axis}" axis, but each sample has {layout.outline()}. '
            "Give epochs, a DataArray with that axis, or an array of (samples, channels, times) "
            "or (samples, channels, frequencies, times)."
        )


def cross(covers: list[Cover], layout: Layout) -> Cover:
    """Every combination of the covers' neighbourhoods, with all of each axis that none divides."""
    if len(covers) == 1 and covers[0].axes == tuple(layout.axes):
        return covers[0]
    by_axis = {axis: cover for cover in covers for axis in cover.axes}
    if len(by_axis) < sum(len(cover.axes) for cover in covers):
        raise InputError(
            "The entries of over= must divide different axes, as a sensor searchlight and "
            '"time" do. Make a map for each of these.'
        )
    if len(covers) > 1 and any(cover.generalize for cover in covers):
        raise InputError("A time-by-time map cannot be crossed with another axis. Give it alone.")
    lists = lists_of_rows(np.zeros((1, 1), np.int64))
    for axis, length in layout.sizes.items():
        own = by_axis[axis].lists if axis in by_axis else lists_of_rows(np.arange(length)[None])
        lists = _core.cross_lists(lists, own, length)
    ordered = [by_axis[axis] for axis in layout.axes if axis in by_axis]
    cells = Layout(
        {name: labels for cover in ordered for name, labels in cover.cells.axes.items()},
        units={name: unit for cover in ordered for name, unit in cover.cells.units.items()},
        attrs={name: value for cover in ordered for name, value in cover.cells.attrs.items()},
    )
    description = ", crossed with ".join(cover.description for cover in ordered)
    links = next((cover.links for cover in ordered if cover.links is not None), None)
    return Cover(tuple(layout.axes), lists, cells, description, links, covers[0].generalize)
