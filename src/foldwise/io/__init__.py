"""Reading data files and writing maps."""

from foldwise.io.exports import to_gifti, to_image, to_surface_image
from foldwise.io.sensors import to_evoked
from foldwise.io.tables import read_table

__all__ = ["read_table", "to_evoked", "to_gifti", "to_image", "to_surface_image"]
