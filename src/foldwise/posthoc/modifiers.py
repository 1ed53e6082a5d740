"""What can take the place of a model's covariance and pattern.

A parameter is a number, None to have it tuned, or (low, high) to have it tuned in that range.
Σ is the scatter XᵀX of the centred training rows, and γ the mean of its diagonal.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from foldwise import _core
from foldwise.errors import InputError
from foldwise.io.columns import require_name
from foldwise.layout import Layout
from foldwise.posthoc.shapes import Matrix, as_numbers, flat_rows

Tunable = float | tuple[float, float] | None


class Modifier(BaseEstimator):
    """Its parameters can be reached as an estimator's are, as in `covariance__alpha`."""

    _tunable: ClassVar[tuple[str, ...]] = ()

    def _parameters(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._tunable}

    def _brief(self) -> str:
        """For a result's summary: without the values of arrays or the addresses of functions."""
        return " ".join(repr(self).split())


class CovarianceModifier(Modifier):
    _core_name: ClassVar[str]

    def _kind(self) -> Any:
        return getattr(_core.CovarianceKind, self._core_name)


class PatternModifier(Modifier):
    _core_name: ClassVar[str]

    def _matrix(self, layout: Layout, n_outputs: int) -> Matrix:
        return np.empty((0, 0))


class L2(CovarianceModifier):
    """Σ + αγI, or Σ + αI if not `scaled`: what ridge regression does."""

    _tunable = ("alpha",)

    def __init__(self, alpha: Tunable = None, scaled: bool = True) -> None:
        self.alpha = alpha
        self.scaled = scaled

    def _kind(self) -> Any:
        if not self.scaled and self.alpha is None:
            raise InputError("An unscaled alpha has no usual range. Give alpha=(low, high).")
        return _core.CovarianceKind.l2 if self.scaled else _core.CovarianceKind.raw_l2


class Shrinkage(CovarianceModifier):
    """αγI + (1 − α)·Σ, for α from 0 to 1."""

    _core_name = "shrinkage"
    _tunable = ("alpha",)

    def __init__(self, alpha: Tunable = None) -> None:
        self.alpha = alpha


class Kronecker(CovarianceModifier):
    """αγI + (1 − α)·(β·S⊗I + (1 − β)·Σ), where S is the channels' scatter, averaged over time.

    `beta` moves toward noise that is correlated between channels but white in time, and `alpha`
    toward noise that is white throughout. Both run from 0 to 1.
    """

    _core_name = "kronecker"
    _tunable = ("alpha", "beta")

    def __init__(self, alpha: Tunable = None, beta: Tunable = None) -> None:
        self.alpha = alpha
        self.beta = beta


class Separable(CovarianceModifier):
    """The Kronecker product of the channels' and the times' covariances, each shrunk on its own.

    `spatial` and `temporal` run from 0, for no shrinkage, to 1, for the identity.
    """

    _core_name = "separable"
    _tunable = ("spatial", "temporal")

    def __init__(self, spatial: Tunable = None, temporal: Tunable = None) -> None:
        self.spatial = spatial
        self.temporal = temporal


class TimeWindow(PatternModifier):
    """Multiplies the pattern by exp(−(t − center)² / (2·width²)).

    Both are in seconds if the times are known, from epochs or from `times=`, and else in samples.
    """

    _core_name = "window"
    _tunable = ("center", "width")

    def __init__(self, center: Tunable = None, width: Tunable = None) -> None:
        self.center = center
        self.width = width


class GrandAverage(PatternModifier):
    """(1 − weight)·pattern + weight·template, where the template is the mean of other patterns.

    Parameters
    ----------
    others : a pattern, or a list or array of them
        In the input's units, and never from the participant who is being decoded. Each is an
        array, a result of `decode` or `decompose`, a fitted foldwise model or an `mne.Evoked`.
        They are scaled to their mean norm before they are averaged. Leave it out for
        `decode_study`, which fills it in for each participant.
    weight : from 0 to 1
    """

    _core_name = "blend"
    _tunable = ("weight",)

    def __init__(self, others: Any = None, weight: Tunable = None) -> None:
        self.others = others
        self.weight = weight

    def _matrix(self, layout: Layout, n_outputs: int) -> Matrix:
        if self.others is None:
            raise InputError(
                "GrandAverage needs the patterns of other participants. Give them as "
                "GrandAverage(others), or run all participants with decode_study."
            )
        others = list(self.others.values()) if isinstance(self.others, Mapping) else self.others
        several = isinstance(others, list | tuple) and not (others and np.isscalar(others[0]))
        rows = [
            flat_rows("The template", pattern_of(other), layout)
            for other in (others if several else [others])
        ]
        if not rows or any(len(own) % n_outputs or not len(own) for own in rows):
            raise InputError(
                f"A template needs a pattern for each of the model's {n_outputs} output(s), but "
                f"{[len(own) for own in rows]} were given."
            )
        patterns = np.concatenate(rows).reshape(-1, n_outputs, layout.n_features)
        return np.asarray(_core.grand_average(list(patterns)))

    def _brief(self) -> str:
        shown = ["..."] * (self.others is not None)
        shown += [f"weight={self.weight!r}"] * (self.weight is not None)
        return f"GrandAverage({', '.join(shown)})"


def pattern_of(source: Any) -> Any:
    """A post-hoc model's modified pattern may already hold another participant's data."""
    for name in ("base_patterns", "base_patterns_", "patterns", "patterns_", "pattern"):
        if (found := getattr(source, name, None)) is not None:
            return found
    return source


class ChannelWeights(PatternModifier):
    """Multiplies each channel's pattern by a weight.

    `weights` has one for each channel, or is a dict by name in which the others get `default`.
    """

    _core_name = "factors"

    def __init__(
        self, weights: Sequence[float] | Mapping[Any, float], default: float = 1.0
    ) -> None:
        self.weights = weights
        self.default = default

    def _matrix(self, layout: Layout, n_outputs: int) -> Matrix:
        axis = "channel" if "channel" in layout.axes else next(iter(layout.axes))
        names = pd.Index([str(name) for name in layout.axes[axis]])
        weights: Any = self.weights
        if isinstance(weights, Mapping | pd.Series):
            named = {require_name(str(name), names): value for name, value in weights.items()}
            weights = [named.get(name, self.default) for name in names]
        weights = as_numbers("The channel weights", weights)
        if weights.shape != (len(names),):
            raise InputError(
                f"ChannelWeights needs one weight for each of the {len(names)} entries of the "
                f'axis "{axis}", not an array of shape {weights.shape}.'
            )
        spread = weights.reshape([-1 if name == axis else 1 for name in layout.axes])
        return flat_rows("The weights", np.broadcast_to(spread, layout.shape), layout)


class Function(Modifier):
    """Your own function for a covariance or pattern, with parameters to tune.

    It is called as `function(rows, **values)` or `function(pattern, **values)`. `parameters` gives
    each name a number or (low, high). A function without parameters needs no wrapping.
    """

    def __init__(
        self, function: Callable[..., Any], parameters: Mapping[str, Tunable] | None = None
    ) -> None:
        self.function = function
        self.parameters = parameters

    def _parameters(self) -> dict[str, Any]:
        parameters = dict(self.parameters or {})
        for name, value in parameters.items():
            if value is None:
                raise InputError(f'Give the range of "{name}", as in {{"{name}": (0, 1)}}.')
        return parameters

    def _brief(self) -> str:
        return f"Function({getattr(self.function, '__name__', '...')}, {self.parameters})"
