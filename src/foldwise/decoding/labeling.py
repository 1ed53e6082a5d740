"""From the core's result to a `DecodingResult` with named axes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

import foldwise
from foldwise import _core
from foldwise.decoding.result import DecodingResult
from foldwise.design.dataset import Dataset
from foldwise.design.options import sign_of
from foldwise.design.study import CodedStudy
from foldwise.findings import Finding, as_findings
from foldwise.layout import storable
from foldwise.models.choice import ChosenModel, search_table
from foldwise.results.labels import labeled_array, pair_labels, sample_labels


@dataclass(frozen=True)
class Request:
    """What `decode` gave the core."""

    data: Dataset
    study: CodedStudy
    model: ChosenModel
    options: Any
    metric_names: list[str]
    several_metrics: bool
    keep_null: bool


def label_result(core: Any, request: Request) -> DecodingResult:
    names = request.metric_names or [core.metrics[0].metric.name]
    arrays = {**_scores(core, request, names), **_held_out(core, request)}
    arrays["fold_roles"] = fold_roles(core, request)
    if len(request.model.settings) > 1:
        tuned = [request.model.settings[k] for k in core.settings]
        arrays["tuned"] = labeled_array(tuned, fold_axis(core))
    arrays |= linear_arrays(core, request)
    if core.linear is not None and core.linear.modification is not None:
        arrays |= _modification(core.linear.modification, arrays["weights"], request)
    return DecodingResult(arrays, read_findings(core, request), read_settings(core, request, names))


def _modification(change: Any, weights: xr.DataArray, request: Request) -> dict[str, xr.DataArray]:
    layout, arrays = request.data.layout, {}
    for name in ("base_patterns", "modified_patterns"):
        values = np.zeros((len(change.normalizer), layout.n_features))
        values[:, change.columns] = getattr(change, name)
        arrays[name] = weights.copy(data=layout.unflatten(values).reshape(weights.shape))
    if request.model.searched:
        table = search_table(change, request.model.parameters)
        arrays["search"] = labeled_array(table, {"setting": table.index, "quantity": table.columns})
    return arrays


def linear_arrays(core: Any, request: Request) -> dict[str, xr.DataArray]:
    if core.linear is None:
        return {}
    leading = output_axis(request, pairwise=core.linear.pairwise)
    layout, outputs = request.data.layout, slice(None) if leading else 0
    weights = layout.label(np.array(core.linear.weights)[outputs], leading)
    patterns = layout.unflatten(np.array(core.linear.patterns)[outputs])
    return {"weights": weights, "patterns": weights.copy(deep=False, data=patterns)}


def read_findings(core: Any, request: Request) -> list[Finding]:
    return as_findings(request.data.notes, core.planned.findings)


def fold_axis(core: Any) -> dict[str, Any]:
    return {"fold": np.arange(len(core.folds)) + 1}


def sample_axis(core: Any, request: Request) -> dict[str, Any]:
    return {"sample": sample_labels(request.data.index[core.tested])}


def output_axis(request: Request, *, pairwise: bool = False) -> dict[str, Any]:
    """The axis of a model's outputs, or nothing if it has just one."""
    classes, targets = request.study.classes, request.data.target.columns
    if classes is None:
        return {"target": targets} if len(targets) > 1 else {}
    if len(classes) == 2:
        return {}
    if pairwise:
        return {"pair": pair_labels(classes)}
    return {"class": classes}


def _scores(core: Any, request: Request, names: list[str]) -> dict[str, xr.DataArray]:
    metrics = core.metrics

    def stacked(field: str, axes: dict[str, Any], signed: bool = True) -> xr.DataArray:
        signs = [sign_of(name) if signed else 1 for name in names]
        values = [sign * getattr(one, field) for sign, one in zip(signs, metrics, strict=True)]
        if request.several_metrics:
            return labeled_array(values, {"metric": names, **axes})
        return labeled_array(values[0], axes)

    arrays = {field: stacked(field, {}) for field in ("score", "chance", "null_mean")}
    arrays |= {field: stacked(field, {}, signed=False) for field in ("p_value", "p_worse")}
    arrays["fold_scores"] = stacked("fold_scores", fold_axis(core))
    if request.keep_null:
        arrays["null"] = stacked("null", {"permutation": np.arange(len(metrics[0].null)) + 1})
    if request.study.classes is None:
        arrays["target_scores"] = stacked("target_scores", {"target": request.data.target.columns})
    return arrays


