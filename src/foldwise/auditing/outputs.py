"""Controls of confounds that need only a model's held-out predictions."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

import foldwise
from foldwise import _core
from foldwise.arguments import as_list, choose, whole_number
from foldwise.decoding.labeling import labeled_array
from foldwise.design.dataset import load_dataset
from foldwise.design.options import read_seed
from foldwise.design.study import code_study
from foldwise.io.columns import checked, require_name
from foldwise.io.tabular import open_table
from foldwise.provenance import recorded
from foldwise.results.base import Drawing, Result
from foldwise.results.words import LEVEL, Words, counted, joined, listed, number
from foldwise.runtime import count_threads, single_threaded_blas

_SHARES = ["unique_to_predictions", "unique_to_confounds", "shared", "partial"]


class PredictionChecks(Result):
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

    kind = "checks"

    @property
    def output_control(self) -> xr.DataArray:
        return self.arrays["output_control"]

    @property
    def confounder_tests(self) -> xr.DataArray:
        return self.arrays["confounder_tests"]

    def words(self) -> Words:
        own, shares = self.settings, self.output_control.to_series()
        p_values = self.confounder_tests.sel(quantity="p_value").to_series()
        followed = [
            str(test).removeprefix("partial: ") for test, p in p_values[:-1].items() if p <= LEVEL
        ]
        verdict = "There is no evidence that the predictions follow the target beyond the confounds"
        if p_values["full"] <= LEVEL:
            verdict = "The predictions follow the target beyond the confounds"
        if followed:
            verdict += f". They follow {joined(followed)} beyond the target"
        if not own["n_permutations"]:
            verdict = "The predictions were not tested"
        answers = [
            f"Shares of the target: {number(shares.iloc[0])} only in the predictions, "
            f"{number(shares.iloc[1])} only in the confounds, {number(shares.iloc[2])} in both",
            *(f"Confounder test ({test}): p = {p:.3g}" for test, p in p_values.dropna().items()),
        ]
        methods = {
            "Samples": str(own["n_samples"]),
            "Confounds": listed(own["confounds"]),
            "Null": f"{own['n_permutations']} permutations, which take the rows as independent; "
            f"seed {own['random_state']}",
        }
        return Words(
            f"Checks of the predictions of {listed(own['target'])}", verdict, answers, methods
        )

    def procedure(self) -> list[str]:
        own = self.settings
        return [
            f"in {counted(own['n_samples'], 'sample')}, we split what is explained of "
            f"{joined(own['target'])} between the held-out predictions and "
            f"{joined(own['confounds'])} (Dinga et al., 2020)",
            f"the partial and full confounder tests (Spisak, 2022) each used "
            f"{counted(own['n_permutations'], 'permutation')}" * bool(own["n_permutations"]),
        ]

    def headline(self) -> dict[str, Any]:
        """The `score` is the predictions' own share, and the `p_value` that of the full test."""
        shares, tests = self.output_control.to_series(), self.tables()["Confounder tests"]
        return {
            "metric": _SHARES[0],
            "score": float(shares.iloc[0]),
            "chance": 0.0,
            "p_value": float(tests["p_value"].iloc[-1]),
            "n_samples": self.settings["n_samples"],
            "n_features": self.settings["n_features"],
            "output_control": shares.to_dict(),
            "confounder_tests": tests.to_dict("index"),
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"Confounder tests": pd.DataFrame(self.confounder_tests.to_pandas())}

    def drawings(self) -> dict[str, Drawing]:
        from foldwise.plot.shares import draw_shares

        caption = "The target's variance, or deviance for classes, by what explains it."
        return {"shares": Drawing(caption, partial(draw_shares, self.output_control))}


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
            [getattr(core.control, name) for name in _SHARES], {"share": _SHARES}
        ),
        "confounder_tests": labeled_array(tests, {"test": names, "quantity": ["r2", "p_value"]}),
    }
