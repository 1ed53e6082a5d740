"""From the `over` argument to a cover of the whole sample, and the core's options for it."""

from collections.abc import Callable
from functools import partial
from typing import Any

from foldwise import _core
from foldwise.arguments import choose
from foldwise.errors import InputError
from foldwise.layout import Layout
from foldwise.over import Atlas, Neighborhoods, Searchlight, Windows
from foldwise.over.axes import each_channel, each_point, generalized
from foldwise.over.corrections import cell_edges, needs_edges
from foldwise.over.cover import Cover, cross

Divider = Callable[[Layout], Cover]

_TIME, _FREQUENCY = (partial(each_point, axis=axis) for axis in ("time", "frequency"))
_NAMED: dict[str, list[Divider]] = {
    "time": [_TIME],
    "time-by-time": [lambda layout: generalized(_TIME(layout))],
    "channel": [each_channel],
    "frequency": [_FREQUENCY],
    "time-frequency": [_FREQUENCY, _TIME],
}


def read_over(over: Any, layout: Layout) -> Cover:
    entries = over if isinstance(over, list | tuple) else [over]
    if not entries:
        raise InputError("over is an empty list. For a single score, leave it out.")
    cover = cross([divide(layout) for entry in entries for divide in _dividers(entry)], layout)
    if len(cover.lists.features) == 0:
        raise InputError(
            "No neighbourhood holds a feature. Check that the lists, regions or centres lie "
            "within the data and their mask."
        )
    return cover


def map_options(cover: Cover, correction: Any, keep_null: bool) -> Any:
    options = _core.MapOptions()
    options.set_neighborhoods(cover.lists.starts, cover.lists.features)
    options.generalize = cover.generalize
    options.correction = correction
    options.keep_null = keep_null
    if needs_edges(correction):
        options.set_edges(cell_edges(cover.cells.sizes, cover.cells.mask, cover.links))
    return options


def _dividers(entry: Any) -> list[Divider]:
    if isinstance(entry, Atlas | Neighborhoods | Searchlight | Windows):
        return [entry._cover]
    others = "fw.Windows(...), fw.Searchlight(...), fw.Atlas(...) or fw.Neighborhoods(...)"
    return choose("over", entry, _NAMED, others)
