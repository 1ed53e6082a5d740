"""An encoding result in words."""

from typing import Any

import pandas as pd

from foldwise.results.words import (
    Settings,
    Words,
    clauses,
    fold_scheme,
    listed,
    metric_name,
    number,
)


def place(axis: Any, label: Any) -> str:
    if isinstance(label, str):
        return str(label)
    return f"{axis} {label:.6g}" if isinstance(label, float) else f"{axis} {label}"


def describe(scores: pd.DataFrame, settings: Settings) -> Words:
    count, metric = settings["n_targets"], metric_name(settings["metric"])
    answers = [
        f"{model}: {metric} {number(own['mean'])}"
        + (f" on average, and {number(own['best'])} at best ({own['best_at']})" * (count > 1))
        for model, own in scores.iterrows()
    ]
    verb = "Encoding" if settings["direction"] == "forward" else "Reconstructing"
    title = f"{verb} {count} target{'s' * (count > 1)} from {listed(list(settings['features']))}"
    return Words(title, _verdict(scores["mean"].dropna(), metric), answers, _methods(settings))


def _verdict(means: pd.Series, metric: str) -> str:
    if means.empty or means.max() <= 0:
        return "On average, no model predicts the held-out data better than chance"
    best = f"“{means.idxmax()}” predicts the held-out data{' best' * (len(means) > 1)}"
    return f"{best}, with a mean {metric} of {number(means.max())} (not tested)"


def _methods(settings: Settings) -> dict[str, str]:
    lags, alphas = settings["lags"], settings["alphas"]
    unit = "s" if settings["sfreq"] else "samples"
    trials = f" in {settings['n_trials']} trials" * (settings["n_trials"] > 1)
    fixed = alphas is not None and len(alphas) == 1
    return {
        "Samples": clauses(
            f"{settings['n_samples']}{trials}",
            (settings["n_dropped"], "{} left out for a missing response, confound or group"),
        ),
        "Features": clauses(
            listed([f"{name} ({len(own)})" for name, own in settings["features"].items()]),
            (lags, lags and f"at {len(lags)} lags from {lags[0]:.4g} to {lags[-1]:.4g} {unit}"),
            (settings["standardize"], "standardised in each fold"),
        ),
        "Confounds": clauses(
            f"{listed(settings['confounds'])}, regressed out of both sides in each fold",
            (settings["n_spline_folds"], f"with splines in {{}} of {settings['n_folds']} folds"),
        )
        if settings["confounds"]
        else "none",
        "Model": clauses(
            f"ridge regression with alpha = {alphas[0]:g}" if fixed else "ridge regression",
            (not fixed, "a penalty for each target, tuned in each fold's training rows"),
            (len(settings["models"]) > len(settings["features"]), "banded in joint models"),
        ),
        "Folds": clauses(
            fold_scheme(settings),
            (
                settings["folds"] in ("contiguous", "custom") and settings["gap"],
                "a gap of {} samples",
            ),
        ),
    }
