"""The look that all figures share."""

import textwrap
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from foldwise.provenance.paths import without_home
from foldwise.results.base import Drawing

SCORE, NULL, CHANCE = "#c2410c", "#94a3b8", "#334155"
PANEL_WIDTH = 3.05  # in inches: three fit a page, and one a phone
_STYLE: dict[Any, Any] = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": "medium",
    "axes.titley": 1,  # or each drawing measures all ticks again to place the title
    "legend.frameon": False,
    # `plain` relies on these to keep a user's label from being read as TeX.
    "text.parse_math": True,
    "text.usetex": False,
}


def drawn(drawing: Drawing, figure: Figure, **options: Any) -> Figure:
    with matplotlib.rc_context(_STYLE):
        figure.set_layout_engine("constrained")
        drawing.draw(figure, **options)
    return figure


def side_by_side(
    caption: str, panels: Sequence[Callable[[Axes], object]], height: float
) -> Drawing:
    """One row of panels, which a narrow page shows one below the other."""

    def draw(figure: Figure, only: int | None = None) -> None:
        chosen = panels if only is None else [panels[only]]
        figure.set_size_inches(PANEL_WIDTH * len(chosen), height)
        row = figure.subplots(1, len(chosen), squeeze=False)[0]
        for panel, axes in zip(chosen, row, strict=True):
            panel(axes)

    return in_panels(caption, draw, len(panels))


def in_panels(caption: str, draw: Callable[..., object], count: int) -> Drawing:
    """`draw(figure, only=k)` draws panel k alone."""
    return Drawing(caption, draw, tuple(partial(draw, only=k) for k in range(count)))


def plain(label: object, length: int = 40) -> str:
    """A user's label, cut to a length and never read as mathematics."""
    text = "".join(c if c.isprintable() else " " for c in without_home(str(label)))
    return (text if len(text) <= length else text[: length - 1] + "…").replace("$", r"\$")


def wrapped(label: str) -> str:
    """As `plain`, on up to two short lines."""
    return "\n".join(map(plain, textwrap.wrap(label, 20, max_lines=2, placeholder="…")))
