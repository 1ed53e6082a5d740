"""The `encode` function."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

import foldwise
from foldwise import _core
from foldwise.arguments import choose
from foldwise.chunks.courier import courier_for
from foldwise.chunks.work import Encoding
from foldwise.design.folds import read_folds
from foldwise.design.options import CONFOUND_MODELS, read_seed
from foldwise.design.study import code_confounds, code_division
from foldwise.encoding.inputs import Inputs, read_inputs
from foldwise.encoding.options import LagWindow, read_lags, read_models, ridge_options
from foldwise.encoding.result import EncodingResult
from foldwise.errors import InputError
from foldwise.findings import as_findings
from foldwise.io.samples import Samples
from foldwise.layout import Layout
from foldwise.memory import require_memory
from foldwise.provenance import recorded
from foldwise.results.labels import CellLabeler, sample_labels
from foldwise.runtime import count_threads, progress_bar, single_threaded_blas

_METRICS = {"correlation": _core.Metric.correlation, "r2": _core.Metric.r2}
_OWN_AXES = ("model", "sample", "fold", "feature", "lag", "term", "band")


@recorded
def encode(
    features: Any,
    responses: Any,
    *,
    groups: Any = None,
    trials: Any = None,
    lags: Sequence[float] | None = None,
    sfreq: float | None = None,
    features_sfreq: float | Mapping[str, float] | None = None,
    spike_times: str | None = None,
    direction: str = "forward",
    joint: Any = None,
    confounds: Any = None,
    table: Any = None,
    mask: Any = None,
    exclude: str | Sequence[str] | None = None,
    alphas: float | Sequence[float] | None = None,
    mixes: Any = None,
    cv: Any = None,
    gap: float | None = None,
    metric: str = "correlation",
    standardize: bool = True,
    confound_model: str | None = "auto",
    categorical: Any = None,
    keep_weights: bool = True,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    client: Any = None,
    checkpoint: str | PathLike[str] | None = None,
    progress: bool | None = None,
) -> EncodingResult:
    """Predict the responses from each feature space by ridge regression, in held-out folds.

    Each target gets its own penalty, by least squared error in inner folds. Penalties, scaling and
    confound weights are all learned from the training rows of a fold.

    Parameters
    ----------
    features : dict of feature spaces, or one space
        Each is (samples, features), a list of such trials, a table, a path or column names.
    responses : array, list of trials, table, mne.Raw, mne.Epochs, images, or paths
        Samples come first. With `lags`, each of (epochs, channels, times) is a trial.
    groups : values, or the name of a column
        Held out whole; one for each sample or for each trial. By default the trials.
    trials : values, or the name of a column
        Lags stop where this changes. By default the list's items or the epochs, else the groups.
    lags : (first, last) or (first, last, step)
        How much later the response is than the stimulus, both ends included. In seconds, or in
        samples if there is no `sfreq`.
    sfreq : float
        Samples per second. MNE's objects bring their own.
    features_sfreq : float, or dict by feature space
        The rate of features that have another. They are averaged within each response sample.
    spike_times : "s", "ms" or "us"
        The responses are times of spikes in this unit, which are counted at `sfreq`.
    direction : "forward" or "backward"
        Backward, one model named "responses" reconstructs every feature.
    joint : True, or a list such as ["a+b", "a+c"]
        Also fit these models, with a penalty for each space (banded ridge). True joins all.
    confounds : values, or names of columns
        Regressed out of both sides in each fold. They are not lagged.
    table, mask, exclude, confound_model, categorical
        As in `decode`, with the responses as its X.
    alphas : float or list of float
        As in scikit-learn. By default 1e-4 to 1e2 times the total variance of a space's columns,
        or for R² up to 1e4.
    mixes : int, or array (candidates, spaces)
        In a joint model, a space's penalty is alpha divided by its share in the mix.
    cv : int, splitter, or list of (train, test)
        By default whole groups, or without any, five contiguous spans.
    gap : float
        Left out of training beside a tested span, in the unit of `lags`. By default the lags'
        reach or 1% of the samples, whichever is more; with your own folds, none.
    metric : "correlation" or "r2"
    standardize : bool
        Scale each feature, at each lag, to unit variance.
    keep_weights : bool
    random_state, n_jobs, client, checkpoint, progress
        As in `decode`. Chunks are blocks of targets.
    """
    backward = choose("direction", direction, {"forward": False, "backward": True})
    inputs = read_inputs(
        features,
        responses,
        lagged=lags is not None,
        trials=trials,
        mask=mask,
        sfreq=sfreq,
        features_sfreq=features_sfreq,
        spike_times=spike_times,
        confounds=confounds,
        groups=groups,
        table=table,
        exclude=exclude,
    )
    window = read_lags(lags, inputs.sfreq, backward)
    if backward and joint:
        raise InputError("A backward model has only the responses as features. Leave out joint=.")
    data = inputs.data
    spaces, targets = _sides(inputs, backward)
    models = read_models(list(spaces), joint)

    study = _core.Study()
    study.task = _core.Task.regression
    study.targets = np.arange(len(data.index), dtype=float)[:, None]
    study.confounds = code_confounds(data.confounds, categorical)
    if data.groups is not None:
        study.groups = code_division(data.groups)
    options = ridge_options(window, alphas, mixes, gap, standardize)
    options.models = [[list(spaces).index(name) for name in own] for own in models.values()]
    options.metric = choose("metric", metric, _METRICS)
    options.set_trials(inputs.trials)
    options.folds = read_folds(cv, 1, data, study)
    options.confound_model = choose("confound_model", confound_model, CONFOUND_MODELS)
    options.seed = read_seed(random_state)

    values = targets.values
    widths = [sum(spaces[name].values.shape[1] for name in own) for own in models.values()]
    n_lags = len(window.samples)
    require_memory(
        (len(models) * len(values) + keep_weights * n_lags * sum(widths)) * values[:1].nbytes,
        "The predictions and weights",
        "Use fewer targets or lags, or keep_weights=False.",
    )
    predictions = np.empty((len(models), *values.shape), values.dtype)
    weights = np.empty((keep_weights * n_lags * sum(widths), values.shape[1]), values.dtype)
    each_weights = np.split(weights, n_lags * np.cumsum(widths)[:-1]) if keep_weights else []
    residuals = np.empty(values.shape, values.dtype) if data.confounds.shape[1] else None
    names = [f'"{name}"' for name in spaces]
    work = Encoding(names, [space.values for space in spaces.values()], values)
    with (
        courier_for(work, client, checkpoint) as courier,
        progress_bar(progress, "Encoding") as update,
        single_threaded_blas,
    ):
        core = _core.encode(
            names,
            work.spaces,
            values,
            study,
            options,
            list(predictions),
            each_weights,
            residuals,
            count_threads(n_jobs),
            targets.layout.describe,
            update,
            courier,
        )
    fold = core.fold_of_row
    predictions[:, fold == 0] = np.nan
    if residuals is not None:
        residuals[fold == 0] = np.nan

    label = CellLabeler(targets.layout)
    samples, model_axis = {"sample": sample_labels(data.index)}, {"model": list(models)}
    arrays = {
        "predictions": label(predictions, model_axis | samples),
        "observed": label(values if residuals is None else residuals, samples),
        "sample_fold": xr.DataArray(fold, samples),
        "trial": xr.DataArray(inputs.trials, samples),
        "cells": label.cells(),
        **_fitted_arrays(core.models, models, label),
    }
    if keep_weights:
        arrays["coefficients"] = _coefficients(weights, each_weights, window, label)
    settings = {
        "foldwise": foldwise.__version__,
        "models": models,
        "direction": direction,
        "metric": metric,
        "n_samples": core.n_samples,
        "n_dropped": len(values) - core.n_samples,
        "n_targets": values.shape[1],
        "n_trials": int(inputs.trials.max()) + 1,
        "n_groups": len(study.groups.names),
        "features": {name: _feature_names(name, own.layout) for name, own in spaces.items()},
        "lags": None if lags is None else window.labels.tolist(),
        "sfreq": window.sfreq,
        "alphas": options.alphas or None,
        "standardize": options.standardize,
        "confounds": study.confounds.names,
        "confound_model": options.confound_model.name,
        "n_spline_folds": core.n_spline_folds,
        "folds": core.fold_kind.name,
        "n_folds": int(fold.max()),
        "gap": core.gap,
        "random_state": options.seed,
    }
    return EncodingResult(arrays, as_findings(data.notes, core.findings), settings)


def _feature_names(space: str, layout: Layout) -> list[str]:
    labels, *others = layout.axes.values()
    if not others and not isinstance(labels, pd.RangeIndex) and labels.is_unique:
        return [str(label) for label in labels[layout.places]]
    if layout.n_features == 1:
        return [space]
    return [f"{space} {k}" for k in range(layout.n_features)]


def _sides(inputs: Inputs, backward: bool) -> tuple[dict[str, Samples], Samples]:
    """What predicts, and what is predicted."""
    responses = Samples(inputs.data.values, inputs.data.layout)
    if backward:
        spaces = inputs.spaces.items()
        names = [name for space, own in spaces for name in _feature_names(space, own.layout)]
        values = np.hstack([own.values for _, own in spaces])
        return {"responses": responses}, Samples(values, Layout({"target": pd.Index(names)}))
    renamed = {"feature": "target"} | {
        axis: f"target_{axis}" for axis in _OWN_AXES if axis != "feature"
    }
    axes = {renamed.get(axis, axis): labels for axis, labels in responses.layout.axes.items()}
    return inputs.spaces, replace(responses, layout=replace(responses.layout, axes=axes))


def _fitted_arrays(
    fitted: list[Any], models: dict[str, list[str]], label: CellLabeler
) -> dict[str, xr.DataArray]:
    scores = np.stack([model.scores for model in fitted], axis=1)
    means = np.stack([model.mean_scores() for model in fitted])
    bands = [s if len(own) == 1 else f"{s} in {name}" for name, own in models.items() for s in own]
    penalties = np.concatenate([model.penalties for model in fitted], axis=1)
    folds = {"fold": np.arange(len(scores)) + 1}
    return {
        "score": label(means, {"model": list(models)}),
        "fold_scores": label(scores, folds | {"model": list(models)}),
        "fold_alphas": label(penalties[:-1], folds | {"band": bands}),
        "alphas": label(penalties[-1], {"band": bands}),
    }


def _coefficients(
    weights: NDArray[Any], each: list[NDArray[Any]], window: LagWindow, label: CellLabeler
) -> xr.DataArray:
    """All models' features one after another, on a "term" axis. They are reordered in place."""
    n_lags = len(window.samples)
    for own in each if n_lags > 1 else []:
        for start in range(0, own.shape[1], 1024):
            part = own[:, start : start + 1024]
            part[...] = window.by_feature(part.copy()).reshape(part.shape)
    shaped = weights.reshape(-1, n_lags, weights.shape[1])
    array = label(shaped, {"term": np.arange(len(shaped)), "lag": window.labels})
    if window.sfreq is not None:
        array["lag"].attrs["units"] = "s"
    return array
