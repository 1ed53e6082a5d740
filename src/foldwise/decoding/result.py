"""What `decode` returns."""

from __future__ import annotations

from abc import abstractmethod
from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from foldwise.decoding import wording
from foldwise.findings import Finding
from foldwise.results.base import Drawing, Result
from foldwise.results.words import Words

Figures = Any  # a float, or a DataArray with a "metric" axis if `metric` was a list


class Decoded(Result):
    """What a single decoding and a map have in common."""

    def __init__(
        self, arrays: dict[str, xr.DataArray], findings: list[Finding], settings: dict[str, Any]
    ) -> None:
        super().__init__(arrays, findings, settings)
        self.chance: Figures = self._figure("chance")
        self.null = self.arrays.get("null")
        self.decision_values = self.arrays.get("decision_values")
        self.weights = self.arrays.get("weights")
        self.patterns = self.arrays.get("patterns")
        self.n_samples: int = settings["n_samples"]
        self.n_dropped: int = settings["n_dropped"]
        self.n_features: int = settings["n_features"]
        self.classes: list[Any] | None = settings["classes"]
        self.positive_class = self.classes[1] if self.classes and len(self.classes) == 2 else None

    def _figure(self, name: str) -> Figures:
        array = self.arrays[name]
        return array if array.ndim else float(array)

    @property
    def folds(self) -> list[tuple[NDArray[np.intp], NDArray[np.intp]]]:
        """The (train, test) row numbers of each fold, as `cv=` takes them."""
        roles = self.arrays["fold_roles"].to_numpy()
        return [(np.flatnonzero(role == 1), np.flatnonzero(role == 2)) for role in roles]

    @abstractmethod
    def figures(self) -> dict[str, dict[str, Any]]:
        """The score, chance, p-value and more under each metric's name."""

    def headline(self) -> dict[str, Any]:
        metrics, first = self.figures(), self.settings["metrics"][0]
        return {
            "metric": first,
            **metrics[first],
            "n_samples": self.n_samples,
            "n_dropped": self.n_dropped,
            "n_features": self.n_features,
            "positive_class": self.positive_class,
            "metrics": metrics,
        }


class DecodingResult(Decoded):
    """The scores, predictions and weights of one decoding. Print it for a summary.

    Attributes
    ----------
    score, chance, null_mean : float
        The held-out score; that of a guess, or of the training mean; the mean of the null.
    p_value, p_worse : float
        How often the null does as well or better, and as badly or worse. NaN without a null.
    null : DataArray (permutation)
    fold_scores : DataArray (fold)
        If `metric` was a list, all of the above have a leading "metric" axis.
    target_scores : DataArray (target)
        In regression.
    predictions : DataArray (sample[, target])
        For the rows that were held out, in their original order and with their labels. A row that
        was held out several times gets the prediction of its mean output.
    decision_values : DataArray (sample[, class])
        For two classes, positive for `positive_class`.
    confusion : DataArray (true, predicted)
        Counts, summed over the folds. A tie is shared.
    weights, patterns : DataArray in the shape of one sample, after any axis of outputs
        Of a linear model fitted to all training rows, in the input's units. Only patterns show
        where the signal is (Haufe et al. 2014).
    tuned : DataArray (fold)
        The setting that each fold chose.
    base_patterns, modified_patterns : DataArray, as `patterns`
        Of a post-hoc model: the base's pattern, and what the modifiers made of it.
    search : DataArray (setting, quantity)
        The settings that a tuned post-hoc model averaged in its fit to all training rows.
    findings : list of Finding
    settings : dict
        What was done, including all that was decided automatically.

    An attribute that does not apply is None.
    """

    kind = "decoding"
    exported = ("weights", "patterns", "base_patterns", "modified_patterns")
    _MAIN_ARRAY = "patterns"

    def __init__(
        self, arrays: dict[str, xr.DataArray], findings: list[Finding], settings: dict[str, Any]
    ) -> None:
        super().__init__(arrays, findings, settings)
        self.score: Figures = self._figure("score")
        self.null_mean: Figures = self._figure("null_mean")
        self.p_value: Figures = self._figure("p_value")
        self.p_worse: Figures = self._figure("p_worse")
        self.fold_scores = self.arrays["fold_scores"]
        self.target_scores = self.arrays.get("target_scores")
        self.predictions = self.arrays["predictions"]
        self.confusion = self.arrays.get("confusion")
        self.tuned = self.arrays.get("tuned")
        self.base_patterns = self.arrays.get("base_patterns")
        self.modified_patterns = self.arrays.get("modified_patterns")
        self.search = self.arrays.get("search")

    def figures(self) -> dict[str, dict[str, float]]:
        """The score, chance, null mean and p-values under each metric's name."""
        fields = ("score", "chance", "null_mean", "p_value", "p_worse")
        return {
            metric: {field: float(self.arrays[field].to_numpy().flat[k]) for field in fields}
            for k, metric in enumerate(self.settings["metrics"])
        }

    def words(self) -> Words:
        title, verdict = wording.title(self), wording.verdict(self)
        return Words(title, verdict, wording.answers(self), wording.methods(self))

    def procedure(self) -> list[str]:
        from foldwise.methods.decoding import of_single

        return of_single(self)

    def drawings(self) -> dict[str, Drawing]:
        from foldwise.plot.decoding import pattern_drawing, score_drawing
        from foldwise.plot.posthoc import count_columns, draw_patterns
        from foldwise.plot.style import in_panels

        drawings = {"score": score_drawing(self)}
        before, after = self.base_patterns, self.modified_patterns
        several = len(self.classes or []) > 2 or len(self.settings["target"]) > 1
        if before is not None and after is not None:
            shape = before.shape[several:]
            drawings["modification"] = in_panels(
                "The pattern before and after its modification, from all training samples.",
                partial(draw_patterns, before, after, shape=shape),
                count_columns(before, after, shape),
            )
        elif self.patterns is not None:
            drawings["patterns"] = pattern_drawing(self.patterns, several, self.positive_class)
        return drawings
