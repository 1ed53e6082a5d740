"""Times `Encoder`, `encode` and `rdm` beside their peers, in one run. It also needs rsatoolbox."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from harness import Entry, Race, from_parts, seconds
from himalaya.kernel_ridge import KernelRidgeCV, MultipleKernelRidgeCV
from himalaya.ridge import GroupRidgeCV, RidgeCV
from mtrf import TRF
from mtrf.stats import nested_crossval
from scipy.signal import lfilter
from sklearn.linear_model import RidgeCV as LeaveOneOutRidge

import foldwise as fw

SFREQ = 128


def voxels(n_samples: int, n_features: int, n_targets: int) -> tuple[Any, Any]:
    """Features with a falling spectrum, and targets with more or less signal, in float32."""
    normal = partial(np.random.default_rng(0).standard_normal, dtype=np.float32)
    X = lfilter([1], [1, -0.8], normal((n_samples, n_features))).astype(np.float32)
    strengths = np.linspace(0, 0.5 / n_features**0.5, n_targets, dtype=np.float32)
    return X, X @ (normal((n_features, n_targets)) * strengths) + normal((n_samples, n_targets))


def ridge(*shape: int) -> Entry:
    name = "Ridge, {:,} × {:,} → {:,} targets, 20 penalties, 5 folds".format(*shape)

    def build() -> Race:
        (X, Y), alphas = voxels(*shape), np.logspace(0, 8, 20)
        kind = KernelRidgeCV if shape[1] > shape[0] else RidgeCV
        peers = {
            f"himalaya {kind.__name__}": partial(kind(alphas, cv=5).fit, X, Y),
            # Another method, which cannot hold out runs, but people use it for its speed.
            "scikit-learn RidgeCV": partial(
                LeaveOneOutRidge(alphas, alpha_per_target=True).fit, X, Y
            ),
        }
        return Race(partial(fw.Encoder(alphas, cv=5, standardize=False).fit, X, Y), peers)

    return name, build


def banded(n_samples: int, spaces: list[int], n_targets: int) -> Entry:
    name = f"Banded, {n_samples:,} × {spaces} → {n_targets:,} targets, 20 mixes × 10 penalties"

    def build() -> Race:
        (X, Y), alphas = voxels(n_samples, sum(spaces), n_targets), np.logspace(0, 8, 10)
        mixes = np.random.default_rng(0).dirichlet(np.ones(len(spaces)), 20)
        wide = sum(spaces) > n_samples

        def peer(count: int) -> None:
            options = {"n_iter": mixes[:count], "alphas": alphas, "progress_bar": False}
            if not wide:
                groups = np.repeat(np.arange(len(spaces)), spaces)
                GroupRidgeCV(groups, solver_params=options, cv=5).fit(X, Y)
                return
            kernels = np.stack([own @ own.T for own in np.split(X, np.cumsum(spaces)[:-1], axis=1)])
            MultipleKernelRidgeCV("precomputed", solver_params=options, cv=5).fit(kernels, Y)

        ours = fw.Encoder(alphas, cv=5, standardize=False, spaces=spaces, mixes=mixes)
        kind = "MultipleKernelRidgeCV" if wide else "GroupRidgeCV"
        estimate = {f"himalaya {kind} (from 1 and 3 mixes)": from_parts(peer, 1, 3, 20)}
        return Race(partial(ours.fit, X, Y), {}, estimate)

    return name, build


def lagged(n_bands: int, n_lags: int, n_channels: int, direction: str = "forward") -> Entry:
    name = f"Lagged {direction}, 10 min, {n_bands}-band sound, {n_lags} lags, {n_channels} channels"

    def build() -> Race:
        rng, alphas = np.random.default_rng(0), np.logspace(-2, 6, 9)
        sounds = lfilter([1], [1, -0.9], rng.normal(size=(10, 60 * SFREQ, n_bands)), axis=1)
        evoked = np.roll(sounds, 10, axis=1) @ rng.normal(size=(n_bands, n_channels))
        X, Y = list(sounds), list(0.02 * evoked + rng.normal(size=evoked.shape))
        lags = (0, (n_lags - 1) / SFREQ)

        def peer(count: int) -> None:
            model = TRF(direction=1 if direction == "forward" else -1)
            nested_crossval(model, X, Y, SFREQ, *lags, list(alphas[:count]), k=5, verbose=False)

        options = {"lags": lags, "sfreq": SFREQ, "alphas": alphas, "cv": 5, "direction": direction}
        estimate = {"mTRFpy (from 1 and 3 penalties)": from_parts(peer, 1, 3, len(alphas))}
        return Race(partial(fw.encode, X, Y, **options), {}, estimate)

    return name, build


def rdms(metric: str, n_conditions: int, n_repeats: int, n_features: int, n_cells: int) -> Entry:
    name = f"RDM, {metric}, {n_conditions} conditions × {8 * n_repeats}, {n_features:,} features"
    name += f", {n_cells:,} cells" * (n_cells > 1)

    def build() -> Race:
        from rsatoolbox.data import Dataset, prec_from_unbalanced
        from rsatoolbox.rdm import calc_rdm

        y = np.tile(np.arange(n_conditions), 8 * n_repeats)
        runs = np.repeat(np.arange(8), n_conditions * n_repeats)
        X = np.random.default_rng(0).normal(size=(len(y), n_features, n_cells))
        part = np.moveaxis(X[..., :20], -1, 0).copy()

        def peer() -> None:
            for values in part:
                data = Dataset(values, obs_descriptors={"y": y, "run": runs})
                noise = prec_from_unbalanced(data, "y") if metric == "crossnobis" else None
                calc_rdm(data, metric, "y", noise=noise, cv_descriptor="run")

        ours = partial(fw.rdm, X, y, groups=runs, metric=metric, over="time")
        label = "rsatoolbox" + " (from 20 cells)" * (n_cells > 20)
        return Race(ours, {}, {label: seconds(peer, 3) * n_cells / len(part)})

    return name, build


def races() -> Iterator[Entry]:
    yield ridge(3000, 1000, 10_000)
    yield banded(3000, [500, 500], 2000)
    yield lagged(16, 51, 128)
    yield ridge(1000, 50, 50_000)
    yield ridge(800, 5000, 5000)
    yield ridge(5000, 500, 10)
    yield banded(600, [2000, 3000], 2000)
    yield banded(1500, [20, 100, 200], 5000)
    yield lagged(1, 65, 64)
    yield lagged(1, 26, 32, "backward")
    yield rdms("crossnobis", 20, 1, 33, 5000)
    yield rdms("crossnobis", 40, 3, 64, 200)
    yield rdms("crossnobis", 92, 1, 1000, 1)
    yield rdms("correlation", 92, 1, 100, 200)
