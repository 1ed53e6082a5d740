"""What `encode` returns."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from foldwise.arguments import choose
from foldwise.encoding import wording
from foldwise.errors import InputError
from foldwise.results.base import Drawing, Exported, Mapped, on_cells
from foldwise.results.words import Words


class EncodingResult(Mapped):
    """The held-out predictions, scores and weights of encoding models. Print it for a summary.

    Arrays end in the axes of one response, such as (channel) or (x, y, z). With a mask,
    `predictions` and `observed` have just its places, on one "cell" axis; see `spread`.

    Attributes
    ----------
    score : DataArray (model, ...)
        The mean over the folds in which it is defined.
    fold_scores : DataArray (fold, model, ...)
    predictions : DataArray (model, sample, ...)
        Held out, in the rows' original order. NaN where a row was never tested.
    observed : DataArray (sample, ...)
        What was predicted: the responses, or what each fold's confounds leave of them.
    fold, trial : DataArray (sample)
        The fold that tested each row, from 1, or 0 for none; and its trial, from 0.
    weights : DataArray (model, feature[, lag], ...)
        Fitted to all rows with the median of the folds' penalties, in the input's units. NaN for
        features that a model lacks. `weights_of` gives a single model's.
    alphas, fold_alphas : DataArray ([fold, ]band, ...)
        The penalty of each space in each model, such as "a" and "a in a+b".
    findings : list of Finding
    settings : dict
    """

    kind = "encoding"
    exported = ("score",)

    score = on_cells("score")
    fold_scores = on_cells("fold_scores")
    alphas = on_cells("alphas")
    fold_alphas = on_cells("fold_alphas")

    @property
    def predictions(self) -> xr.DataArray:
        return self.arrays["predictions"]

    @property
    def observed(self) -> xr.DataArray:
        return self.arrays["observed"]

    @property
    def fold(self) -> xr.DataArray:
        return self.arrays["sample_fold"]

    @property
    def trial(self) -> xr.DataArray:
        return self.arrays["trial"]

    @cached_property
    def weights(self) -> xr.DataArray | None:
        if "coefficients" not in self.arrays:
            return None
        features = [name for own in self._feature_names.values() for name in own]
        each = [self.weights_of(model) for model in self.settings["models"]]
        if len(each) == 1:
            return each[0].expand_dims(model=list(self.settings["models"]))
        models = pd.Index(list(self.settings["models"]), name="model")
        return xr.concat([own.reindex(feature=features) for own in each], models)

    @cached_property
    def _feature_names(self) -> dict[str, list[str]]:
        """Names that two spaces share are told apart by their spaces."""
        spaces: dict[str, list[str]] = self.settings["features"]
        if pd.Index([name for own in spaces.values() for name in own]).is_unique:
            return spaces
        return {space: [f"{space}: {name}" for name in own] for space, own in spaces.items()}

    def weights_of(self, model: str, *, spread: bool = True) -> xr.DataArray:
        """One model's weights, or with lags its response functions: (feature[, lag], ...).

        Without `spread`, a mask's places stay on one "cell" axis.
        """
        if "coefficients" not in self.arrays:
            raise InputError("This result has no weights, as it was made with keep_weights=False.")
        coefficients = self.arrays["coefficients"]
        names, spans, first = {}, {}, 0
        for name, spaces in self.settings["models"].items():
            names[name] = [feature for space in spaces for feature in self._feature_names[space]]
            spans[name] = slice(first, first := first + len(names[name]))
        own = coefficients.isel(term=choose("model", model, spans)).rename(term="feature")
        own = own.assign_coords(feature=names[model]).rename("weights")
        own = own if self.settings["lags"] else own.isel(lag=0, drop=True)
        return self.spread(own) if spread else own

    def _exported(self, what: Exported) -> xr.DataArray:
        weights = isinstance(what, str) and what == "weights"
        array = super()._exported(self.weights if weights and self.weights is not None else what)
        if "lag" in array.dims and "time" not in array.dims:
            array = array.rename(lag="time")
        return array.squeeze([a for a in ("model", "feature") if array.sizes.get(a) == 1], True)

    def scores(self) -> pd.DataFrame:
        """A row for each model: its mean and best score, and where that is."""
        rows = {}
        for model in self.settings["models"]:
            own = self.score.sel(model=model, drop=True)
            values = own.to_numpy()
            if np.isnan(values).all():
                rows[model] = (np.nan, np.nan, "")
                continue
            place = np.unravel_index(np.nanargmax(values), values.shape)
            best = (
                wording.place(axis, own[axis].to_numpy()[k])
                for axis, k in zip(own.dims, place, strict=True)
            )
            rows[model] = (float(np.nanmean(values)), float(np.nanmax(values)), ", ".join(best))
        frame = pd.DataFrame.from_dict(rows, "index", columns=["mean", "best", "best_at"])
        return frame.rename_axis("model")

    def words(self) -> Words:
        return wording.describe(self.scores(), self.settings)

    def headline(self) -> dict[str, Any]:
        scores, settings = self.scores(), self.settings
        return {
            "metric": settings["metric"],
            "score": float(scores["mean"].max()),
            "chance": 0.0,
            "p_value": None,
            "n_samples": settings["n_samples"],
            "n_dropped": settings["n_dropped"],
            "n_features": sum(map(len, settings["features"].values())),
            "n_targets": settings["n_targets"],
            "models": scores.to_dict("index"),
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"Scores over the targets": self.scores()} if self.settings["n_targets"] > 1 else {}

    def procedure(self) -> list[str]:
        from foldwise.methods.encoding import of_encoding

        return of_encoding(self)

    def drawings(self) -> dict[str, Drawing]:
        from foldwise.plot.encoding import encoding_drawings

        return encoding_drawings(self)
