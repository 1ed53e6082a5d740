"""The methods of a decoding, a map, an audit and a simulation."""

from __future__ import annotations

from typing import TYPE_CHECKING

from foldwise.methods import design
from foldwise.methods.models import model_sentences
from foldwise.results.words import Settings, counted, joined, metric_name

if TYPE_CHECKING:
    from foldwise.auditing.result import AuditResult
    from foldwise.decoding.map_result import MapResult
    from foldwise.decoding.result import DecodingResult
    from foldwise.results.base import Result

_RELABELINGS = {
    "rows": "the target was permuted freely among the samples",
    "rows_within_folds": "the target was permuted within each fold",
    "rows_within_groups": "the target was permuted within each group",
    "groups": "the targets of whole groups were permuted",
    "blocks": "the targets of whole blocks were permuted",
    "shifts": "the labels were shifted circularly in time",
    "surrogates": "the target was replaced by a surrogate with its own values and spectrum",
}
_INSIDE_GROUPS = ("blocks", "shifts", "surrogates")
_MOST_CLASSES = 12


def of_decoding(result: Result, settings: Settings) -> list[str]:
    """`settings` are those of a decoding that `result` is, or is built on."""
    return [
        *_data(settings),
        *_scoring(result, settings),
        *_null(result, settings),
    ]


def of_single(result: DecodingResult) -> list[str]:
    patterns = (
        "patterns are the regression of the features on the output of a model fitted to all "
        "training samples (Haufe et al., 2014)"
    )
    return [*of_decoding(result, result.settings), patterns * (result.patterns is not None)]


def of_map(result: MapResult) -> list[str]:
    settings = result.settings
    over, (fewest, most) = settings["over"], settings["neighborhood_sizes"]
    sizes = counted(most, "feature") if fewest == most else f"{fewest} to {most:,} features"
    works = {
        "Kriegeskorte et al., 2006": any(word in over for word in ("spheres", "discs")),
        "King & Dehaene, 2014": "train_time" in result.cells.dims,
    }
    over = f"one for {over}" if over.startswith("each ") else over
    cells = "; ".join([over, *(work for work, used in works.items() if used)])
    sentences = [
        *_data(settings),
        f"the decoding was done in each of {counted(int(result.cells.sum()), 'cell')} ({cells}), "
        f"with {sizes} in a cell and the same folds in all",
        *_scoring(result, settings),
        *_null(result, settings),
    ]
    if settings["n_permutations"]:
        control = design.correction(settings, metric_name(settings["metrics"][0]))
        if settings["correction"] == "cluster" and "threshold" not in _given(result, "correction"):
            control += " (set from the 95% quantile of the observed and the first null maps)"
        sentences.append(f"all cells had the same relabellings, and {control}")
    if result.covariance_patterns is not None:
        sentences.append(
            "patterns are the covariance of the features with the output of a model fitted to all "
            "training samples (Haufe et al., 2014)"
        )
    return sentences


def of_audit(result: AuditResult) -> list[str]:
    settings = result.settings
    if settings["has_data"]:
        sentences = of_decoding(result, settings)
        repeated = "on variables of the design, on altered features and on relabelled data"
    else:
        sentences = [
            f"a design for decoding {_target(settings)} from {_samples(settings)} was examined "
            "before there were data",
            _left_out(settings),
            *_scoring(result, settings),
        ]
        repeated = "on variables of the design and on noise"
    sentences.append(f"to audit it, the same analysis was run {repeated} (Görgen et al., 2018)")
    if result.controls is not None and settings["has_data"]:
        names = result.arrays["controlled"]["confound"].to_numpy().tolist()
        sentences.append(
            f"for {joined(names)}, the uncontrolled score was compared with that of the confounds "
            "alone, and with those after regression on all samples, after counterbalancing and "
            "after regression within each fold (Snoek et al., 2019)"
        )
    if result.output_control is not None:
        sentences.append(
            "what the uncontrolled predictions explain of the target was partitioned between them "
            "and the confounds (Dinga et al., 2020), and they were given the partial and full "
            "confounder tests (Spisak, 2022)"
        )
    unchecked = list(dict.fromkeys(code for code, _ in result.unchecked))
    return [
        *sentences,
        f"these checks were not made in full: {joined(unchecked)}" * bool(unchecked),
    ]


