"""Peers in NumPy, for work that no package does quickly.

SciPy is imported where it is used, since the start-up of peer_scripts.py is timed.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Folds = list[tuple[Array, Array]]


def shuffled_in_folds(y: Array, folds: Folds, n_permutations: int) -> Array:
    rng = np.random.default_rng(0)
    labels = np.repeat(y[:, None], n_permutations + 1, axis=1).astype(float)
    for _, test in folds:
        labels[test, 1:] = rng.permuted(labels[test, 1:], axis=0)
    return labels


def cleaned(X: Array, confounds: Array, folds: Folds) -> Iterator[tuple[Array, Array, Array]]:
    """Each fold's scaled residuals, with the training rows first."""
    design = np.column_stack([np.ones(len(X)), confounds])
    for train, test in folds:
        n, rows = len(train), np.concatenate([train, test])
        Z = X[rows]
        Z -= design[rows] @ (np.linalg.pinv(design[train]) @ Z[:n])
        Z *= np.sqrt(n / np.einsum("ij,ij->j", Z[:n], Z[:n]))
        yield train, test, Z


def lda_null(X: Array, y: Array, confounds: Array, folds: Folds, n_permutations: int) -> Array:
    """The observed and null scores, from one Gram or scatter matrix and one solve in each fold.

    This is less than `decode` does by default: confounds are only linear, permutations ignore
    them, and there are no weights, patterns or checks.
    """
    labels = shuffled_in_folds(y, folds, n_permutations)
    scores = np.zeros(n_permutations + 1)
    for train, test, Z in cleaned(X, confounds, folds):
        n, p = len(train), X.shape[1]
        rows = (Z @ Z.T)[:, :n] if p > n else Z
        own = rows[:n] if p > n else Z[:n].T @ Z[:n]
        norms = np.diag(own) if p > n else np.einsum("ij,ij->i", Z[:n], Z[:n])
        squares = np.sum(own**2)
        shrinkage = min((np.sum(norms**2) - squares / n) / (squares - n * n * p), 1)
        share = labels[train].mean(0)
        contrasts = (labels[train] - share) / (n * share * (1 - share))
        pulled = contrasts if p > n else Z[:n].T @ contrasts
        solved = np.linalg.solve((1 - shrinkage) / n * own + shrinkage * np.eye(len(own)), pulled)
        distance = np.einsum("ij,ij->j", pulled, own @ solved if p > n else solved)
        said, truth = rows[n:] @ solved + (share - 0.5) * distance > 0, labels[test] == 1
        scores += (said & truth).sum(0) / truth.sum(0) + (~said & ~truth).sum(0) / (~truth).sum(0)
    return scores / (2 * len(folds))


def ridge_null(X: Array, y: Array, confounds: Array, folds: Folds, n_permutations: int) -> Array:
    """The same for ridge regression of wide data, whose penalty is the number of features."""
    labels = shuffled_in_folds(y, folds, n_permutations)
    scores = np.zeros(n_permutations + 1)
    for train, test, Z in cleaned(X, confounds, folds):
        n, gram = len(train), Z @ Z.T
        operator = np.linalg.solve(gram[:n, :n] + X.shape[1] * np.eye(n), gram[:n, n:])
        said, truth = (own - own.mean(0) for own in (operator.T @ labels[train], labels[test]))
        scores += (said * truth).sum(0) / np.sqrt((said**2).sum(0) * (truth**2).sum(0))
    return scores / len(folds)


