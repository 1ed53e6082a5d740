"""Carrying the chunks of a run to Dask workers, and to and from a disk."""
