"""What a user of other tools would run for each analysis of interfaces.py.

python benchmarks/peer_scripts.py ANALYSIS FOLDER

Each imports only what it needs, and as a script it reads the arrays and saves one. None draws
a figure or writes a report, as every command of foldwise does.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import numpy_peers

N_RUNS = 10


def runs_of(y: Any) -> Any:
    return np.arange(len(y)) * N_RUNS // len(y)


def folds_of(y: Any, n_folds: int = N_RUNS) -> list[tuple[Any, Any]]:
    parts = runs_of(y) % n_folds
    return [(np.flatnonzero(parts != k), np.flatnonzero(parts == k)) for k in range(n_folds)]


def decode(X: Any, y: Any, c: Any) -> Any:
    return numpy_peers.lda_null(X, y, c, folds_of(y), 1000)


def time(X: Any, y: Any, _: Any) -> Any:
    cells = np.arange(X[0].size).reshape(X.shape[1:]).T
    return numpy_peers.lda_searchlight(X.reshape(len(X), -1), y, cells, N_RUNS)


def posthoc(X: Any, y: Any, _: Any) -> Any:
    return numpy_peers.posthoc_folds(X, y, folds_of(y))


def group(X: Any, *_: Any) -> Any:
    from mne.stats import permutation_t_test

    return permutation_t_test(X, 1001, tail=1, verbose="error")[1]


def encode(X: Any, y: Any, _: Any) -> Any:
    alphas = X.shape[1] * np.logspace(-4, 2, 13)
    return [
        X[test] @ numpy_peers.tuned_ridge(X[train], y[train], 4, alphas)
        for train, test in folds_of(y, 5)
    ]


def compare(X: Any, y: Any, c: Any) -> Any:
    scores = numpy_peers.normal_scores(np.stack([X.T, c.T, y.T], axis=1))
    normals = np.random.default_rng(0).normal(size=(3, 100_000))
    return [numpy_peers.monte_carlo_iccs(own @ own.T, normals) for own in scores]


def rdm(X: Any, y: Any, _: Any) -> Any:
    return numpy_peers.rdm_matrices(X[..., None], y.max() + 1, "crossnobis", N_RUNS)


PEERS: dict[str, tuple[str, Callable[[Any, Any, Any], Any]]] = {
    "decode": ("NumPy", decode),
    "time": ("NumPy", time),
    "posthoc": ("NumPy", posthoc),
    "group": ("MNE", group),
    "encode": ("NumPy", encode),
    "compare": ("NumPy", compare),
    "rdm": ("NumPy", rdm),
}

if __name__ == "__main__":
    folder = Path(sys.argv[2])
    arrays = (np.load(folder / f"{name}.npy") for name in "Xyc")
    np.save(folder / "peer.npy", PEERS[sys.argv[1]][1](*arrays))
