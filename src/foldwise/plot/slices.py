"""Volumes, in slices of their own voxels. The participant's left is on the left."""

from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase
from numpy.typing import NDArray

from foldwise.errors import InputError
from foldwise.io.files import is_path, open_file
from foldwise.io.images import is_volume
from foldwise.layout import millimeters_per_unit
from foldwise.plot.field import MISSING, Field, Size, add_colorbar, outline
from foldwise.plot.style import CHANCE

_N_AXIAL = 6
_WIDTH, _GREATEST_HEIGHT, _TITLE_HEIGHT = 7, 3.4, 0.28
_MARGIN = 0.06  # of the longest side
_BACKGROUND_POINTS = 300


@dataclass(frozen=True, eq=False)
class _Volume:
    """Turned so that its axes point as nearly as possible to the right, the front and the top."""

    field: Field
    values: NDArray[np.float64]
    heights: NDArray[np.float64]
    marks: NDArray[np.bool_]
    affine: NDArray[np.float64]
    oriented: bool  # whether its header says which side is which


def draw_slices(field: Field, figure: FigureBase, background: Any = None) -> Size:
    """Three planes through the peak, over a row of axial slices. A single slice stands alone."""
    volume, anatomy = _turned(field), None if background is None else _read_anatomy(background)
    shape = volume.values.shape
    peak = np.unravel_index(volume.heights.argmax(), shape)
    places = np.argwhere(np.isfinite(volume.heights) | (anatomy is not None))
    box = np.column_stack([places.min(axis=0), places.max(axis=0) + 1])
    counts = box[:, 1] - box[:, 0]
    steps = np.linalg.norm(volume.affine[:3, :3], axis=0)
    box = box - 0.5 + np.outer(_MARGIN * (counts * steps).max() / steps, [-1, 1])
    if counts.min() == 1:
        across = 2 - int(counts[::-1].argmin())
        rows = [[(across, int(peak[across]))]]
    else:
        rows = [[(axis, int(peak[axis])) for axis in range(3)]]
        rows.append([(2, k) for k in _axial_slices(volume)])
    lengths = np.ptp(box, axis=1) * steps
    frames, size = _frames(
        [np.array([np.delete(lengths, axis) for axis, _ in row]) for row in rows]
    )
    host = figure.add_subplot(xlim=(0, size[0]), ylim=(-size[1], 0))
    host.set_axis_off()
    for (axis, position), frame in zip(chain(*rows), frames, strict=True):
        axes = host.inset_axes(frame, transform=host.transData)
        _draw_slice(axes, volume, axis, position, box, anatomy)
    add_colorbar(field, figure, host, shrink=0.75, pad=0.02)
    figure.supxlabel(field.note("Outlined" if anatomy is None else "Shown"), size="small")
    return size[0] + 1.2, size[1] + 0.3


def _frames(rows: list[NDArray[np.float64]]) -> tuple[list[Any], Size]:
    """Set rows of (width, height) each to one scale: the frames and their extent, in inches."""
    frames, top, width = [], 0.0, 0.0
    for sizes in rows:
        sizes = sizes * min(_WIDTH / sizes[:, 0].sum(), _GREATEST_HEIGHT / sizes[:, 1].max())
        height = float(sizes[:, 1].max())
        top -= height + _TITLE_HEIGHT
        starts = np.cumsum(sizes[:, 0]) - sizes[:, 0]
        frames += [(x, top, 0.98 * own, height) for x, own in zip(starts, sizes[:, 0], strict=True)]
        width = max(width, float(sizes[:, 0].sum()))
    return frames, (max(width, 2), max(-top, 2))


def _turned(field: Field) -> _Volume:
    attrs = field.values.attrs
    from nibabel import orientations

    library: Any = orientations  # it has no annotations
    affine = np.reshape(attrs["affine"], (4, 4))
    turn = library.io_orientation(affine)
    if np.isnan(turn).any():
        turn = library.io_orientation(affine := np.eye(4))
    arrays = (field.values.to_numpy(), field.heights, field.marks)
    values, heights, marks = (library.apply_orientation(array, turn) for array in arrays)
    turned = affine @ library.inv_ornt_aff(turn, field.values.shape)
    oriented = bool(attrs.get("sform_code", 1) or attrs.get("qform_code"))
    return _Volume(field, values, heights, marks, turned, oriented)


