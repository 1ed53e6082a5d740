"""Simulated studies whose truth is known."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class ConfoundedStudy:
    X: NDArray[np.float64]  # (n_samples, n_features)
    y: NDArray[np.int64]  # 0 or 1, equally often
    confound: NDArray[np.float64]


def confounded(
    n_samples: int = 200,
    n_features: int = 100,
    *,
    effect: float = 0.0,
    correlation: float = 0.65,
    random_state: int | None = 0,
) -> ConfoundedStudy:
    """Two classes, a confound that correlates with them, and features that follow the confound.

    Each feature is b·confound + effect·a·y + noise, with a, b and the noise standard normal.
    So with `effect=0`, the features know the class only through the confound.
    """
    generator = np.random.default_rng(random_state)
    y = generator.permutation(np.arange(n_samples) % 2)
    own = np.sqrt(1 - correlation**2) * generator.standard_normal(n_samples)
    confound = correlation * (2 * y - 1) + own
    loadings = generator.standard_normal((2, n_features))
    noise = generator.standard_normal((n_samples, n_features))
    return ConfoundedStudy(np.column_stack([confound, effect * y]) @ loadings + noise, y, confound)
