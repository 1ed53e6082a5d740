"""Participants' scores that other tools wrote as images, arrays or tables."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from foldwise.errors import InputError
from foldwise.io.arrays import Stored
from foldwise.io.cells import refuse_misread_numbers
from foldwise.io.columns import require_name
from foldwise.io.files import is_array_path, is_table_path, open_file
from foldwise.io.orientation import as_samples, orient
from foldwise.io.samples import Samples
from foldwise.io.sources import list_runs, read_data
from foldwise.io.tabular import Table


def read_scores(
    paths: list[Path],
    *,
    mask: Path | None = None,
    columns: list[str] | None = None,
    p_values: list[str] | None = None,
) -> tuple[xr.DataArray, xr.DataArray | None]:
    """The scores, and any p-values, with participants first.

    `p_values` names columns of a table, or else files like those of the scores.
    """
    if len(paths) > 1 and any(map(is_table_path, paths)):
        raise InputError("Give one table, with a row for each participant.")
    if columns and not is_table_path(paths[0]):
        raise InputError(f"{paths[0]} is not a table, and so has no columns to choose.")
    if is_table_path(paths[0]):
        table = read_data(paths, mask, ())
        assert isinstance(table, Table)
        others = {
            *table.identifying,
            *(require_name(n, table.frame.columns) for n in p_values or ()),
        }
        names = columns or [
            n for n in table.frame.dropna(axis=1, how="all").columns if n not in others
        ]
        return _from_table(table, names), _from_table(table, p_values) if p_values else None
    scores = _from_files(paths, mask)
    # Other tools write 0 outside the brain.
    scores = (
        scores.where(scores.any("participant"))
        if {"x", "vertex", "grayordinate"} & set(scores.dims)
        else scores
    )
    return scores, _from_files(list(map(Path, p_values)), mask) if p_values else None


def _from_files(paths: list[Path], mask: Path | None) -> xr.DataArray:
    if is_array_path(paths[0]):
        if mask is not None:
            raise InputError("A mask is for images. In arrays, put NaN outside it.")
        return _from_arrays(paths)
    samples = read_data(paths, mask, ())
    if not isinstance(samples, Samples) or "channel" in samples.layout.axes:
        raise InputError(f"{paths[0]} does not hold scores. Give images, an array or a table.")
    count = len(samples.values)
    files = [name for name, _ in list_runs(paths)]  # two hemispheres are one
    if len(files) not in (1, count):
        raise InputError(
            f"These {len(paths)} images hold {count} maps. Give one for each participant."
        )
    names = files if len(files) > 1 else np.arange(count) + 1
    return samples.layout.label(samples.values, {"participant": names})


def _from_arrays(paths: list[Path]) -> xr.DataArray:
    """One array with all participants, or one for each."""
    files = [open_file(path) for path in paths]
    if not all(isinstance(own, Stored) for own in files):
        raise InputError("Give arrays of scores. These files hold recordings or images too.")
    if len(files) == 1:
        arrays = [own.reset_coords(drop=True) for own in orient([as_samples(files[0])])]
        array = xr.concat(arrays, arrays[0].dims[0])
        if files[0].axes is None:
            return xr.DataArray(array.to_numpy()).rename(dim_0="participant")
        if "sample" not in array.dims:
            raise InputError(f'One axis of {paths[0]} must be named "participant".')
        return array.rename(sample="participant")
    scores = [np.asarray(own) for own in files]
    for path, own in zip(paths, scores, strict=True):
        if own.shape != scores[0].shape:
            raise InputError(f"{paths[0]} has shape {scores[0].shape}, but {path} has {own.shape}.")
    stacked = xr.DataArray(np.stack(scores)).rename(dim_0="participant")
    if (axes := files[0].axes) is not None:
        if len(set(axes) - {"participant"}) != scores[0].ndim:
            raise InputError(f"{paths[0]} has shape {scores[0].shape}. Name each of its axes.")
        stacked = stacked.rename(dict(zip(stacked.dims[1:], axes, strict=True)))
    return stacked.assign_coords(participant=list(map(str, paths)))


def _from_table(table: Table, names: list[str]) -> xr.DataArray:
    frame = table.frame[[require_name(name, table.frame.columns) for name in names]]
    if text := [name for name, kind in frame.dtypes.items() if kind.kind not in "iuf"]:
        refuse_misread_numbers(frame[text[0]])
        raise InputError(f'Column "{text[0]}" is not numbers. Name the scores with --columns.')
    if frame.columns.empty:
        raise InputError("The table has only identifiers. Name the scores with --columns.")
    identifiers = [name for name in table.frame.columns if name in table.identifying]
    rows: Any = table.frame[identifiers[0]].tolist() if identifiers else np.arange(len(frame)) + 1
    if len(set(rows)) < len(rows):
        raise InputError(
            f'Column "{identifiers[0]}" repeats a name. Give one row for each participant.'
        )
    # Headings that are numbers, such as times, make an axis with neighbours.
    numbers = pd.to_numeric(list(frame.columns), errors="coerce")
    labels = list(frame.columns) if np.isnan(numbers).any() else numbers
    scores = xr.DataArray(
        frame.to_numpy(float), {"participant": rows, "column": labels}, ["participant", "column"]
    )
    return scores.squeeze("column", drop=True) if len(names) == 1 else scores
