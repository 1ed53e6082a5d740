"""The methods of encoding models, of their comparison, and of an explanation of a decoding."""

import re

from foldwise import _core
from foldwise.methods import design
from foldwise.methods.decoding import of_decoding
from foldwise.methods.models import penalty_grid
from foldwise.results.base import Result
from foldwise.results.words import Settings, counted, joined, metric_name

_ICCS = "the common change in surprisal"
_MEASURES = {
    "iccs": f"{_ICCS} (Iccs; Ince, 2017)",
    "iccs-2019": f"{_ICCS} (Iccs; Ince, 2017), without a test of the joint term's sign",
    "iccs-independent": f"{_ICCS} (Iccs; Ince, 2017), for conditionally independent sources",
    "mmi": "the minimum mutual information (Barrett, 2015)",
    "idep": "dependency constraints (Idep; Kay & Ince, 2018)",
    "imin": "the minimum specific information (Imin)",
}
_MOST_NAMES = 12


def of_encoding(result: Result) -> list[str]:
    settings, arguments = result.settings, result.provenance.get("arguments", {})
    spaces = joined(
        [f"{name} ({counted(len(own), 'feature')})" for name, own in settings["features"].items()]
    )
    targets = counted(settings["n_targets"], "response")
    subject = f"predicted {targets} from {'each of ' * (len(settings['features']) > 1)}{spaces}"
    if settings["direction"] == "backward":
        subject = f"reconstructed {counted(settings['n_targets'], 'stimulus feature')} from the "
        subject += spaces
    trials = f" in {settings['n_trials']:,} trials" * (settings["n_trials"] > 1)
    joint = [name for name, own in settings["models"].items() if len(own) > 1]
    band = re.search(r"\bband=[(\[]([^)\]]+)", arguments.get("responses", ""))
    has_gap = settings["gap"] and settings["folds"] in ("contiguous", "custom")
    return [
        f"the recordings were first filtered to the band ({band[1]}) Hz, by a zero-phase "
        "Butterworth filter of order 4"
        if band
        else "",
        f"we {subject} by ridge regression, on {settings['n_samples']:,} samples{trials}",
        design.left_out({"with a missing response, confound or group": settings["n_dropped"]}),
        _lags(settings),
        f"we also fitted {joined(joint)} jointly, by banded ridge regression with a penalty for "
        "each feature space (Nunez-Elizalde et al., 2019)" * bool(joint),
        f"performance was estimated by {design.folds(settings, arguments)}"
        + f", with {counted(settings['gap'], 'sample')} beside each tested span left out of "
        "training" * bool(has_gap),
        *design.confounds(settings, "features and responses were"),
        "predictors were standardised, using only the training samples of each fold"
        * settings["standardize"],
        _penalty(settings, bool(joint)),
        f"each target's score was the {metric_name(settings['metric'])} of its held-out "
        "prediction, computed in each fold and then averaged",
        "no significance test was made",
    ]


def _lags(settings: Settings) -> str:
    lags, rate = settings["lags"], settings["sfreq"]
    in_trials: bool = settings["n_trials"] > 1
    if not lags:
        return ""
    unit = f"s (sampled at {rate:g} Hz)" if rate else "samples"
    span = " to ".join(dict.fromkeys(f"{lag:z.4g}" for lag in (lags[0], lags[-1])))
    return (
        f"the model had {counted(len(lags), 'lag')} of the response behind the stimulus, {span} "
        f"{unit}" + ", which never crossed trials" * in_trials
    )


def _penalty(settings: Settings, has_joint: bool) -> str:
    alphas = settings["alphas"]
    how = "by squared error in up to five inner folds of each training set"
    if alphas is not None and len(alphas) == 1:
        mixed = f", and its division among the feature spaces was chosen for each target {how}"
        return f"the penalty was alpha = {alphas[0]:g}{mixed * has_joint}"
    if alphas is None:
        grid = penalty_grid(_core.relative_alphas(_core.Metric[settings["metric"]]))
        among = f"{grid} times the predictors' total variance"
    else:
        among = f"{len(alphas)} values from {min(alphas):g} to {max(alphas):g}"
    mixed = ", with its division among the feature spaces," * has_joint
    return f"each target's penalty{mixed} was chosen among {among}, {how}"


