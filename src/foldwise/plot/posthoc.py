"""The parts of a linear model, before and after their modification."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from foldwise.plot.style import NULL, SCORE, plain

_MOST_OUTPUTS = 4
_MOST_NAMES = 32
_MOST_PIXELS = 1024


def draw_patterns(
    before: xr.DataArray,
    after: xr.DataArray,
    figure: Figure,
    shape: tuple[int, ...],
    only: int | None = None,
) -> None:
    """A row for each of the first outputs. `shape` is that of one sample.

    `only` picks one of the `count_columns`.
    """
    several = before.ndim > len(shape)
    count = min(len(before), _MOST_OUTPUTS) if several else 1
    changed, as_image = _differ(before, after), _is_epoch(before, shape)
    n_columns = count_columns(before, after, shape) if only is None else 1
    width = 4.55 * n_columns if as_image else 6.4
    figure.set_size_inches(width, 0.4 + (3.2 if as_image else 2.6) * count)
    for k, row in enumerate(figure.subplots(count, n_columns, squeeze=False)):
        pair = [array[k] if several else array for array in (before, after)]
        name = f": {plain(before[before.dims[0]].to_numpy()[k])}" if several else ""
        if as_image:
            titles = ["Pattern before", "Pattern after"] if changed else ["Pattern"]
            for axes, array, title in zip(row, pair[only:], titles[only:], strict=False):
                _draw_epoch(axes, array, title + name)
        else:
            _draw_lines(row[0], pair[: 1 + changed], "Pattern" + name)


def count_columns(before: xr.DataArray, after: xr.DataArray, shape: tuple[int, ...]) -> int:
    return 1 + (_differ(before, after) and _is_epoch(before, shape))


def _differ(before: xr.DataArray, after: xr.DataArray) -> bool:
    return not np.allclose(before, after, rtol=1e-9, atol=0, equal_nan=True)


def _is_epoch(pattern: xr.DataArray, shape: tuple[int, ...]) -> bool:
    return len(shape) > 1 and pattern.dims[-1] == "time"


def _limit(values: NDArray[np.float64]) -> float:
    sizes = np.abs(values[np.isfinite(values)])
    return float(np.quantile(sizes, 0.998) or sizes.max() or 1)


def _draw_epoch(axes: Axes, pattern: xr.DataArray, title: str) -> None:
    values, times = pattern.to_numpy().reshape(-1, pattern.shape[-1]), pattern["time"]
    limit = _limit(values)
    places = times.to_numpy() if times.dtype.kind in "fiu" else np.arange(times.size)
    mesh = axes.pcolormesh(
        places, np.arange(len(values)), values, cmap="RdBu_r", vmin=-limit, vmax=limit
    )
    mesh.set_rasterized(True)
    axes.invert_yaxis()
    unit = f" ({times.attrs['units']})" if "units" in times.attrs else ""
    rows = " × ".join(map(str, pattern.dims[:-1])).capitalize()
    axes.set(title=title, xlabel=f"Time{plain(unit)}", ylabel=plain(rows))
    if pattern.ndim == 2 and len(values) <= _MOST_NAMES:
        names = [plain(name, 12) for name in pattern[pattern.dims[0]].to_numpy()]
        axes.set_yticks(range(len(names)), names, fontsize=7 if len(names) > 16 else None)
    axes.figure.colorbar(mesh, ax=axes)


def _draw_lines(axes: Axes, patterns: list[xr.DataArray], title: str) -> None:
    styles = [("Before", NULL), ("After", SCORE)] if len(patterns) > 1 else [("", SCORE)]
    for pattern, (label, color) in zip(patterns, styles, strict=True):
        values = pattern.to_numpy().ravel()
        axes.plot(values[np.isfinite(values)], color=color, linewidth=1, label=label)
    axes.set(title=title, xlabel="Feature")
    if len(patterns) > 1:
        axes.legend()


def draw_matrices(matrices: dict[str, NDArray[np.float64]], axis: str, figure: Figure) -> None:
    """Side by side, on one scale. Of a large matrix only the first rows and columns are legible."""
    figure.set_size_inches(1.2 + 4.4 * len(matrices), 4.6)
    corners = {title: own[:_MOST_PIXELS, :_MOST_PIXELS] for title, own in matrices.items()}
    size = len(next(iter(matrices.values())))
    label = plain(axis.capitalize()) + f" (first {_MOST_PIXELS} of {size})" * (size > _MOST_PIXELS)
    limit = max(map(_limit, corners.values()))
    panels = figure.subplots(1, len(matrices), squeeze=False, sharex=True, sharey=True)[0]
    for axes, (title, corner) in zip(panels, corners.items(), strict=True):
        image = axes.imshow(corner, cmap="RdBu_r", vmin=-limit, vmax=limit)
        axes.set(title=title, xlabel=label)
        axes.locator_params(integer=True, min_n_ticks=1)
    figure.colorbar(image, ax=panels, shrink=0.8)
