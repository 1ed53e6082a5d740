"""A model and its tuning, from the "estimator" of a result's settings."""

import math
from typing import Any

from foldwise import _core
from foldwise.results.words import Settings, joined, metric_name

_ROWS_FOR_GENERALIZED = 32  # to a feature, from which leave-one-out takes all leverages as equal
_EQUAL = "with all classes weighted equally"
_WITHIN = "within each training set"
_INNER = "in up to five inner folds of each training set"
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_NORMALIZERS = {
    "unit-gain": "unit gain for the modified pattern",
    "keep": "the original normalizer",
    "least-squares": "a normalizer fitted by least squares",
}


def model_sentences(settings: Settings, metric: str) -> list[str]:
    estimator = settings["estimator"]
    if "covariance" not in estimator:
        return [f"the model was {_model(estimator)}", _tuning(settings, metric)]
    base, searched = estimator["base"], settings["searched"]
    sentences = [
        f"the model was {_model(base) if base else 'least-squares regression'}, modified post hoc "
        "(van Vliet & Salmelin, 2020): its weights were decomposed into covariance, pattern and "
        f"normalizer (Haufe et al., 2014) and reassembled with {_modifications(estimator)}",
        _tuning(settings | {"estimator": base}, metric) if base else "",
    ]
    if searched:
        where = _by_scheme(settings, _INNER, f"by leave-one-out {_WITHIN}")
        kept = "well-scoring settings were averaged" if estimator["average"] else "best was kept"
        sentences.append(
            f"the modifiers' {joined(searched)} {'were' if searched[1:] else 'was'} tuned {where}, "
            f"for the correlation of held-out outputs with the target, and the {kept}"
        )
    return sentences


def _model(estimator: dict[str, Any]) -> str:
    def fixed(name: str) -> str:
        values = _values(estimator[name])
        return f" ({name} = {values[0]:g})" if len(values) == 1 else ""

    match estimator["name"]:
        case "LDA" if estimator["shrinkage"] in ("auto", None):
            return (
                "linear discriminant analysis with equal priors, its covariance shrunk toward a "
                "scaled identity by an amount estimated from the training features without their "
                "labels (Ledoit & Wolf, 2004)"
            )
        case "LDA":
            return (
                "linear discriminant analysis with equal priors, its covariance shrunk toward a "
                f"scaled identity{fixed('shrinkage')}"
            )
        case "Ridge":
            return f"ridge regression{fixed('alpha')}"
        case "Logistic":
            return f"L2-penalised logistic regression{fixed('C')}, {_EQUAL}"
        case "NaiveBayes":
            return "Gaussian naive Bayes with equal priors"
        case "SVM":
            rbf = f"an RBF-kernel (gamma = {estimator['gamma']})"
            weights = estimator["class_weight"]
            named = {"balanced": _EQUAL, None: "with all samples weighted equally"}
            return (
                f"{rbf if estimator['kernel'] == 'rbf' else 'a linear'} support vector machine"
                f"{fixed('C')}, {named.get(weights, f'with the class weights {weights}')}"
            )
    return f"the estimator {estimator['name']}"


def _values(given: Any) -> list[float]:
    return given if isinstance(given, list) else [] if given is None else [given]


def _tuning(settings: Settings, metric: str) -> str:
    name = settings["tuned"]
    if not name:
        return ""
    judge = metric_name(metric) if settings["classes"] else "squared error"
    if name != "relative_alpha":
        values = joined([f"{value:g}" for value in settings["estimator"][name]])
        return f"the parameter {name} was chosen among {values} by {judge} {_INNER}"
    fewest = min(settings.get("neighborhood_sizes", [settings["n_features"]]))
    closed = f"by the leave-one-out squared error {_WITHIN}" + (
        f" (by generalised cross-validation from {_ROWS_FOR_GENERALIZED} samples per feature)"
        * (settings["n_samples"] >= _ROWS_FOR_GENERALIZED * fewest)
    )
    how = _by_scheme(settings, f"by {judge} {_INNER}", closed)
    grid = penalty_grid(_core.relative_penalties())
    return f"the penalty was chosen among {grid} times the mean eigenvalue of XᵀX, {how}"


def _by_scheme(settings: Settings, in_folds: str, in_closed_form: str) -> str:
    """The phrase for what the core did. Of a result that does not tell, neither is claimed."""
    return {True: in_folds, False: in_closed_form, None: _WITHIN}[settings.get("inner_folds")]


def penalty_grid(values: list[float]) -> str:
    """For a grid whose ends are powers of ten."""
    low, high = (f"{math.log10(end(values)):.0f}".translate(_RAISED) for end in (min, max))
    return f"{len(values)} values, from 10{low} to 10{high}"


def _modifications(estimator: dict[str, Any]) -> str:
    covariance, pattern = estimator["covariance"], estimator["pattern"]
    return joined(
        [
            f"the covariance {covariance}" if covariance else "the empirical covariance",
            f"the pattern modified by {' then '.join(pattern)}" if pattern else "its own pattern",
            _NORMALIZERS.get(estimator["normalizer"], "a normalizer given by the user"),
        ]
    )
