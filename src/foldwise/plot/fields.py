"""Choosing how to draw a field, by its axes."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.figure import Figure, FigureBase

from foldwise.decoding.map_result import MapResult
from foldwise.decoding.map_wording import range_text
from foldwise.errors import InputError
from foldwise.io.exports import is_volume_map
from foldwise.layout import VOLUME_AXES
from foldwise.plot.charts import draw_bars, draw_course, draw_image
from foldwise.plot.field import Field, Size, is_ordered
from foldwise.plot.slices import draw_slices
from foldwise.plot.style import plain
from foldwise.plot.surfaces import draw_surface
from foldwise.plot.topographies import draw_topographies, scalp_sites

_MOST_PEAKS = 4


def draw_field(
    field: Field, figure: FigureBase, *, mesh: Any = None, background: Any = None
) -> Size:
    values, axes = field.values, field.axes
    is_volume = axes == VOLUME_AXES and is_volume_map(values)
    if background is not None and not is_volume:
        raise InputError(f"background= is for volumes, and this figure has the axes {axes}.")
    if mesh is not None and axes != ("vertex",):
        raise InputError(f"mesh= is for surfaces, and this figure has the axes {axes}.")
    if np.isnan(values.to_numpy()).all():
        figure.text(0.5, 0.5, f"{field.label} is undefined in every cell", ha="center")
        return 6, 1
    if is_volume:
        return draw_slices(field, figure, background)
    if mesh is not None:
        return draw_surface(field, figure, mesh)
    if len(axes) > 2:
        section = field.at({axis: field.peak[axis] for axis in axes[:-2]})
        where = ", ".join(f"{axis} {plain(section.values[axis].item())}" for axis in axes[:-2])
        return draw_image(section, figure, f"At the peak: {where}")
    if len(axes) == 2:
        return draw_image(field, figure)
    if scalp_sites(values):
        return draw_topographies({"": field}, figure)
    if axes == ("vertex",):
        figure.supxlabel("No mesh is known. To see the surface, use plot(mesh=...).", size="small")
    named = values[axes[0]].dtype.kind in "UOT" or axes == ("region",)
    if is_ordered(values, axes[0]) or (values.size > field.most_bars and not named):
        return draw_course(field, figure)
    return draw_bars(field, figure)


def draw_at_peaks(field: Field, guide: Field, figure: FigureBase) -> Size:
    """Topographies of `field` where `guide` peaks on the field's other axes."""
    others = [axis for axis in field.axes if axis != "channel"]
    columns = {}
    for place in _peaks(guide, others):
        labels = {axis: guide.values[axis].to_numpy()[at].item() for axis, at in place.items()}
        # The middle of a window may lie between two time points.
        gaps = {axis: np.abs(field.values[axis].to_numpy() - labels[axis]) for axis in others}
        section = field.at({axis: own.argmin() for axis, own in gaps.items()})
        title = ", ".join(
            range_text(field.values[axis], section.values[axis].item()) for axis in others
        )
        columns[title] = section
    return draw_topographies(columns, figure)


def _peaks(guide: Field, axes: list[str]) -> list[dict[str, int]]:
    """The best few places that lie well apart, in order. If any is marked, only marked ones."""
    heights = np.where(guide.marks, guide.heights, -np.inf) if guide.marks.any() else guide.heights
    rest = [axis for axis in guide.axes if axis not in axes]
    heights = xr.DataArray(heights, dims=guide.axes).max(rest).transpose(*axes).to_numpy().copy()
    places: list[tuple[int, ...]] = []
    while len(places) < _MOST_PEAKS and np.isfinite(heights).any():
        places.append(tuple(map(int, np.unravel_index(heights.argmax(), heights.shape))))
        near = zip(places[-1], np.array(heights.shape) // 10, strict=True)
        heights[tuple(slice(max(at - reach, 0), at + reach + 1) for at, reach in near)] = -np.inf
    return [dict(zip(axes, place, strict=True)) for place in sorted(places)]


def painted(field: Field, result: MapResult) -> Field:
    """A field over an atlas's regions, on its voxels or vertices."""
    marked = None if field.marked is None else result.placed(field.marked) == 1
    return replace(
        field, values=result.placed(field.values), marked=marked, band=None, individuals=None
    )


def stack(figure: Figure, rows: dict[str, Callable[[FigureBase], Size]]) -> None:
    """Draw rows of one size under their titles, and size the figure."""
    parts = [figure] if len(rows) == 1 else figure.subfigures(len(rows), squeeze=False).ravel()
    for (title, draw), part in zip(rows.items(), parts, strict=True):
        width, height = draw(part)
        if title:
            part.suptitle(plain(title, 60), size="medium", weight="bold")
    figure.set_size_inches(width, (height + 0.25 * bool(title)) * len(rows))
