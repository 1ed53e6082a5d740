"""A group result in a few figures, and in words."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from foldwise.decoding import map_wording
from foldwise.results.words import LEVEL, Words, metric_title, number, too_few

if TYPE_CHECKING:
    from foldwise.groups.result import GroupResult

Figures = dict[str, Any]

_TITLES = {
    "sign-flip": "sign-flip test",
    "prevalence": "prevalence inference (Allefeld et al. 2016)",
    "bayesian": "Bayesian prevalence (Ince et al. 2021)",
}
_MEANINGS = {
    "sign-flip": (
        "if significant, that at least some people have the effect, given that scores without one "
        "are symmetric about chance",
        "that the effect is typical: a true score cannot be worse than chance, so a few people "
        "can carry the mean. Ask method='prevalence' or method='bayesian'",
    ),
    "prevalence": (
        "a lower confidence bound on the share of the population that has the effect",
        "that the effect is rare where the bound is low: one weak participant sets the minimum",
    ),
    "bayesian": (
        "the share of the population in whom this experiment would detect a true effect",
        "the share with effects too weak for one participant's test, nor the size of the effect",
    ),
}
_POINTWISE = ". A cell's figures are not corrected for having picked it"
_CLUSTER_BORDERS = ". Nor does a cluster show where the effect begins or ends"


def figures(result: GroupResult) -> Figures:
    """All of a single score's figures. Of a map, its peak, extremes and counts of cells."""
    arrays = result.arrays
    own: Figures = {
        name: float(array) for name, array in arrays.items() if not array.ndim and name != "cells"
    }
    if not result.is_map:
        return own
    own |= map_wording.figures(result.as_map, 0) | {"n_cells": result.settings["n_cells"]}
    if result.method == "prevalence":
        own["n_prevalent"] = int(arrays["typical_score"].count())
        own["lower_bound"] = float(np.fmax.reduce(arrays["lower_bound_corrected"].data, axis=None))
    if result.method == "bayesian":
        own["greatest_prevalence"] = float(arrays["prevalence"].max())
    if "anywhere" in arrays:
        own["anywhere"] = arrays["anywhere"].to_series().to_dict()
    if "cluster" in arrays:
        own["clusters"] = map_wording.clusters(result.as_map, 0)
    return own


def meaning(result: GroupResult) -> dict[str, str]:
    shows, does_not = _MEANINGS[result.method]
    if result.is_map and result.method == "bayesian":
        does_not += _POINTWISE
    if "cluster" in result.arrays:
        does_not += _CLUSTER_BORDERS
    return {"establishes": shows, "does_not_establish": does_not}


def words(result: GroupResult) -> Words:
    shows, does_not = meaning(result).values()
    steps = {"Null": _null(result), "Correction": _correction(result.settings)}
    steps |= {"Shows": shows, "Not shown": does_not}
    heading = f"Group of {result.n_participants} participants: {_TITLES[result.method]}"
    steps = {name: text for name, text in steps.items() if text}
    return Words(heading, _verdict(result), _answers(result), steps)


def _verdict(result: GroupResult) -> str:
    own, settings = figures(result), result.settings
    if result.method == "bayesian":
        posterior = own.get("anywhere", own)
        if "prevalence" not in posterior:
            share = own["greatest_prevalence"]
            return f"The likeliest share of people with an effect is {share:.0%} in the best cell"
        return (
            f"This experiment would detect a true effect in about {posterior['prevalence']:.0%} of "
            f"people, and plausibly in {posterior['interval_low']:.0%} to "
            f"{posterior['interval_high']:.0%}"
        )
    threshold = f"more than {100 * settings['prevalence_threshold']:g}% of people"
    if own.get("n_prevalent") or own.get("p_prevalence", 1) <= settings["alpha"]:
        return f"The effect is present in {threshold}{', in part of the map' * result.is_map}"
    if not own["p_value"] <= (LEVEL if result.method == "sign-flip" else settings["alpha"]):
        if result.method == "sign-flip" and too_few(settings):
            return "There are too few participants or sign flips to show an effect"
        return "There is no evidence that anybody in this group has an effect"
    where = result.is_map and map_wording.significant_part(result.as_map)
    text = f"At least some people have an effect{f' {where}' if where else ''}"
    return text + f", but it is not shown in {threshold}" * (result.method == "prevalence")


