"""Entropy, mutual information and their relatives, from samples.

Samples come first. All further axes are targets, which broadcast as in NumPy: `mi(x, Y)` with
shapes (n,) and (n, 64) gives 64 values. See `Vector` and `Classes` for other variables.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from foldwise import _core
from foldwise.arguments import choose
from foldwise.info.variables import Vector, estimate, read_options, read_variables

_CLASS_MODELS = {name.replace("_", "-"): own for name, own in _core.ClassModel.__members__.items()}


def copula_normalize(
    x: Any, *, ties: str = "average", random_state: int | None = 0, n_jobs: int | None = None
) -> NDArray[np.float64]:
    """Replace each column by Φ⁻¹(rank / (n + 1)), less its mean. A constant becomes 0.

    `ties` is "average" for mid-ranks, "random", or "ordinal" for the order of appearance. The last
    is only for comparison with other software: it makes unrelated tied variables look dependent.
    """
    variables, axes = read_variables({"x": x.values if isinstance(x, Vector) else x}, numeric=True)
    options = read_options(ties=ties, random_state=random_state)
    scores = estimate(_core.copula_scores, *variables, options, n_jobs=n_jobs).values
    return np.asarray(scores.T.reshape(-1, *axes.shape))


def entropy(x: Any, *, bias_correction: bool = True, n_jobs: int | None = None) -> Any:
    """The entropy of a Gaussian fitted to `x`, or of its classes, in bits."""
    variables, axes = read_variables({"x": x})
    options = read_options(correct_bias=bool(bias_correction))
    return axes.label(estimate(_core.entropy, *variables, options, n_jobs=n_jobs).values)


def mi(
    x: Any,
    y: Any,
    *,
    copula: bool = True,
    bias_correction: bool = True,
    ties: str = "average",
    class_model: str = "gaussian",
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> Any:
    """I(X; Y) in bits, by a Gaussian copula (Ince et al. 2017), or by counting for classes.

    Parameters
    ----------
    x, y : array (samples, ...), Vector or Classes
    copula : bool
        If False, Gaussians are fitted to the values as they are.
    bias_correction : bool
        Subtract the bias for independent samples. The result can then be negative.
    ties, random_state
        See `copula_normalize`.
    class_model : "gaussian", "mixture" or "sigma-points"
        For a continuous variable and classes. "gaussian" compares one Gaussian for all samples
        with one in each class. "mixture" integrates the classes' mixture, cannot exceed their
        entropy, and has no bias correction. "sigma-points" is the authors' coarse form of that.

    Returns
    -------
    float, or a DataArray over the targets
    """
    variables, axes = read_variables({"x": x, "y": y})
    options = _options(copula, bias_correction, ties, random_state)
    options.class_model = choose("class_model", class_model, _CLASS_MODELS)
    return axes.label(estimate(_core.mutual_information, *variables, options, n_jobs=n_jobs).values)


def cmi(
    x: Any,
    y: Any,
    z: Any,
    *,
    copula: bool = True,
    bias_correction: bool = True,
    ties: str = "average",
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> Any:
    """I(X; Y | Z), with the arguments of `mi`. It holds synergy as well as unique information.

    If `z` has classes, the others are normalised inside each.
    """
    variables, axes = read_variables({"x": x, "y": y, "z": z})
    options = _options(copula, bias_correction, ties, random_state)
    estimates = estimate(_core.conditional_information, *variables, options, n_jobs=n_jobs)
    return axes.label(estimates.values)


def coinformation(
    x: Any,
    y: Any,
    z: Any,
    *,
    copula: bool = True,
    bias_correction: bool = True,
    ties: str = "average",
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> Any:
    """I(X; Z) + I(Y; Z) − I(X, Y; Z), with the arguments of `mi`: redundancy less synergy."""
    variables, axes = read_variables({"x": x, "y": y, "z": z})
    options = _options(copula, bias_correction, ties, random_state)
    return axes.label(estimate(_core.coinformation, *variables, options, n_jobs=n_jobs).values)


def _options(copula: bool, bias_correction: bool, ties: str, random_state: int | None) -> Any:
    return read_options(
        copula=bool(copula),
        correct_bias=bool(bias_correction),
        ties=ties,
        random_state=random_state,
    )
