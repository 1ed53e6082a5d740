"""Reading data files and writing maps."""
