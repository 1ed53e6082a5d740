"""Neighbourhoods that the user supplies: lists of features, or the regions of an atlas."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foldwise import _core
from foldwise.errors import InputError
from foldwise.io.images import read_overlay
from foldwise.io.meshes import read_mesh
from foldwise.layout import VOLUME_AXES, Layout
from foldwise.over.adjacency import distinct_links, links_of, read_adjacency
from foldwise.over.corrections import cell_edges
from foldwise.over.cover import Cover, lists_of_rows


@dataclass(frozen=True, eq=False)
class Neighborhoods:
    """A map with a cell for each list of features. The lists may overlap.

    Parameters
    ----------
    index_lists : list of lists, 2-D array, or dict of named lists
        Each holds feature numbers, which run through one sample (or its mask) in C order, or is
        a Boolean array in the shape of one sample. Or else all hold names: of a table's columns,
        or of channels, each with all its times.
    adjacency : square matrix
        Which neighbourhoods touch. Only clusters and TFCE need it.
    """

    index_lists: Any
    _: KW_ONLY
    adjacency: Any = None

    def _cover(self, layout: Layout) -> Cover:
        given = self.index_lists
        if not np.iterable(given) or isinstance(given, str):
            raise InputError(f"Neighborhoods takes lists of features, not {given!r}.")
        axes = tuple(layout.axes)
        if isinstance(given, np.ndarray) and given.ndim == 2 and given.dtype.kind in "iu":
            labels: pd.Index = pd.RangeIndex(len(given))
            lists = lists_of_rows(given)
        else:
            entries = given.values() if isinstance(given, Mapping) else given
            members = [_members(entry, layout) for entry in entries]
            labels = pd.RangeIndex(len(members)) if entries is given else pd.Index(map(str, given))
            features = np.concatenate([m for m in members if m.size] or [np.empty(0, np.int64)])
            if features.dtype.kind == "U":
                axes, features = axes[:1], _find_labels(features, layout)
            starts = np.cumsum([0, *map(len, members)])
            lists = _core.FeatureLists(starts, features.astype(np.int64))
        links = None if self.adjacency is None else links_of(read_adjacency(self.adjacency, labels))
        cells = Layout({"neighborhood": labels})
        return Cover(axes, lists, cells, "neighbourhoods given by the user", links)


@dataclass(frozen=True, eq=False)
class Atlas:
    """A map with a cell for each region of a parcellation.

    Parameters
    ----------
    labels : image, path, or array in the shape of one sample
        A whole number for each voxel or vertex. Those of 0 or less belong to no region.
    names : dict
        The name of each label. By default the regions keep their numbers.
    """

    labels: Any
    _: KW_ONLY
    names: Mapping[int, str] | None = None

    def _cover(self, layout: Layout) -> Cover:
        labels = read_overlay(self.labels, "atlas", layout)
        labelled = labels > 0
        numbers, positions = np.unique(labels[labelled], return_inverse=True)
        if len(numbers) == 0 or np.any(numbers % 1 != 0):
            raise InputError(
                "An atlas must number its regions 1, 2, ..., but this has fractions or no region. "
                'If it was resampled, do that with interpolation="nearest".'
            )
        regions = np.full(layout.shape, -1, np.int32)
        regions[labelled] = positions
        if layout.mask is not None:
            regions[~layout.mask] = -1
        owners = regions.ravel()[layout.places]
        ends = np.cumsum(np.bincount(owners + 1, minlength=len(numbers) + 1))
        lists = _core.FeatureLists(ends - ends[0], np.argsort(owners, kind="stable")[ends[0] :])
        cells = Layout({"region": self._name(numbers.astype(np.int64))})
        links = _borders(regions, len(numbers), layout)
        return Cover(tuple(layout.axes), lists, cells, "regions of an atlas", links, False, regions)

    def _name(self, numbers: NDArray[np.int64]) -> pd.Index:
        if self.names is None:
            return pd.Index(numbers)
        if not isinstance(self.names, Mapping):
            raise InputError("names must be a dict from label to name: dict(enumerate(names)).")
        names: pd.Index = pd.Index(
            [str(self.names.get(label, label)) for label in numbers.tolist()]
        )
        if names.has_duplicates:
            raise InputError(
                f'Several regions are named "{names[names.duplicated()][0]}". Rename them.'
            )
        return names


def _members(entry: Any, layout: Layout) -> NDArray[Any]:
    try:
        members = np.asarray(list(entry) if isinstance(entry, set) else entry)
    except ValueError as error:
        raise InputError("Each neighbourhood must be a list without lists inside it.") from error
    if members.dtype == bool and members.shape == layout.shape:
        return np.flatnonzero(members.ravel()[layout.places])
    if members.ndim != 1 or (members.size and members.dtype.kind not in "iuUO"):
        raise InputError(
            "Each neighbourhood must be a list of feature numbers or of names, or Booleans of "
            f"shape {layout.shape}, but one holds {members.dtype} in shape {members.shape}."
        )
    return members.astype(str if members.dtype.kind in "UO" else np.int64, copy=False)


def _find_labels(names: NDArray[np.str_], layout: Layout) -> NDArray[np.int64]:
    axis, labels = next(iter(layout.axes.items()))
    known = {label: k for k, label in enumerate(labels) if isinstance(label, str)}
    for name in names.tolist():
        if name not in known:
            raise InputError(
                f'A neighbourhood names "{name}", but the data have no such {axis} in use. '
                "Give names in all of the lists, or numbers in all."
            )
    return np.array([known[name] for name in names.tolist()])


def _borders(regions: NDArray[np.int32], count: int, layout: Layout) -> NDArray[np.int64] | None:
    """The pairs of regions that touch, if the places have neighbours."""
    if layout.mesh is not None:
        links = links_of(read_mesh(layout.mesh, len(regions))[1])
    elif tuple(layout.axes) == VOLUME_AXES:
        links = None
    else:
        return None
    inside = regions >= 0
    edges = cell_edges(layout.sizes, inside, links)
    first, second = regions[inside][edges.T]
    return distinct_links(first, second, count)
