"""Peers in NumPy, for work that no package does quickly."""

from collections.abc import Iterator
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
