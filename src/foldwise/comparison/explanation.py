"""The `explain_decoding` function."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

import foldwise
from foldwise import _core
from foldwise.arguments import amount, as_list, choose, whole_number
from foldwise.comparison.explanation_result import SOURCES, TITLES, ExplanationResult
from foldwise.decoding.analysis import decode
from foldwise.design.dataset import Dataset, load_dataset
from foldwise.design.folds import fold_column, folds_of_column
from foldwise.design.options import read_seed
from foldwise.design.study import code_study
from foldwise.errors import InputError
from foldwise.findings import as_findings
from foldwise.info.variables import MEASURES
from foldwise.provenance import recorded
from foldwise.runtime import count_threads, progress_bar, single_threaded_blas


@recorded
def explain_decoding(
    labels: Any,
    measured: Any,
    predicted: Any,
    *,
    groups: Any = None,
    cv: Any = None,
    blocks: Any = None,
    confounds: Any = None,
    table: Any = None,
    delay: float | None = None,
    tr: float | None = None,
    mask: Any = None,
    exclude: str | Sequence[str] | None = None,
    classes: Sequence[Any] | None = None,
    model: Any = "lda",
    measure: str = "iccs",
    n_bins: int | None = None,
    alpha: float = 0.05,
    n_permutations: int | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> ExplanationResult:
    """Ask whether decoding a high-level class is a side effect of low-level encoding.

    The class is decoded from the measured response, and in the same folds from a low-level model's
    held-out prediction of it. The two decoders' held-out outputs are the sources of a partial
    information decomposition, and the class is its target.

    Parameters
    ----------
    labels : values or column name
    measured, predicted : as `X` of `decode`, or one value for each sample
        If `measured` is a `Recording`, `predicted` may be another with the same events, or have a
        row for each event.
    groups, cv, blocks, confounds, table, delay, tr, mask, exclude, classes, model, n_permutations
        As in `decode`.
    measure : "iccs", "iccs-2019", "imin" or "mmi"
    n_bins : int, optional
        Count the outputs in this many equally filled bins, or with more than two classes count the
        predicted classes. By default the outputs are Gaussian within each class.
    alpha : float
        The level of the tests behind the verdict.
    random_state, n_jobs, progress
        As in `decode`.
    """
    seed = read_seed(random_state)
    bins = 0 if n_bins is None else whole_number("n_bins", n_bins)
    options = _core.ExplainOptions(
        choose("measure", measure, MEASURES), bins, amount("alpha", alpha), seed
    )
    design = {"groups": groups, "blocks": blocks, "confounds": confounds}
    reading = {"table": table, "delay": delay, "tr": tr, "mask": mask, "exclude": exclude}
    data = load_dataset(
        _as_features(measured), labels, classes=classes, reserve=fold_column(cv), **design | reading
    )
    cv = folds_of_column(cv, data) if fold_column(cv) else cv
    study = code_study(data, _core.Task.classification, classes, None, None)
    low_level = _predicted_values(_as_features(predicted), data, mask, exclude)

    def run(values: Any, **own: Any) -> Any:
        return decode(
            values,
            data.target.iloc[:, 0].reset_index(drop=True),
            groups=_values(data.groups),
            blocks=False if blocks is False else _values(data.blocks),
            confounds=data.confounds.reset_index(drop=True) if data.confounds.size else None,
            classes=list(study.classes if study.classes is not None else ()),
            model=model,
            random_state=seed,
            n_jobs=n_jobs,
            progress=progress,
            **own,
        )

    first = run(data.values, cv=cv, n_permutations=n_permutations)
    # A null that is too small to reach alpha leaves the question to the standard error.
    p_value = first.p_value if alpha * (first.settings["n_permutations"] + 1) >= 1 else math.nan
    try:
        second = run(low_level, cv=first.folds, n_permutations=0)
    except InputError as error:
        raise InputError(f"The prediction cannot be decoded: {error}") from error
    rows = first.decision_values["sample"].to_numpy()

    def is_ready(values: Any) -> bool:
        # One feature needs no decoder, whose changes from fold to fold would only add noise.
        return bool(values.shape[1] == 1 and not data.confounds.size)

    def reduced(values: Any, decoded: Any) -> Any:
        outputs = values[rows] if is_ready(values) else decoded.decision_values
        return np.asarray(outputs, float).reshape(len(rows), -1)

    matrices = reduced(data.values, first), reduced(low_level, second)
    codes = study.core.targets[rows, 0].astype(np.int64)
    runs = np.empty(0, np.int64) if data.groups is None else pd.factorize(data.groups)[0][rows]
    with single_threaded_blas, progress_bar(progress, "Explaining") as update:
        threads = count_threads(n_jobs)
        core = _core.explain_decoding(codes, runs, *matrices, p_value, options, threads, update)

    tables = {"estimate": core.estimate, "standard_error": core.standard_error}
    arrays = {
        name: xr.DataArray(np.array(values), {"figure": list(TITLES)})
        for name, values in (tables | {"shuffled": core.chance}).items()
    }
    arrays["score"] = xr.DataArray([first.score, second.score], {"source": list(SOURCES)})
    arrays["p_value"] = xr.DataArray(first.p_value)
    kept = ("classes", "model", "n_samples", "n_features", "n_folds", "n_permutations")
    settings = {
        "foldwise": foldwise.__version__,
        "verdict": core.verdict.name.replace("_", "-"),
        **{name: first.settings[name] for name in kept},
        "decoding": first.settings | {"n_unmatched": data.n_unmatched},
        "undecoded": [
            SOURCES[k] for k, own in enumerate((data.values, low_level)) if is_ready(own)
        ],
        "chance": first.chance,
        "measure": measure,
        "n_bins": bins,
        "n_blocks": core.n_blocks,
        "alpha": float(alpha),
        "random_state": seed,
    }
    findings = as_findings(data.notes, first.findings, core.findings)
    return ExplanationResult(arrays, findings, settings)


def _as_features(given: Any) -> Any:
    if isinstance(given, pd.Series):
        return given.to_frame("response")
    is_flat = getattr(given, "ndim", 0) == 1 or (
        isinstance(given, list) and all(map(np.isscalar, given[:1]))
    )
    return np.asarray(given)[:, None] if is_flat else given


def _values(column: pd.Series | None) -> pd.Series | None:
    return None if column is None else column.reset_index(drop=True)


def _predicted_values(predicted: Any, data: Dataset, mask: Any, exclude: Any) -> Any:
    """With the rows of the measured response."""
    is_labeled = isinstance(predicted, pd.DataFrame)
    numbers = np.arange(len(data.index))
    rows = pd.Series(numbers, data.index, name="measured row")
    is_image = not isinstance(predicted, np.ndarray | pd.DataFrame | xr.DataArray)
    aside = [*map(str, as_list(exclude or []))]
    try:
        if data.kept is not None:
            return _of_same_epochs(predicted, data.kept, aside)
        own = load_dataset(
            predicted,
            rows if is_labeled else numbers,
            mask=mask if is_image else None,
            reserve=aside,
        )
    except InputError as error:
        raise InputError(f"predicted does not go with the measured response: {error}") from error
    order = own.target.iloc[:, 0].to_numpy()
    return own.values if np.array_equal(order, numbers) else own.values[np.argsort(order)]


def _of_same_epochs(predicted: Any, kept: Any, aside: list[str]) -> Any:
    own = load_dataset(predicted, None, needs_target=False, reserve=aside)
    if own.kept is None and len(own.values) == kept.sum():
        return own.values
    has = np.ones(len(own.values), bool) if own.kept is None else own.kept
    if len(has) != len(kept) or not has[kept].all():
        raise InputError(
            f"it has {has.sum()} epochs, and needs the same {kept.sum()} of {len(kept)} events."
        )
    return own.values[kept[has]]
