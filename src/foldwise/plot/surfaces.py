"""Values on the vertices of a cortical surface."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import FigureBase
from numpy.typing import NDArray

from foldwise.io.meshes import read_geometry
from foldwise.plot.field import MISSING, Field, Size, add_colorbar

# The directions to the right of the page, up it, and out of it.
_VIEWS = {
    "left": ((0, -1, 0), (0, 0, 1), (-1, 0, 0)),
    "right": ((0, 1, 0), (0, 0, 1), (1, 0, 0)),
    "below": ((0, 1, 0), (1, 0, 0), (0, 0, -1)),
    "above": ((1, 0, 0), (0, 1, 0), (0, 0, 1)),
}
_SIDES = {
    "left": {"left": "Left, lateral", "right": "Left, medial", "below": "Left, ventral"},
    "right": {"right": "Right, lateral", "left": "Right, medial", "below": "Right, ventral"},
    None: {"left": "From the left", "right": "From the right", "below": "From below"},
}


def draw_surface(field: Field, figure: FigureBase, mesh: Any) -> Size:
    """A row for each hemisphere. A flat mesh is seen from above."""
    points, triangles = read_geometry(mesh, field.values.size)
    attrs = field.values.attrs
    structure = {"CortexLeft": "left", "CortexRight": "right"}.get(attrs.get("structure", ""))
    sides = attrs["parts"].split() if "parts" in attrs else [structure]
    owners = np.searchsorted(
        np.cumsum(attrs.get("part_sizes", len(points))), triangles[:, 0], "right"
    )
    flat = np.ptp(points[:, 2]) < 0.1 * np.ptp(points, axis=0).max()
    panels = figure.subplots(len(sides), 1 if flat else 3, squeeze=False)
    for k, (side, row) in enumerate(zip(sides, panels, strict=True)):
        views = {"above": (side or "").capitalize()} if flat else _SIDES[side]
        for (view, title), axes in zip(views.items(), row, strict=True):
            _draw_view(axes, field, points @ np.transpose(_VIEWS[view]), triangles[owners == k])
            axes.set_title(title, size="small")
    add_colorbar(field, figure, panels, shrink=0.8, pad=0.02, aspect=12 * len(sides))
    figure.supxlabel(field.note("Outlined"), size="small")
    return (5.5, 0.4 + 3 * len(sides)) if flat else (9, 0.6 + 2.1 * len(sides))


def _draw_view(axes: Axes, field: Field, points: NDArray[Any], triangles: NDArray[Any]) -> None:
    """Paint the triangles from back to front, so that folds hide what is behind them."""
    corners = points[triangles]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    if abs(normals[:, 2].sum()) < 1e-6 * np.abs(normals[:, 2]).sum():  # closed: half is hidden
        front = normals[:, 2] * (normals[:, 2] @ corners[..., 2].mean(axis=1)) >= 0
        triangles, corners, normals = triangles[front], corners[front], normals[front]
    values = np.ma.masked_invalid(field.values.to_numpy()[triangles]).mean(axis=1).filled(np.nan)
    colors = field.colors().to_rgba(values)[:, :3]
    colors[np.isnan(values)] = to_rgb(MISSING)
    facing = np.abs(normals[:, 2]) / np.maximum(np.linalg.norm(normals, axis=1), 1e-30)
    colors *= 0.55 + 0.45 * facing[:, None]

    # The outline joins the middles of the edges from marked vertices to others.
    marks = field.marks[triangles]
    middles = (corners + np.roll(corners, 1, axis=1)) / 2
    strokes = middles[marks != np.roll(marks, 1, axis=1)].reshape(-1, 2, 3)[:, [0, 1, 1]]
    lift = np.median(np.linalg.norm(corners[:, 1] - corners[:, 0], axis=1))
    shapes = np.concatenate([corners, strokes + np.array([0, 0, lift])])
    order = np.argsort(shapes[..., 2].mean(axis=1))
    colors = np.concatenate([colors, np.zeros((len(strokes), 3))])[order]
    widths = np.where(order < len(corners), 0.3, 0.9)
    paint: dict[str, Any] = {
        "verts": shapes[order, :, :2],
        "facecolors": colors,
        "edgecolors": colors,
    }
    axes.add_collection(PolyCollection(**paint, linewidths=widths, rasterized=True))
    axes.autoscale_view()
    axes.set_aspect("equal")
    axes.set_axis_off()
