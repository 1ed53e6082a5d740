"""Choosing the reader for whatever was passed as X."""

from collections.abc import Collection
from typing import Any

import pandas as pd

from foldwise.errors import InputError
from foldwise.io.files import is_path, is_table_path, open_file
from foldwise.io.hemispheres import join_hemispheres
from foldwise.io.images import from_surface, from_volume, is_surface, is_volume
from foldwise.io.samples import Samples, from_array, from_epochs, from_xarray, stack
from foldwise.io.tabular import Table, join, open_table


def read_data(data: Any, mask: Any, exclude: Collection[str]) -> Samples | Table:
    """Read one source or a list of them: tables are joined, anything else is stacked."""
    if isinstance(data, Samples):
        return data
    several = isinstance(data, list | tuple) and len(data) > 0 and _is_source(data[0])
    sources = join_hemispheres(list(data)) if several else [data]
    names = [
        str(source) if is_path(source) else f"X[{i}]" if several else "X"
        for i, source in enumerate(sources)
    ]
    tabular = [isinstance(source, pd.DataFrame) or is_table_path(source) for source in sources]
    if all(tabular):
        _refuse_mask(mask)
        tables = [
            open_table(s, name, stem="feature") for s, name in zip(sources, names, strict=True)
        ]
        return join(tables, exclude)
    if any(tabular):
        raise InputError(
            f"{names[tabular.index(True)]} is a table but {names[tabular.index(False)]} is not. "
            "Give a table of targets and confounds as the table option."
        )
    mask = open_file(mask) if is_path(mask) else mask
    return stack([_read_samples(source, mask) for source in sources], names)


def _read_samples(source: Any, mask: Any) -> Samples:
    data = open_file(source) if is_path(source) else source
    if is_volume(data):
        return from_volume(data, mask)
    if is_surface(data):
        return from_surface(data, mask)
    _refuse_mask(mask)
    if _is_epochs(data):
        return from_epochs(data)
    return from_xarray(data) if _is_a(data, "DataArray") else from_array(data)


def _is_source(item: Any) -> bool:
    """Whether an item of a list is a whole input, rather than one row of an array."""
    tabular = isinstance(item, pd.DataFrame)
    return tabular or is_path(item) or is_volume(item) or is_surface(item) or _is_epochs(item)


def _is_epochs(data: Any) -> bool:
    return _is_a(data, "BaseEpochs") or _is_a(data, "EpochsTFR")


def _is_a(data: Any, class_name: str) -> bool:
    """`isinstance` without importing the class's library."""
    return any(base.__name__ == class_name for base in type(data).__mro__)


def _refuse_mask(mask: Any) -> None:
    if mask is not None:
        raise InputError("A mask applies only to volumes and surfaces, and these data are neither.")
