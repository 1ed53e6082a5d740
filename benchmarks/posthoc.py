"""Post-hoc models beside a NumPy version, and beside scikit-learn's plain Ridge.

The authors' package does not run on current libraries. On a two-core machine it took 4 times as
long as Ridge's 200 refits for the same refits, 11 times as long for one tuning, and so some 2,200
times as long nested. Ridge's refits are therefore the unit of the first rows.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np
from decoding import LAYOUTS
from harness import Entry, Race, agree, seconds
from numpy_peers import posthoc_folds
from scipy.ndimage import gaussian_filter1d
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from threadpoolctl import threadpool_limits

import foldwise as fw

USUAL = (200, 32, 50)
FIXED = fw.PostHoc(covariance=fw.Kronecker(0.9, 0.5), pattern=fw.TimeWindow(10, 5))
TUNED = fw.PostHoc(covariance=fw.Kronecker(), pattern=fw.TimeWindow())


def simulate(n_samples: int, n_channels: int, n_times: int) -> tuple[Any, Any]:
    rng = np.random.default_rng(0)
    y = rng.normal(size=n_samples)
    mixing = np.eye(n_channels) + rng.normal(size=(n_channels, n_channels)) / n_channels**0.5
    noise = mixing @ gaussian_filter1d(rng.normal(size=(n_samples, n_channels, n_times)), 1)
    effect = np.outer(rng.normal(size=n_channels), np.exp(-((np.arange(n_times) - 10) ** 2) / 50))
    return noise + 0.03 * y[:, None, None] * effect, y


def at_best(work: Callable[[], Any]) -> float:
    """On as many BLAS threads as suit it best."""
    with threadpool_limits(1):
        alone = seconds(work, 3)
    return min(alone, seconds(work, 3))


@cache
def ridge_refits() -> dict[str, float]:
    X, y = simulate(*USUAL)
    work = partial(cross_val_predict, Ridge(), X.reshape(len(X), -1), y, cv=LeaveOneOut())
    return {"Ridge's 200 refits": at_best(work)}


def fixed(shape: tuple[int, int, int], n_folds: int = 10, layout: str | None = None) -> Race:
    """The peer is timed on up to 3 folds, and makes no fit to all rows."""
    X, y = simulate(*shape)
    if layout:
        X = LAYOUTS[layout](X)
    ours = partial(fw.decode, X, y, model=FIXED, cv=n_folds, n_permutations=0)
    result = ours()
    some = result.folds[:3]
    peer = partial(posthoc_folds, X, y.astype(X.dtype), some)
    found = np.asarray(result.predictions)[some[0][1]]
    agree(1, np.corrcoef(found, peer()[0])[0, 1], 1e-4)
    return Race(ours, {}, {"NumPy (from 3 folds)": at_best(peer) * n_folds / len(some)})


def in_refits(target: float | None, model: Any, **options: Any) -> Race:
    X, y = simulate(*USUAL)
    work = partial(fw.decode, X, y, model=model, **{"n_permutations": 0} | options)
    return Race(work if options else partial(model.fit, X, y), {}, ridge_refits(), target)


def races() -> Iterator[Entry]:
    n = USUAL[0]
    yield "200 leave-one-out refits, 200 × 32 × 50", partial(in_refits, 5, FIXED, cv="loo")
    yield "One tuning of four parameters", partial(in_refits, 5, TUNED)
    folds = [(np.delete(np.arange(n), k), [k]) for k in range(10)]
    yield "Nested tuning in 10 of those 200 refits", partial(in_refits, 20 / 44, TUNED, cv=folds)
    confound = np.random.default_rng(1).normal(size=n)
    for name, model, options in [
        ("Tuned, with a confound", TUNED, {"confounds": confound}),
        ("Fixed, with 1000 permutations", FIXED, {"n_permutations": 1000}),
    ]:
        yield f"{name}, 10 folds", partial(in_refits, None, model, cv=10, **options)
    for shape in [
        (60, 8, 20),
        USUAL,
        (2000, 32, 50),
        (200, 32, 500),
        (100, 204, 40),
        (2000, 8, 30),
    ]:
        yield "Fixed, 10 folds, {:,} × {} × {}".format(*shape), partial(fixed, shape)
    yield "Fixed, 40 folds, 200 × 32 × 50", partial(fixed, USUAL, 40)
    for layout in LAYOUTS:
        yield f"Fixed, 10 folds, 200 × 32 × 50, {layout}", partial(fixed, USUAL, 10, layout)
