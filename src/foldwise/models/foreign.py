"""Any scikit-learn estimator, as the two functions that the core asks of a model."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone, is_classifier, is_regressor

from foldwise import _core
from foldwise.errors import InputError

Matrix = NDArray[np.float64]


def task_of_estimator(estimator: Any) -> Any:
    if not hasattr(estimator, "__sklearn_tags__"):
        return None
    if is_classifier(estimator):
        return _core.Task.classification
    return _core.Task.regression if is_regressor(estimator) else None


class Adapter:
    """Fits a fresh copy of the estimator for each call. `classes` is None in regression."""

    def __init__(self, estimator: Any, classes: pd.Index | None, seed: int) -> None:
        self._estimator = clone(estimator, safe=False)
        self._classes = classes
        # It sees the user's labels, which its class weights may name.
        self._labels = np.asarray([] if classes is None else classes.tolist())
        if hasattr(estimator, "get_params"):
            unseeded = [
                name
                for name, value in estimator.get_params().items()
                if value is None and name.split("__")[-1] == "random_state"
            ]
            self._estimator.set_params(**dict.fromkeys(unseeded, seed % 2**32))

    def outputs(self, train: Matrix, targets: Matrix, test: Matrix) -> Matrix:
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
        fresh.fit(train, y if self._classes is None else self._labels[y.astype(int)])
        return fresh

    def _codes(self, labels: Any) -> NDArray[np.intp]:
        return np.asarray(np.argmax(np.ravel(labels)[:, None] == self._labels, axis=1))

    def _scores(self, fitted: Any, test: Matrix) -> Matrix | None:
        """A score for each row and class, if the estimator gives more than labels."""
        by_pairs = getattr(fitted, "decision_function_shape", "") == "ovo" and len(self._labels) > 2
        if hasattr(fitted, "decision_function") and not by_pairs:
            own = np.asarray(fitted.decision_function(test), dtype=float)
            own = np.column_stack([np.zeros(len(test)), own]) if own.ndim == 1 else own
        elif hasattr(fitted, "predict_proba"):
            own = np.asarray(fitted.predict_proba(test), dtype=float)
        else:
            return None
        scores = np.full((len(test), len(self._labels)), -1e299)
        scores[:, self._codes(getattr(fitted, "classes_", np.sort(self._labels)))] = own
        return scores
