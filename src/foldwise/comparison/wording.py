"""A comparison in words."""

import math
from typing import Any

import pandas as pd

from foldwise.results.words import LEVEL, Words, clauses, listed

TITLES = {
    "redundancy": "Redundancy",
    "unique": "Unique to the model",
    "unique_benchmark": "Unique to the benchmark",
    "synergy": "Synergy",
    "normalized_redundancy": "Normalised redundancy",
    "mi_difference": "Difference in MI",
    "coinformation": "Co-information",
    "similarity": "Similarity",
    "correlation": "Correlation",
    "mi": "MI",
}
MEASURE_TITLES = {
    "iccs": "Iccs",
    "iccs-2019": "Iccs with the 2019 sign rule",
    "iccs-independent": "Iccs for conditionally independent sources",
    "mmi": "minimum mutual information",
    "idep": "Idep",
    "imin": "Imin",
}
_MOST_PAIRS = 10


def estimate_text(value: float, error: float = math.nan) -> str:
    if math.isnan(value):
        return "undefined"
    return f"{value:z.3g}" if math.isnan(error) else f"{value:z.3g} ± {error:.2g}"


def readable(frame: pd.DataFrame) -> pd.DataFrame:
    """Each figure in one column, with its error and p-value."""

    def text(row: Any, name: str) -> str:
        p_value = row.get(f"{name}_p", math.nan)
        estimate = estimate_text(row[name], row.get(f"{name}_se", math.nan))
        return estimate if math.isnan(p_value) else f"{estimate} (p = {p_value:.2g})"

    rows = frame.to_dict("records")
    columns = {TITLES[n]: [text(row, n) for row in rows] for n in TITLES if n in frame}
    return pd.DataFrame(columns, frame.index)


def describe(pairs: pd.DataFrame, models: pd.DataFrame, settings: dict[str, Any]) -> Words:
    scores = [f"{name} {r:z.3f}" for name, r in models["correlation"].items()]
    answers = [f"Correlation with the data: {listed(scores)}"]
    for pair, (model, benchmark) in list(settings["pairs"].items())[:_MOST_PAIRS]:
        share = pairs["normalized_redundancy"][pair]
        of_benchmark = f"{share:z.0%} of the information of {benchmark} is redundant"
        answers.append(f"{pair}: {'no share is defined' if math.isnan(share) else of_benchmark}")
        names = {"redundancy": "Redundant", "unique": f"Only {model}"}
        names |= {"unique_benchmark": f"Only {benchmark}", "synergy": "Synergy"}
        if len(pairs) == 1:
            texts = readable(pairs).iloc[0]
            answers += [f"{title}, in bits: {texts[TITLES[name]]}" for name, title in names.items()]
        else:
            parts = [f"{title} {estimate_text(pairs[name][pair])}" for name, title in names.items()]
            answers[-1] += f". In bits: {'; '.join(own[0].lower() + own[1:] for own in parts)}"
    if len(pairs) > _MOST_PAIRS:
        answers.append(f"{len(pairs) - _MOST_PAIRS} more pairs are in .pairs")
    if (pairs["normalized_redundancy"] > 1).any():
        answers.append(
            "A share passes 100% when the benchmark's unique part is negative, as that of a noisy "
            "copy of the other model is"
        )
    against = f" against {settings['benchmark']}" if settings["benchmark"] else ""
    compared = dict.fromkeys(name for pair in settings["pairs"].values() for name in pair)
    others = [name for name in compared if name != settings["benchmark"]]
    subject = listed(others) if len(others) < 4 else f"{len(others)} models"
    title = f"Comparing {subject}{against}"
    return Words(title, _verdict(pairs, settings), answers, _methods(settings))


def _verdict(pairs: pd.DataFrame, settings: dict[str, Any]) -> str:
    """Of the first pair."""
    (model, benchmark), own = next(iter(settings["pairs"].values())), pairs.iloc[0]
    share = own["normalized_redundancy"]
    if math.isnan(share):
        text = f"“{benchmark}” predicts too little to tell how much of it “{model}” shares"
    else:
        amount = "all" if share >= 1 else "none" if share <= 0 else f"{share:.0%}"
        text = f"“{model}” shares {amount} of what “{benchmark}” predicts"
        text += ", in the median target" * (settings["n_targets"] > 1)
    if "unique_p" in own:
        unique = {model: own["unique_p"], benchmark: own["unique_benchmark_p"]}
        adding = [f"“{name}”" for name, p_value in unique.items() if p_value <= LEVEL]
        who = "Each" if adding[1:] else f"Only {adding[0]}" if adding else "Neither"
        text += f". {who} is shown to predict something that the other does not"
    return text + f". That is the first of {len(pairs)} pairs" * (len(pairs) > 1)


def _methods(settings: dict[str, Any]) -> dict[str, str]:
    n_conditions, n_folds = settings["n_conditions"], settings["n_folds"]
    folds = f" in {n_folds} folds" * (n_folds > 1)
    samples = f"pairs of {n_conditions} conditions" if n_conditions else f"held out{folds}"
    methods = {
        "Samples": clauses(
            f"{settings['n_samples']} {samples}", (settings["n_dropped"], "{} left out")
        ),
        "Measure": clauses(
            MEASURE_TITLES[settings["measure"]],
            (settings["copula"], "Gaussian copula" + " inside each fold" * (n_folds > 1)),
            (settings["wrong_sign"] == "keep", "blind to the sign of a prediction"),
        ),
    }
    if settings["n_targets"] > 1:
        methods["Targets"] = f"{settings['n_targets']}; figures are means, and shares are medians"
    if settings["n_blocks"]:
        units = "conditions" if n_conditions else "consecutive samples"
        methods["Errors"] = f"jackknife over {settings['n_blocks']} blocks of {units}"
    kind = "permutations of the conditions" if n_conditions else "circular shifts of the data"
    methods["Null"] = (
        f"{settings['n_permutations']} {kind} (seed {settings['random_state']})"
        + ", widened for cross-validation" * settings["cross_validated"]
        if settings["n_permutations"]
        else "none; ask with n_permutations=1000"
    )
    return methods
