"""`audit` beside one decoding, and `simulate_null` beside scikit-learn.

An audit has one confound declared and one to find among 12 columns. It may cost 10 decodings.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from decoding import LAYOUTS, NAMES, simulate
from harness import Entry, Race, seconds
from joblib import Parallel, delayed
from sklearn.model_selection import KFold, LeaveOneOut
from sklearn.svm import SVC

import foldwise as fw

USUAL = (200, 20_000)
N_DATASETS = 200
CELLS = [
    (n, cv, labels)
    for cv, labels in [("loo", "balanced"), ("loo", "random"), (10, "balanced")]
    for n in (10, 60, 110, 160, 210)
]


def against_decode(
    shape: tuple[int, int], model: str = "lda", n_folds: int = 10, layout: str | None = None
) -> Race:
    X, y, confounds = simulate(*shape, 0 if model == "ridge" else 2)
    if layout:
        X = LAYOUTS[layout](X)
    table = pd.DataFrame(np.random.default_rng(1).normal(size=(len(y), 10)))
    table = table.assign(a=confounds[:, 0], b=confounds[:, 1])
    options = {"table": table, "confounds": "a", "cv": n_folds, "model": model}
    decode = {"fw.decode": partial(fw.decode, X, y, **options)}
    return Race(partial(fw.audit, X, y, **options), decode, target=0.1)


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

    few = 2
    theirs(-1, 1)  # starts the workers
    estimates = {
        f"SVC, n_jobs={n_jobs}, from {few} data sets a cell": seconds(
            partial(theirs, n_jobs, few), 1
        )
        * N_DATASETS
        / few
        for n_jobs in (1, -1)
    }
    return Race(ours, {}, estimates, 10)


def races() -> Iterator[Entry]:
    name = "Audit, {}, {:,} × {:,}".format
    for shape in [(100, 50), USUAL, (200, 200_000), (5000, 100), (20_000, 100)]:
        yield name("LDA", *shape), partial(against_decode, shape)
    for model in ("svm", "ridge"):
        yield name(NAMES[model], 200, 2000), partial(against_decode, (200, 2000), model)
    yield name("LDA", 200, 2000) + ", 50 folds", partial(against_decode, (200, 2000), n_folds=50)
    for layout in LAYOUTS:
        yield f"{name('LDA', *USUAL)}, {layout}", partial(against_decode, USUAL, layout=layout)
    yield "The note's table: 3,000 data sets, 230,000 linear SVMs", the_notes_table
