"""The `rdm` function."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from foldwise import _core
from foldwise.arguments import choose
from foldwise.design.dataset import load_dataset
from foldwise.design.study import code_study
from foldwise.errors import InputError
from foldwise.layout import Layout, storable
from foldwise.memory import require_memory
from foldwise.over.reading import read_over
from foldwise.runtime import count_threads, progress_bar, single_threaded_blas


def rdm(
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    metric: str | None = None,
    noise: str = "shrinkage",
    over: Any = None,
    table: Any = None,
    mask: Any = None,
    exclude: str | Sequence[str] | None = None,
    classes: Sequence[Any] | None = None,
    delay: float | None = None,
    tr: float | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> xr.DataArray:
    """The dissimilarity of each pair of the conditions in `y`.

    Parameters
    ----------
    X, y, groups, over, table, mask, exclude, classes, delay, tr, n_jobs, progress
        As in `decode`.
    metric : "crossnobis", "correlation" or "euclidean"
        By default crossnobis if there are groups, else 1 − r. Crossnobis is the squared
        Mahalanobis distance per feature, cross-validated by holding out one group at a time. It
        is 0 on average for conditions that do not differ, and so may be negative.
    noise : "shrinkage", "diagonal" or "identity"
        The noise covariance of crossnobis. Each fold learns it from its training groups.

    Returns
    -------
    DataArray (..., condition, condition_b)
        With `over`, the map's axes come first. NaN where a value is undefined.
    """
    data = load_dataset(
        X,
        y,
        groups=groups,
        table=table,
        mask=mask,
        exclude=exclude,
        classes=classes,
        delay=delay,
        tr=tr,
    )
    study = code_study(data, _core.Task.classification, classes, None, None)
    if metric is None:
        metric = "correlation" if data.groups is None else "crossnobis"
    options = _core.RdmOptions()
    options.dissimilarity = choose("metric", metric, _core.Dissimilarity.__members__)
    options.noise = choose("noise", noise, _core.NoiseModel.__members__)
    cells = Layout({})
    if over is not None:
        cover = read_over(over, data.layout)
        if cover.generalize:
            raise InputError('An RDM has one time axis. Use over="time".')
        cells = cover.cells
        options.set_cells(cover.lists, cells.places)
    conditions = storable(study.classes)
    shape = (*cells.shape, len(conditions), len(conditions))
    require_memory(
        math.prod(shape) * data.values.itemsize,
        f"RDMs of {len(conditions)} conditions in {math.prod(cells.shape)} places",
        "Use fewer conditions, a cropped image or an atlas.",
    )
    values = np.full(shape, np.nan, data.values.dtype)
    with progress_bar(progress, "Measuring") as update, single_threaded_blas:
        threads = count_threads(n_jobs)
        _core.rdm(data.values, study.core, options, values, threads, data.layout.describe, update)
    places = cells.label(np.zeros(cells.n_features, np.float32))
    rows = study.core.complete_rows()
    sizes = {"n_samples": len(rows), "n_features": data.layout.n_features}
    sizes["n_groups"] = 0 if data.groups is None else data.groups.iloc[rows].nunique()
    return xr.DataArray(
        values,
        {**places.coords, "condition": conditions, "condition_b": conditions},
        [*places.dims, "condition", "condition_b"],
        name=metric,
        attrs=places.attrs | sizes,
    )