def of_simulation(settings: Settings) -> list[str]:
    n_classes, effect = settings["n_classes"], settings["effect"]
    target = {
        None: "a standard normal target",
        "balanced": f"{n_classes} classes of equal size",
        "random": f"labels drawn at random from {n_classes} classes",
    }[settings["labels"]]
    size = "the classes' means were apart by" if settings["labels"] else "the slope had a length of"
    count = "five-fold" if settings["cv"] is None else f"{settings['cv']}-fold"
    folds = {
        "loo": "leave-one-out cross-validation",
        "leave-one-per-class": "cross-validation that held out one sample of each class",
    }.get(settings["cv"], f"{'un' * (not settings['stratify'])}stratified {count} cross-validation")
    if settings["cv"] is None and settings["labels"]:
        folds += " (with fewer folds if a class was too rare)"
    classes = list(range(n_classes)) if settings["labels"] else None
    return [
        f"we simulated {counted(settings['n_datasets'], 'data set')}, each of "
        f"{settings['n_samples']:,} samples with {target} and "
        f"{counted(settings['n_features'], 'independent standard normal feature')}",
        f"in as many further data sets, {size} {effect:g} standard deviations of the noise, over "
        "all features" * bool(effect),
        "features were standardised with the training samples of each fold"
        * settings["standardize"],
        *model_sentences(settings | {"classes": classes, "inner_folds": False}, settings["metric"]),
        f"each data set was scored by {metric_name(settings['metric'])} in {folds}",
        f"power is the share of data sets with the effect that reached p ≤ {settings['alpha']:g} "
        "among the scores of those without" * bool(effect),
    ]


def _given(result: Result, name: str) -> str:
    return str(result.provenance.get("arguments", {}).get(name, ""))


def _is_crossed(result: Result) -> bool:
    return bool(_given(result, "train") or _given(result, "test"))


def _target(settings: Settings) -> str:
    names, classes = settings["target"], settings["classes"]
    target = joined(names) if len(names) <= _MOST_CLASSES else f"{len(names):,} targets"
    target = "the target" if target == "target" else target
    if classes is None:
        return target
    if len(classes) == 2:
        return f"{target} ({classes[1]} versus {classes[0]})"
    named = f": {joined(list(map(str, classes)))}" * (len(classes) <= _MOST_CLASSES)
    return f"{target} ({len(classes)} classes{named})"


def _samples(settings: Settings) -> str:
    text = counted(settings["n_samples"], "sample")
    groups, blocks = settings["groups"], settings["blocks"]
    if settings["n_groups"]:
        text += f" in {counted(settings['n_groups'], 'group')}"
        text += f" (by {groups})" * (groups != "group")
    if blocks:
        text += ", in blocks that were kept whole" + f" (by {blocks})" * (blocks != "block")
    return text


def _left_out(settings: Settings) -> str:
    return design.left_out(
        {
            "without a target, confound or group": settings["n_dropped"],
            "of other classes or conditions": settings["n_not_chosen"],
            "without a partner in the other tables": settings["n_unmatched"],
        }
    )


def _data(settings: Settings) -> list[str]:
    useless = settings["n_missing_features"] + settings["n_constant_features"]
    cleaning = {"linearly detrended": "detrended", "scaled to unit variance": "scaled_in_runs"}
    cleaned = [step for step, key in cleaning.items() if settings[key]]
    return [
        f"we decoded {_target(settings)} from {counted(settings['n_features'], 'feature')} of "
        f"{_samples(settings)}",
        _left_out(settings),
        f"no weight was given to {counted(useless, 'constant or missing feature')}" * bool(useless),
        f"each feature was first {joined(cleaned)} within each run, without the labels"
        * bool(cleaned),
    ]


