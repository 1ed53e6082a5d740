"""The scores that noise gives, and the power to find an effect in it."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

import foldwise
from foldwise import _core
from foldwise.arguments import amount, choose, whole_number
from foldwise.auditing.noise_result import Simulation
from foldwise.design.folds import read_named_folds
from foldwise.design.options import NEGATED, read_metrics, read_seed, sign_of
from foldwise.errors import InputError
from foldwise.models.choice import choose_model, task_of
from foldwise.provenance import recorded
from foldwise.results.labels import labeled_array
from foldwise.runtime import count_threads, progress_bar


@recorded
def simulate_null(
    n_samples: int,
    n_features: int,
    model: Any = None,
    cv: int | str | None = None,
    labels: str = "balanced",
    n_datasets: int = 200,
    *,
    effect: float = 0.0,
    n_classes: int = 2,
    metric: str | None = None,
    stratify: bool = True,
    standardize: bool = True,
    alpha: float = 0.05,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Simulation:
    """Decode many data sets of independent standard normal features.

    Parameters
    ----------
    model, metric, standardize
        As in `decode`. A model of numbers gets a standard normal target.
    cv : int, "loo" or "leave-one-per-class"
    labels : "balanced" or "random"
        Every class equally often, or each label drawn on its own until every class has two samples.
    effect : float
        The distance between the classes' means over all features, or the length of the slope on a
        number, in standard deviations of the noise. With an effect, the result has the `power`.
    stratify : bool
        If False, a count of folds cuts the samples at random, as many tools do.
    alpha : float
        The level for `threshold` and `power`.
    """
    options = _core.SimulationOptions()
    sizes = {
        "n_samples": n_samples,
        "n_features": n_features,
        "n_datasets": n_datasets,
        "n_classes": n_classes,
    }
    for name, size in sizes.items():
        setattr(options, name, whole_number(name, size))
    options.labels = choose("labels", labels, _core.LabelDraw.__members__)
    options.effect, options.level = amount("effect", effect), amount("alpha", alpha)
    options.folds = read_named_folds(cv, "a count")
    options.stratify, options.standardize = bool(stratify), bool(standardize)
    options.seed = read_seed(random_state)
    metrics = read_metrics(metric)
    if len(metrics) > 1:
        raise InputError("A simulation takes one metric. Run it again for another.")
    if metrics:
        (options.metric,) = metrics.values()
    task = task_of(model) or _core.Task.classification
    classes = pd.RangeIndex(n_classes) if task == _core.Task.classification else None
    chosen = choose_model(model, task, classes, options.seed)
    with (
        progress_bar(progress, "Simulating") as update,
        chosen.blas_limit(),
    ):
        core = _core.simulate_null(chosen.core, options, count_threads(n_jobs), update)

    scored_by = NEGATED if NEGATED in metrics else core.metric.name
    sign, axis = sign_of(scored_by), {"dataset": np.arange(n_datasets) + 1}
    arrays = {
        name: labeled_array(sign * getattr(core, name), axis) for name in ("scores", "null_scores")
    }
    arrays |= {
        name: xr.DataArray(sign * getattr(core, name)) for name in ("mean", "chance", "threshold")
    }
    arrays |= {"sd": xr.DataArray(core.spread), "power": xr.DataArray(core.power)}
    settings = {
        name: getattr(options, name) for name in (*sizes, "effect", "stratify", "standardize")
    } | {
        "labels": None if classes is None else labels,
        "foldwise": foldwise.__version__,
        "model": chosen.name,
        "estimator": chosen.estimator,
        "tuned": chosen.tuned if len(chosen.settings) > 1 else None,
        "cv": cv if cv is None or isinstance(cv, str) else int(cv),
        "metric": scored_by,
        "alpha": options.level,
        "random_state": options.seed,
    }
    return Simulation(arrays, [], settings)
