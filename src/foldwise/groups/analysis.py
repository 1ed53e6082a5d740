"""`group`: from the participants' results to a `GroupResult`."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr

import foldwise
from foldwise import _core
from foldwise.arguments import amount, choose, whole_number
from foldwise.design.options import read_seed
from foldwise.errors import InputError
from foldwise.findings import as_findings
from foldwise.groups.cohort import Cohort
from foldwise.groups.participants import (
    Participant,
    from_array,
    from_results,
    gathered,
    holds_results,
)
from foldwise.groups.result import GroupResult
from foldwise.over.corrections import (
    TFCE,
    Cluster,
    inference_arrays,
    inference_settings,
    needs_edges,
    read_correction,
)
from foldwise.provenance import recorded
from foldwise.runtime import count_threads, progress_bar, single_threaded_blas

# The arguments that only some methods take.
_OWN_ARGUMENTS = {
    "sign-flip": ("correction", "links", "n_permutations"),
    "prevalence": ("null", "n_permutations"),
    "bayesian": ("p_values", "against"),
}
_PREVALENCE = ("p_value", "p_prevalence", "lower_bound", "typical_score")
_PREVALENCE_OF_MAPS = ("p_corrected", "p_prevalence_corrected", "lower_bound_corrected")
_POSTERIOR = (
    "n_significant",
    "prevalence",
    "lower_bound",
    "interval_low",
    "interval_high",
    "log_odds",
)
_DIFFERENCE = (
    "n_significant_against",
    "difference",
    "difference_low",
    "difference_high",
    "probability_greater",
)


@dataclass(frozen=True)
class _Answer:
    arrays: dict[str, xr.DataArray]
    settings: dict[str, Any]
    findings: list[Any]


@recorded
def group(
    results: Any,
    *,
    method: str = "sign-flip",
    metric: str | None = None,
    correction: str | Cluster | TFCE | None = None,
    n_permutations: int | None = None,
    alpha: float = 0.05,
    prevalence_threshold: float = 0.5,
    sensitivity: float = 1.0,
    credibility: float = 0.95,
    against: Any = None,
    chance: Any = None,
    null: Any = None,
    p_values: Any = None,
    links: Any = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> GroupResult:
    """Test an effect over participants, for single scores or in each cell of their maps.

    Parameters
    ----------
    results : list, dict or array
        One result of `decode` or `compare`, or its path, for each participant; a dict names them.
        Or their scores, as an array or DataArray with participants first and NaN for none.
    method : "sign-flip", "prevalence" or "bayesian"
        A t-test of score minus chance by flipping signs, which shows that somebody has an effect;
        a lower bound on the share of people who have it (Allefeld et al. 2016), from each
        participant's null; or that share's posterior (Ince et al. 2021), from their p-values.
    metric : str, optional
        By default the first result's first. For an array it says which way is better. For
        comparisons it is such a figure as "unique", the default, "redundancy" or "mi_difference".
    correction : "max", "cluster", "tfce", "fdr", Cluster or TFCE
        For sign flips of maps, by default "max". Thresholds and steps are t values.
    n_permutations : int, optional
        10,000 sign flips, or a million combinations to correct a map's prevalence. If no more
        exist, all are used.
    alpha : float
        The level of the prevalence bounds, or in the Bayesian method of each participant's test.
    prevalence_threshold : float
        The share of people that is to be exceeded. The default asks for a majority.
    sensitivity, credibility : float
        In the Bayesian method: the power of each participant's test, and the mass of the intervals.
    against : list or dict of results, optional
        A second, independent group whose Bayesian prevalence is subtracted.
    chance, null, p_values : optional
        What results would bring, for an array of scores: one chance level or one each;
        (participant, permutation, ...) without the observed scores; and the scores' p-values.
    links : array (n, 2), optional
        For clusters and TFCE, the pairs of neighbours on an axis of channels, vertices or regions,
        or else on the map's first. By default the results' own. Other axes are chains.
    random_state, n_jobs, progress
        As in `decode`.
    """
    optional = {"correction": correction, "links": links, "n_permutations": n_permutations}
    optional |= {"null": null, "p_values": p_values, "against": against}
    allowed = choose("method", method, _OWN_ARGUMENTS)
    for name, value in optional.items():
        if value is not None and name not in allowed:
            others = " or ".join(
                repr(other) for other, own in _OWN_ARGUMENTS.items() if name in own
            )
            raise InputError(f"{name}= is for method={others}, not for {method!r}.")
    if not isinstance(metric, str | None):
        raise InputError(f"metric must be one name, not {metric!r}. Call group once for each.")
    options = _core.GroupOptions()
    options.correction = read_correction(correction)
    options.seed = read_seed(random_state)
    if n_permutations is not None:
        options.n_permutations = whole_number("n_permutations", n_permutations)
    levels = {"alpha": alpha, "prevalence_threshold": prevalence_threshold}
    levels |= {"sensitivity": sensitivity, "credibility": credibility}
    for name, level in levels.items():
        setattr(options, name, amount(name, level))
    n_threads = count_threads(n_jobs)

    members = _read(results, method, metric, chance=chance, null=null, p_values=p_values)
    cohort = Cohort(members + _read_against(against, members))
    scores = cohort.scores(slice(len(members)))
    mean = _core.group_mean(scores)
    with single_threaded_blas, progress_bar(progress, "Testing the group") as update:
        if method == "sign-flip":
            answer = _flip_signs(cohort, scores, links, options, n_threads, update)
        elif method == "prevalence":
            answer = _prevalence(cohort, scores, options, n_threads, update)
        else:
            answer = _bayesian(cohort, len(members), options)

    names = {"participant": [own.name for own in members]}
    arrays = {
        "cells": cohort.cells,
        "scores": cohort.label(cohort.each("score")[: len(members)], names),
        "chance": xr.DataArray(mean.chance),
        "score": cohort.label(mean.score),
        "standard_error": cohort.label(mean.standard_error),
        **answer.arrays,
        **members[0].geometry,
    }
    settings = {
        "foldwise": foldwise.__version__,
        "method": method,
        "metric": cohort.metric,
        "debiased": "pairs" in members[0].settings,
        "n_participants": len(members),
        "n_cells": len(mean.score),
        "n_cells_left_out": cohort.n_left_out,
        **{name: getattr(options, name) for name in levels},
        "random_state": options.seed,
        **answer.settings,
    }
    return GroupResult(arrays, as_findings(cohort.findings(), answer.findings), settings)


def _read(results: Any, method: str, metric: str | None, **given: Any) -> list[Participant]:
    results = gathered(results)
    if holds_results(results):
        if extra := [name for name, value in given.items() if value is not None]:
            raise InputError(f"{extra[0]}= is for an array of scores. Results bring their own.")
        return from_results(results, metric, keep_null=method == "prevalence")
    members = from_array(results, metric, **given)
    if given["chance"] is None:
        raise InputError("An array of scores needs chance=, such as 0.5 for two classes.")
    return members


def _read_against(against: Any, members: list[Participant]) -> list[Participant]:
    if against is None:
        return []
    against = gathered(against)
    if not holds_results(against):
        raise InputError("against must be a list of results or paths, one for each participant.")
    others = from_results(against, members[0].metric, keep_null=False)
    if isinstance(against, dict):
        return others
    return [replace(own, name=f"{own.name} of against=") for own in others]


def _flip_signs(cohort: Cohort, scores: Any, links: Any, options: Any, *execution: Any) -> _Answer:
    if not cohort.is_map and options.correction.method != _core.Correction.max_statistic:
        raise InputError("correction= is for maps, and these are single scores. Leave it out.")
    edges = cohort.edges(links) if needs_edges(options.correction) else np.empty((0, 2), np.int64)
    core = _core.group_sign_flips(scores, edges, options, *execution)
    arrays = {
        "t_value": cohort.label(core.t_value),
        **inference_arrays(core.inference, cohort.label),
    }
    settings = {"n_permutations": core.n_flips, "exhaustive": core.exhaustive}
    if cohort.is_map:
        settings |= inference_settings(options.correction, core.inference)
    else:
        del arrays["p_corrected"]
    return _Answer(arrays, settings, core.findings)


def _prevalence(cohort: Cohort, scores: Any, options: Any, *execution: Any) -> _Answer:
    remedy = "Decode with keep_null=True and n_permutations=100 or more, or with scores give null=."
    core = _core.group_prevalence(scores, cohort.each("null", remedy), options, *execution)
    names = _PREVALENCE + (_PREVALENCE_OF_MAPS if cohort.is_map else ())
    arrays = {name: cohort.label(getattr(core, name)) for name in names}
    arrays["greatest_bound"] = xr.DataArray(core.greatest_bound)
    settings = {"n_permutations": core.n_draws, "exhaustive": core.exhaustive}
    return _Answer(arrays, settings, core.findings)


def _bayesian(cohort: Cohort, n_members: int, options: Any) -> _Answer:
    remedy = "Decode with n_permutations=1000, or with scores give p_values=."
    p_values = np.array(cohort.each("p_value", remedy))
    for own in cohort.participants:
        count = own.settings.get("n_permutations")
        if count and 0 < options.alpha < 1 / (1 + count):
            raise InputError(
                f"Participant {own.name} has {count} permutations, too few to reach p ≤ "
                f"{options.alpha:g}. Decode with more, or raise alpha."
            )
    n_against = len(p_values) - n_members
    names = _POSTERIOR + (_DIFFERENCE if n_against else ())
    core = _core.group_bayesian(p_values[:n_members], p_values[n_members:], options)
    arrays = {name: cohort.label(getattr(core, name)) for name in names}
    corrected = [own.p_corrected for own in cohort.participants if own.p_corrected is not None]
    if len(corrected) == len(p_values):
        # Each was corrected over its own cells, so all of those count.
        least = np.array([[np.nanmin(own)] for own in corrected])
        core = _core.group_bayesian(least[:n_members], least[n_members:], options)
        figures = [getattr(core, name)[0] for name in names]
        arrays["anywhere"] = xr.DataArray(figures, coords={"figure": list(names)})
    return _Answer(arrays, {"n_against": n_against}, [])
