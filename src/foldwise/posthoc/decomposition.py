"""`decompose`: a fitted linear model, taken apart to be edited."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from foldwise import _core
from foldwise.errors import InputError
from foldwise.layout import Layout
from foldwise.posthoc.affine import Affine, read_affine
from foldwise.posthoc.modifiers import Separable
from foldwise.posthoc.recipe import pattern_steps, read_recipe
from foldwise.posthoc.shapes import Matrix, as_numbers, flat_rows, read_samples, with_times
from foldwise.results.base import Drawing, show
from foldwise.results.labels import pair_labels
from foldwise.runtime import single_threaded_blas

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def decompose(
    model: Any, X: Any, y: Any = None, *, intercept: Any = None, times: Any = None
) -> Decomposition:
    """Take a fitted linear model apart into its covariance, pattern and normalizer.

    Parameters
    ----------
    model : fitted estimator, or weights
        Any linear model of foldwise or scikit-learn, also at the end of a pipeline of linear
        steps. Weights are (n_features,), (n_outputs, n_features), or in the shape of a sample.
    X : array, DataFrame or mne.Epochs
        The samples that it was fitted to.
    y : array
        Targets for the "least-squares" normalizer, which otherwise fits the model's own outputs.
    intercept : float or array
        For bare weights.
    times : array
        The time of each sample of an epoch, if `X` does not know them.
    """
    samples = read_samples(X)
    rows, layout = np.array(samples.values, float, order="C"), with_times(samples.layout, times)
    if isinstance(model, LinearModel):
        affine = model._affine
    elif hasattr(model, "predict"):
        if intercept is not None:
            raise InputError("intercept= is for bare weights. A model has its own.")
        check_is_fitted(model)
        like = X if isinstance(X, pd.DataFrame) else rows.reshape(-1, *samples.layout.shape)
        affine = read_affine(model, rows, like if samples.layout.mask is None else None)
    else:
        weights = flat_rows("The weight matrix", model, layout)
        intercepts = as_numbers("intercept", 0 if intercept is None else intercept).ravel()
        if len(intercepts) not in (1, len(weights)):
            raise InputError(f"There are {len(weights)} outputs but {len(intercepts)} intercepts.")
        if not np.isfinite(weights).all() or not np.isfinite(intercepts).all():
            raise InputError("The weights or the intercept have NaN or infinity in them.")
        affine = Affine(weights, np.resize(intercepts, len(weights)), flat=len(weights) == 1)
    return Decomposition(affine, rows, layout, y)


class LinearModel:
    """A model that was put back together.

    Attributes
    ----------
    coef_, intercept_
        As in scikit-learn, in the input's units.
    pattern : DataArray
    normalizer : (n_outputs, n_outputs)
        The parts that it was made from.
    """

    def __init__(self, affine: Affine, pattern: xr.DataArray, normalizer: Matrix) -> None:
        self._affine = affine
        self.coef_ = affine.weights[0] if affine.flat else affine.weights
        self.intercept_ = affine.intercepts[0] if affine.flat else affine.intercepts
        self.classes_ = affine.classes
        self.pattern = pattern
        self.normalizer = normalizer

    def _outputs(self, X: Any) -> Matrix:
        rows, affine = np.ascontiguousarray(read_samples(X).values, dtype=float), self._affine
        if rows.shape[1] != affine.weights.shape[1]:
            raise InputError(
                f"The model has {affine.weights.shape[1]} features, but X has {rows.shape[1]}."
            )
        outputs = _core.LinearFit(affine.weights, affine.intercepts).outputs(rows)
        if affine.pairwise and affine.classes is not None:
            outputs = _core.pairwise_votes(outputs, len(affine.classes))
        return np.asarray(outputs)

    def decision_function(self, X: Any) -> Matrix:
        """A value for each output, or a vector if there is one."""
        outputs = self._outputs(X)
        return outputs[:, 0] if outputs.shape[1] == 1 else outputs

    def predict(self, X: Any) -> NDArray[Any]:
        outputs, affine = self._outputs(X), self._affine
        if affine.classes is None:
            return outputs[:, 0] if affine.flat else outputs
        if affine.pairwise and affine.plain_votes:
            return np.asarray(affine.classes[outputs.round().argmax(axis=1)])
        return np.asarray(affine.classes[_core.predicted_classes(outputs)])


class Decomposition:
    """The three parts of a linear model, whose weights are covariance⁺ · pattern · normalizer.

    Edit a part in place, assign another, or give one to `reassemble`.

    Attributes
    ----------
    covariance : (n_features, n_features)
        XᵀX of the centred samples, not divided by their number. It is made only when it is read.
    pattern : DataArray in the shape of one sample, after any axis of outputs
        How the features change with each output, in the input's units (Haufe et al. 2014).
    normalizer : (n_outputs, n_outputs)
        ŶᵀŶ of the centred outputs.
    weights : DataArray, as `pattern`
    """

    def __init__(self, affine: Affine, rows: Matrix, layout: Layout, y: Any) -> None:
        self._affine, self._rows, self._layout = affine, rows, layout
        means = affine.weights @ rows.mean(axis=0) + affine.intercepts
        with single_threaded_blas:
            found = _core.decompose_fit(rows, affine.weights, means)
        self._pattern, self._normalizer = np.array(found.pattern), np.array(found.normalizer)
        classifies = affine.classes is not None
        targets = found.targets if y is None or classifies else self._targets(y)
        self._parts = _core.Parts(
            self._pattern, self._normalizer, means, affine.weights, targets, classifies
        )
        self._covariance: Any = None
        self.weights = self._label(affine.weights.copy())
        self.pattern: Any = self._label(self._pattern.copy())
        self.normalizer: Any = self._normalizer.copy()

    def _targets(self, y: Any) -> Matrix:
        targets, shape = as_numbers("y", y), (len(self._rows), len(self._affine.weights))
        if targets.size != np.prod(shape) or len(targets) != shape[0] or np.isnan(targets).any():
            raise InputError(f"y must have shape {shape} and no NaN, not {targets.shape}.")
        return targets.reshape(shape)

    def _label(self, values: Matrix) -> xr.DataArray:
        classes = self._affine.classes
        if len(values) == 1:
            return self._layout.label(values[0])
        if classes is None:
            return self._layout.label(values, {"target": np.arange(len(values))})
        if self._affine.pairwise:
            return self._layout.label(values, {"pair": pair_labels(classes)})
        return self._layout.label(values, {"class": classes})

    @property
    def covariance(self) -> Any:
        if self._covariance is None:
            self._covariance = self.covariance_matrix()
        return self._covariance

    @covariance.setter
    def covariance(self, value: Any) -> None:
        self._covariance = value

    def covariance_matrix(self, covariance: Any = None) -> Matrix:
        """The (n_features, n_features) matrix of a modifier, such as `Kronecker(0.5, 0.5)`."""
        recipe = read_recipe(covariance, None, "keep", self._layout, 1)
        with single_threaded_blas:
            return np.asarray(_core.covariance_matrix(self._rows, recipe.core))

    def reassemble(
        self, *, covariance: Any = None, pattern: Any = None, normalizer: Any = None
    ) -> LinearModel:
        """The model of these parts. With nothing changed, it predicts as the original does.

        The arguments are those of `PostHoc`, but every parameter needs a value. Modifiers of the
        pattern act on `self.pattern`. A classifier's threshold keeps its place between the classes.
        """
        covariance = self._covariance if covariance is None else covariance
        if isinstance(covariance, np.ndarray) and _same(covariance, self.covariance_matrix()):
            covariance = None
        edited = [] if _same(self.pattern, self._label(self._pattern)) else self.pattern
        steps = pattern_steps(edited) + pattern_steps(pattern)
        normalizer = self.normalizer if normalizer is None else normalizer
        normalizer = "keep" if _same(normalizer, self._normalizer) else normalizer
        recipe = read_recipe(covariance, steps, normalizer, self._layout, len(self._pattern))
        with single_threaded_blas:
            fit = _core.reassemble_fit(self._rows, self._parts, recipe.core)
        return LinearModel(
            replace(
                self._affine, weights=np.array(fit.weights), intercepts=np.array(fit.intercepts)
            ),
            self._label(np.array(fit.modification.modified_patterns)),
            np.array(fit.modification.normalizer),
        )

    def plot(self, what: str = "pattern", **changes: Any) -> Figure:
        """Draw the "pattern", "covariance" or "normalizer", before and after any changes.

        `changes` are the arguments of `reassemble`. Without one, the covariance of epochs is drawn
        beside its Kronecker form.
        """
        from foldwise.plot import posthoc

        def draw_pattern(figure: Figure) -> None:
            after = self.reassemble(**changes).pattern
            posthoc.draw_patterns(self._label(self._pattern), after, figure, self._layout.shape)

        def draw_covariance(figure: Figure) -> None:
            other = changes.get("covariance", self._covariance)
            matrices = {"Covariance": self.covariance_matrix()}
            if other is not None and not _same(other, matrices["Covariance"]):
                matrices["Modified"] = self.covariance_matrix(other)
            elif len(self._layout.shape) > 1 and list(self._layout.axes)[-1] == "time":
                matrices["Spatial ⊗ temporal"] = self.covariance_matrix(Separable(0, 0))
            posthoc.draw_matrices(matrices, " × ".join(self._layout.axes), figure)

        def draw_normalizer(figure: Figure) -> None:
            matrices = {"Normalizer": self._normalizer}
            if not _same(after := self.reassemble(**changes).normalizer, self._normalizer):
                matrices["Modified"] = after
            posthoc.draw_matrices(matrices, "output", figure)

        draws = {"pattern": draw_pattern, "covariance": draw_covariance}
        draws["normalizer"] = draw_normalizer
        return show({name: Drawing("", draw) for name, draw in draws.items()}, what)

    def __repr__(self) -> str:
        return (
            f"<Decomposition of a linear model with {len(self._pattern)} output(s), on "
            f"{len(self._rows)} samples with axes {self._layout.outline()}>"
        )


def _same(given: Any, original: Any) -> bool:
    is_array = isinstance(given, np.ndarray | xr.DataArray) and given.dtype.kind == "f"
    return is_array and np.array_equal(given, original, equal_nan=True)
