"""The look that all figures share."""

from typing import Any

import matplotlib
from matplotlib.figure import Figure

from foldwise.result import Drawing

SCORE, NULL, CHANCE = "#c2410c", "#94a3b8", "#334155"
_STYLE: dict[Any, Any] = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": "medium",
    "legend.frameon": False,
}


def drawn(drawing: Drawing, figure: Figure, **options: Any) -> Figure:
    with matplotlib.rc_context(_STYLE):
        figure.set_layout_engine("constrained")
        drawing.draw(figure, **options)
    return figure


def plain(label: object, length: int = 40) -> str:
    """A user's label, cut to a length and never read as mathematics."""
    text = str(label)
    return (text if len(text) <= length else text[: length - 1] + "…").replace("$", r"\$")
