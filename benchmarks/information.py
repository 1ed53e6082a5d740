"""`info` and `compare` beside plain NumPy and SciPy.

Monte Carlo peers take the authors' 100,000 draws. They are timed on a few problems, and scaled.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from decoding import LAYOUTS
from harness import Entry, Race, agree, seconds
from numpy_peers import common_change, monte_carlo_iccs, normal_scores

import foldwise as fw

N_DRAWS = 100_000
N_TIMED = 20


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
    """The authors draw anew for each problem. The default must be the more exact."""
    rng, size = np.random.default_rng(0), sum(sizes) + 1
    roots = rng.normal(size=(count, size, size + 1))
    cov = roots @ roots.swapaxes(1, 2)
    cov[:, -1, -1] /= strength**2
    normals = rng.normal(size=(size, N_DRAWS))
    ours = partial(fw.info.pid_gaussian, cov, sizes=(*sizes, 1))

    def peer() -> list[float]:
        return [
            monte_carlo_iccs(own, normals if shared else rng.standard_normal(normals.shape), sizes)
            for own in cov[:N_TIMED]
        ]

    exact = fw.info.pid_gaussian(cov[:N_TIMED], sizes=(*sizes, 1), n_points=2**21)[:, 0].to_numpy()
    agree(exact, peer(), 0.02)
    agree(ours()[:N_TIMED, 0], exact, np.abs(exact - peer()).max())
    return Race(ours, {}, {"NumPy Monte Carlo": seconds(peer) * count / N_TIMED})


def class_iccs() -> Race:
    """Two scalar sources about two classes, which have their own covariances."""
    means, covs = np.array([[0, 0], [1, 0.5]]), np.array([np.eye(2), [[2, 1], [1, 1.5]]])
    normals = np.random.default_rng(0).normal(size=(2, N_DRAWS))

    def log_density(points: Any, k: int, own: slice) -> Any:
        root = np.linalg.cholesky(covs[k, own, own])
        white = np.linalg.inv(root).dot(points[own] - means[k, own, None])
        return -np.einsum("ij,ij->j", white, white) / 2 - np.log(np.diag(root)).sum()

    def redundancy(k: int) -> float:
        points = np.linalg.cholesky(covs[k]) @ normals + means[k, :, None]
        odds = [
            np.exp(log_density(points, 1 - k, own) - log_density(points, k, own))
            for own in (slice(1), slice(1, 2), slice(2))
        ]
        return common_change(*(1 - np.log2(1 + own) for own in odds))

    def peer() -> float:
        return (redundancy(0) + redundancy(1)) / 2

    ours = partial(fw.info.pid_mixture, [1, 1], means, covs)
    agree(ours()[0], peer(), 0.005)
    return Race(ours, {"NumPy Monte Carlo": peer})


def mi(shape: tuple[int, int], n_components: int, layout: str | None = None) -> Race:
    rng = np.random.default_rng(0)
    x = rng.normal(size=shape)
    if layout:
        x = LAYOUTS[layout](x)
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
        ("50,000 weak scalar problems", 50_000, (1, 1), 0.1, False),
        ("100 problems of 2 + 2, the peer reusing its draws", 100, (2, 2), 1, True),
        ("100 problems of 8 + 8, the peer reusing its draws", 100, (8, 8), 1, True),
    ]:
        yield f"Iccs, {title}", partial(iccs, *problem)
    yield "Iccs about a class, the peer reusing its draws", class_iccs
    name = "Copula MI, {:,} samples × {:,} targets".format
    usual = (1000, 10_000)
    for shape in [(200, 1000), usual, (1000, 100_000), (100, 100_000), (100_000, 64)]:
        yield name(*shape), partial(mi, shape, 1)
    for layout in LAYOUTS:
        yield f"{name(*usual)}, {layout}", partial(mi, usual, 1, layout)
    yield name(2000, 2000) + ", 3 components", partial(mi, (2000, 2000), 3)
    yield name(500, 10_000) + ", 4 classes", partial(mi, (500, 10_000), 0)
    for n, count in [(38_400, 128), (384_000, 64), (1000, 2000)]:
        yield f"compare, {n:,} samples × {count:,} targets", partial(compare, n, count)
