"""Maps of one or two axes: courses, bars and images."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from foldwise.io.cifti import structures
from foldwise.layout import even_step
from foldwise.plot.field import (
    MISSING,
    Field,
    Size,
    add_colorbar,
    axis_title,
    edges_of,
    is_ordered,
    outline,
)
from foldwise.plot.style import CHANCE, NULL, SCORE, plain, wrapped

_MOST_LABELS = 40
_MARKED = "#fde8c8"


def draw_course(field: Field, figure: FigureBase) -> Size:
    """A line over an ordered axis; over any other, a dot for each cell."""
    (axis,), axes = field.axes, figure.add_subplot()
    values, ordered = field.values.to_numpy(), is_ordered(field.values, axis)
    x = field.values[axis].to_numpy() if ordered else np.arange(len(values))
    edges = _lay_out_axis(axes, "x", field.values, axis) if ordered else edges_of(x)
    if ordered:
        few = len(x) <= 20 or np.isnan(values).any()
        axes.plot(x, values, ".-" if few else "-", color=SCORE, linewidth=1.8, zorder=3)
        spans = np.flatnonzero(np.diff(field.marks, prepend=False, append=False)).reshape(-1, 2)
        for start, end in edges[spans]:
            axes.axvspan(start, end, color=_MARKED, linewidth=0, zorder=0)
    else:
        axes.scatter(x, values, 6, np.where(field.marks, SCORE, CHANCE), lw=0, rasterized=True)
        axes.set_xlabel(axis_title(field.values, axis))
        if axis == "grayordinate" and "cifti" in field.values.attrs:
            _name_structures(axes, structures(field.values.attrs["cifti"]), len(values))
    if field.band and ordered:
        color = NULL if field.band_is_null else SCORE
        axes.fill_between(x, *field.band, color=color, alpha=0.3, lw=0, label=field.band_label)
    if field.individuals is not None and ordered:
        lines = axes.plot(x, field.individuals.T, color=NULL, linewidth=0.5, alpha=0.7, zorder=1)
        lines[0].set_label("Participants")
    if field.reference is None:
        axes.set_ylim(-0.02, 1.02)
    else:
        axes.axhline(field.reference, color=CHANCE, linestyle=":", label=field.reference_label)
    axes.set(ylabel=field.label, xlim=edges[[0, -1]])
    _add_legend(field, axes, _MARKED if ordered else SCORE, 4)
    return 7.2, 3.5


def _name_structures(axes: Axes, starts: dict[str, int], count: int) -> None:
    """Shade every other one. Only the cortices are wide enough for their own names."""
    edges = np.array([*starts.values(), count]) - 0.5
    for start, end in zip(edges[1::2], edges[2::2], strict=False):
        axes.axvspan(start, end, color=MISSING, alpha=0.4, linewidth=0, zorder=0)
    names = [name if name.startswith("Cortex") else "Subcortex and cerebellum" for name in starts]
    middles = pd.Series((edges[1:] + edges[:-1]) / 2).groupby(names).mean()
    axes.set_xticks(middles.to_numpy(), map(wrapped, middles.index))
    axes.tick_params("x", length=0)


def draw_bars(field: Field, figure: FigureBase) -> Size:
    (axis,), axes = field.axes, figure.add_subplot()
    title = axis_title(field.values, axis)
    if field.values.size > field.most_bars:
        rank = "best" if field.direction else "greatest"
        title += f": the {rank} {field.most_bars} of {field.values.size}"
        field = field.at({axis: np.argsort(-field.heights, kind="stable")[: field.most_bars]})
    values, start = field.values.to_numpy(), field.reference or 0.0
    y = np.arange(len(values))
    colors = np.where(field.marks, SCORE, NULL)
    axes.barh(y, values - start, 0.7, start, color=colors.tolist())
    for row in y[np.isnan(values)]:
        axes.text(start, float(row), " undefined", va="center", size="small", color=CHANCE)
    if field.band:
        axes.hlines(y, *field.band, color="black", linewidth=1, label=field.band_label, zorder=3)
    if field.individuals is not None:
        rows = y + np.linspace(-0.25, 0.25, len(field.individuals))[:, None]
        axes.scatter(field.individuals, rows, 6, CHANCE, lw=0, alpha=0.6, label="Participants")
    axes.use_sticky_edges = False
    if field.reference is None:
        axes.set_xlim(0, 1)
    else:
        axes.axvline(start, color=CHANCE, linestyle=":", label=field.reference_label)
    axes.set_yticks(y, [plain(label) for label in field.values[axis].to_numpy()])
    axes.set(xlabel=field.label, ylabel=title, ylim=(len(y) - 0.4, -0.6))
    _add_legend(field, axes, SCORE, 2)
    return 6.4, 1.9 + 0.2 * len(y)


def draw_image(field: Field, figure: FigureBase, remark: str = "") -> Size:
    """The first axis runs upwards, or if it is a list, downwards."""
    axes, colors = figure.add_subplot(facecolor=MISSING), field.colors()
    y, x = (
        _lay_out_axis(axes, side, field.values, axis)
        for side, axis in zip("yx", field.axes, strict=True)
    )
    axes.pcolormesh(x, y, field.values, cmap=colors.cmap, norm=colors.norm, rasterized=True)
    outline(axes, field.marks, x, y)
    axes.set_title(field.note("Outlined"), loc="left", size="small")
    axes.set_title(remark, loc="right", size="small")
    axes.spines[:].set_visible(True)
    add_colorbar(field, figure, axes, cax=axes.inset_axes((1.03, 0, 0.035, 1)))
    if field.axes == ("train_time", "test_time"):
        axes.plot(x[[0, -1]], y[[0, -1]], color=CHANCE, linewidth=0.6, linestyle="--")
        axes.set_aspect("equal")
        return 5.8, 4.8
    if is_ordered(field.values, field.axes[0]):
        return 7.2, 4
    axes.invert_yaxis()
    return 7.2, max(3, 1.2 + 0.13 * min(len(y), _MOST_LABELS))


def _lay_out_axis(axes: Axes, side: str, array: xr.DataArray, axis: str) -> NDArray[np.float64]:
    """Title and tick one side, and return its cells' edges."""
    ticks: Any = getattr(axes, f"{side}axis")
    ticks.set_label_text(axis_title(array, axis))
    labels = array[axis].to_numpy()
    if not is_ordered(array, axis):
        shown = np.arange(len(labels))[:: -(-len(labels) // _MOST_LABELS)]
        names = [plain(label, 24) for label in labels[shown]]
        ticks.set_ticks(shown, names, size=7, rotation=90 * (side == "x"))
        return edges_of(np.arange(len(labels)))
    if axis.endswith("time") and labels[0] < 0 < labels[-1]:
        (axes.axvline if side == "x" else axes.axhline)(0, color=CHANCE, linewidth=0.6, zorder=2)
    if labels[0] > 0 and even_step(labels) is None and even_step(np.log(labels)):
        axes.set(**{f"{side}scale": "log"})
        ticks.set_ticks([float(f"{own:.2g}") for own in np.geomspace(labels[0], labels[-1], 6)])
        ticks.set_ticks([], minor=True)
        ticks.set_major_formatter("{x:g}")
        return np.exp(edges_of(np.log(labels)))
    if labels.dtype.kind in "iu":
        ticks.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    return edges_of(labels)


def _add_legend(field: Field, axes: Axes, marked_color: str, n_columns: int) -> None:
    handles, _ = axes.get_legend_handles_labels()
    if field.marks.any():
        handles.append(Patch(color=marked_color, label=field.marked_label.capitalize()))
    elif field.marked is not None:
        handles.append(Patch(color="none", label=field.note("")))
    if handles:
        place: dict[str, Any] = {"loc": "lower left", "bbox_to_anchor": (0, 1), "borderpad": 0}
        axes.legend(handles=handles, ncols=n_columns, fontsize="small", columnspacing=1.2, **place)