def prevalence_p_values(maps: Any, picks: Any) -> tuple[Any, Any]:
    """Allefeld's p-values of the global null, plain and corrected.

    `maps` is participants × permutations × cells, the observed first. `picks` is draws ×
    participants, the first all zeros.
    """
    observed = maps[:, 0].min(axis=0)
    reached, maxima = np.zeros(len(observed)), np.empty(len(picks))
    batch = max(1, 2**16 // len(observed))
    for start in range(0, len(picks), batch):
        own = picks[start : start + batch]
        least = maps[0][own[:, 0]]
        for k in range(1, len(maps)):
            np.minimum(least, maps[k][own[:, k]], out=least)
        reached += (least >= observed).sum(axis=0)
        maxima[start : start + batch] = least.max(axis=1)
    return reached / len(picks), 1 - np.searchsorted(np.sort(maxima), observed) / len(picks)


def lda_searchlight(X: Array, y: Array, spheres: Array, n_runs: int) -> Array:
    """Balanced accuracy in spheres of one size, for runs of one length with balanced classes.

    Spheres go in batches, and each run's products serve all folds.
    """
    n_all, p = len(y), spheres.shape[1]
    n = n_all - n_all // n_runs
    voxels = np.ascontiguousarray(X.T, dtype=float).reshape(-1, n_runs, n_all // n_runs)
    signs = (2.0 * y - 1).reshape(n_runs, -1)

    def without_each_run(sums: Array) -> Array:
        return sums.sum(1, keepdims=True) - sums

    means = without_each_run(voxels.sum(2)) / n
    variances = without_each_run((voxels**2).sum(2)) / n - means**2
    differences = without_each_run((voxels * signs).sum(2)) * (2 / n)
    trains = np.repeat(1 - np.eye(n_runs), n_all // n_runs, axis=1)
    scores = []
    for batch in np.array_split(spheres, max(len(spheres) // 16, 1)):
        rows = voxels[batch]  # spheres, voxels, runs, samples
        runs = rows.transpose(0, 2, 1, 3)
        mean, variance = means[batch].swapaxes(1, 2), variances[batch].swapaxes(1, 2)
        covariance = without_each_run(runs @ runs.swapaxes(2, 3))
        covariance /= n
        covariance -= mean[..., None] * mean[..., None, :]
        precision, flat = 1 / variance, rows.reshape(len(batch), p, n_all)
        squares = (precision[..., None, :] @ covariance**2 @ precision[..., None])[..., 0, 0]
        norms = precision @ flat**2 - (2 * precision * mean) @ flat
        norms += (precision * mean**2).sum(2, keepdims=True)
        noise = ((norms**2 * trains).sum(2) / n - squares) / n
        shrinkage = np.clip(noise / (squares - p), 0, 1)[..., None]
        covariance *= 1 - shrinkage[..., None]
        covariance[..., np.arange(p), np.arange(p)] += shrinkage * variance
        weights = np.linalg.solve(covariance, differences[batch].swapaxes(1, 2)[..., None])
        outputs = (weights.swapaxes(2, 3) @ runs)[:, :, 0]
        outputs -= (mean * weights[..., 0]).sum(2, keepdims=True)
        scores.append((outputs * signs > 0).mean((1, 2)))
    return np.concatenate(scores)


def posthoc_fit(X: Any, y: Any) -> Any:
    """The model `FIXED` of posthoc.py, by Woodbury's identity on wide data."""
    from scipy.linalg import cho_factor, cho_solve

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


def posthoc_folds(X: Any, y: Any, folds: Any) -> list[Any]:
    outputs = []
    for train, test in folds:
        scaled = (X - X[train].mean(axis=0)) / X[train].std(axis=0)
        outputs.append(scaled[test].reshape(len(test), -1) @ posthoc_fit(scaled[train], y[train]))
    return outputs


def common_change(first: Any, second: Any, both: Any) -> float:
    change = first + second - both
    signs = change > 0
    kept = ((first > 0) == signs) & ((second > 0) == signs) & ((both > 0) == signs)
    return float(change @ kept) / len(change)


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
    return common_change(*locals_) / (2 * np.log(2))


def normal_scores(rows: Any) -> Any:
    """Of unit length, along the last axis. Ties are not looked for, which saves time."""
    from scipy import special

    n = rows.shape[-1]
    table = special.ndtri(np.arange(1, n + 1) / (n + 1))
    scores = np.empty(rows.shape)
    np.put_along_axis(
        scores, np.ascontiguousarray(rows).argsort(), table / np.linalg.norm(table), -1
    )
    return scores


def tuned_ridge(X: Any, Y: Any, n_folds: int, alphas: Any) -> Any:
    """Each target's weights at its best penalty. It has no intercepts, which saves time."""
    from scipy import linalg

    wide, alphas = X.shape[1] > len(X), alphas.astype(X.dtype)
    # SciPy's stays in float32, but for small matrices its threads only fight with NumPy's.
    eigh = partial(linalg.eigh, driver="evd") if wide else np.linalg.eigh
    gram, pulled = (X @ X.T, Y) if wide else (X.T @ X, X.T @ Y)
    errors = np.zeros((len(alphas), Y.shape[1]))
    for rows in np.array_split(np.arange(len(X)), n_folds):
        test, train = slice(rows[0], rows[-1] + 1), np.delete(np.arange(len(X)), rows)
        if wide:
            values, vectors = eigh(gram[np.ix_(train, train)])
            rotated, outputs = vectors.T @ Y[train], gram[test, train] @ vectors
        else:
            values, vectors = eigh(gram - X[test].T @ X[test])
            rotated, outputs = vectors.T @ (pulled - X[test].T @ Y[test]), X[test] @ vectors
        truth = Y[test]
        if len(outputs) > len(values):
            basis, outputs = np.linalg.qr(outputs)
            truth = basis.T @ truth
        for k, alpha in enumerate(alphas):
            residuals = outputs / (values + alpha) @ rotated - truth
            errors[k] += np.einsum("ij,ij->j", residuals, residuals)
    values, vectors = eigh(gram)
    solved = vectors @ (vectors.T @ pulled / (values[:, None] + alphas[errors.argmin(axis=0)]))
    return X.T @ solved if wide else solved


def rdm_matrices(X: Any, n_conditions: int, metric: str, n_runs: int) -> Any:
    """Cells × conditions × conditions. Crossnobis has a fixed shrinkage, which saves time."""
    if metric == "correlation":
        means = X.reshape(-1, n_conditions, *X.shape[1:]).mean(axis=0).transpose(2, 0, 1).copy()
        means -= means.mean(axis=2, keepdims=True)
        means /= np.linalg.norm(means, axis=2, keepdims=True)
        return 1 - means @ means.swapaxes(1, 2)
    n_features, n_cells = X.shape[1:]
    values = X.transpose(2, 0, 1).copy().reshape(n_cells, n_runs, -1, n_conditions, n_features)
    products = 0
    for run in range(n_runs):
        train = np.delete(values, run, axis=1)
        means = train.mean(axis=(1, 2))
        noise = (train - means[:, None, None]).reshape(n_cells, -1, n_features)
        scatter = noise.swapaxes(1, 2) @ noise / noise.shape[1]
        scatter[:, range(n_features), range(n_features)] *= 2
        products += values[:, run].mean(axis=1) @ np.linalg.solve(scatter, means.swapaxes(1, 2))
    halves = np.einsum("cii->ci", products)[..., None] - products
    return halves + halves.swapaxes(1, 2)
