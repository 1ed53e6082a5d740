"""The methods of a group."""

from __future__ import annotations

from typing import TYPE_CHECKING

from foldwise.methods import design
from foldwise.results.words import Settings, counted, metric_name

if TYPE_CHECKING:
    from foldwise.groups.result import GroupResult


def of_group(result: GroupResult) -> list[str]:
    settings = result.settings
    metric = f" ({metric_name(settings['metric'])})" if settings["metric"] else ""
    cells = f" in each of {counted(settings['n_cells'], 'cell')}" * result.is_map
    partial = counted(settings["n_cells_left_out"], "cell")
    method = {"sign-flip": _sign_flips, "prevalence": _prevalence, "bayesian": _bayesian}
    return [
        f"the scores{metric} of {settings['n_participants']} participants were analysed at the "
        f"group level{cells}",
        "each score was first corrected for its bias by the jackknife" * settings["debiased"],
        f"the analysis left out {partial} that not all participants had"
        * bool(settings["n_cells_left_out"]),
        *method[result.method](result, settings),
    ]


def _drawn(settings: Settings) -> str:
    count = settings["n_permutations"]
    return f"all {count:,} other" if settings["exhaustive"] else f"{count:,} random"


def _sign_flips(result: GroupResult, settings: Settings) -> list[str]:
    return [
        "a one-sided, one-sample t statistic of score minus chance was compared with its values "
        f"under {_drawn(settings)} flips of the participants' signs (Nichols & Holmes, 2002)",
        design.correction(settings, "t value") if result.is_map else "",
        "this tests the null hypothesis that no participant has an effect, and does not show that "
        "the effect is typical",
    ]


def _prevalence(result: GroupResult, settings: Settings) -> list[str]:
    return [
        "prevalence was inferred from the least of the participants' scores relative to chance, "
        "whose null distribution was taken over all combinations of the participants' own "
        "permutations (Allefeld et al., 2016)",
        "the family-wise error over the map was controlled by the maximum of that statistic in "
        f"{_drawn(settings).removesuffix(' other')} combinations" * result.is_map,
        "we tested the null hypotheses that nobody has the effect and that at most "
        f"{100 * settings['prevalence_threshold']:g}% of the population do, and derived a lower "
        f"confidence bound on that share, at α = {settings['alpha']:g}",
    ]


def _bayesian(result: GroupResult, settings: Settings) -> list[str]:
    return [
        "the posterior distribution of the effect's prevalence in the population was computed from "
        f"the number of participants with p ≤ {settings['alpha']:g} in their own test, with a "
        f"uniform prior and a sensitivity of {settings['sensitivity']:g} (Ince et al., 2021)",
        f"we report its mode and its shortest {100 * settings['credibility']:g}% interval",
        "each cell's posterior used uncorrected p-values, and was not corrected for the number of "
        "cells" * result.is_map,
        "the prevalence of an effect anywhere in the map used each participant's least corrected "
        "p-value" * (result.anywhere is not None),
        "the posterior of the difference in prevalence was computed against an independent group "
        f"of {settings['n_against']} participants" * bool(settings["n_against"]),
    ]
