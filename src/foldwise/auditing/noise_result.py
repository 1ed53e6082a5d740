"""What `simulate_null` returns."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import xarray as xr

from foldwise.findings import Finding
from foldwise.results.base import Drawing, Result
from foldwise.results.words import Words, clauses, metric_title, number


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
