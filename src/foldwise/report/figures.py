"""Drawings as images inside a page."""

import base64
import io
import warnings
from dataclasses import replace
from typing import Any

import matplotlib
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from foldwise.plot.style import drawn
from foldwise.results.base import Drawing

# The browser sets the text, so it has every script's letters. The salt makes a page repeatable.
_SVG: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "foldwise",
    "svg.image_inline": True,
}


def images_of(drawing: Drawing) -> list[str]:
    """The address of each panel, which holds the image itself."""
    return [_image(replace(drawing, draw=draw)) for draw in drawing.panels or [drawing.draw]]


def _image(drawing: Drawing) -> str:
    image = io.BytesIO()
    with matplotlib.rc_context(_SVG), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        canvas: Any = FigureCanvasSVG(Figure(dpi=150))
        drawn(drawing, canvas.figure)
        canvas.print_svg(image, metadata={"Date": None})  # savefig would draw everything twice
    return f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"
