"""Values over a map's axes, with all that a drawing needs to know about them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import FigureBase
from numpy.typing import NDArray

from foldwise.over.corrections import LINKED_AXES
from foldwise.plot.style import CHANCE, plain

Size = tuple[float, float]  # in inches
MISSING = "#cbd5e1"
# Without its darkest ends, which would hide an outline.
_DIVERGING = ListedColormap(colormaps["RdBu_r"](np.linspace(0.07, 0.91, 255)))


@dataclass(frozen=True, eq=False)
class Field:
    values: xr.DataArray  # NaN where there is no cell
    label: str
    reference: float | None = None  # such as chance; None for shares from 0 to 1
    reference_label: str = ""
    direction: int = 1  # 1 if more is better, -1 if less is, 0 if both signs count
    marked: xr.DataArray | None = None
    marked_label: str = ""
    band: tuple[xr.DataArray, xr.DataArray] | None = None
    band_label: str = ""
    band_is_null: bool = False
    individuals: xr.DataArray | None = None  # (participant, cell), if the map has one axis
    most_bars: int = 50

    @property
    def axes(self) -> tuple[str, ...]:
        return tuple(map(str, self.values.dims))

    @property
    def marks(self) -> NDArray[np.bool_]:
        return np.zeros(self.values.shape, bool) if self.marked is None else self.marked.to_numpy()

    @property
    def heights(self) -> NDArray[np.float64]:
        """Greater for better cells, and least for none."""
        values = self.values.to_numpy()
        heights = self.direction * values if self.direction else np.abs(values)
        return np.where(np.isnan(heights), -np.inf, heights)

    @property
    def peak(self) -> dict[str, int]:
        place = np.unravel_index(self.heights.argmax(), self.values.shape)
        return dict(zip(self.axes, map(int, place), strict=True))

    def at(self, place: Mapping[str, Any]) -> "Field":
        """A section, by positions on some axes."""
        return replace(
            self,
            values=self.values.isel(place),
            marked=None if self.marked is None else self.marked.isel(place),
            band=self.band and (self.band[0].isel(place), self.band[1].isel(place)),
            individuals=None if self.individuals is None else self.individuals.isel(place),
        )

    def colors(self) -> Any:
        """White at the reference and red where it is better, at one rate on both sides."""
        if self.reference is None:
            return ScalarMappable(Normalize(0, 1), "YlOrRd")
        distances = np.abs(self.values.to_numpy() - self.reference)
        reach = distances[np.isfinite(distances)].max(initial=0) or 1
        norm = Normalize(self.reference - reach, self.reference + reach)
        return ScalarMappable(norm, _DIVERGING.reversed() if self.direction < 0 else _DIVERGING)

    def note(self, how: str) -> str:
        """What the marks mean. It tells a map with no marked cell from one that was not tested."""
        if self.marked is None:
            return ""
        return (
            f"{how}: {self.marked_label}"
            if self.marks.any()
            else f"No cell has {self.marked_label}"
        )


def add_colorbar(field: Field, figure: FigureBase, axes: Any, **options: Any) -> None:
    bar = figure.colorbar(field.colors(), ax=axes, label=field.label, **options)
    bar.outline.set_linewidth(0.5)
    if field.reference is not None and not (field.values < field.reference).any():
        bar.ax.set_ylim(field.reference, None)
    if field.reference_label and field.reference is not None:
        bar.ax.axhline(field.reference, color=CHANCE, linestyle=":")
        # Chance is seldom in the middle, and the far side would show scores that cannot be.
        values = np.append(field.values, field.reference)
        if np.nanmin(values) < np.nanmax(values):
            bar.ax.set_ylim(np.nanmin(values), np.nanmax(values))


def is_ordered(array: xr.DataArray, axis: str) -> bool:
    """Whether an axis is a scale, as time is, rather than a list of things."""
    labels = array[axis].to_numpy()
    is_list = axis in (*LINKED_AXES, "feature")
    return not is_list and labels.dtype.kind in "fiu" and all(labels[1:] > labels[:-1])


def axis_title(array: xr.DataArray, axis: str) -> str:
    units = array[axis].attrs.get("units")
    name = {"train_time": "Training time"}.get(axis, axis.replace("_", " ").capitalize())
    return plain(f"{name} ({units})" if units else name)


def edges_of(centers: Any) -> NDArray[np.float64]:
    points = np.asarray(centers, float)
    if len(points) == 1:
        return np.array([points[0] - 0.5, points[0] + 0.5])
    padded = np.pad(points, 1, "reflect", reflect_type="odd")
    return np.asarray((padded[1:] + padded[:-1]) / 2)


def outline(axes: Axes, marks: NDArray[np.bool_], x: NDArray[Any], y: NDArray[Any]) -> None:
    """Trace the very borders of the marked (y, x) cells, where a contour would cut corners."""
    row, column = np.nonzero(np.diff(marks, axis=1, prepend=False, append=False))
    upright = np.column_stack([x[column], y[row], x[column], y[row + 1]])
    row, column = np.nonzero(np.diff(marks, axis=0, prepend=False, append=False))
    level = np.column_stack([x[column], y[row], x[column + 1], y[row]])
    segments = np.concatenate([upright, level]).reshape(-1, 2, 2)
    lines = LineCollection(list(segments), colors="black", linewidths=0.9, capstyle="projecting")
    axes.add_collection(lines, autolim=False)
