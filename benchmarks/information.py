"""Times `info` and `compare` beside plain NumPy and SciPy, on the same data and in one run.

Monte Carlo peers are timed on a few problems, and scaled to all.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from harness import Entry, Race, agree, seconds
from scipy import special

import foldwise as fw

N_DRAWS = 100_000
N_TIMED = 20


def monte_carlo_iccs(cov: Any, normals: Any, sizes: tuple[int, int] = (1, 1)) -> float:
    """The redundancy about the last variable, from standard normal draws."""
    points = np.linalg.cholesky(cov) @ normals
    first, both = sizes[0], sum(sizes)
    target = points[-1]
    surprise = target**2 / cov[-1, -1]
    locals_ = []
    for own in (slice(first), slice(first, both), slice(both)):
        weights = np.linalg.solve(cov[own, own], cov[own, -1])
        left = cov[-1, -1] - weights @ cov[own, -1]
        residual = target - weights.dot(points[own])
        locals_.append(surprise - residual**2 / left + np.log(cov[-1, -1] / left))
    change = locals_[0] + locals_[1] - locals_[2]
    signs = change > 0
    kept = ((locals_[0] > 0) == signs) & ((locals_[1] > 0) == signs) & ((locals_[2] > 0) == signs)
    return float(change @ kept) / (2 * np.log(2) * len(change))


def normal_scores(rows: Any) -> Any:
    """Of unit length, along the last axis. Ties are not looked for, which saves time."""
    n = rows.shape[-1]
    table = special.ndtri(np.arange(1, n + 1) / (n + 1))
    scores = np.empty(rows.shape)
    np.put_along_axis(
        scores, np.ascontiguousarray(rows).argsort(), table / np.linalg.norm(table), -1
    )
    return scores


def numpy_mi(x: Any, y: Any) -> Any:
    """Scalar targets (samples, targets) against one variable (samples, components)."""
    basis = np.linalg.qr(normal_scores(y.T).T)[0]
    return -np.log2(1 - ((normal_scores(x.T) @ basis) ** 2).sum(axis=1)) / 2


def numpy_class_mi(x: Any, classes: Any) -> Any:
    scores = normal_scores(x.T)
    parts = [scores[:, classes == k] for k in np.unique(classes)]
    within = sum(part.shape[1] * np.log2(part.var(axis=1, ddof=1)) for part in parts)
    return (np.log2(scores.var(axis=1, ddof=1)) - within / len(classes)) / 2


def iccs(count: int, sizes: tuple[int, int], strength: float, shared: bool) -> Race:
    """The authors draw anew for each problem. Blocks get just enough points to be more exact."""
    rng, size = np.random.default_rng(0), sum(sizes) + 1
    roots = rng.normal(size=(count, size, size + 1))
    cov = roots @ roots.swapaxes(1, 2)
    cov[:, -1, -1] /= strength**2
    normals = rng.normal(size=(size, N_DRAWS))
    ours = partial(fw.info.pid_gaussian, cov, sizes=(*sizes, 1), n_points=2**15)

    def peer() -> list[float]:
        return [
            monte_carlo_iccs(own, normals if shared else rng.standard_normal(normals.shape), sizes)
            for own in cov[:N_TIMED]
        ]

    exact = fw.info.pid_gaussian(cov[:N_TIMED], sizes=(*sizes, 1))[:, 0].to_numpy()
    agree(exact, peer(), 0.02)
    agree(ours()[:N_TIMED, 0], exact, np.abs(exact - peer()).max())
    return Race(ours, {}, {"NumPy Monte Carlo": seconds(peer) * count / N_TIMED})


def mi(shape: tuple[int, int], n_components: int, dtype: Any) -> Race:
    rng = np.random.default_rng(0)
    x = rng.normal(size=shape).astype(dtype)
    if n_components:
        y = rng.normal(size=(len(x), n_components)) + 0.3 * x[:, :1]
        ours, peer = partial(fw.info.mi, x, fw.info.Vector(y)), partial(numpy_mi, x, y)
    else:
        y = rng.integers(0, 4, len(x))
        ours, peer = partial(fw.info.mi, x, y), partial(numpy_class_mi, x, y)
    agree(ours(bias_correction=False), peer(), 1e-4)
    return Race(ours, {"NumPy and SciPy": peer})


def compare(n_samples: int, n_targets: int) -> Race:
    """The peer gives the atoms of each fold, but no standard errors."""
    rng = np.random.default_rng(0)
    data = rng.standard_normal((3, n_samples, n_targets), np.float32)
    data[:2] += 0.3 * data[2]
    normals = rng.normal(size=(3, N_DRAWS))
    ours = partial(fw.compare, {"a": data[0], "b": data[1]}, data[2], cv=5)

    def peer() -> Any:
        scores = normal_scores(data[:, :, :N_TIMED].T.reshape(N_TIMED, 5, -1, 3).swapaxes(2, 3))
        cov = (scores @ scores.swapaxes(2, 3)).reshape(-1, 3, 3)
        return np.reshape([monte_carlo_iccs(own, normals) for own in cov], (N_TIMED, 5))

    agree(ours().per_fold.redundancy[:, 0, :N_TIMED].T, peer(), 0.01)
    return Race(ours, {}, {"NumPy Monte Carlo": seconds(peer) * n_targets / N_TIMED})


def races() -> Iterator[Entry]:
    np.ones(3_000_000)  # once this is freed, glibc keeps the peers' temporaries in its heap
    for title, *problem in [
        ("10,000 scalar problems", 10_000, (1, 1), 1, False),
        ("10,000 scalar problems, the peer reusing its draws", 10_000, (1, 1), 1, True),
        ("2,000 weak scalar problems", 2000, (1, 1), 0.1, False),
        ("100 problems of 8 + 8, 2**15 points, the peer reusing its draws", 100, (8, 8), 1, True),
    ]:
        yield f"Iccs, {title}", partial(iccs, *problem)
    for (n, count), n_components, dtype, what in [
        ((1000, 10_000), 1, float, ""),
        ((100, 100_000), 1, np.float32, ", float32"),
        ((100_000, 64), 1, float, ""),
        ((2000, 2000), 3, float, ", 3 components"),
        ((500, 10_000), 0, float, ", 4 classes"),
    ]:
        title = f"Copula MI, {count:,} targets × {n:,} samples{what}"
        yield title, partial(mi, (n, count), n_components, dtype)
    for n, count in [(38_400, 128), (1000, 2000)]:
        yield f"compare, {count:,} targets × {n:,} samples", partial(compare, n, count)
