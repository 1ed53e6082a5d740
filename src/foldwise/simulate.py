"""Simulated studies whose truth is known.

In each, `effect` is the true difference between the two classes, and is 0 by default.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foldwise.arguments import choose, numbers, whole_number
from foldwise.errors import InputError
from foldwise.memory import require_memory

Floats = NDArray[np.float64]
Labels = NDArray[np.int64]


@dataclass(frozen=True)
class ConfoundedStudy:
    X: Floats  # (n_samples, n_features)
    y: Labels  # 0 or 1, equally often
    confound: Floats


@dataclass(frozen=True)
class DesignedStudy:
    X: Floats
    y: Labels
    table: pd.DataFrame  # what else is known of each row


def confounded(
    n_samples: int = 200,
    n_features: int = 100,
    *,
    effect: float = 0.0,
    correlation: float = 0.65,
    strength: float = 1.0,
    shape: str = "linear",
    random_state: int | None = 0,
) -> ConfoundedStudy:
    """Two classes, a confound that correlates with them, and features that follow the confound.

    Each feature is strength·b·confound + effect·a·y + noise, with a, b and the noise standard
    normal. So with `effect=0`, the features know the class only through the confound. With
    `shape="saturating"` they follow tanh(2·confound) instead.
    """
    _require_counts(n_samples=n_samples, n_features=n_features)
    _require_correlation("correlation", correlation)
    generator = _start(n_samples, n_features, random_state)
    y = generator.permutation(np.arange(n_samples) % 2)
    own = np.sqrt(1 - correlation**2) * generator.standard_normal(n_samples)
    confound = correlation * (2 * y - 1) + own
    felt = choose("shape", shape, {"linear": confound, "saturating": np.tanh(2 * confound)})
    sources = np.column_stack([strength * felt, effect * y])
    return ConfoundedStudy(_mix(generator, sources, n_features), y, confound)


def ordered_runs(
    n_runs: int = 4,
    block_length: int = 10,
    n_features: int = 50,
    *,
    effect: float = 0.0,
    drift: float = 1.0,
    autocorrelation: float = 0.0,
    n_blocks: int = 2,
    shuffled: bool = False,
    random_state: int | None = 0,
) -> DesignedStudy:
    """Runs of alternating blocks that start with each class in turn (AB, BA, ...), or shuffled.

    Each feature is drift·b·time + effect·a·y + noise, where time goes from 0 to 1 in each run and
    the noise has that lag-1 autocorrelation. The table has the "run".
    """
    _require_counts(
        n_runs=n_runs, block_length=block_length, n_features=n_features, n_blocks=n_blocks
    )
    _require_correlation("autocorrelation", autocorrelation)
    generator = _start(n_runs * n_blocks * block_length, n_features, random_state)
    blocks = np.add.outer(np.arange(n_runs), np.arange(n_blocks)) % 2
    y = np.repeat(generator.permuted(blocks, axis=1) if shuffled else blocks, block_length)
    length = n_blocks * block_length
    time = np.tile(np.linspace(0, 1, length), n_runs)
    X = _mix(generator, np.column_stack([drift * time, effect * y]), n_features, autocorrelation)
    return DesignedStudy(X, y, pd.DataFrame({"run": np.repeat(np.arange(n_runs) + 1, length)}))


def nested(
    n_items: int = 10,
    n_trials: int = 10,
    n_features: int = 50,
    *,
    effect: float = 0.0,
    spread: float = 0.5,
    random_state: int | None = 0,
) -> DesignedStudy:
    """Items that each belong to one class, and are each shown `n_trials` times, in random order.

    Every item has a pattern of its own, of standard deviation `spread`. The table has the "item".
    """
    _require_counts(n_items=n_items, n_trials=n_trials, n_features=n_features)
    generator = _start(n_items * n_trials, n_features + n_items, random_state)
    items = generator.permutation(np.repeat(np.arange(n_items), n_trials))
    y = items % 2
    X = _mix(generator, np.column_stack([spread * np.eye(n_items)[items], effect * y]), n_features)
    return DesignedStudy(X, y, pd.DataFrame({"item": [f"item {item + 1}" for item in items]}))


def _require_counts(**counts: int) -> None:
    for name, count in counts.items():
        if whole_number(name, count) < 1:
            raise InputError(f"{name} must be at least 1, not {count}.")


def _require_correlation(name: str, value: float) -> None:
    if not abs(numbers(name, value)[0]) <= 1:
        raise InputError(f"{name} must be from -1 to 1, not {value}.")


def _start(n_samples: int, n_columns: int, random_state: int | None) -> np.random.Generator:
    require_memory(3 * 8 * n_samples * n_columns, "This study", "Use fewer samples or features.")
    return np.random.default_rng(random_state)


def _mix(
    generator: np.random.Generator, sources: Floats, n_features: int, autocorrelation: float = 0.0
) -> Floats:
    """Standard normal noise, plus the sources with standard normal loadings."""
    loadings = generator.standard_normal((sources.shape[1], n_features))
    noise = generator.standard_normal((len(sources), n_features))
    if autocorrelation:
        from scipy.signal import lfilter

        noise = lfilter([np.sqrt(1 - autocorrelation**2)], [1, -autocorrelation], noise, axis=0)
    return sources @ loadings + noise
