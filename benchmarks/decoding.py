"""Times `decode` beside its fastest peer, on the same folds and in one run."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from harness import Entry, Race
from numpy_peers import lda_null
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression, RidgeClassifier, RidgeCV
from sklearn.model_selection import GridSearchCV, cross_val_score, permutation_test_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

import foldwise as fw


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


def against_scikit_learn(
    name: str,
    shape: tuple[int, ...],
    model: Any,
    *peers: Any,
    n_permutations: int = 0,
    **options: Any,
) -> Entry:
    def build() -> Race:
        X, y, _ = simulate(*shape)
        ours = partial(
            fw.decode, X, y, model=model, cv=10, n_permutations=n_permutations, **options
        )
        folds = ours(n_permutations=0).folds
        run = (
            partial(permutation_test_score, n_permutations=n_permutations)
            if n_permutations
            else cross_val_score
        )
        selection = [SelectKBest(k=options["select"])] if "select" in options else []
        works = {
            f"{type(peer).__name__}, n_jobs={n_jobs}": partial(
                run,
                make_pipeline(StandardScaler(), *selection, peer),
                X,
                y,
                cv=folds,
                n_jobs=n_jobs,
            )
            for peer in peers
            for n_jobs in (1, -1)
        }
        return Race(ours, works)

    title = f"{name}, {shape[0]:,} × {shape[1]:,}"
    return title, build


def against_numpy(name: str, shape: tuple[int, int], **options: Any) -> Entry:
    def build() -> Race:
        X, y, confounds = simulate(*shape)
        ours = partial(fw.decode, X, y, confounds=confounds, cv=10, **options)
        result = ours()
        peer = partial(lda_null, X, y, confounds, result.folds, 1000)
        if abs(peer()[0] - result.score) > 1e-9:
            raise AssertionError("The peer computes something else.")
        return Race(ours, {"NumPy": peer})

    title = f"{name}, {shape[0]:,} × {shape[1]:,}"
    return title, build


def races() -> Iterator[Entry]:
    wide, middle, small, tall = (200, 20_000), (1000, 800), (100, 50), (50_000, 100)
    lda = LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto")
    svm, rbf = SVC(kernel="linear", class_weight="balanced"), SVC(class_weight="balanced")
    logistic = LogisticRegression(class_weight="balanced")
    ridge = RidgeCV(np.logspace(-2, 6, 17))
    null = "LDA, 2 confounds, 1000 permutations"
    yield against_numpy(null, wide)
    yield against_numpy(f"{null}, linear confounds", wide, confound_model="linear")
    yield against_numpy(null, (400, 5000))
    for shape in (wide, middle, small, tall):
        hinge = LinearSVC(loss="hinge", class_weight="balanced")
        yield against_scikit_learn("Linear SVM", shape, "svm", hinge if shape == tall else svm)
        yield against_scikit_learn("Logistic", shape, "logistic", logistic)
        yield against_scikit_learn(
            "LDA", shape, "lda", RidgeClassifier(), *([] if shape == wide else [lda])
        )
        yield against_scikit_learn("Naive Bayes", shape, "naive-bayes", GaussianNB())
        yield against_scikit_learn("Tuned ridge", (*shape, 0), "ridge", ridge)
    for shape in (wide, middle, (5000, 20)):
        yield against_scikit_learn("RBF SVM", shape, fw.SVM(kernel="rbf"), rbf)
    yield against_scikit_learn("Logistic, 8 classes", (800, 500, 8), "logistic", logistic)
    yield against_scikit_learn("Linear SVM, 8 classes", (800, 500, 8), "svm", svm)
    costs = [0.001, 0.1, 10]
    yield against_scikit_learn(
        "Tuned SVM", (200, 2000), fw.SVM(costs), GridSearchCV(svm, {"C": costs})
    )
    yield against_scikit_learn("LDA, best 500 features", wide, "lda", RidgeClassifier(), select=500)
    yield against_scikit_learn(
        "Linear SVM, 100 permutations", small, "svm", svm, n_permutations=100
    )
