"""Times `audit` beside one decoding, and `simulate_null` beside scikit-learn."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from decoding import simulate
from harness import Entry, Race, seconds
from joblib import Parallel, delayed
from sklearn.model_selection import KFold, LeaveOneOut
from sklearn.svm import SVC

import foldwise as fw

N_DATASETS = 200
CELLS = [
    (n, cv, labels)
    for cv, labels in [("loo", "balanced"), ("loo", "random"), (10, "balanced")]
    for n in (10, 60, 110, 160, 210)
]


def against_decode(shape: tuple[int, int], model: str) -> Entry:
    def build() -> Race:
        X, y, confounds = simulate(*shape)
        rng = np.random.default_rng(1)
        table = pd.DataFrame(rng.normal(size=(len(y), 10))).assign(
            a=confounds[:, 0], b=confounds[:, 1]
        )
        options = {"table": table, "confounds": "a", "cv": 10, "model": model}
        return Race(
            partial(fw.audit, X, y, **options),
            {"fw.decode": partial(fw.decode, X, y, **options)},
            target=None,
        )

    title = f"Audit, {model}, one confound declared and one to find, {shape[0]:,} × {shape[1]:,}"
    return title, build


def svc_accuracy(n: int, cv: int | str, labels: str, seed: int) -> float:
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(n, 2)), rng.permutation(n) % 2
    while labels == "random" and np.bincount(y := rng.integers(2, size=n), minlength=2).min() < 2:
        pass
    folds = (LeaveOneOut() if cv == "loo" else KFold(cv)).split(X)
    hits = [SVC(kernel="linear").fit(X[a], y[a]).predict(X[b]) == y[b] for a, b in folds]
    return float(np.concatenate(hits).mean())


def the_notes_table() -> Race:
    def ours() -> None:
        for n, cv, labels in CELLS:
            model = fw.SVM(class_weight=None)
            fw.simulate_null(
                n,
                2,
                model,
                cv,
                labels,
                N_DATASETS,
                metric="accuracy",
                stratify=False,
                standardize=False,
            )

    def theirs(n_jobs: int, n_datasets: int) -> None:
        Parallel(n_jobs)(
            delayed(svc_accuracy)(*cell, seed) for cell in CELLS for seed in range(n_datasets)
        )

    few = 4
    theirs(-1, 1)  # starts the workers
    estimates = {
        f"SVC, n_jobs={n_jobs}, from {few} data sets a cell": seconds(
            partial(theirs, n_jobs, few), 1
        )
        * N_DATASETS
        / few
        for n_jobs in (1, -1)
    }
    return Race(ours, {}, estimates)


def races() -> Iterator[Entry]:
    yield against_decode((200, 20_000), "lda")
    yield against_decode((100, 50), "lda")
    yield against_decode((5000, 100), "lda")
    yield against_decode((200, 2000), "svm")
    yield "The note's table: 3,000 data sets, 230,000 linear SVMs", the_notes_table
