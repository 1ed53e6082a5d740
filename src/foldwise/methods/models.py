"""A model and its tuning, from the "estimator" of a result's settings."""

from typing import Any

from foldwise.results.words import Settings, joined, metric_name

_ROWS_FOR_GENERALIZED = 32  # to a feature, from which leave-one-out takes all leverages as equal
_EQUAL = "with all classes weighted equally"
_INNER = "in up to five inner folds of each training set"
_NORMALIZERS = {
    "unit-gain": "unit gain for the modified pattern",
    "keep": "the original normalizer",
    "least-squares": "a normalizer fitted by least squares",
}


def model_sentences(settings: Settings, metric: str, *, independent: bool) -> list[str]:
    """With `independent` rows, from which nothing else is learned, tuning has closed forms."""
    estimator = settings["estimator"]
    if "covariance" not in estimator:
        return [f"the model was {_model(estimator)}", _tuning(settings, metric, independent)]
    base, searched = estimator["base"], settings["searched"]
    sentences = [
        f"the model was {_model(base) if base else 'least-squares regression'}, modified post hoc "
        "(van Vliet & Salmelin, 2020): its weights were decomposed into covariance, pattern and "
        f"normalizer (Haufe et al., 2014) and reassembled with {_modifications(estimator)}",
        _tuning(settings | {"estimator": base}, metric, False) if base else "",
    ]
    if searched:
        one_output = len(settings["classes"] or ()) <= 2 and len(settings["target"]) == 1
        closed = independent and one_output and estimator["has_closed_form"]
        where = "by leave-one-out within each training set" if closed else _INNER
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


def _tuning(settings: Settings, metric: str, independent: bool) -> str:
    name = settings["tuned"]
    if not name:
        return ""
    judge = metric_name(metric) if settings["classes"] else "squared error"
    if name != "relative_alpha":
        values = joined([f"{value:g}" for value in settings["estimator"][name]])
        return f"the parameter {name} was chosen among {values} by {judge} {_INNER}"
    how = f"by {judge} {_INNER}"
    if independent:
        fewest = min(settings.get("neighborhood_sizes", [settings["n_features"]]))
        how = "by the leave-one-out squared error within each training set" + (
            f" (by generalised cross-validation from {_ROWS_FOR_GENERALIZED} samples per feature)"
            * (settings["n_samples"] >= _ROWS_FOR_GENERALIZED * fewest)
        )
    return (
        "the penalty was chosen among 17 values, from 10⁻⁵ to 10³ times the mean eigenvalue of "
        f"XᵀX, {how}"
    )


def _modifications(estimator: dict[str, Any]) -> str:
    covariance, pattern = estimator["covariance"], estimator["pattern"]
    return joined(
        [
            f"the covariance {covariance}" if covariance else "the empirical covariance",
            f"the pattern modified by {' then '.join(pattern)}" if pattern else "its own pattern",
            _NORMALIZERS.get(estimator["normalizer"], "a normalizer given by the user"),
        ]
    )