def _scoring(result: Result, settings: Settings) -> list[str]:
    arguments, select = result.provenance.get("arguments", {}), settings["select"]
    serial = any(finding.code == "serial-rows" for finding in result.findings)
    steps = ["standardised"] * settings["standardize"]
    if select:
        amount = f"{100 * select:g}%" if select < 1 else f"{select:,.0f}"
        steps.append(f"reduced to the {amount} with the greatest F statistic")
    regressed = "each feature and the target were" if settings["regress_target"] else None
    return [
        "neighbouring samples resembled each other in both target and features, and so were "
        "treated as a time series" * serial,
        f"performance was estimated by {design.folds(settings, arguments)}",
        _cross_decoding(arguments) * _is_crossed(result),
        *design.confounds(settings, regressed or "each feature was"),
        f"features were {'then ' * bool(settings['confounds'])}{joined(steps)}, using only the "
        "training samples of each fold" * bool(steps),
        f"random sets of {settings['pseudo_trials']} samples of a class were averaged into "
        "pseudo-trials, separately among training and test samples"
        * (settings["pseudo_trials"] > 1),
        *model_sentences(settings, settings["metrics"][0]),
        *_metrics(settings),
    ]


def _cross_decoding(arguments: dict[str, str]) -> str:
    def side(name: str) -> str:
        given = arguments.get(name)
        if given is None:
            return "the remaining samples"
        if given.startswith("Data(") or (given.startswith("(") and not given[1].isdigit()):
            return "a second data set"
        return f"samples with {given[1:-1]}" if given[0] in "'\"" else "samples chosen by the user"

    return f"models were trained on {side('train')} and tested on {side('test')}"


def _metrics(settings: Settings) -> list[str]:
    sentences = []
    for pooled in dict.fromkeys(settings["pooled"]):
        each = zip(settings["metrics"], settings["pooled"], strict=True)
        names = [name for name, own in each if own == pooled]
        how = ", computed in each fold and then averaged" * (settings["n_folds"] > 1)
        if pooled and how:
            how = ", computed on the pooled predictions of all folds"
            how += " relative to each fold's training mean" * bool({"correlation", "r2"} & {*names})
        verb = "scores were" if names[1:] else "score was"
        sentences.append(f"the {verb} {joined(list(map(metric_name, names)))}{how}")
    return [*sentences, "scores were averaged over the targets" * (len(settings["target"]) > 1)]


def _null(result: Result, settings: Settings) -> list[str]:
    count = settings["n_permutations"]
    if any(finding.code == "confounds-determine-target" for finding in result.findings):
        return ["no p-value was computed, because the confounds all but determine the target"]
    if not count:
        reason = ", because the design allows no other labelling" * settings["exhaustive"]
        return [f"no significance test was made{reason}"]
    in_groups = bool(settings["n_groups"]) and settings["relabeling"] in _INSIDE_GROUPS
    tuned = ", tuning included," * bool(settings["tuned"] or settings["searched"])
    amount = f"all {count:,} other" if settings["exhaustive"] else f"{count:,} random"
    given = "relabellings were drawn in proportion to their likelihood under a model of the target "
    given += "given the confounds (Berrett et al., 2020)"
    if settings["relabeling"] == "surrogates":
        given = "surrogates changed only the noise of a model of the target given the confounds"
    if not settings["conditional"]:
        given = "the relabellings did not depend on the confounds" * bool(settings["confounds"])
    return [
        f"for a one-sided test, the whole analysis{tuned} was repeated with {amount} relabellings, "
        f"in which {_RELABELINGS[settings['relabeling']]}"
        + " within each group" * in_groups
        + " (separately on the training and the test side)" * _is_crossed(result)
        + " and the folds were made afresh" * settings["split_afresh"],
        given,
        "the p-value is the share of all labellings, the true one included, that scored at least "
        "as well as the true one" + " (Phipson & Smyth, 2010)" * (not settings["exhaustive"]),
    ]
