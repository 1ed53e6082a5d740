"""Any scikit-learn estimator, as the two functions that the core asks of a model."""

import math
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.utils import get_tags

from foldwise import _core
from foldwise.errors import InputError

Matrix = NDArray[np.float64]


def task_of_estimator(estimator: Any) -> Any:
    if not hasattr(estimator, "__sklearn_tags__"):
        return None
    if is_classifier(estimator):
        return _core.Task.classification
    return _core.Task.regression if is_regressor(estimator) else None


def _parameters(estimator: Any, name: str) -> dict[str, Any]:
    """Those of that name, at any depth."""
    found = estimator.get_params() if hasattr(estimator, "get_params") else {}
    return {path: value for path, value in found.items() if path.split("__")[-1] == name}


def _seeded_copy(estimator: Any, seed: int) -> Any:
    """With the seed wherever it, or a splitter inside it, has none."""
    copy = clone(estimator, safe=False)
    for path, value in _parameters(copy, "random_state").items():
        if value is None:
            copy.set_params(**{path: seed})
    for splitter in _parameters(copy, "cv").values():
        if getattr(splitter, "random_state", seed) is None:
            splitter.random_state = seed
    return copy


def _takes_epochs(estimator: Any) -> bool:
    """Whether its first step does. MNE's would take each feature of a row for a channel."""
    if hasattr(estimator, "steps"):
        return _takes_epochs(estimator.steps[0][1])
    if type(estimator).__module__.startswith("mne.decoding.") and hasattr(estimator, "transform"):
        return type(estimator).__name__ not in ("LinearModel", "Vectorizer")
    if hasattr(estimator, "estimator"):
        return _takes_epochs(estimator.estimator)
    return hasattr(estimator, "__sklearn_tags__") and not get_tags(estimator).input_tags.two_d_array


class Adapter:
    """Fits a fresh copy of the estimator for each call.

    `classes` is None in regression, and `epoch_shape` is empty unless the samples are epochs.
    """

    def __init__(
        self, estimator: Any, classes: pd.Index | None, seed: int, epoch_shape: tuple[int, ...]
    ) -> None:
        if hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).input_tags.pairwise:
            raise InputError(
                "The model takes a precomputed kernel or distances, but folds need features. "
                "Give it the features, and the kernel's name or function."
            )
        self._estimator = _seeded_copy(estimator, seed % 2**32)
        self._shape = epoch_shape if _takes_epochs(estimator) else None
        self._has_pair_scores = "ovo" in _parameters(estimator, "decision_function_shape").values()
        self._classes = classes
        # It sees the user's labels, which its class weights may name.
        self._labels = np.asarray([] if classes is None else classes.tolist())

    def outputs(self, train: Matrix, targets: Matrix, test: Matrix) -> Matrix:
        test = self._shaped(test)
        if self._classes is None:
            predicted = self._fit(train, targets).predict(test)
            return np.asarray(predicted, dtype=float).reshape(len(test), -1)
        if np.ptp(targets) == 0:  # a relabelling left one class, which the core then predicts
            return np.zeros((len(test), 1 if len(self._labels) == 2 else len(self._labels)))
        fitted = self._fit(train, targets)
        rows, winners = np.arange(len(test)), self._codes(fitted.predict(test))
        scores = self._scores(fitted, test)
        if scores is None:
            scores = np.eye(len(self._labels))[winners]
        # The core takes the greatest score as the prediction, so `predict` has to win outright.
        rivals = scores.copy()
        rivals[rows, winners] = -np.inf
        least = rivals.max(axis=1) + 1e-12 * np.maximum(np.abs(rivals.max(axis=1)), 1e-200)
        scores[rows, winners] = np.maximum(scores[rows, winners], least)
        return np.diff(scores) if len(self._labels) == 2 else scores

    def weights(self, train: Matrix, targets: Matrix) -> Matrix | None:
        """Its `coef_`, if it has one, with a column of unknown intercepts."""
        fitted = self._fit(train, targets)
        if not hasattr(fitted, "coef_"):
            return None
        weights = np.atleast_2d(np.asarray(fitted.coef_, dtype=float))
        return self._by_output(fitted, weights, np.full(len(weights), np.nan))

    def affine(self, train: Matrix, targets: Matrix) -> Matrix | None:
        """As `weights`, with intercepts, for a model that has to be linear."""
        from foldwise.posthoc.affine import read_affine

        if self._classes is not None and len(np.unique(targets)) < len(self._labels):
            raise InputError(
                "A class is missing from the training rows of an inner fold or a relabelling, so "
                "the base model has no weights for it. Use a built-in base, or leave the class out."
            )
        fitted = self._fit(train.copy(), targets)
        found = read_affine(fitted, train)
        return None if found.pairwise else self._by_output(fitted, found.weights, found.intercepts)

    def _by_output(self, fitted: Any, weights: Matrix, intercepts: Matrix) -> Matrix | None:
        both = np.column_stack([weights, intercepts])
        if self._classes is None:
            return both
        order = self._codes(fitted.classes_)
        if len(order) == 2:
            return both if order[1] == 1 else -both
        by_pairs = hasattr(fitted, "decision_function_shape")
        return None if by_pairs or len(both) != len(order) else both[np.argsort(order)]

    def _fit(self, train: Matrix, targets: Matrix) -> Any:
        y = targets[:, 0] if targets.shape[1] == 1 else targets
        fresh = clone(self._estimator, safe=False)
        fresh.fit(self._shaped(train), y if self._classes is None else self._labels[y.astype(int)])
        return fresh

    def _shaped(self, rows: Matrix) -> Matrix:
        if self._shape is None:
            return rows
        if not self._shape or rows.shape[1] != math.prod(self._shape):
            raise InputError(
                "The model's first step takes whole epochs. Give X as epochs or as (samples, "
                "channels, times), without over= or select=."
            )
        return rows.reshape(len(rows), *self._shape)

    def _codes(self, labels: Any) -> NDArray[np.intp]:
        return np.asarray(np.argmax(np.ravel(labels)[:, None] == self._labels, axis=1))

    def _scores(self, fitted: Any, test: Matrix) -> Matrix | None:
        """A score for each row and class, if the estimator gives more than labels."""
        by_pairs = self._has_pair_scores and len(self._labels) > 2
        if hasattr(fitted, "decision_function") and not by_pairs:
            own = np.asarray(fitted.decision_function(test), dtype=float)
            own = np.column_stack([np.zeros(len(test)), own]) if own.size == len(test) else own
        elif hasattr(fitted, "predict_proba"):
            own = np.asarray(fitted.predict_proba(test), dtype=float)
        else:
            return None
        scores = np.full((len(test), len(self._labels)), -1e299)
        scores[:, self._codes(getattr(fitted, "classes_", np.sort(self._labels)))] = own
        return scores
