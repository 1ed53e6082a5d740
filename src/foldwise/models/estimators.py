"""The built-in models, as scikit-learn estimators.

On their own they take the features as they are. As the `model` of `decode`, they run inside the
core, after its confound regression and scaling. A list for a parameter is tuned in inner folds.
Every classifier weighs its classes equally.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from foldwise import _core
from foldwise.arguments import choose, numbers
from foldwise.errors import InputError
from foldwise.models import choice
from foldwise.models.choice import ChosenModel
from foldwise.runtime import single_threaded_blas

Numbers = float | Sequence[float]
Matrix = NDArray[np.float64]
_FLOATS = (np.float64, np.float32)


class _Estimator(BaseEstimator):
    def _choose(self, classes: pd.Index | None) -> ChosenModel:
        raise NotImplementedError

    def _fit(self, X: Any, targets: Any, classes: pd.Index | None) -> None:
        chosen = self._choose(classes)
        study = _core.Study()
        study.task = chosen.core.task
        study.targets = np.asarray(targets, dtype=float).reshape(len(X), -1)
        study.class_names = [] if classes is None else [str(label) for label in classes]
        with single_threaded_blas:
            fitted, setting = _core.fit(np.require(X, requirements="A"), study, chosen.core)
        for stale in ("shrinkage_", "C_", "alpha_", "relative_alpha_", "coef_", "patterns_"):
            self.__dict__.pop(stale, None)
        self._keep(fitted)
        if chosen.settings:
            setattr(self, f"{chosen.tuned}_", chosen.settings[setting])

    def _keep(self, fitted: Any) -> None:
        self.coef_ = np.array(fitted.weights)
        self.intercept_ = np.array(fitted.intercepts)
        self.patterns_ = np.array(fitted.patterns)

    def _fitted(self) -> Any:
        return _core.LinearFit(np.atleast_2d(self.coef_), np.atleast_1d(self.intercept_))

    def _outputs(self, X: ArrayLike) -> Matrix:
        check_is_fitted(self)
        rows = validate_data(self, X, reset=False, dtype=np.float64, order="C")
        return np.asarray(self._fitted().outputs(rows))


class _Classifier(ClassifierMixin, _Estimator):
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        # The core looks for NaN itself, and names the place.
        X, y = validate_data(
            self, X, y, dtype=_FLOATS, ensure_all_finite=False, ensure_min_samples=2
        )
        check_classification_targets(y)
        classes, codes = np.unique(y, return_inverse=True)
        self._fit(X, codes, pd.Index(classes))
        self.classes_ = classes
        return self

    def decision_function(self, X: ArrayLike) -> Matrix:
        """A value for each class; for two classes, one that is positive for `classes_[1]`."""
        outputs = self._outputs(X)
        return outputs[:, 0] if outputs.shape[1] == 1 else outputs

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        codes = _core.predicted_classes(self._outputs(X))
        return np.asarray(self.classes_[codes])


class _ProbabilisticClassifier(_Classifier):
    def predict_proba(self, X: ArrayLike) -> Matrix:
        """The probability of each class, if all are equally likely beforehand."""
        return np.asarray(_core.class_probabilities(self._outputs(X)))


class LDA(_ProbabilisticClassifier):
    """Linear discriminant analysis, with covariance (1 − λ)·S_within/n + λ·tr(S_total)/(n·p)·I.

    Parameters
    ----------
    shrinkage : "auto", float or list of float
        λ, from 0 to 1. "auto" is Ledoit and Wolf's, from the features without their labels.

    Attributes
    ----------
    coef_, patterns_ : (1 or n_classes, n_features)
    intercept_ : (1 or n_classes,)
    """

    def __init__(self, shrinkage: Numbers | str | None = "auto") -> None:
        self.shrinkage = shrinkage

    def _choose(self, classes: pd.Index | None) -> ChosenModel:
        return choice.make_lda(self.shrinkage)


class Logistic(_ProbabilisticClassifier):
    """Logistic regression: minimises C·Σ weight·(log loss) + ½‖w‖², multinomial for many classes.

    Parameters
    ----------
    C : float or list of float

    Attributes
    ----------
    coef_, patterns_ : (1 or n_classes, n_features)
    intercept_ : (1 or n_classes,)
    """

    def __init__(self, C: Numbers = 1.0) -> None:
        self.C = C

    def _choose(self, classes: pd.Index | None) -> ChosenModel:
        return choice.make_logistic(self.C)


class NaiveBayes(_ProbabilisticClassifier):
    """Gaussian naive Bayes.

    Attributes
    ----------
    theta_, var_ : (n_classes, n_features)
        The means and variances.
    """

    def _choose(self, classes: pd.Index | None) -> ChosenModel:
        return choice.make_naive_bayes()

    def _keep(self, fitted: Any) -> None:
        self.theta_ = np.array(fitted.means)
        self.var_ = np.array(fitted.variances)

    def _fitted(self) -> Any:
        return _core.GaussianFit(self.theta_, self.var_)


class SVM(_Classifier):
    """Support vector machine: minimises C·Σ weight·(hinge loss) + ½‖w‖², with a free intercept.

    Several classes get a machine for each pair, and these vote.

    Parameters
    ----------
    C : float or list of float
    kernel : "linear" or "rbf"
    class_weight : "balanced", None or dict
        None weighs every sample equally.
    gamma : "scale" or float
        Of the kernel exp(−γ‖x − x′‖²). "scale" is 1 / (n_features · X.var()).

    Attributes
    ----------
    coef_, patterns_ : (n_pairs, n_features)
        For the linear kernel. The pairs are (0, 1), (0, 2), ..., each positive for its second.
    intercept_ : (n_pairs,)
    """

    def __init__(
        self,
        C: Numbers = 1.0,
        kernel: str = "linear",
        class_weight: str | Mapping[Any, float] | None = "balanced",
        gamma: str | float = "scale",
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.class_weight = class_weight
        self.gamma = gamma

    def _choose(self, classes: pd.Index | None) -> ChosenModel:
        weights = self._class_weights([] if classes is None else list(classes))
        return choice.make_svm(self.C, self.kernel, self.gamma, weights)

    def _class_weights(self, classes: list[Any]) -> list[float]:
        if not isinstance(self.class_weight, Mapping):
            choices = {"balanced": [], None: [1.0] * len(classes)}
            return choose("class_weight", self.class_weight, choices, "a dict")
        unknown = set(self.class_weight) - set(classes)
        if unknown and set(classes) - set(self.class_weight):
            raise InputError(f"class_weight names {unknown}, but the classes are {classes}.")
        return numbers("class_weight", [self.class_weight.get(label, 1.0) for label in classes])

    def _keep(self, fitted: Any) -> None:
        self.__dict__.pop("_kernel", None)
        if isinstance(fitted, _core.LinearFit):
            super()._keep(fitted)
            return
        parts = fitted.scaling.centers, fitted.scaling.factors, fitted.support, fitted.coefficients
        self._kernel = [np.array(part) for part in parts]
        self.intercept_ = np.array(fitted.intercepts)

    def _fitted(self) -> Any:
        if hasattr(self, "coef_"):
            return super()._fitted()
        centers, factors, *machine = self._kernel
        return _core.KernelFit(_core.Scaling(centers, factors), *machine, self.intercept_)

    def _outputs(self, X: ArrayLike) -> Matrix:
        return np.asarray(_core.pairwise_votes(super()._outputs(X), len(self.classes_)))


class Ridge(MultiOutputMixin, RegressorMixin, _Estimator):
    """Ridge regression: minimises ‖y − Xw − b‖² + α‖w‖², for one or several targets.

    Parameters
    ----------
    alpha : None, float or list of float
        None tunes α from 10⁻⁵ to 10³ times the mean eigenvalue of XᵀX, which suits any unit.
        That multiple is then `relative_alpha_`. All targets share one α.

    Attributes
    ----------
    coef_, patterns_ : (n_features,) or (n_targets, n_features)
    intercept_ : float or (n_targets,)
    """

    def __init__(self, alpha: Numbers | None = None) -> None:
        self.alpha = alpha

    def _choose(self, classes: pd.Index | None) -> ChosenModel:
        return choice.make_ridge(self.alpha)

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        checks = {"ensure_all_finite": False, "ensure_min_samples": 2, "y_numeric": True}
        X, targets = validate_data(self, X, y, dtype=_FLOATS, multi_output=True, **checks)
        self._fit(X, targets, None)
        if targets.ndim == 1:
            self.coef_, self.patterns_ = self.coef_[0], self.patterns_[0]
            self.intercept_ = self.intercept_[0]
        return self

    def predict(self, X: ArrayLike) -> Matrix:
        outputs = self._outputs(X)
        return outputs[:, 0] if self.coef_.ndim == 1 else outputs
