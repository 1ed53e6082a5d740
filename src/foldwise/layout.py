"""Where each feature sits in the input: its column, channel and time, voxel or vertex."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    import xarray as xr

VOLUME_AXES = ("x", "y", "z")
IMAGE_AXES = ("x", "vertex", "grayordinate", "parcel")  # the first of each kind of image
_GRID_TOLERANCE = 0.05  # of a voxel: far above rounding in a header, far below a real shift


@dataclass(frozen=True, eq=False)
class Layout:
    """The labelled axes of one sample. Features run through them in C order."""

    axes: Mapping[str, pd.Index]
    mask: NDArray[np.bool_] | None = None  # of `shape`: the places that are features
    units: Mapping[str, str] = field(default_factory=dict)
    attrs: Mapping[str, Any] = field(default_factory=dict)
    mesh: Any = None  # of a surface, as its image had it

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(labels) for labels in self.axes.values())

    @property
    def sizes(self) -> dict[str, int]:
        return {axis: len(labels) for axis, labels in self.axes.items()}

    @property
    def n_features(self) -> int:
        return math.prod(self.shape) if self.mask is None else int(np.count_nonzero(self.mask))

    @cached_property
    def places(self) -> NDArray[np.intp]:
        """Where each feature is in a flattened sample."""
        return np.arange(self.n_features) if self.mask is None else np.flatnonzero(self.mask)

    @property
    def grid(self) -> Grid | None:
        affine = self.attrs.get("affine")
        return None if affine is None else Grid(self.shape, np.reshape(affine, (4, 4)))

    def label(self, values: ArrayLike, leading: Mapping[str, Any] | None = None) -> xr.DataArray:
        """Give (..., n_features) values the input's shape, with NaN outside the mask.

        `leading` maps the name of each axis before the last to its labels.
        """
        import xarray as xr

        coords = {
            name: (
                name,
                storable(labels),
                {"units": self.units[name]} if name in self.units else {},
            )
            for name, labels in {**(leading or {}), **self.axes}.items()
        }
        shaped = self.unflatten(values)
        return xr.DataArray(shaped, dims=list(coords), coords=coords, attrs=dict(self.attrs))

    def unflatten(self, values: ArrayLike) -> NDArray[Any]:
        flat = np.asarray(values)
        shape = (*flat.shape[:-1], *self.shape)
        if self.mask is None:
            return flat.reshape(shape)
        shaped = np.full(shape, np.nan, dtype=np.result_type(flat.dtype, np.float32))
        shaped[..., self.mask] = flat
        return shaped

    def describe(self, feature: int) -> str:
        """Name one feature for an error message."""
        place = [int(i) for i in np.unravel_index(self.places[feature], self.shape)]
        if tuple(self.axes) == VOLUME_AXES:
            return f"voxel {tuple(place)}"
        first, *rest = (self._name(axis, i) for axis, i in zip(self.axes, place, strict=True))
        return f"{first} at {', '.join(rest)}" if rest else first

    def mismatch(self, other: Layout) -> str | None:
        """Say why the features of `other` are not these, or return None if they are."""
        if self.grid and other.grid and not self.grid.matches(other.grid):
            return f"one has {self.grid}, the other {other.grid}"
        if tuple(self.axes) != tuple(other.axes) or self.shape != other.shape:
            return f"one has axes {self.outline()}, the other {other.outline()}"
        for axis, labels in self.axes.items():
            i = _first_difference(labels, other.axes[axis])
            if i is not None:
                return f"one has {self._name(axis, i)} where the other has {other._name(axis, i)}"
        for key in ("structure", "cifti"):
            if len({side.attrs[key] for side in (self, other) if key in side.attrs}) > 1:
                return "they cover different parts of the brain"
        masks = [np.True_ if side.mask is None else side.mask for side in (self, other)]
        if n_different := np.count_nonzero(masks[0] != masks[1]):
            return f"their masks differ in {n_different} places"
        return None

    def _name(self, axis: str, position: int) -> str:
        label = self.axes[axis][position]
        if axis == "feature" and isinstance(label, str):
            return f'column "{label}"'
        text = f"{label:.6g}" if isinstance(label, float) else str(label)
        return f"{text} {self.units[axis]}" if axis in self.units else f"{axis} {text}"

    def outline(self) -> str:
        return "(" + ", ".join(f"{axis}: {len(labels)}" for axis, labels in self.axes.items()) + ")"


@dataclass(frozen=True, eq=False)
class Grid:
    """The voxels of a volume and their places."""

    shape: tuple[int, ...]
    affine: NDArray[np.float64]

    def matches(self, other: Grid) -> bool:
        """Whether every voxel is in the same place, up to rounding."""
        if self.shape != other.shape:
            return False
        corners = np.array(list(itertools.product(*((0, n) for n in self.shape), (1,))))
        shift = np.abs(corners @ (self.affine - other.affine).T).max()
        return bool(shift <= _GRID_TOLERANCE * np.linalg.norm(self.affine[:3, :3], axis=0).min())

    def __str__(self) -> str:
        rows = "; ".join(" ".join(f"{x + 0.0:.5g}" for x in row) for row in self.affine[:3])
        return f"{' x '.join(map(str, self.shape))} voxels with affine [{rows}]"


def millimeters_per_unit(attrs: Mapping[str, Any]) -> float:
    """Of an image's affine, which stays as its header had it."""
    return {"meter": 1e3, "mm": 1.0, "micron": 1e-3}[attrs.get("space_unit", "mm")]


