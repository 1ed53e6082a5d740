"""The weights of any fitted linear model, in the units of its input."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline

from foldwise.errors import InputError

Matrix = NDArray[np.float64]
_MOST_PROBED = 20_000  # features; probing each takes time that grows with their square
_PROBES_AT_ONCE = 256


@dataclass(frozen=True)
class Affine:
    """outputs = rows @ weights.T + intercepts"""

    weights: Matrix
    intercepts: Matrix
    classes: NDArray[Any] | None = None
    pairwise: bool = False  # an output for each pair of classes, positive for its second
    plain_votes: bool = False  # ties between classes go to the first, not to the larger margins
    flat: bool = False  # it predicts a vector, not a column


def read_affine(model: Any, rows: Matrix, like: Any = None) -> Affine:
    """The model as one affine map, checked against its own outputs for the rows.

    `like` is what the model was fitted to, if that was a table or had more than two axes.
    """
    model = getattr(model, "best_estimator_", model)
    last = model[-1] if isinstance(model, Pipeline) else model
    classes = getattr(model, "classes_", None)
    from_libsvm = hasattr(last, "decision_function_shape")
    pairwise = classes is not None and len(classes) > 2 and hasattr(last, "kernel")
    expected = getattr(model, "n_features_in_", None)
    keeps_axes = np.ndim(like) > 2 and expected != rows.shape[1]
    if expected not in (None, rows.shape[1]) and not keeps_axes:
        raise InputError(f"The model has {expected} features, but X has {rows.shape[1]}.")

    def transformed(values: Matrix) -> Any:
        given: Any = values.reshape(-1, *np.shape(like)[1:]) if keeps_axes else values.copy()
        if isinstance(like, pd.DataFrame) and hasattr(model, "feature_names_in_"):
            given = pd.DataFrame(given, columns=like.columns)
        return model[:-1].transform(given) if last is not model and len(model) > 1 else given

    def outputs(values: Matrix) -> Matrix:
        given = transformed(values)
        if pairwise:
            own = (np.asarray(given) @ last.coef_.T + last.intercept_) * (-1 if from_libsvm else 1)
        else:
            own = last.predict(given) if classes is None else last.decision_function(given)
        return np.asarray(own, dtype=float)

    has_outputs = hasattr(last, "predict" if classes is None else "decision_function")
    if has_outputs and (not pairwise or hasattr(last, "coef_")):
        own = outputs(rows)
        columns = own.reshape(len(rows), -1)
        for guess in _guesses(last, rows, transformed, outputs, -(pairwise and from_libsvm) or 1):
            if guess.shape != (columns.shape[1], rows.shape[1]):
                continue
            rest = columns - rows @ guess.T
            rounding = 1e-12 * np.abs(rest).max(axis=0) + 1e-7 * np.ptp(columns, axis=0)
            if (np.ptp(rest, axis=0) <= rounding).all():
                flat = own.ndim == 1 and classes is None
                return Affine(guess, rest.mean(axis=0), classes, pairwise, from_libsvm, flat)
    raise InputError(
        f"The outputs of {type(last).__name__} are not a linear function of X, so it cannot be "
        "taken apart. Use a linear model, alone or after linear steps such as a scaler."
    )


def _guesses(
    last: Any,
    rows: Matrix,
    transformed: Callable[[Matrix], Any],
    outputs: Callable[[Matrix], Matrix],
    sign: int,
) -> Iterator[Matrix]:
    """The weights if earlier steps only scale each feature, and then whatever those steps are."""
    center, steps = rows.mean(axis=0), np.abs(rows).max(axis=0)
    steps[steps == 0] = steps.max() or 1
    steps = (center + steps) - center
    if not hasattr(last, "coef_"):
        return
    weights = sign * np.atleast_2d(np.asarray(last.coef_, dtype=float))
    low, high = np.asarray(transformed(np.stack([center, center + steps]))).reshape(2, -1)
    if len(low) == len(center) == weights.shape[1]:
        yield weights * ((high - low) / steps)
    if len(center) <= _MOST_PROBED:
        origin, slopes = outputs(center[None]), []
        for first in range(0, len(center), _PROBES_AT_ONCE):
            count = min(_PROBES_AT_ONCE, len(center) - first)
            slopes.append(outputs(center + np.eye(count, len(center), first) * steps) - origin)
        yield np.concatenate(slopes).reshape(len(center), -1).T / steps
