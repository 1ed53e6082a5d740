"""What `check_predictions` returns."""

from functools import partial
from typing import Any

import pandas as pd
import xarray as xr

from foldwise.results.base import Drawing, Result
from foldwise.results.words import LEVEL, Words, counted, joined, listed, number

SHARES = ["unique_to_predictions", "unique_to_confounds", "shared", "partial"]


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
            "metric": SHARES[0],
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
