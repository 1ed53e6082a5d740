"""Figures that need no data."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from foldwise.errors import InputError
from foldwise.results.base import Drawing, show

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot_gaussian(a: float = 0.5, b: float = 0.5, *, measure: str = "iccs") -> Figure:
    """Classical measures, commonality and the atoms, as two predictions grow more alike.

    `a` and `b` are their correlations with the data.
    """
    from foldwise.plot.comparison import draw_gaussian

    if not (abs(a) < 1 and abs(b) < 1):
        raise InputError(f"a and b must be correlations between −1 and 1, not {a} and {b}.")
    return show({"atoms": Drawing("", partial(draw_gaussian, a, b, measure))}, None)
