"""The scores that noise gives, and the power to find an effect in it."""

from __future__ import annotations

import math
from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

import foldwise
from foldwise import _core
from foldwise.arguments import amount, choose, whole_number
from foldwise.decoding.labeling import labeled_array
from foldwise.design.options import NEGATED, read_metrics, read_named_folds, read_seed
from foldwise.errors import InputError
from foldwise.models.choice import choose_model, task_of
from foldwise.provenance import recorded
from foldwise.results.base import Drawing, Finding, Result
from foldwise.results.words import Words, clauses, metric_title, number
from foldwise.runtime import count_threads, progress_bar, single_threaded_blas


class Simulation(Result):
    """What `simulate_null` returns.

    Attributes
    ----------
    scores : DataArray (dataset)
    null_scores : DataArray (dataset)
        Of other data sets, without the effect. The same as `scores` if there is none.
    mean, sd : float
        Of `scores`.
    chance : float
    threshold : float
        What a score must beat for p ≤ `alpha` among the null scores.
    power : float
        The share of `scores` that do.
    """

    kind = "simulation"

    def __init__(
        self, arrays: dict[str, xr.DataArray], findings: list[Finding], settings: dict[str, Any]
    ) -> None:
        super().__init__(arrays, findings, settings)
        self.scores, self.null_scores = self.arrays["scores"], self.arrays["null_scores"]
        self.mean, self.sd, self.chance, self.threshold, self.power = (
            float(self.arrays[name]) for name in ("mean", "sd", "chance", "threshold", "power")
        )

    def headline(self) -> dict[str, Any]:
        figures = {name: float(own) for name, own in self.arrays.items() if own.ndim == 0}
        sizes = {name: self.settings[name] for name in ("metric", "n_samples", "n_features")}
        return {"score": self.mean, **sizes, **figures}

    def words(self) -> Words:
        own = self.settings
        spread = f"SD {number(self.sd)}, chance {number(self.chance)}"
        answers = [f"{metric_title(own['metric'])} {number(self.mean)} on average ({spread})"]
        if not math.isnan(self.threshold):
            answers.append(f"A score must beat {number(self.threshold)} for p ≤ {own['alpha']:g}")
            answers += [f"Power {self.power:.0%}"] * (own["effect"] > 0)
        shape = f"{own['n_samples']} samples and {own['n_features']} standard normal features"
        data = f"{own['n_datasets']} data sets of {shape}"
        methods = {
            "Data": clauses(
                data,
                (own["labels"], "{} labels"),
                (own["effect"], "an effect of {} standard deviations"),
            ),
            "Model": own["model"],
            "Folds": clauses(
                str(own["cv"] or "the default"), (not own["stratify"], "not stratified")
            ),
        }
        title = "Simulated effect" if own["effect"] else "Simulated noise"
        return Words(title, self._verdict(), answers, methods)

    def _verdict(self) -> str:
        if math.isnan(self.threshold):
            return "These data sets are too few to tell how far luck can take a score"
        if self.settings["effect"]:
            return f"A study of this size would find this effect {self.power:.0%} of the time"
        return (
            f"In a study of this size, noise alone beats a score of {number(self.threshold)} up to "
            f"{100 * self.settings['alpha']:g}% of the time"
        )

    def procedure(self) -> list[str]:
        from foldwise.methods.decoding import of_simulation

        return of_simulation(self.settings)

    def drawings(self) -> dict[str, Drawing]:
        from foldwise.plot.audit import draw_simulation

        return {
            "scores": Drawing(
                "The scores of the simulated data sets, beside chance.",
                partial(draw_simulation, self),
            )
        }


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
    metrics = list(read_metrics(metric).values())
    if len(metrics) > 1:
        raise InputError("A simulation takes one metric. Run it again for another.")
    if metrics:
        options.metric = metrics[0]
    task = task_of(model) or _core.Task.classification
    classes = pd.RangeIndex(n_classes) if task == _core.Task.classification else None
    chosen = choose_model(model, task, classes, options.seed)
    with (
        progress_bar(progress, "Simulating") as update,
        single_threaded_blas if chosen.built_in else nullcontext(),
    ):
        core = _core.simulate_null(chosen.core, options, count_threads(n_jobs), update)

    sign, axis = -1 if metric == NEGATED else 1, {"dataset": np.arange(n_datasets) + 1}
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
        "metric": NEGATED if sign < 0 else core.metric.name,
        "alpha": options.level,
        "random_state": options.seed,
    }
    return Simulation(arrays, [], settings)
