"""`PostHoc` and `Beamformer`, as scikit-learn estimators."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from numbers import Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import ClassifierTags, RegressorTags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from foldwise import _core
from foldwise.arguments import choose
from foldwise.errors import InputError
from foldwise.layout import Layout
from foldwise.models.choice import ChosenModel, Problem, model_for, search_table, task_of
from foldwise.models.estimators import Ridge
from foldwise.posthoc.modifiers import Modifier, pattern_of
from foldwise.posthoc.recipe import Recipe, pattern_steps, read_recipe
from foldwise.posthoc.shapes import Matrix, flat_rows, read_samples, with_times
from foldwise.results.base import Drawing, show
from foldwise.runtime import single_threaded_blas

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_REGRESSION, _CLASSIFICATION = _core.Task.regression, _core.Task.classification
_TASKS = {None: None, "regression": _REGRESSION, "classification": _CLASSIFICATION}


def _brief(value: Any) -> str:
    if isinstance(value, list) and len(pattern_steps(value)) == len(value) < 10:
        return f"[{', '.join(map(_brief, value))}]"
    if isinstance(value, Modifier):
        return value._brief()
    if isinstance(value, str | Real | BaseEstimator):
        return " ".join(repr(value).split())
    return str(getattr(value, "__name__", "..."))


class Modified(BaseEstimator):
    """What the two estimators share. `decode` runs them inside the core."""

    covariance: Any
    times: Any
    task: str | None

    def _as_posthoc(self) -> PostHoc:
        raise NotImplementedError

    def fixed_task(self) -> Any:
        """What it predicts, or None if the target has to tell."""
        asked, own = choose("task", self.task, _TASKS), task_of(self._as_posthoc().base)
        if asked is not None and own is not None and asked != own:
            raise InputError(f'task="{self.task}" contradicts the base model. Leave it out.')
        return own if asked is None else asked

    def _classifies(self) -> bool:
        try:
            task = self.fixed_task()
        except InputError:  # `fit` reports it
            return False
        return hasattr(self, "classes_") if task is None else bool(task == _CLASSIFICATION)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.three_d_array = True
        if self._classifies():
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        else:
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
            tags.target_tags.multi_output = True
        return tags

    def _recipe(self, layout: Layout, n_outputs: int) -> Recipe:
        own, layout = self._as_posthoc(), with_times(layout, self.times)
        return read_recipe(own.covariance, own.pattern, own.normalizer, layout, n_outputs)

    def chosen_for(self, problem: Problem) -> ChosenModel:
        """The core's model for such data."""
        own = self._as_posthoc()
        if problem.layout is None or isinstance(own.base, Modified):
            raise InputError(f"{type(self).__name__} works only as the outermost model of data.")
        recipe = self._recipe(problem.layout, problem.n_outputs)
        base, penalty = None, 0.0
        if type(own.base) is Ridge and isinstance(own.base.alpha, Real):
            penalty = float(own.base.alpha)
        elif own.base is not None:
            base = model_for(own.base, problem, as_base=True)
        core = _core.make_posthoc(
            problem.task, recipe.core, base and base.core, penalty, bool(own.average)
        )
        ridge = {"name": "Ridge", "alpha": penalty}
        chosen = replace(base, core=core) if base else ChosenModel(core, "")
        return replace(
            chosen,
            name=self._describe(),
            built_in=chosen.built_in and not recipe.core.has_functions,
            parameters=recipe.names,
            searched=recipe.tuned if recipe.core.is_tuned else [],
            estimator={
                "name": type(self).__name__,
                "base": base.estimator if base else None if own.base is None else ridge,
                "covariance": None if own.covariance is None else _brief(own.covariance),
                "pattern": list(map(_brief, pattern_steps(own.pattern))),
                "normalizer": own.normalizer if isinstance(own.normalizer, str) else None,
                "average": bool(own.average),
            },
        )

    def _describe(self) -> str:
        """As `repr`, but without the values of arrays or the addresses of functions."""
        defaults = type(self)().get_params(deep=False)
        shown = [
            f"{name}={_brief(value)}"
            for name, value in self.get_params(deep=False).items()
            if name != "times"
            and not (isinstance(value, str | bool | None) and value == defaults[name])
        ]
        return f"{type(self).__name__}({', '.join(shown)})"

    def _flattened(self, X: Any) -> tuple[Any, Layout | None]:
        """Epochs become rows here. Anything else is left to scikit-learn's checks."""
        if (hasattr(X, "info") and hasattr(X, "ch_names")) or _has_more_axes(X):
            samples = read_samples(X)
            return samples.values, samples.layout
        return X, None

    def _remember(self, layout: Layout | None) -> Layout:
        names = getattr(self, "feature_names_in_", range(self.n_features_in_))
        self._layout = layout or Layout({"feature": pd.Index(names)})
        return self._layout

    def fit(self, X: Any, y: Any) -> Self:
        """`X` is (samples, features), (samples, channels, times) or `mne.Epochs`."""
        task = self.fixed_task()
        self.__dict__.pop("classes_", None)
        X, layout = self._flattened(X)
        X, y = validate_data(
            self,
            X,
            y,
            dtype=(np.float64, np.float32),
            ensure_all_finite=False,
            ensure_min_samples=2,
            multi_output=task != _CLASSIFICATION,
            y_numeric=task == _REGRESSION,
        )
        classes = None
        if (_task_of_values(y) if task is None else task) == _CLASSIFICATION:
            check_classification_targets(y)
            classes, y = np.unique(column_or_1d(y), return_inverse=True)
        study = _core.Study()
        study.task = _REGRESSION if classes is None else _CLASSIFICATION
        study.targets = np.asarray(y, dtype=float).reshape(len(X), -1)
        study.class_names = [] if classes is None else [str(label) for label in classes]
        labels = None if classes is None else pd.Index(classes)
        chosen = self.chosen_for(
            Problem(study.task, labels, y.size // len(X), self._remember(layout))
        )
        with single_threaded_blas:
            fit, _ = _core.fit(np.require(X, requirements="A"), study, chosen.core)
        self._keep(fit, flat=classes is None and y.ndim == 1)
        self.search_ = search_table(fit.modification, chosen.parameters)
        if classes is not None:
            self.classes_ = classes
        return self

    def _keep(self, fit: Any, *, flat: bool) -> None:
        outputs = 0 if flat else slice(None)
        self.coef_ = np.array(fit.weights)[outputs]
        self.intercept_ = np.array(fit.intercepts)[outputs]
        self.patterns_ = np.array(fit.patterns)[outputs]
        self.base_patterns_ = np.array(fit.modification.base_patterns)[outputs]
        self.modified_patterns_ = np.array(fit.modification.modified_patterns)[outputs]
        self.normalizer_ = np.array(fit.modification.normalizer)

    def _outputs(self, X: Any) -> Matrix:
        check_is_fitted(self)
        X, layout = self._flattened(X)
        if layout and len(self._layout.shape) > 1 and (reason := self._layout.mismatch(layout)):
            raise InputError(f"These samples differ from the training samples: {reason}.")
        rows = validate_data(self, X, reset=False, dtype=np.float64, order="C")
        fit = _core.LinearFit(np.atleast_2d(self.coef_), np.atleast_1d(self.intercept_))
        return np.asarray(fit.outputs(rows))

    @available_if(_classifies)  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Matrix:
        """A value for each class; for two classes, one that is positive for `classes_[1]`."""
        outputs = self._outputs(X)
        return outputs[:, 0] if outputs.shape[1] == 1 else outputs

    def predict(self, X: Any) -> NDArray[Any]:
        outputs = self._outputs(X)
        if hasattr(self, "classes_"):
            return np.asarray(self.classes_[_core.predicted_classes(outputs)])
        return outputs[:, 0] if self.coef_.ndim == 1 else outputs

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy or R², as in scikit-learn."""
        metric = accuracy_score if hasattr(self, "classes_") else r2_score
        return float(metric(y, self.predict(X), sample_weight=sample_weight))

    def plot(self) -> Figure:
        """Draw the pattern before and after its modification."""
        from foldwise.plot.posthoc import draw_patterns

        check_is_fitted(self)
        layout, count = with_times(self._layout, self.times), len(self.normalizer_)
        names = getattr(self, "classes_", np.arange(count)) if count > 1 else [0]
        before, after = (
            layout.label(np.atleast_2d(values), {"output": names}).squeeze(
                ["output"] * (count == 1), drop=True
            )
            for values in (self.base_patterns_, self.modified_patterns_)
        )
        draw = partial(draw_patterns, before, after, shape=layout.shape)
        return show({"pattern": Drawing("", draw)}, None)


def _has_more_axes(X: Any) -> bool:
    if isinstance(X, list | tuple):
        return len(X) > 0 and np.ndim(X[0]) > 1
    return len(getattr(X, "shape", ())) > 2


def _task_of_values(y: NDArray[Any]) -> Any:
    """As in `decode`, except that whole numbers which cannot be a few classes are amounts."""
    if y.dtype.kind == "b" or (y.dtype.kind in "OUS" and any(isinstance(v, str) for v in y.flat)):
        return _CLASSIFICATION
    try:
        return _core.infer_task(y.astype(float).reshape(len(y), -1))
    except InputError:
        return _REGRESSION


class PostHoc(Modified):
    """A linear model whose covariance, pattern and normalizer are modified after it is fitted.

    Parameters of the modifiers that are left out are tuned on the training rows.

    Parameters
    ----------
    base : None, a model's name or a linear estimator
        By default least squares, which suits a modified covariance: any other model is then
        regularised twice.
    covariance : None, L2, Shrinkage, Kronecker, Separable, a matrix or a function
        A matrix is in the input's units. A function gets the centred training rows, as any model
        would, and returns (n_features, n_features).
    pattern : TimeWindow, GrandAverage, ChannelWeights, a pattern, a function, or a list of them
        Applied in order. A function gets and returns a pattern in the shape of a sample and in the
        input's units, after an axis of outputs if there are several.
    normalizer : "unit-gain", "keep", "least-squares", a matrix or a function
        Unit gain passes the modified pattern at its own size. A function gets the filters and the
        pattern, both (n_outputs, n_features), and returns (n_outputs, n_outputs).
    times : array
        The time of each sample of an epoch, if `X` does not know them. Flat features are then
        taken to be the first channel at all times, then the second, and so on.
    task : None, "regression" or "classification"
        Without it or a base, text, Booleans and up to 10 whole numbers are classes.
    average : bool
        Average the good settings, weighted by their held-out scores. False takes only the best,
        which overfits a few hundred noisy samples.

    Attributes
    ----------
    coef_, intercept_
        As in scikit-learn, with flat features.
    base_patterns_, modified_patterns_ : as coef_
        The pattern before and after.
    patterns_ : as coef_
        That of the final weights under the data's own covariance, as for any other model.
    normalizer_ : (n_outputs, n_outputs)
    search_ : DataFrame
        The settings that were averaged, with their held-out correlations and their shares.
    """

    def __init__(
        self,
        base: Any = None,
        *,
        covariance: Any = None,
        pattern: Any = None,
        normalizer: Any = "unit-gain",
        times: Any = None,
        task: str | None = None,
        average: bool = True,
    ) -> None:
        self.base = base
        self.covariance = covariance
        self.pattern = pattern
        self.normalizer = normalizer
        self.times = times
        self.task = task
        self.average = average

    def _as_posthoc(self) -> PostHoc:
        return self


class Beamformer(Modified):
    """The LCMV beamformer: the filter of least variance that passes a template with unit gain.

    Parameters
    ----------
    template : array in the shape of a sample, perhaps after an axis of outputs, or mne.Evoked
        In the input's units. Without one, it is the least-squares pattern of the targets.
    covariance, times, task
        As for `PostHoc`.

    Its attributes are those of `PostHoc`. It needs targets only to tune a covariance, and to place
    its outputs: at the targets' mean, or between the classes. Without any they have mean zero.
    """

    def __init__(
        self,
        template: Any = None,
        *,
        covariance: Any = None,
        times: Any = None,
        task: str | None = None,
    ) -> None:
        self.template = template
        self.covariance = covariance
        self.times = times
        self.task = task

    def _as_posthoc(self) -> PostHoc:
        return PostHoc(covariance=self.covariance, pattern=self.template)

    def fit(self, X: Any, y: Any = None) -> Self:
        if y is not None or self.template is None:
            return super().fit(X, y)
        self.__dict__.pop("classes_", None)
        X, layout = self._flattened(X)
        rows = validate_data(self, X, dtype=np.float64, order="C", ensure_min_samples=2)
        layout = self._remember(layout)
        template = flat_rows(
            "The template", pattern_of(self.template), with_times(layout, self.times)
        )
        count, nothing = len(template), np.empty((0, 0))
        parts = _core.Parts(template, np.eye(count), np.zeros(count), nothing, nothing, False)
        recipe = self._recipe(layout, count)
        with single_threaded_blas:
            self._keep(_core.reassemble_fit(rows, parts, recipe.core), flat=count == 1)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.template is None
        return tags
