"""Reading data files and writing maps."""

from foldwise.io.images import to_image
from foldwise.io.tables import read_table

__all__ = ["read_table", "to_image"]
