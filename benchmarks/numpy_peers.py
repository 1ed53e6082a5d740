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