def _held_out(core: Any, request: Request) -> dict[str, xr.DataArray]:
    samples = sample_axis(core, request)
    axis = output_axis(request)
    outputs = labeled_array(core.outputs if axis else core.outputs[:, 0], samples | axis)
    classes = request.study.classes
    if classes is None:
        return {"predictions": outputs}
    return {
        "predictions": labeled_array(storable(classes)[core.predicted_classes], samples),
        "decision_values": outputs,
        "confusion": labeled_array(core.confusion, {"true": classes, "predicted": classes}),
    }


def fold_roles(core: Any, request: Request) -> xr.DataArray:
    folds, rows = core.folds, core.planned.plan.rows
    roles: NDArray[np.int8] = np.zeros((len(folds), len(request.data.index)), np.int8)
    for role, fold in zip(roles, folds, strict=True):
        role[rows[fold.split.train]] = 1
        role[rows[fold.split.test]] = 2
    return labeled_array(roles, fold_axis(core) | {"row": np.arange(roles.shape[1])})


def read_settings(core: Any, request: Request, names: list[str]) -> dict[str, Any]:
    data, plan, steps = request.data, core.planned.plan, request.options.preprocessing
    classes, confounds = request.study.classes, plan.study.confounds
    n_samples = len(plan.rows)
    surrogates = plan.relabelings.kind == _core.RelabelingKind.surrogates
    return {
        "foldwise": foldwise.__version__,
        "target": [str(name) for name in data.target.columns],
        "classes": None
        if classes is None
        else storable(classes).astype(_json_type(classes)).tolist(),
        "model": request.model.name,
        "estimator": request.model.estimator,
        "tuned": request.model.tuned if len(request.model.settings) > 1 else None,
        "searched": request.model.searched,
        "inner_folds": plan.needs_inner_folds(request.model.core),
        "metrics": names,
        "pooled": [metric.pooled for metric in core.metrics],
        "n_samples": n_samples,
        "n_dropped": len(data.index) - n_samples - request.study.n_not_chosen,
        "n_not_chosen": request.study.n_not_chosen,
        "n_unmatched": data.n_unmatched,
        "n_features": data.layout.n_features,
        "n_missing_features": core.planned.n_missing_features,
        "n_constant_features": core.planned.n_constant_features,
        "confounds": confounds.names,
        "categorical": [
            name
            for name, kind in zip(confounds.names, confounds.kinds, strict=True)
            if kind == _core.ConfoundKind.category
        ],
        "confound_model": steps.confound_model.name,
        "n_spline_folds": sum(fold.uses_splines for fold in core.folds),
        "regress_target": steps.regress_target,
        "n_groups": len(plan.study.groups.names),
        "groups": None if data.groups is None else str(data.groups.name),
        "blocks": None if data.blocks is None else str(data.blocks.name),
        "detrended": plan.detrended,
        "scaled_in_runs": plan.scaled_in_runs,
        "standardize": steps.standardize,
        "select": steps.select or None,
        "pseudo_trials": steps.pseudo_trials,
        "folds": plan.folds.kind.name,
        "n_folds": len(core.folds) // plan.folds.n_repeats,
        "n_repeats": plan.folds.n_repeats,
        "n_permutations": plan.relabelings.count,
        "relabeling": plan.relabelings.kind.name if plan.relabelings.count else None,
        "conditional": plan.relabelings.conditional or (surrogates and bool(confounds.names)),
        "exhaustive": plan.relabelings.exhaustive,
        "split_afresh": plan.relabelings.carries_folds,
        "random_state": request.options.seed,
    }


def _json_type(labels: pd.Index) -> Any:
    kind = storable(labels).dtype
    return kind if kind.kind in "fiub" else str
