"""Peers in NumPy: two-class LDA of wide data with confounds and permutations, and prevalence."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def lda_null(
    X: Array, y: Array, confounds: Array, folds: list[tuple[Array, Array]], n_permutations: int
) -> Array:
    """The observed and null scores, from one Gram matrix and one solve in each fold.

    This is less than `decode` does by default: confounds are only linear, permutations ignore
    them, and there are no weights, patterns or checks.
    """
    rng = np.random.default_rng(0)
    labels = np.repeat(y[:, None], n_permutations + 1, axis=1).astype(float)
    for _, test in folds:
        labels[test, 1:] = rng.permuted(labels[test, 1:], axis=0)
    design = np.column_stack([np.ones(len(y)), confounds])
    scores = np.zeros(n_permutations + 1)
    for train, test in folds:
        n, p, rows = len(train), X.shape[1], np.concatenate([train, test])
        Z = X[rows]
        Z -= design[rows] @ (np.linalg.pinv(design[train]) @ Z[:n])
        Z *= np.sqrt(n / np.einsum("ij,ij->j", Z[:n], Z[:n]))
        gram = Z @ Z.T
        own = gram[:n, :n]
        squares = np.sum(own**2)
        shrinkage = min((np.sum(np.diag(own) ** 2) - squares / n) / (squares - n * n * p), 1)
        share = labels[train].mean(0)
        contrasts = (labels[train] - share) / (n * share * (1 - share))
        duals = np.linalg.solve((1 - shrinkage) / n * own + shrinkage * np.eye(n), contrasts)
        outputs = gram[:, :n] @ duals
        distance = np.einsum("ij,ij->j", contrasts, outputs[:n])
        said, truth = outputs[n:] + (share - 0.5) * distance > 0, labels[test] == 1
        scores += (said & truth).sum(0) / truth.sum(0) + (~said & ~truth).sum(0) / (~truth).sum(0)
    return scores / (2 * len(folds))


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
