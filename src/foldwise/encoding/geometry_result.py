"""Dissimilarity matrices as a result, which a command can report and save."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

import foldwise
from foldwise.encoding import geometry
from foldwise.provenance import recorded
from foldwise.results.base import Drawing, Result
from foldwise.results.words import Words, clauses, counted, number

_METRICS = {
    "crossnobis": "the cross-validated squared Mahalanobis distance per feature "
    "(Walther et al., 2016)",
    "correlation": "one minus the correlation of their mean patterns",
    "euclidean": "the Euclidean distance of their mean patterns",
}


class RdmResult(Result):
    """What `foldwise rdm` saves.

    Attributes
    ----------
    rdm : DataArray (..., condition, condition_b)
        As `foldwise.rdm` returns it.
    matrix : DataFrame
        The same, or for a map its mean over the cells.
    """

    kind = "rdm"
    exported = ("matrix",)

    @property
    def rdm(self) -> xr.DataArray:
        return self.arrays["rdm"]

    @property
    def matrix(self) -> pd.DataFrame:
        names = self.rdm.indexes["condition"]
        mean = self.rdm.mean(self.rdm.dims[:-2]).to_numpy()
        return pd.DataFrame(mean, names, names.rename(None))

    def _pairs(self) -> pd.Series:
        matrix = self.matrix
        labels = matrix.index.tolist()
        first, second = np.triu_indices(len(matrix), 1)
        names = [f"{labels[i]} and {labels[j]}" for i, j in zip(first, second, strict=True)]
        return pd.Series(matrix.to_numpy()[first, second], names).dropna()

    def words(self) -> Words:
        own, pairs = self.settings, self._pairs()
        averaged = ", on average over the map" * (self.rdm.ndim > 2)
        verdict, answers = "No dissimilarity is defined in these data", ["All values are undefined"]
        if len(pairs):
            verdict = f"The conditions that differ most are {pairs.idxmax()}{averaged}"
            answers = [
                f"Mean dissimilarity {number(pairs.mean())}; from {number(pairs.min())} "
                f"({pairs.idxmin()}) to {number(pairs.max())}. These values were not tested"
            ]
        methods = {
            "Samples": clauses(str(own["n_samples"]), (own["n_groups"], "in {} groups")),
            "Features": str(own["n_features"]),
            "Metric": clauses(own["metric"], (own["noise"], "{} noise covariance")),
        }
        title = f"Dissimilarities of {self.rdm.sizes['condition']} conditions"
        return Words(title, verdict, answers, methods)

    def procedure(self) -> list[str]:
        own = self.settings
        features = counted(own["n_features"], "feature")
        where = " in each cell of a map" * (self.rdm.ndim > 2)
        noise = {"identity": "the noise covariance was taken to be the identity"}.get(
            own["noise"], f"a {own['noise']} noise covariance was learned from the other groups"
        )
        return [
            f"from {counted(own['n_samples'], 'sample')} and {features}, the dissimilarity of each "
            f"pair of {self.rdm.sizes['condition']} conditions was measured{where} as "
            + _METRICS[own["metric"]],
            f"each of {own['n_groups']} groups was held out in turn, and {noise}"
            * bool(own["noise"]),
        ]

    def headline(self) -> dict[str, Any]:
        own = self.settings
        return {
            "metric": own["metric"],
            "score": float(self._pairs().mean()),
            "chance": 0.0 if own["metric"] == "crossnobis" else None,
            "n_samples": own["n_samples"],
            "n_features": own["n_features"],
            "n_conditions": self.rdm.sizes["condition"],
        }

    def drawings(self) -> dict[str, Drawing]:
        from foldwise.plot.matrices import draw_rdm

        caption = "The dissimilarity of each pair of conditions"
        caption += ", averaged over the map's cells." if self.rdm.ndim > 2 else "."
        return {"rdm": Drawing(caption, partial(draw_rdm, self.matrix, self.settings["metric"]))}


@recorded
def rdm(X: Any, y: Any, **options: Any) -> RdmResult:
    """As `foldwise.rdm`."""
    values = geometry.rdm(X, y, **options)
    settings = {
        "foldwise": foldwise.__version__,
        "metric": values.name,
        "noise": options.get("noise", "shrinkage") if values.name == "crossnobis" else None,
        **{name: values.attrs[name] for name in ("n_samples", "n_features", "n_groups")},
        "random_state": None,
    }
    return RdmResult({"rdm": values}, [], settings)
