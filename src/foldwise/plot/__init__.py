"""Figures."""

from foldwise.plot.decoding import draw_result

__all__ = ["draw_result"]