def of_comparison(settings: Settings) -> list[str]:
    n_conditions, n_folds, pairs = settings["n_conditions"], settings["n_folds"], settings["pairs"]
    named = "; ".join(pairs) if len(pairs) <= _MOST_NAMES else f"{len(pairs):,} pairs"
    targets = f", for each of {settings['n_targets']:,} targets" * (settings["n_targets"] > 1)
    samples = f"{settings['n_samples']:,} samples" + f" in {n_folds} folds" * (n_folds > 1)
    if n_conditions:
        samples = f"the dissimilarities of {settings['n_samples']:,} pairs of conditions"
    units = "conditions" if n_conditions else "consecutive samples"
    return [
        f"we compared the predictions of models ({named}) on {samples}{targets}",
        design.left_out({"without a prediction or an observation": settings["n_dropped"]}),
        "the information that each pair of predictions carried about the observed data was "
        "decomposed into redundant, unique and synergistic parts (Williams & Beer, 2010; Daube et "
        f"al., 2019), with redundancy measured by {_MEASURES[settings['measure']]}",
        f"all variables were transformed to normal scores{' within each fold' * (n_folds > 1)} "
        "(Gaussian copula; Ince et al., 2017)"
        if settings["copula"]
        else "the variables were taken as jointly Gaussian",
        "the decomposition was applied to the mean of the folds' correlations" * (n_folds > 1),
        "a model whose correlation with the data was negative was credited with no information of "
        "its own" * (settings["wrong_sign"] == "zero"),
        f"standard errors came from a jackknife over {settings['n_blocks']} blocks of {units}"
        * bool(settings["n_blocks"]),
        *_comparison_null(settings),
    ]


def _comparison_null(settings: Settings) -> list[str]:
    if not settings["n_permutations"]:
        return ["no significance test was made"]
    kind = "circular shifts of the observed data within each trial"
    if settings["n_conditions"]:
        kind = "permutations of the conditions"
    return [
        f"one-sided p-values came from {settings['n_permutations']:,} {kind}"
        + ", with the null widened for the dependence between cross-validation folds"
        * settings["cross_validated"],
        "an atom also had to pass the tests of the correlations that it implies",
        "the family-wise error over the targets, but not over the pairs, was controlled by the "
        "null distribution of the maximum (Nichols & Holmes, 2002)" * (settings["n_targets"] > 1),
    ]


def of_explanation(result: Result) -> list[str]:
    settings = result.settings
    outputs = "were modelled as Gaussian within each class, with one covariance"
    if settings["n_bins"]:
        outputs = f"were counted in {settings['n_bins']} equally filled bins"
        if len(settings["classes"]) > 2:
            outputs = "were counted by the class that they predicted"
    undecoded = [f"the {name} response" for name in settings["undecoded"]]
    return [
        *of_decoding(result, settings["decoding"]),
        "the same decoding, in the same folds, was applied to a low-level model's prediction of "
        "these features",
        "the information that the two decoders' held-out outputs carried about the class was "
        "decomposed into redundant, unique and synergistic parts (Williams & Beer, 2010; Daube et "
        f"al., 2019), with redundancy measured by {_MEASURES[settings['measure']]}",
        f"having a single feature, {joined(undecoded)} took the place of that output"
        * bool(undecoded),
        f"the outputs {outputs}",
        f"standard errors came from a jackknife over {settings['n_blocks']} blocks of consecutive "
        "samples",
        "by foldwise's own criteria, a decoding counted as unexplained if regressing out the "
        "prediction within classes left more than 20% of the classes' separation, and reliably "
        f"more than none (α = {settings['alpha']:g}); and otherwise as explained if at most 30% "
        "was left and at least 80% of the measured information was redundant",
    ]
