"""A decoding in words."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from foldwise.results.words import (
    LESS_IS_BETTER,
    LEVEL,
    Settings,
    clauses,
    fold_scheme,
    listed,
    metric_title,
    number,
    too_few,
)

if TYPE_CHECKING:
    from foldwise.decoding.result import Decoded, DecodingResult

_MODELS = {
    "lda": "shrinkage LDA",
    "ridge": "ridge regression",
    "logistic": "logistic regression (C = 1)",
    "svm": "linear SVM (C = 1)",
    "naive-bayes": "Gaussian naive Bayes",
}
_RELABELINGS = {
    "rows": "permutations of the samples",
    "rows_within_folds": "permutations inside each fold",
    "rows_within_groups": "permutations inside each group",
    "groups": "permutations of whole groups",
    "blocks": "permutations of whole blocks",
    "shifts": "circular shifts of the labels",
    "surrogates": "surrogates with the target's own spectrum",
}


def title(result: Decoded) -> str:
    target = listed(result.settings["target"])
    if result.classes is None:
        return f"Decoding {target}"
    if result.positive_class is None:
        return f"Decoding {target}: {len(result.classes)} classes"
    return f"Decoding {target}: {result.positive_class} (positive) against {result.classes[0]}"


def subject(settings: Settings) -> tuple[str, str]:
    """What was decoded, and a clause on the confounds."""
    target, confounds = listed(settings["target"]), listed(settings["confounds"])
    named = "the target" if target == "target" else f"“{target}”"
    return named, f", after controlling for {confounds}" * bool(confounds)


def verdict(result: DecodingResult) -> str:
    """By the first metric."""
    metric, own = next(iter(result.figures().items()))
    target, controlled = subject(result.settings)
    if math.isnan(own["p_value"]):
        return f"The score was not tested, so it does not show whether {target} can be decoded"
    if own["p_value"] <= LEVEL:
        gain = (own["score"] - own["chance"]) * (-1 if metric in LESS_IS_BETTER else 1)
        if gain <= 0:
            return f"The score for {target} beats its null{controlled}, but not chance"
        return f"These data predict {target} better than luck would explain{controlled}"
    if too_few(result.settings):
        return f"There were too few relabellings to show whether {target} can be decoded"
    text = f"There is no evidence that these data predict {target}{controlled}"
    if own["p_worse"] <= LEVEL / 2:
        text += ". The score is even worse than luck would explain, so audit the design"
    return text


def answers(result: DecodingResult) -> list[str]:
    """A sentence for each metric."""
    lines = []
    for metric, own in result.figures().items():
        line = f"{metric_title(metric)} {number(own['score'])} (chance {number(own['chance'])}"
        if math.isnan(own["p_value"]):
            lines.append(f"{line})")
        else:
            line += f", null mean {number(own['null_mean'])}), p = {own['p_value']:.3g}"
            poor = f"; for a score this poor or poorer, p = {own['p_worse']:.3g}"
            lines.append(line + poor * (own["p_worse"] < own["p_value"]))
    return lines


def methods(result: Decoded) -> dict[str, str]:
    """What was done, under short headings."""
    settings = result.settings
    undetermined = any(f.code == "confounds-determine-target" for f in result.findings)
    return {
        "Samples": _samples(settings),
        "Features": _features(settings),
        "Confounds": _confounds(settings),
        "Model": _model(settings),
        "Folds": _folds(settings),
        "Null": "none: see the finding" if undetermined else _null(settings),
    }


def _samples(settings: Settings) -> str:
    groups = f" in {settings['n_groups']} groups" if settings["n_groups"] else ""
    return clauses(
        f"{settings['n_samples']}{groups}",
        (settings["n_dropped"], "{} left out for a missing target, confound or group"),
        (settings["n_not_chosen"], "{} of other classes or conditions left out"),
        (settings["n_unmatched"], "{} more in the tables had no partner"),
    )


def _features(settings: Settings) -> str:
    share = (settings["select"] or 1) < 1
    selected = settings["select"] and format(settings["select"], ".2%" if share else ".0f")
    return clauses(
        str(settings["n_features"]),
        (settings["n_missing_features"], "{} missing throughout and given no weight"),
        (settings["n_constant_features"], "{} constant and given no weight"),
        (settings["detrended"], "detrended in each run"),
        (settings["scaled_in_runs"], "scaled in each run"),
        (settings["standardize"], "standardised in each fold"),
        (selected, "the best {} selected in each fold"),
    )


def _confounds(settings: Settings) -> str:
    if not settings["confounds"]:
        return "none"
    n_folds = settings["n_folds"] * settings["n_repeats"]
    return clauses(
        f"{listed(settings['confounds'])}, regressed out in each fold",
        (listed(settings["categorical"]), "one column for each value of {}"),
        (settings["n_spline_folds"], f"with splines in {{}} of {n_folds} folds"),
        (settings["regress_target"], "removed from the target too"),
    )


def _model(settings: Settings) -> str:
    tuned = settings["tuned"] and settings["tuned"].replace("relative_alpha", "penalty")
    return clauses(
        str(_MODELS.get(settings["model"], settings["model"])),
        (tuned, "{} tuned in each fold's training rows"),
        (", ".join(settings.get("searched", [])), "{} tuned in each fold's training rows"),
        (settings["pseudo_trials"] > 1, f"on means of {settings['pseudo_trials']} samples"),
    )


def _folds(settings: Settings) -> str:
    return clauses(
        fold_scheme(settings),
        (settings["n_repeats"] > 1, f"repeated {settings['n_repeats']} times"),
        (any(settings["pooled"]), "pooled, as some are too small for a score of their own"),
    )


def _null(settings: Settings) -> str:
    if not settings["n_permutations"]:
        if settings["exhaustive"]:
            return "none: the design allows no other labelling"
        return "none; ask for a p-value with n_permutations=1000"
    count = f"{'all ' * settings['exhaustive']}{settings['n_permutations']}"
    return clauses(
        f"{count} {_RELABELINGS[settings['relabeling']]}",
        (settings["conditional"], "drawn given the confounds"),
        (
            settings["confounds"] and not settings["conditional"],
            "relies on the confound regression",
        ),
        (settings["split_afresh"], "each split afresh"),
        (True, f"seed {settings['random_state']}"),
    )
