"""Shrinkage LDA with confounds and permutations in NumPy, for two classes and wide data."""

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
