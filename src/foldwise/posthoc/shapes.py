"""The axes of samples and patterns, between the user's arrays and the core's flat rows."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from foldwise.errors import InputError
from foldwise.io.samples import Samples, from_array
from foldwise.io.sources import read_data
from foldwise.layout import Layout

Matrix = NDArray[np.float64]


def read_samples(X: Any) -> Samples:
    """Arrays, tables of numbers or epochs, with every value finite."""
    found = None if isinstance(X, pd.DataFrame) else read_data(X, None, ())
    samples = found if isinstance(found, Samples) else from_array(X)
    if isinstance(X, pd.DataFrame):
        samples = replace(samples, layout=Layout({"feature": X.columns}))
    bad = ~np.isfinite(samples.values)
    if bad.any():
        row, feature = np.argwhere(bad)[0]
        place = samples.layout.describe(feature)
        raise InputError(f"X is {samples.values[row, feature]} in row {row}, {place}.")
    return samples


def with_times(layout: Layout, times: Any) -> Layout:
    """The layout with the given times. Flat features are taken to run through them by channel."""
    if times is None:
        return layout
    values = as_numbers("times", times)
    known = layout.sizes.get("time")
    if values.ndim != 1 or not len(values) or len(values) != (known or len(values)):
        raise InputError(
            f"times must list the time of each sample of an epoch, but it has shape "
            f"{values.shape} and X has axes {layout.outline()}."
        )
    axes = dict(layout.axes)
    if known is None:
        if len(axes) > 1 or layout.mask is not None or layout.n_features % len(values):
            raise InputError(
                f"X has axes {layout.outline()}, which cannot be channels at {len(values)} times."
            )
        axes = {"channel": pd.RangeIndex(layout.n_features // len(values))}
    return replace(layout, axes=axes | {"time": pd.Index(values)})


def times_of(layout: Layout) -> Matrix:
    """Empty unless time is the last axis. An axis without numbers counts its samples."""
    name, labels = list(layout.axes.items())[-1]
    if name != "time" or layout.mask is not None:
        return np.empty(0)
    return np.array(labels if labels.dtype.kind in "fiu" else range(len(labels)), dtype=float)


def as_numbers(name: str, values: Any) -> Matrix:
    try:
        return np.array(values, dtype=float, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers, not {values!r:.60}.") from error


def flat_rows(name: str, values: Any, layout: Layout) -> Matrix:
    """Values that end in a sample's shape or in its features, as (all other axes, features)."""
    if hasattr(values, "ch_names") and hasattr(values, "nave"):  # an mne.Evoked
        values = xr.DataArray(values.data, {"channel": values.ch_names, "time": values.times})
    if isinstance(values, xr.DataArray) and set(layout.axes) <= set(values.dims):
        values = _aligned(name, values.transpose(..., *layout.axes), layout)
    array = as_numbers(name, values)
    if array.shape[-len(layout.shape) :] == layout.shape:
        return array.reshape(-1, np.prod(layout.shape))[:, layout.places]
    size = layout.n_features
    if array.shape[-1:] == (size,) or (len(layout.shape) == 1 and array.size == size):
        return array.reshape(-1, size)
    if array.ndim == 2 and len(array) == size:
        return array.T.copy()
    raise InputError(f"{name} has shape {array.shape}, but a sample has axes {layout.outline()}.")


def _aligned(name: str, array: xr.DataArray, layout: Layout) -> xr.DataArray:
    """Named channels or features are put in the data's order. Other labels have to agree."""
    for axis, ours in layout.axes.items():
        theirs = array.get_index(axis)
        if any(labels.equals(pd.RangeIndex(len(labels))) for labels in (ours, theirs)):
            continue
        if ours.dtype.kind != "f" and theirs.is_unique and ours.isin(theirs).all():
            array = array.isel({axis: theirs.get_indexer(ours)})
        elif reason := Layout({axis: ours}).mismatch(Layout({axis: theirs})):
            raise InputError(f"X and {name[0].lower()}{name[1:]} do not match: {reason}.")
    return array
