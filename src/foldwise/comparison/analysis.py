"""`compare`: from predictions to a `ComparisonResult`."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

import foldwise
from foldwise import _core
from foldwise.arguments import as_list, choose, whole_number
from foldwise.comparison.inputs import Inputs, from_encoding, from_predictions
from foldwise.comparison.result import PARTS, ROLES, ComparisonResult
from foldwise.design.options import read_seed
from foldwise.encoding.result import EncodingResult
from foldwise.errors import InputError
from foldwise.findings import as_findings
from foldwise.info.variables import MEASURES
from foldwise.io.files import is_array_path, is_path, is_table_path
from foldwise.provenance import recorded
from foldwise.results.labels import CellLabeler
from foldwise.results.storage import load
from foldwise.runtime import count_threads, progress_bar, single_threaded_blas

# The core's figures in its order, and the axis of each that has several values.
_OF_MODELS = ("correlation", "mi", "r2")
_OF_PAIRS: dict[str, dict[str, Sequence[str]]] = {
    "redundancy": {},
    "unique": {"role": ROLES},
    "synergy": {},
    "normalized_redundancy": {},
    "joint_mi": {},
    "mi_difference": {},
    "cmi": {"role": ROLES},
    "coinformation": {},
    "partial_correlation": {"role": ROLES},
    "similarity": {},
    "commonality": {"part": PARTS},
    "variance_partition": {"part": PARTS},
}
_FROM_JOINT_FITS = ("r2", "variance_partition")
_TESTED = ("correlation", "mi", "redundancy", "unique", "synergy", "cmi", "partial_correlation")
_OWN_AXES = {"model", "pair", "role", "part", "fold", "atom"}
_DEFAULT_PERMUTATIONS = 1000


@recorded
def compare(
    predictions: Any,
    observed: Any = None,
    *,
    benchmark: str | None = None,
    models: Sequence[str] | None = None,
    groups: Any = None,
    cv: Any = None,
    table: Any = None,
    mask: Any = None,
    measure: str = "iccs",
    copula: bool = True,
    wrong_sign: str = "zero",
    cross_validated: bool = True,
    n_blocks: int | None = None,
    n_permutations: int | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> ComparisonResult:
    """Find what models predict in common, what only one predicts, and what only both together do.

    Parameters
    ----------
    predictions : EncodingResult, its path, dict or table
        A dict has each model's held-out predictions under its name, in the shape of `observed`, or
        one series for all targets. A table has a column for each model. A model named "a+b" is
        taken as the joint fit of "a" and "b".
        Square symmetric matrices, such as those of `rdm`, are compared as RDMs.
    observed : array, DataFrame, epochs, image, path or column name
        Samples come first, and all further axes are targets. Not given with an encoding result.
    benchmark : str, optional
        The model to set each other against. By default all pairs are compared.
    models : list of str, optional
        The models to compare; by default all.
    groups : values or column name
        Trials or runs, inside which the rows are consecutive in time.
    cv : int, splitter, list of (train, test), each row's fold, or column name
        The folds that made the predictions. A count gives consecutive spans, of whole groups if
        there are any. By default each of up to 20 groups is a fold.
    table, mask
        As in `decode`.
    measure : "iccs", "iccs-2019", "iccs-independent", "mmi" or "idep"
        See `info.pid_gaussian`.
    copula : bool
        Replace the values by their normal scores inside each fold.
    wrong_sign : "zero" or "keep"
        Information is blind to sign. By default a model whose correlation with the data is negative
        earns none of its own.
    cross_validated : bool
        In cross-validation each fold's data train the other folds' models, which up to doubles the
        variance of a chance correlation. The null and `debiased` allow for that. Give False if no
        model was fitted to any of these samples. RDMs are always taken so.
    n_blocks : int, optional
        How many blocks of rows, or of conditions, the jackknife leaves out in turn; 0 for no
        standard errors. By default 20, or down to 5 for short and slow series.
    n_permutations : int, optional
        Circular shifts inside the trials, or permutations of the conditions. By default 1000 for a
        single target, and none for many.
    random_state, n_jobs, progress
        As in `decode`.
    """
    wanted = None if models is None else as_list(models) + [benchmark] * (benchmark is not None)
    inputs = _read(predictions, observed, wanted, groups=groups, cv=cv, table=table, mask=mask)
    if clash := sorted(_OWN_AXES & set(inputs.layout.axes)):
        raise InputError(
            f'The result has an axis "{clash[0]}" of its own. Rename that of the data.'
        )
    pairs = _choose_pairs(list(inputs.models), benchmark, models)
    joints = [_joint_fit(inputs, pair) for pair in pairs]
    used = {*itertools.chain(*pairs), *joints}
    names = [name for name in inputs.models if name in used]

    options = _core.CompareOptions()
    options.pairs = [
        _core.ModelPair(*map(names.index, pair), -1 if joint is None else names.index(joint))
        for pair, joint in zip(pairs, joints, strict=True)
    ]
    respects_sign = choose("wrong_sign", wrong_sign, {"zero": True, "keep": False})
    options.pair = _core.PairOptions(choose("measure", measure, MEASURES), respects_sign)
    options.copula = bool(copula)
    options.cross_validated = bool(cross_validated) and not inputs.n_conditions
    options.seed = read_seed(random_state)
    if n_blocks is not None:
        options.n_blocks = whole_number("n_blocks", n_blocks)
    if n_permutations is not None:
        options.n_permutations = whole_number("n_permutations", n_permutations)
    elif inputs.layout.n_features == 1:
        options.n_permutations = _DEFAULT_PERMUTATIONS

    matrices = [*(inputs.models[name] for name in names), inputs.observed]
    rows = (inputs.folds, inputs.trials, inputs.n_conditions)
    with single_threaded_blas, progress_bar(progress, "Comparing") as update:
        threads = count_threads(n_jobs)
        core = _core.compare(
            matrices, names, *rows, options, threads, inputs.layout.describe, update
        )

    settings = {
        "foldwise": foldwise.__version__,
        "models": names,
        "pairs": {f"{model} vs {other}": [model, other] for model, other in pairs},
        "benchmark": benchmark,
        "measure": measure,
        "copula": options.copula,
        "wrong_sign": wrong_sign,
        "cross_validated": options.cross_validated,
        "n_samples": core.n_samples,
        "n_dropped": 0 if inputs.n_conditions else len(inputs.observed) - core.n_samples,
        "n_conditions": inputs.n_conditions,
        "n_targets": inputs.layout.n_features,
        "n_folds": core.n_folds,
        "n_blocks": core.n_blocks,
        "n_permutations": options.n_permutations,
        "random_state": options.seed,
    }
    arrays = _label(core, inputs, settings, has_joint=any(joint is not None for joint in joints))
    return ComparisonResult(arrays, as_findings(core.findings), settings)


def _read(predictions: Any, observed: Any, wanted: list[Any] | None, **others: Any) -> Inputs:
    if is_path(predictions) and not (is_table_path(predictions) or is_array_path(predictions)):
        predictions = load(predictions)
    if not isinstance(predictions, EncodingResult):
        return from_predictions(predictions, observed, wanted=wanted, **others)
    for name, value in {"observed": observed, **others}.items():
        if value is not None:
            raise InputError(f"An encoding result brings its own data and folds. Leave out {name}.")
    return from_encoding(predictions)


def _choose_pairs(available: list[str], benchmark: Any, models: Any) -> list[tuple[str, str]]:
    known = {name: name for name in available}
    wanted = available if models is None else as_list(models)
    names = list(dict.fromkeys(choose("Each of models", name, known) for name in wanted))
    if benchmark is None:
        pairs = list(itertools.combinations(names, 2))
    else:
        other = choose("benchmark", benchmark, known)
        pairs = [(name, other) for name in names if name != other]
    if not pairs:
        raise InputError(f"A comparison needs at least two models, but has only {names}.")
    return pairs


def _joint_fit(inputs: Inputs, pair: tuple[str, str]) -> str | None:
    both = inputs.spaces[pair[0]] | inputs.spaces[pair[1]]
    return next((name for name, own in inputs.spaces.items() if own == both), None)


def _label(
    core: Any, inputs: Inputs, settings: dict[str, Any], *, has_joint: bool
) -> dict[str, xr.DataArray]:
    """Views of the core's tables. A masked map keeps its places on one axis."""
    layout, n_models, n_pairs = inputs.layout, len(settings["models"]), len(settings["pairs"])
    label = CellLabeler(layout)
    arrays = {"cells": label.cells()}

    def add(table: str, name: str, values: Any, axes: dict[str, Any]) -> None:
        tested = name in _TESTED or not table.startswith("p_")
        if tested and (has_joint or name not in _FROM_JOINT_FITS):
            key = name if table == "estimate" else f"{table}_{name}"
            arrays[key] = label(values.reshape(*map(len, axes.values()), -1), axes)

    for table in ("estimate", "per_fold", "standard_error", "debiased", "p_value", "p_corrected"):
        values = getattr(core, table)
        if not values.size or (table == "p_corrected" and not layout.axes):
            continue
        folds = {"fold": np.arange(core.n_folds) + 1} if table == "per_fold" else {}
        values = values.reshape(core.n_folds if folds else 1, -1, layout.n_features)
        of_models, of_pairs = np.split(values, [n_models * len(_OF_MODELS)], axis=1)
        for k, name in enumerate(_OF_MODELS):
            axes = {**folds, "model": settings["models"]}
            add(table, name, of_models[:, k :: len(_OF_MODELS)], axes)
        of_pairs = of_pairs.reshape(len(values), n_pairs, -1, layout.n_features)
        for name, axis in _OF_PAIRS.items():
            own, of_pairs = np.split(of_pairs, [sum(map(len, axis.values())) or 1], axis=2)
            add(table, name, own, {**folds, "pair": list(settings["pairs"]), **axis})
    return arrays
