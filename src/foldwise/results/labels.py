"""Named axes for the core's arrays."""

import itertools
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from foldwise.layout import Layout, storable


def labeled_array(values: Any, axes: dict[str, Any]) -> xr.DataArray:
    coords = {name: storable(labels) for name, labels in axes.items()}
    return xr.DataArray(np.array(values), dims=list(axes), coords=coords)


def sample_labels(index: pd.Index) -> NDArray[Any]:
    return storable(index.map(str) if isinstance(index, pd.MultiIndex) else index)


def pair_labels(classes: Iterable[Any]) -> list[str]:
    """The outputs of a model that sets each class against each other, in the core's order."""
    return [f"{b} against {a}" for a, b in itertools.combinations(classes, 2)]


class CellLabeler:
    """Names the axes of (..., cells) values. A masked map keeps one "cell" axis."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._made: dict[tuple[str, ...], xr.DataArray] = {}  # xarray is slow to index an axis

    def __call__(self, values: NDArray[Any], leading: dict[str, Any]) -> xr.DataArray:
        axes = tuple(leading)
        if axes in self._made:
            model = self._made[axes]
            return model.copy(deep=False, data=values.reshape(model.shape))
        if self._layout.mask is None:
            self._made[axes] = self._layout.label(values, leading)
        else:
            coords = {name: storable(labels) for name, labels in leading.items()}
            self._made[axes] = xr.DataArray(values, dims=[*axes, "cell"], coords=coords)
        return self._made[axes]

    def cells(self) -> xr.DataArray:
        """Which places are cells."""
        layout = self._layout
        if layout.mask is None:
            return self(np.ones(layout.n_features, bool), {})
        return replace(layout, mask=None).label(layout.mask.ravel())
