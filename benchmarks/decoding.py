"""Single decodings beside scikit-learn and NumPy, on the same folds."""

import tempfile
import uuid
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from harness import Entry, Race, agree, from_parts, seconds
from numpy_peers import lda_null, ridge_null
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression, RidgeClassifier, RidgeCV
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

import foldwise as fw

SMALL, USUAL, LARGE = (100, 50), (200, 20_000), (200, 200_000)
SQUARE, TALL = (1000, 800), (50_000, 100)
SCRATCH = tempfile.TemporaryDirectory()  # The peers' workers open mapped files by name.
NAMES = {
    "lda": "LDA",
    "logistic": "Logistic",
    "svm": "Linear SVM",
    "naive-bayes": "Naive Bayes",
    "ridge": "Tuned ridge",
}


def simulate(n_samples: int, n_features: int, n_classes: int = 2) -> tuple[Any, Any, Any]:
    """Noise with two confounds and a weak effect. Without classes, the target is continuous."""
    rng = np.random.default_rng(0)
    y = rng.permutation(n_samples) % n_classes if n_classes else rng.normal(size=n_samples)
    signal = np.eye(n_classes)[y] if n_classes else y[:, None]
    confounds = rng.normal(size=(n_samples, 2)) + 0.5 * signal[:, :1]
    sources = np.column_stack([signal / n_features**0.3, 0.2 * confounds])
    X = rng.normal(size=(n_samples, n_features))
    X += sources @ rng.normal(size=(sources.shape[1], n_features))
    return X, y, confounds


def memory_mapped(X: Any) -> Any:
    path = Path(SCRATCH.name, f"{uuid.uuid4()}.npy")
    np.save(path, X)
    return np.load(path, mmap_mode="r")


LAYOUTS: dict[str, Callable[[Any], Any]] = {
    "float32": lambda X: X.astype(np.float32),
    "column-major": np.asfortranarray,
    "every second column": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "memory-mapped": memory_mapped,
}


def peers_of(model: str, shape: tuple[int, ...]) -> list[Any]:
    """The estimators that could be the fastest of their kind at this shape."""
    n_samples, n_features = shape[:2]
    lda = LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto")
    svm = SVC(kernel="linear", class_weight="balanced")
    return {
        "lda": [RidgeClassifier(), *[lda] * (n_features <= 100)],
        "logistic": [LogisticRegression(class_weight="balanced")],
        "svm": [LinearSVC(loss="hinge", class_weight="balanced") if n_samples > 2000 else svm],
        "naive-bayes": [GaussianNB()],
        "ridge": [RidgeCV(np.logspace(-2, 6, 17))],
    }[model]


def start_workers() -> None:
    cross_val_score(GaussianNB(), np.eye(20), np.arange(20) % 2, n_jobs=-1)


def cross_validation_seconds(peer: Any, X: Any, y: Any, folds: Any, n_jobs: int) -> float:
    """Long ones are scaled up from some of the folds."""

    def run(count: int) -> None:
        cross_val_score(peer, X, y, cv=folds[:count], n_jobs=n_jobs)

    if n_jobs != 1:
        start_workers()
    if len(folds) > 20:
        return from_parts(run, 4, 20, len(folds))
    if n_jobs == 1 and (whole := seconds(partial(run, 1), 1) * len(folds)) > 2:
        return whole
    return seconds(partial(run, len(folds)))


def against_scikit_learn(
    name: str,
    model: Any,
    shape: tuple[int, ...],
    peers: list[Any] | None = None,
    layout: Callable[[Any], Any] = np.asarray,
    **options: Any,
) -> Entry:
    """With permutations there are two confounds too. The peer ignores them, and refits."""

    def build() -> Race:
        X, y, confounds = simulate(*shape, *[0] * (model == "ridge"))
        X, settings = layout(X), {"cv": 10, "n_permutations": 0} | options
        if settings["n_permutations"]:
            settings["confounds"] = confounds
        ours = partial(fw.decode, X, y, model=model, **settings)
        folds = ours(n_permutations=0).folds
        steps = [StandardScaler(), *[SelectKBest(k=options.get("select"))] * ("select" in options)]
        estimates = {
            f"{type(peer).__name__}, n_jobs={n_jobs}": (1 + settings["n_permutations"])
            * cross_validation_seconds(make_pipeline(*steps, peer), X, y, folds, n_jobs)
            for peer in peers or peers_of(model, shape)
            for n_jobs in (1, -1)
        }
        target = {"svm": 10, "logistic": 3}.get(model, 2) if name in NAMES.values() else 2
        return Race(ours, estimates=estimates, target=target if shape == USUAL else 2)

    return f"{name}, {shape[0]:,} × {shape[1]:,}", build


def against_numpy(model: str, shape: tuple[int, int], target: float = 2) -> Entry:
    def build() -> Race:
        ridge = model == "Ridge"
        X, y, confounds = simulate(*shape, 0 if ridge else 2)
        chosen = fw.Ridge(shape[1]) if ridge else "lda"
        ours = partial(fw.decode, X, y, confounds=confounds, cv=10, model=chosen)
        result = ours()
        peer = partial(ridge_null if ridge else lda_null, X, y, confounds, result.folds, 1000)
        agree(result.score, peer()[0], 1e-9)
        return Race(ours, {"NumPy": peer}, target=target)

    return f"{model}, 2 confounds, 1000 permutations, {shape[0]:,} × {shape[1]:,}", build


def races() -> Iterator[Entry]:
    yield against_numpy("LDA", USUAL, 3)
    for shape in (SMALL, LARGE, (400, 5000), (2000, 100)):
        yield against_numpy("LDA", shape)
    yield against_numpy("Ridge", USUAL)
    for model, name in NAMES.items():
        race = partial(against_scikit_learn, model=model)
        for shape in (SMALL, USUAL, LARGE, SQUARE, TALL):
            yield race(name, shape=shape)
        if model != "ridge":
            yield race(f"{name}, 8 classes", shape=(800, 500, 8))
        yield race(f"{name}, leave one out", shape=(500, 100), cv="loo")
        if model != "lda":
            name += ", 2 confounds, 100 permutations"
            yield race(name, shape=(200, 2000), n_permutations=100)
    for name, layout in LAYOUTS.items():
        yield against_scikit_learn(f"LDA, {name}", "lda", USUAL, layout=layout)
    yield against_scikit_learn("LDA, float32", "lda", TALL, layout=LAYOUTS["float32"])
    yield against_scikit_learn("LDA, 50 classes", "lda", (2000, 300, 50))
    yield against_scikit_learn("LDA, leave one out", "lda", (100, 20_000), cv="loo")
    yield against_scikit_learn("LDA, best 500 features", "lda", USUAL, select=500)
    for shape in (USUAL, SQUARE, (5000, 20)):
        rbf = SVC(class_weight="balanced")
        yield against_scikit_learn("RBF SVM", fw.SVM(kernel="rbf"), shape, [rbf])
    costs = [0.001, 0.1, 10]
    for model, tuned in [("svm", fw.SVM(costs)), ("logistic", fw.Logistic(costs))]:
        search = GridSearchCV(peers_of(model, USUAL)[0], {"C": costs})
        yield against_scikit_learn(f"{NAMES[model]}, C tuned", tuned, (200, 2000), [search])