def _answers(result: GroupResult) -> list[str]:
    own, settings = figures(result), result.settings
    if result.is_map:
        first, *rest = map_wording.answers(result.as_map)
        lines = [f"{first}, in the group's mean", *rest]
    else:
        lines = [
            f"{metric_title(settings['metric'] or 'score')} {number(own['score'])} on average "
            f"(standard error {number(own['standard_error'])}, chance {number(own['chance'])})"
        ]
    if result.method == "prevalence":
        lines += _prevalence(own, settings)
    elif "anywhere" in own or "prevalence" in own:
        lines += _posterior(own.get("anywhere", own), settings, " somewhere" * result.is_map)
    elif "t_value" in own:
        lines.append(
            f"t({result.n_participants - 1}) = {own['t_value']:.3g}, "
            f"one-sided p = {own['p_value']:.3g}"
        )
    if "greatest_prevalence" in own:
        lines.append(f"The greatest prevalence in one cell is {own['greatest_prevalence']:.2f}")
    return lines


def _prevalence(own: Figures, settings: Figures) -> list[str]:
    threshold = f"more than {100 * settings['prevalence_threshold']:g}% of people"
    if "n_prevalent" in own:
        lines = [f"An effect in {threshold}: {own['n_prevalent']} of {own['n_cells']} cells"]
    else:
        lines = [
            f"An effect in anybody: p = {own['p_value']:.3g}; "
            f"in {threshold}: p = {own['p_prevalence']:.3g}"
        ]
    if not math.isnan(own["lower_bound"]):
        lines.append(
            f"Prevalence is above {own['lower_bound']:.2f}{' in the best cell' * ('peak' in own)} "
            f"at α = {settings['alpha']:g}; perfect data would give {own['greatest_bound']:.2f}"
        )
    return lines


def _posterior(own: Figures, settings: Figures, where: str) -> list[str]:
    mass = f"{100 * settings['credibility']:g}%"
    lines = [
        f"{own['n_significant']:.0f} of {settings['n_participants']} participants are "
        f"significant{where} at p ≤ {settings['alpha']:g}",
        f"Prevalence {own['prevalence']:.2f} ({mass} interval {own['interval_low']:.2f} to "
        f"{own['interval_high']:.2f}); log odds that it exceeds "
        f"{settings['prevalence_threshold']:g}: {own['log_odds']:.3g}",
    ]
    if settings["n_against"]:
        lines.append(
            f"Against {own['n_significant_against']:.0f} of {settings['n_against']}: difference "
            f"{own['difference']:z.2f} ({mass} interval {own['difference_low']:z.2f} to "
            f"{own['difference_high']:z.2f}), positive with probability "
            f"{own['probability_greater']:.3f}"
        )
    return lines


def _null(result: GroupResult) -> str:
    settings = result.settings
    if result.method == "bayesian":
        return f"each participant's own; sensitivity {settings['sensitivity']:g}, uniform prior"
    count = settings["n_permutations"]
    drawn = (
        f"all {count}" if settings["exhaustive"] else f"{count} (seed {settings['random_state']})"
    )
    if result.method == "sign-flip":
        return f"{drawn} sign flips of score minus chance"
    exact = "all combinations of the participants' permutations"
    return f"{exact}; corrected with {drawn} of them" if count else exact


def _correction(settings: Figures) -> str:
    text = map_wording.CORRECTIONS.get(settings.get("correction", ""), "")
    threshold = settings.get("cluster_threshold")
    return text if threshold is None else f"{text}; clusters form above t = {threshold:.3g}"
