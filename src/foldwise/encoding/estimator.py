"""The encoding model as a scikit-learn estimator."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from foldwise import _core
from foldwise.arguments import as_list, whole_number
from foldwise.design.dataset import load_dataset
from foldwise.design.folds import read_folds
from foldwise.design.study import code_division
from foldwise.encoding.options import read_lags, ridge_options
from foldwise.errors import InputError
from foldwise.runtime import count_threads, single_threaded_blas

# The core looks for NaN itself, and names the place.
_CHECKS = {"dtype": (np.float64, np.float32), "ensure_all_finite": False}


class Encoder(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Ridge regression with a penalty for each target, tuned by least squared error in folds.

    Minimises ‖y − Σ_s X_s·w_s − b‖² + Σ_s (alpha / mix_s)·‖w_s‖² over the feature spaces s.

    Parameters
    ----------
    alphas, cv, standardize, mixes, lags, sfreq, gap, n_jobs
        As in `encode` with `metric="r2"`. The folds only tune. `groups` in `fit` are held out
        whole, and lags stop where they change. By default the gap is the lags' reach.
    spaces : list of int
        For banded ridge, the number of columns of X in each space.

    Attributes
    ----------
    coef_ : (n_targets, n_features[, n_lags])
        In the input's units.
    intercept_ : (n_targets,)
    alpha_ : (n_targets,), or with `spaces` (n_targets, n_spaces)

    None has an axis of targets if `y` had none.
    """

    def __init__(
        self,
        alphas: float | Sequence[float] | None = None,
        *,
        cv: Any = None,
        standardize: bool = True,
        spaces: Sequence[int] | None = None,
        mixes: Any = None,
        lags: Sequence[float] | None = None,
        sfreq: float | None = None,
        gap: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.alphas = alphas
        self.cv = cv
        self.standardize = standardize
        self.spaces = spaces
        self.mixes = mixes
        self.lags = lags
        self.sfreq = sfreq
        self.gap = gap
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        checks = (
            {**_CHECKS, "ensure_min_samples": 2},
            {"dtype": _CHECKS["dtype"], "ensure_2d": False},
        )
        features, given = validate_data(self, X, y, validate_separately=checks)
        targets = np.require(given, requirements="A").reshape(len(given), -1)
        spaces = self._split(np.require(features, requirements="A"))
        window = read_lags(self.lags, self.sfreq)
        study = _core.Study()
        study.task = _core.Task.regression
        study.targets = np.arange(len(targets), dtype=float)[:, None]
        options = ridge_options(window, self.alphas, self.mixes, self.gap, self.standardize)
        options.tests = False
        options.metric = _core.Metric.r2
        options.models = [list(range(len(spaces)))]
        data = load_dataset(targets, None, groups=groups, needs_target=False)
        if data.groups is not None:
            study.groups = code_division(data.groups)
            options.set_trials(_codes(groups))
        options.folds = read_folds(self.cv, 1, data, study)
        weights = np.empty((features.shape[1] * window.core.count, targets.shape[1]), targets.dtype)
        names = ["X"] if len(spaces) == 1 else [f"Space {k + 1} of X" for k in range(len(spaces))]
        with single_threaded_blas:
            n_threads = count_threads(self.n_jobs)
            inputs: Any = (names, spaces, targets, study, options, [], [weights], None)
            (fitted,) = _core.encode(*inputs, n_threads, "target {}".format, None).models
        own = slice(None) if given.ndim > 1 else 0
        coefficients = np.moveaxis(window.by_feature(weights), -1, 0)
        self.coef_ = (coefficients[..., 0] if self.lags is None else coefficients)[own]
        self.intercept_ = np.array(fitted.intercepts)[own]
        penalties = np.array(fitted.penalties[0]).T
        self.alpha_ = (penalties[:, 0] if self.spaces is None else penalties)[own]
        return self

    def predict(self, X: ArrayLike, groups: ArrayLike | None = None) -> NDArray[Any]:
        check_is_fitted(self)
        features = validate_data(self, X, reset=False, dtype=_CHECKS["dtype"], order="C")
        if self.lags is None:
            return np.asarray(features @ self.coef_.T + self.intercept_)
        intercepts = np.atleast_1d(self.intercept_)
        weights = self.coef_.T.reshape(-1, len(intercepts))
        lags = read_lags(self.lags, self.sfreq).core
        values = _core.predict_responses(features, _codes(groups), lags, weights, intercepts)
        return np.asarray(values).reshape(len(features), *np.shape(self.intercept_))

    def _split(self, features: NDArray[Any]) -> list[NDArray[Any]]:
        if self.spaces is None:
            return [features]
        sizes = [whole_number("Each of spaces", size) for size in as_list(self.spaces)]
        if sum(sizes) != features.shape[1] or min(sizes) < 1:
            raise InputError(f"spaces={sizes} must divide the {features.shape[1]} columns of X.")
        return np.split(features, np.cumsum(sizes)[:-1], axis=1)


def _codes(groups: Any) -> NDArray[np.int64]:
    return pd.factorize(np.ravel([] if groups is None else groups))[0].astype(np.int64)
