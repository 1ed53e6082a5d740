"""What `group` returns."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from foldwise.decoding.map_result import MapResult
from foldwise.findings import Finding
from foldwise.groups import wording
from foldwise.results.base import Drawing, Mapped
from foldwise.results.words import Words


def _figure(name: str) -> cached_property[Any]:
    def read(result: GroupResult) -> Any:
        array = result.arrays.get(name)
        if array is None:
            return None
        return result.spread(array) if array.ndim else float(array)

    return cached_property(read)


class GroupResult(Mapped):
    """Inference over participants. Print it for a summary, which says what the test establishes.

    Figures are floats for single scores. For maps they are DataArrays on the map's axes, NaN in
    the cells that not all participants have, and "corrected" is for all cells.

    Attributes
    ----------
    scores : DataArray (participant, ...)
    score, standard_error, chance
        The participants' mean score, its standard error, and their mean chance level.
    p_value, p_corrected
        Of the null that nobody has an effect. Not in the Bayesian method.
    t_value, cluster, cluster_mass, tfce
        Of sign flips; the last three as in a `MapResult`, in units of t.
    p_prevalence, p_prevalence_corrected
        Of the null that the share of people with an effect is at most `prevalence_threshold`.
    lower_bound, lower_bound_corrected
        Of that share: a confidence bound, NaN where not even 0 is rejected, or a credible one.
    typical_score, greatest_bound
        The median score where the threshold is rejected; the bound that perfect data would give.
    n_significant, prevalence, interval_low, interval_high, log_odds
        The participants with p ≤ alpha; the posterior's mode and shortest interval; and the log
        odds that the share exceeds the threshold.
    n_significant_against, difference, difference_low, difference_high, probability_greater
        With `against=`: the posterior of this group's share less the other's.
    anywhere : DataArray (figure)
        For Bayesian maps, the same figures for having an effect anywhere in the map.
    findings : list of Finding
    settings : dict

    An attribute that does not apply is None.
    """

    kind = "group"
    exported = (
        *("score", "t_value", "p_value", "p_corrected", "cluster"),
        *("lower_bound_corrected", "p_prevalence_corrected", "typical_score"),
        *("prevalence", "interval_low", "interval_high", "difference", "probability_greater"),
        *("clusters", "cell_table"),
    )

    scores = _figure("scores")
    score = _figure("score")
    standard_error = _figure("standard_error")
    chance = _figure("chance")
    p_value = _figure("p_value")
    p_corrected = _figure("p_corrected")
    t_value = _figure("t_value")
    cluster = _figure("cluster")
    cluster_mass = _figure("cluster_mass")
    tfce = _figure("tfce")
    p_prevalence = _figure("p_prevalence")
    p_prevalence_corrected = _figure("p_prevalence_corrected")
    lower_bound = _figure("lower_bound")
    lower_bound_corrected = _figure("lower_bound_corrected")
    typical_score = _figure("typical_score")
    greatest_bound = _figure("greatest_bound")
    n_significant = _figure("n_significant")
    prevalence = _figure("prevalence")
    interval_low = _figure("interval_low")
    interval_high = _figure("interval_high")
    log_odds = _figure("log_odds")
    n_significant_against = _figure("n_significant_against")
    difference = _figure("difference")
    difference_low = _figure("difference_low")
    difference_high = _figure("difference_high")
    probability_greater = _figure("probability_greater")
    anywhere = _figure("anywhere")

    def __init__(
        self, arrays: dict[str, xr.DataArray], findings: list[Finding], settings: dict[str, Any]
    ) -> None:
        super().__init__(arrays, findings, settings)
        self.method: str = settings["method"]
        self.n_participants: int = settings["n_participants"]
        self.is_map = self.cells.ndim > 0

    @cached_property
    def as_map(self) -> MapResult:
        """The arrays as one map, for the code that places, words and exports a map's cells."""
        settings = {
            "metrics": [self.settings["metric"] or "score"],
            "n_samples": self.n_participants,
            "n_dropped": 0,
            "n_features": self.settings["n_cells"],
            "classes": None,
            "correction": self.settings.get("correction"),
        }
        untested = {"p_corrected": xr.full_like(self.arrays["score"], np.nan)}
        return MapResult(untested | self.arrays, self.findings, settings)

    @property
    def clusters(self) -> pd.DataFrame | None:
        """A row for each cluster: its cells, mass, p-value and best mean score."""
        return self.as_map.clusters

    @property
    def cell_table(self) -> pd.DataFrame | None:
        """As in a `MapResult`."""
        return self.as_map.cell_table

    def headline(self) -> dict[str, Any]:
        """A map's `score` is the best mean, at `peak`, and its `p_value` the least corrected."""
        return {
            "method": self.method,
            "metric": self.settings["metric"],
            "n_participants": self.n_participants,
            "n_samples": self.n_participants,
            "n_features": self.settings["n_cells"],
            **wording.figures(self),
            **wording.meaning(self),
        }

    def words(self) -> Words:
        return wording.words(self)

    def procedure(self) -> list[str]:
        from foldwise.methods.groups import of_group

        return of_group(self)

    def drawings(self) -> dict[str, Drawing]:
        from foldwise.plot.groups import group_drawings

        return group_drawings(self)

    def tables(self) -> dict[str, pd.DataFrame]:
        scores = self.arrays["scores"]
        means = scores.mean(scores.dims[1:]).to_series().rename_axis("Participant")
        participants = means.to_frame("Mean score over the cells" if self.is_map else "Score")
        return self.as_map.tables() | {"Participants": participants}

    def placed(self, array: xr.DataArray) -> xr.DataArray:
        return self.as_map.placed(array)
