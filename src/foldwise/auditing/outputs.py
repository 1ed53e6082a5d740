"""Controls of confounds that need only a model's held-out predictions."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

import foldwise
from foldwise import _core
from foldwise.arguments import as_list, choose, whole_number
from foldwise.auditing.outputs_result import SHARES, PredictionChecks
from foldwise.design.dataset import load_dataset
from foldwise.design.options import read_seed
from foldwise.design.study import code_study
from foldwise.io.columns import checked, require_name
from foldwise.io.tabular import open_table
from foldwise.provenance import recorded
from foldwise.results.labels import labeled_array
from foldwise.runtime import count_threads, single_threaded_blas


@recorded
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
    predictions : (n_samples[, n_outputs]), or names of columns of `table`
        Numbers, such as decision values, or class labels. Rows that have NaN are left out.
    task : "classification" or "regression"
        By default the target tells, as in `decode`.
    """
    if table is not None and _are_names(predictions):
        columns = open_table(table, "the table").frame
        names = [require_name(name, columns.columns) for name in as_list(predictions)]
        predictions = pd.DataFrame({name: checked(columns[name]) for name in names})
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
    seed = read_seed(random_state)
    with single_threaded_blas:
        core = _core.check_outputs(
            study.core,
            np.ascontiguousarray(data.values),
            whole_number("n_permutations", n_permutations),
            seed,
            count_threads(n_jobs),
        )
    rows = study.core.complete_rows()
    settings = {
        "foldwise": foldwise.__version__,
        "target": [str(name) for name in data.target.columns],
        "confounds": list(core.confounds),
        "n_samples": int(np.isfinite(data.values[rows]).all(axis=1).sum()),
        "n_features": data.layout.n_features,
        "n_permutations": int(n_permutations),
        "random_state": seed,
    }
    return PredictionChecks(output_arrays(core), [], settings)


def _are_names(predictions: Any) -> bool:
    """Predicted classes are text too, but they repeat."""
    names = as_list(predictions) if isinstance(predictions, str | list) else [None]
    return all(isinstance(name, str) for name in names) and len(set(names)) == len(names)


def output_arrays(core: Any) -> dict[str, xr.DataArray]:
    tests = [[own.r2, own.p_value] for own in (*core.partial, core.full)]
    names = [*(f"partial: {name}" for name in core.confounds), "full"]
    return {
        "output_control": labeled_array(
            [getattr(core.control, name) for name in SHARES], {"share": SHARES}
        ),
        "confounder_tests": labeled_array(tests, {"test": names, "quantity": ["r2", "p_value"]}),
    }