def layout_of(array: xr.DataArray) -> Layout:
    """The axes of a labelled array, without a mask."""
    axes = {
        str(axis): pd.Index(array[axis].to_numpy()) if axis in array.coords else pd.RangeIndex(size)
        for axis, size in array.sizes.items()
    }
    units = {axis: array[axis].attrs["units"] for axis in axes if "units" in array[axis].attrs}
    # Only what a saved result can hold.
    attrs = {
        name: np.ravel(value) if name == "affine" else value
        for name, value in array.attrs.items()
        if name == "affine" or isinstance(value, str | Real) or np.ndim(value) == 1
    }
    return Layout(axes, units=units, attrs=attrs)


def spread_cells(array: xr.DataArray, cells: xr.DataArray) -> xr.DataArray:
    """Turn a "cell" axis into the axes of `cells`, which marks its places."""
    if "cell" not in array.dims:
        return array
    compact = array.transpose(..., "cell")
    axes = {str(axis): cells.get_index(axis) for axis in cells.dims}
    leading = {str(axis): compact.get_index(axis) for axis in compact.dims[:-1]}
    values = compact.to_numpy()
    values = values.astype(object) if values.dtype.kind == "U" else values
    layout = Layout(axes, cells.to_numpy(), attrs=cells.attrs)
    return layout.label(values, leading).rename(array.name)


def storable(labels: Any) -> NDArray[Any]:
    array = np.asarray(labels)
    return array.astype(str) if array.dtype == object else array


def even_step(labels: Any) -> float | None:
    """The step between labels, if they are numbers that rise evenly."""
    gaps = np.diff(labels) if labels.dtype.kind in "fiu" else np.empty(0)
    even = len(gaps) > 0 and gaps.min() > 0 and np.ptp(gaps) <= 0.01 * gaps.mean()
    return float(gaps.mean()) if even else None


def _first_difference(ours: pd.Index, theirs: pd.Index) -> int | None:
    if isinstance(ours, pd.RangeIndex) or isinstance(theirs, pd.RangeIndex):
        return None  # an axis that is only numbered fits any labels
    if ours.dtype.kind == theirs.dtype.kind == "f":
        same = np.isclose(ours, theirs, rtol=1e-6, atol=1e-7)
    else:
        same = np.asarray(ours.astype(str) == theirs.astype(str))
    return None if same.all() else int(same.argmin())
