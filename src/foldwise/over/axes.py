"""Maps along one axis: its points, or windows of time."""

from dataclasses import KW_ONLY, dataclass, replace

import numpy as np
import pandas as pd

from foldwise.arguments import amount
from foldwise.errors import InputError
from foldwise.io.sensors import positions_of
from foldwise.layout import Layout, even_step
from foldwise.memory import require_memory
from foldwise.over.adjacency import sensor_links
from foldwise.over.cover import Cover, lists_of_rows, require_axis


@dataclass(frozen=True)
class Windows:
    """A map over time, in which each cell decodes all the time points of a window.

    A window is labelled by its middle. Only whole windows are made.

    Parameters
    ----------
    width, step : float
        In the units of the time axis, which for epochs are seconds, rounded to whole time points.
        For a plain array, in time points. By default the step is one time point.
    generalize : bool
        Test each window's model on every window, as "time-by-time" does for time points.
    """

    width: float
    step: float | None = None
    _: KW_ONLY
    generalize: bool = False

    def _cover(self, layout: Layout) -> Cover:
        require_axis(layout, "time")
        times = layout.axes["time"]
        width = _count_points("width", self.width, times)
        step = 1 if self.step is None else _count_points("step", self.step, times)
        windows = np.lib.stride_tricks.sliding_window_view(np.arange(len(times)), width)[::step]
        require_memory(
            8 * windows.size * (layout.n_features // len(times)),
            f"The lists of the features in {len(windows)} windows",
            "Use narrower windows or a longer step.",
        )
        middles = times.to_numpy()[windows[:, [0, -1]]].mean(axis=1)
        cells = _only_axis(layout, "time", pd.Index(middles))
        description = f"windows of {width} time points, in steps of {step}"
        cover = Cover(("time",), lists_of_rows(windows), cells, description)
        return generalized(cover) if self.generalize else cover


def each_point(layout: Layout, axis: str) -> Cover:
    require_axis(layout, axis)
    labels = layout.axes[axis]
    lists = lists_of_rows(np.arange(len(labels))[:, None])
    return Cover((axis,), lists, _only_axis(layout, axis, labels), f"each {axis}")


def each_channel(layout: Layout) -> Cover:
    cover = each_point(layout, "channel")
    cells = replace(cover.cells, attrs=layout.attrs)
    return replace(cover, cells=cells, links=sensor_links(positions_of(layout.attrs)))


def generalized(cover: Cover) -> Cover:
    names = ("train_time", "test_time")
    unit = cover.cells.units.get("time")
    cells = Layout(
        dict.fromkeys(names, cover.cells.axes["time"]),
        units=dict.fromkeys(names, unit) if unit else {},
    )
    description = f"{cover.description}, tested at every time"
    return replace(cover, cells=cells, description=description, generalize=True)


def _only_axis(layout: Layout, axis: str, labels: pd.Index) -> Layout:
    return Layout({axis: labels}, units={axis: layout.units[axis]} if axis in layout.units else {})


def _count_points(name: str, value: float, times: pd.Index) -> int:
    length = amount(name, value)
    if isinstance(times, pd.RangeIndex) and not length.is_integer():
        raise InputError(
            f"These data have no times, so {name} counts time points and cannot be {value}. "
            "For seconds, give epochs, or a DataArray with a time coordinate."
        )
    if (step := even_step(times)) is None:
        raise InputError(
            'Windows need times that are numbers and rise in even steps. Use over="time".'
        )
    # Halves go up, also where rounding has left them just short.
    count = int(min(length / step, len(times) + 1) + 0.5 + 1e-6)
    if not 1 <= count <= len(times):
        raise InputError(
            f"{name} must be from {step:g} (one time point) to "
            f"{step * len(times):g} (all {len(times)}), not {value}."
        )
    return count
