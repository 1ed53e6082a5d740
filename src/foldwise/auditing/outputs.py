"""Controls of confounds that need only a model's held-out predictions."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from foldwise import _core
from foldwise.arguments import choose, whole_number
from foldwise.dataset import load_dataset
from foldwise.labeling import labeled_array
from foldwise.options import read_seed
from foldwise.runtime import count_threads, single_threaded_blas
from foldwise.study import code_study

_SHARES = ["unique_to_predictions", "unique_to_confounds", "shared", "partial"]


@dataclass(frozen=True)
class PredictionChecks:
    """What `check_predictions` returns.

    Attributes
    ----------
    output_control : DataArray (share)
        Shares of the target's variance, or of its deviance for classes (Dinga et al. 2020):
        "unique_to_predictions", "unique_to_confounds", "shared", and "partial", which is the
        predictions' share of what the confounds leave.
    confounder_tests : DataArray (test, quantity)
        "r2" and "p_value" (Spisak 2022). A small p in "partial: NAME" says that the predictions
        follow that confound beyond the target. One in "full" says that they follow the target
        beyond all confounds.
    """

    output_control: xr.DataArray
    confounder_tests: xr.DataArray


def check_predictions(
    y: Any,
    predictions: Any,
    confounds: Any,
    *,
    groups: Any = None,
    table: Any = None,
    task: str | None = None,
    categorical: Any = None,
    n_permutations: int = 1000,
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> PredictionChecks:
    """Ask what confounds explain of any model's held-out predictions.

    The tests take rows as independent, which pooled cross-validated predictions are not quite, and
    R² has no sign. For the test of an effect beyond the confounds, prefer `decode`'s p-value.

    Parameters
    ----------
    y, confounds, groups, table, categorical
        As in `decode`. Permutations stay inside groups, or move whole groups.
    predictions : (n_samples[, n_outputs])
        Numbers, such as decision values, or class labels. Rows that have NaN are left out.
    task : "classification" or "regression"
        By default the target tells, as in `decode`.
    """
    labeled = predictions.to_pandas() if isinstance(predictions, xr.DataArray) else predictions
    frame = pd.DataFrame(labeled)
    said = (
        pd.get_dummies(frame, drop_first=True).astype(float).mask(frame.isna().any(axis=1), axis=0)
    )
    features = (
        xr.DataArray(said) if isinstance(labeled, pd.Series | pd.DataFrame) else said.to_numpy()
    )
    data = load_dataset(features, y, confounds=confounds, groups=groups, table=table)
    study = code_study(
        data, choose("task", task, {None: None, **_core.Task.__members__}), None, categorical, None
    )
    with single_threaded_blas:
        core = _core.check_outputs(
            study.core,
            np.ascontiguousarray(data.values),
            whole_number("n_permutations", n_permutations),
            read_seed(random_state),
            count_threads(n_jobs),
        )
    return PredictionChecks(**output_arrays(core))


def output_arrays(core: Any) -> dict[str, xr.DataArray]:
    tests = [[own.r2, own.p_value] for own in (*core.partial, core.full)]
    names = [*(f"partial: {name}" for name in core.confounds), "full"]
    return {
        "output_control": labeled_array(
            [getattr(core.control, name) for name in _SHARES], {"share": _SHARES}
        ),
        "confounder_tests": labeled_array(tests, {"test": names, "quantity": ["r2", "p_value"]}),
    }
