"""Figures. Each kind of result lists its own in `drawings()`."""
