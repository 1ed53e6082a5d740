"""What `decode(..., over=)` takes, and the neighbourhoods that it makes of a sample."""

from foldwise.over.axes import Windows
from foldwise.over.regions import Atlas, Neighborhoods
from foldwise.over.searchlight import Searchlight

__all__ = ["Atlas", "Neighborhoods", "Searchlight", "Windows"]
