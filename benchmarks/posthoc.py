"""Times post-hoc models beside scikit-learn's plain Ridge and a NumPy version, in one run.

The authors' package does not run on current libraries. On a two-core machine it took 4 times as
long as Ridge's 200 refits for the same refits, 11 times as long for one tuning, and so some 2,200
times as long nested. Ridge's refits are therefore the unit.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from harness import Entry, Race, seconds
from scipy.linalg import cho_factor, cho_solve
from scipy.ndimage import gaussian_filter1d
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from threadpoolctl import threadpool_limits

import foldwise as fw

FIXED = fw.PostHoc(covariance=fw.Kronecker(0.9, 0.5), pattern=fw.TimeWindow(10, 5))
TUNED = fw.PostHoc(covariance=fw.Kronecker(), pattern=fw.TimeWindow())


def simulate(n_samples: int, n_channels: int, n_times: int) -> tuple[Any, Any]:
    rng = np.random.default_rng(0)
    y = rng.normal(size=n_samples)
    mixing = np.eye(n_channels) + rng.normal(size=(n_channels, n_channels)) / n_channels**0.5
    noise = mixing @ gaussian_filter1d(rng.normal(size=(n_samples, n_channels, n_times)), 1)
    effect = np.outer(rng.normal(size=n_channels), np.exp(-((np.arange(n_times) - 10) ** 2) / 50))
    return noise + 0.03 * y[:, None, None] * effect, y


def ridge_refits(X: Any, y: Any) -> float:
    """On as many BLAS threads as suit it best."""
    work = partial(cross_val_predict, Ridge(), X.reshape(len(X), -1), y, cv=LeaveOneOut())
    with threadpool_limits(1):
        alone = seconds(work)
    return min(alone, seconds(work))


def numpy_fit(X: Any, y: Any) -> Any:
    """The model `FIXED`, by Woodbury's identity if there are more features than samples."""
    epochs, (n, n_channels, n_times) = X - X.mean(axis=0), X.shape
    rows, share = epochs.reshape(n, -1), 0.1 * 0.5
    spatial = np.tensordot(epochs, epochs, ((0, 2), (0, 2))) / n_times
    target = 0.9 * np.trace(spatial) / n_channels * np.eye(n_channels) + 0.1 * 0.5 * spatial
    pattern = (y @ rows).reshape(-1, n_times) * np.exp(-((np.arange(n_times) - 10) ** 2) / 50)
    if n > rows.shape[1]:
        matrix = np.kron(target, np.eye(n_times)) + share * rows.T @ rows
        filters = cho_solve(cho_factor(matrix), pattern.ravel())
    else:
        half = np.linalg.inv(np.linalg.cholesky(target))
        white, start = (half @ epochs).reshape(n, -1), (half @ pattern).ravel()
        duals = cho_solve(cho_factor(np.eye(n) + share * (white @ white.T)), white @ start)
        filters = (half.T @ (start - share * duals @ white).reshape(-1, n_times)).ravel()
    return filters / (filters @ pattern.ravel())


def numpy_folds(X: Any, y: Any, folds: Any) -> None:
    for train, test in folds:
        scaled = (X - X[train].mean(axis=0)) / X[train].std(axis=0)
        scaled[test].reshape(len(test), -1) @ numpy_fit(scaled[train], y[train])


def in_ridge_refits(work: Any, most: float) -> Race:
    X, y = simulate(200, 32, 50)
    unit = {"Ridge's 200 refits": ridge_refits(X, y)}
    return Race(partial(work, X, y), estimates=unit, target=1 / most)


def against_numpy(shape: tuple[int, int, int]) -> Race:
    X, y = simulate(*shape)
    ours = partial(fw.decode, X, y, model=FIXED, cv=10, n_permutations=0)
    return Race(ours, {"NumPy": partial(numpy_folds, X, y, ours().folds)})


def races() -> Iterator[Entry]:
    decode = partial(fw.decode, cv="loo", n_permutations=0)
    for name, work, most in [
        ("200 leave-one-out refits", partial(decode, model=FIXED), 0.2),
        ("One tuning of four parameters", TUNED.fit, 0.2),
        ("Leave-one-out with nested tuning", partial(decode, model=TUNED), 44),
    ]:
        yield f"{name}, 200 × 32 × 50", partial(in_ridge_refits, work, most)
    for shape in [(200, 32, 50), (100, 204, 40), (2000, 8, 30)]:
        yield "10 folds, {:,} × {} × {}".format(*shape), partial(against_numpy, shape)
