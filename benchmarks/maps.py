"""Times maps beside nilearn, MNE and NumPy, on the same folds and in one run."""

import itertools
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import nibabel
import numpy as np
from harness import Entry, Race, seconds
from mne.decoding import GeneralizingEstimator, SlidingEstimator, cross_val_multiscore
from nilearn.decoding import SearchLight
from numpy_peers import lda_searchlight
from scipy.ndimage import gaussian_filter
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.model_selection import LeaveOneGroupOut
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

import foldwise as fw

N_RUNS = 10
PEERS = {
    "lda": LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto"),
    "logistic": LogisticRegression(),
    "svm": SVC(kernel="linear"),
    "naive-bayes": GaussianNB(),
    "ridge": RidgeCV(np.logspace(-2, 6, 17)),
}


def draw_targets(rng: np.random.Generator, n_samples: int, n_classes: int) -> Any:
    if not n_classes:
        return rng.normal(size=n_samples)
    return np.concatenate([rng.permutation(n_samples // N_RUNS) % n_classes for _ in range(N_RUNS)])


def image_of(values: Any) -> Any:
    return nibabel.Nifti1Image(values.astype(np.float32), np.diag([3.0, 3.0, 3.0, 1.0]))


class Brain:
    """Smooth noise with an effect in one corner, and a box of whole spheres inside it."""

    def __init__(self, box: tuple[int, ...], radius: int, n_samples: int, n_classes: int) -> None:
        rng = np.random.default_rng(0)
        self.radius = radius
        self.y = draw_targets(rng, n_samples, n_classes)
        self.runs = np.arange(n_samples) // (n_samples // N_RUNS)
        shape = tuple(n + 2 * radius for n in box)
        noise = rng.standard_normal((*shape, n_samples), np.float32)
        self.values = gaussian_filter(noise, (0.5, 0.5, 0.5, 0))
        self.values[:8, :8, :8] += 0.05 * rng.normal(size=(8, 8, 8, 1)) * self.y
        self.image, self.mask = image_of(self.values), image_of(np.ones(shape))
        self.centers = np.pad(np.ones(box, bool), radius)

    def ours(self, model: str, **options: Any) -> Any:
        over = fw.Searchlight(3 * self.radius, centers=self.centers)
        return fw.decode(
            self.image, self.y, groups=self.runs, mask=self.mask, model=model, over=over, **options
        )

    def nilearn(self, model: str, n_jobs: int) -> float:
        """Seconds for all spheres, from the difference between a few and some more of them."""

        def run(count: int) -> None:
            places = np.flatnonzero(self.centers)
            some = np.zeros(self.centers.shape)
            some.flat[places[:: len(places) // count][:count]] = 1
            folds = list(LeaveOneGroupOut().split(self.y, groups=self.runs))
            SearchLight(
                self.mask, image_of(some), 3 * self.radius, PEERS[model], n_jobs, cv=folds
            ).fit(self.image, self.y)

        few, more = 4, 104
        run(few)  # starts the workers
        fixed = seconds(partial(run, few), 1)
        each = (seconds(partial(run, more), 1) - fixed) / (more - few)
        return float(fixed + each * (self.centers.sum() - few))

    def numpy(self) -> Any:
        steps = range(-self.radius, self.radius + 1)
        ball = [
            step
            for step in itertools.product(steps, repeat=3)
            if np.dot(step, step) <= self.radius**2
        ]
        voxels = np.argwhere(self.centers)[:, None] + ball
        spheres = np.ravel_multi_index(tuple(np.moveaxis(voxels, 2, 0)), self.centers.shape)
        with threadpool_limits(1):
            return lda_searchlight(self.values.reshape(-1, len(self.y)).T, self.y, spheres, N_RUNS)


@cache
def brain(box: tuple[int, ...], radius: int = 2, n_samples: int = 200, n_classes: int = 2) -> Brain:
    return Brain(box, radius, n_samples, n_classes)


nilearn_seconds = cache(Brain.nilearn)


def against_nilearn(name: str, model: str, *design: Any, **options: Any) -> Entry:
    def build() -> Race:
        own = brain(*design)
        if "n_permutations" in options:
            options["confounds"] = np.random.default_rng(1).normal(size=(len(own.y), 2))
        peers = {f"nilearn, n_jobs={n}": nilearn_seconds(own, model, n) for n in (1, -1)}
        return Race(partial(own.ours, model, **options), {}, peers)

    title = f"Searchlight, {np.prod(design[0]):,} spheres: {name}"
    return title, build


def against_numpy(box: tuple[int, ...]) -> Entry:
    def build() -> Race:
        own = brain(box)
        ours = own.ours("lda").score.to_numpy()[own.centers]
        if not np.allclose(own.numpy(), ours, rtol=0, atol=1e-9):
            raise AssertionError("The peer computes something else.")
        return Race(partial(own.ours, "lda"), {"NumPy, one thread": own.numpy})

    title = f"Searchlight, {np.prod(box):,} spheres: LDA, against NumPy"
    return title, build


def against_mne(
    name: str, over: str, model: str, shape: tuple[int, int, int], n_classes: int = 2
) -> Entry:
    def build() -> Race:
        rng = np.random.default_rng(0)
        y = draw_targets(rng, shape[0], n_classes)
        mixing = np.eye(shape[1]) + rng.normal(size=(shape[1], shape[1])) / (2 * shape[1] ** 0.5)
        course = np.exp(-(np.linspace(-4, 4, shape[2]) ** 2))
        X = mixing @ rng.normal(size=shape)
        X += y[:, None, None] * rng.normal(size=(shape[1], 1)) * course * (1.5 / shape[1] ** 0.5)
        metric = {0: "r2", 2: "roc_auc"}.get(n_classes, "balanced_accuracy")
        ours = partial(fw.decode, X, y, over=over, model=model, metric=metric)
        kind = SlidingEstimator if over == "time" else GeneralizingEstimator
        pipeline = make_pipeline(StandardScaler(), PEERS[model])
        run = partial(cross_val_multiscore, X=X, y=y, cv=ours().folds)
        peers = {
            "MNE, n_jobs=1": partial(run, kind(pipeline, metric)),
            "MNE, n_jobs=-1 over times": partial(run, kind(pipeline, metric, n_jobs=-1)),
            "MNE, n_jobs=-1 over folds": partial(run, kind(pipeline, metric), n_jobs=-1),
        }
        return Race(ours, peers)

    title = f"Over {over}, {' × '.join(f'{n:,}' for n in shape)}: {name}"
    return title, build


def races() -> Iterator[Entry]:
    whole, part, epochs = (30, 40, 25), (10, 20, 15), (400, 64, 200)
    yield against_nilearn("LDA", "lda", whole)
    yield against_numpy(whole)
    yield against_nilearn("LDA, 2 confounds, 1000 permutations", "lda", whole, n_permutations=1000)
    yield against_nilearn("logistic", "logistic", part)
    yield against_nilearn("linear SVM", "svm", part)
    yield against_nilearn("naive Bayes", "naive-bayes", part)
    yield against_nilearn("LDA, 123 voxels", "lda", part, 3)
    yield against_nilearn("LDA, 8 classes", "lda", part, 2, 240, 8)
    yield against_nilearn("LDA, 1,500 samples", "lda", part, 2, 1500)
    yield against_nilearn("tuned ridge", "ridge", part, 2, 200, 0)
    for over in ("time", "time-by-time"):
        yield against_mne("LDA", over, "lda", epochs)
        yield against_mne("logistic", over, "logistic", epochs)
    yield against_mne("LDA", "time", "lda", (400, 306, 40))
    yield against_mne("logistic", "time", "logistic", (400, 306, 40))
    yield against_mne("LDA", "time", "lda", (1500, 64, 40))
    yield against_mne("LDA, 8 classes", "time", "lda", (400, 64, 40), 8)
    yield against_mne("logistic, 8 classes", "time", "logistic", (400, 64, 40), 8)
    yield against_mne("linear SVM", "time", "svm", (400, 64, 20))
    yield against_mne("tuned ridge", "time", "ridge", (400, 64, 40), 0)
    yield against_mne("naive Bayes", "time-by-time", "naive-bayes", (400, 64, 60))