def _axial_slices(volume: _Volume) -> list[int]:
    """From each of a few equal slabs, the slice with the most marked voxels, or else the best."""
    counts, best = volume.marks.sum(axis=(0, 1)), volume.heights.max(axis=(0, 1))
    filled = np.flatnonzero(np.isfinite(best))
    slabs = np.array_split(filled, min(_N_AXIAL, len(filled)))
    return [int(max(slab, key=lambda k: (counts[k], best[k]))) for slab in slabs]


def _draw_slice(
    axes: Axes, volume: _Volume, axis: int, position: int, box: NDArray[Any], anatomy: Any
) -> None:
    plane = (slice(None),) * axis + (position,)
    values, marks = volume.values[plane].T, volume.marks[plane].T
    x, y = (np.arange(count + 1) - 0.5 for count in values.shape[::-1])
    extent, colors = (x[0], x[-1], y[0], y[-1]), volume.field.colors()
    if anatomy is not None:
        gray = _sample(anatomy, volume.affine, axis, position, extent)
        axes.imshow(gray, "gray", vmin=0, vmax=1, origin="lower", extent=extent)
        values = values if volume.field.marked is None else np.where(marks, values, np.nan)
    axes.imshow(
        values, colors.cmap, colors.norm, origin="lower", extent=extent, interpolation="nearest"
    )
    outline(axes, marks, x, y)
    width, height = np.delete(np.linalg.norm(volume.affine[:3, :3], axis=0), axis)
    across, up = np.delete(box, axis, axis=0)
    axes.set(xlim=across, ylim=up, aspect=height / width, xticks=[], yticks=[])
    axes.set_facecolor(MISSING if anatomy is None else "black")
    axes.spines[:].set_visible(False)
    middle = box.mean(axis=1)
    middle[axis] = position
    row = volume.affine[axis] * millimeters_per_unit(volume.field.values.attrs)
    oblique = np.abs(np.delete(row[:3], axis)).max() > 0.01 * abs(row[axis])
    where = f"{'xyz'[axis]} {'≈' if oblique else '='} {row @ [*middle, 1]:z.0f} mm"
    axes.set_title(where, size="small", pad=3)
    if volume.oriented:
        color = CHANCE if anatomy is None else "white"
        for letter, side, align in zip(
            "LR" if axis else "PA", (0.02, 0.98), ("left", "right"), strict=True
        ):
            axes.text(side, 0.98, letter, ha=align, va="top", color=color, transform=axes.transAxes)


def _read_anatomy(background: Any) -> tuple[NDArray[Any], NDArray[Any]]:
    """Its brightness from 0 to about 1, and its affine."""
    image = open_file(background) if is_path(background) else background
    if not is_volume(image) or len(image.shape) < 3 or np.prod(image.shape[3:]) != 1:
        raise InputError("background must be a 3-D image in the data's space, or a path to one.")
    voxels = np.nan_to_num(np.asarray(image.dataobj, np.float32).reshape(image.shape[:3]))
    return voxels / (np.percentile(voxels, 99.5) or 1), image.affine


def _sample(anatomy: Any, affine: NDArray[Any], axis: int, position: int, extent: Any) -> Any:
    """The anatomy in the plane of one slice."""
    from scipy.ndimage import map_coordinates

    voxels, own = anatomy
    shares = (np.arange(_BACKGROUND_POINTS) + 0.5) / _BACKGROUND_POINTS
    plane = np.meshgrid(*(low + shares * (high - low) for low, high in np.reshape(extent, (2, 2))))
    points = np.insert(np.array([*plane, np.ones_like(plane[0])]), axis, position, axis=0)
    places = np.tensordot(np.linalg.solve(own, affine)[:3], points, 1)
    return map_coordinates(voxels, places, order=1, mode="grid-constant")
