"""`Encoder`, `encode` and `rdm` beside their peers. It also needs rsatoolbox.

Ridge has 20 penalties and 5 folds, in float32. Slow peers are timed on a part, and scaled.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from decoding import LAYOUTS
from harness import Entry, Race, agree, from_parts, seconds
from himalaya.kernel_ridge import KernelRidgeCV, MultipleKernelRidgeCV
from himalaya.ridge import GroupRidgeCV, RidgeCV
from mtrf import TRF
from mtrf.stats import nested_crossval
from numpy_peers import rdm_matrices, tuned_ridge
from scipy.signal import lfilter

import foldwise as fw

SFREQ = 128
N_RUNS = 8
ALPHAS = np.logspace(0, 8, 20)
USUAL = (1000, 200, 3000)


def voxels(n_samples: int, n_features: int, n_targets: int) -> tuple[Any, Any]:
    """Features with a falling spectrum, and targets with more or less signal, in float32."""
    normal = partial(np.random.default_rng(0).standard_normal, dtype=np.float32)
    X = lfilter([1], [1, -0.8], normal((n_samples, n_features))).astype(np.float32)
    strengths = np.linspace(0, 0.5 / n_features**0.5, n_targets, dtype=np.float32)
    return X, X @ (normal((n_features, n_targets)) * strengths) + normal((n_samples, n_targets))


def ridge(
    shape: tuple[int, int, int], n_folds: int = 5, layout: str | None = None, peer: str = "NumPy"
) -> Race:
    X, Y = voxels(*shape)
    if layout:
        X, Y = LAYOUTS[layout](X), LAYOUTS[layout](Y)
    ours = partial(fw.Encoder(ALPHAS, cv=n_folds, standardize=False).fit, X, Y)
    if peer == "NumPy":
        return Race(ours, {peer: partial(tuned_ridge, X, Y, n_folds, ALPHAS)})
    if shape[1] > shape[0]:
        return Race(ours, {peer: partial(KernelRidgeCV(ALPHAS, cv=n_folds).fit, X, Y)})
    time = from_parts(lambda n: RidgeCV(ALPHAS, cv=n_folds).fit(X, Y[:, :n]), 100, 1000, shape[2])
    return Race(ours, {}, {f"{peer} (from 100 and 1,000 targets)": time}, 3)


def banded(n_samples: int, spaces: list[int], n_targets: int) -> Race:
    (X, Y), alphas = voxels(n_samples, sum(spaces), n_targets), np.logspace(0, 8, 10)
    mixes = np.random.default_rng(0).dirichlet(np.ones(len(spaces)), 20)

    def peer(count: int) -> None:
        options = {"n_iter": mixes[:count], "alphas": alphas, "progress_bar": False}
        if sum(spaces) <= n_samples:
            groups = np.repeat(np.arange(len(spaces)), spaces)
            GroupRidgeCV(groups, solver_params=options, cv=5).fit(X, Y)
            return
        kernels = np.stack([own @ own.T for own in np.split(X, np.cumsum(spaces)[:-1], axis=1)])
        MultipleKernelRidgeCV("precomputed", solver_params=options, cv=5).fit(kernels, Y)

    ours = fw.Encoder(alphas, cv=5, standardize=False, spaces=spaces, mixes=mixes)
    estimate = {"himalaya (from 1 and 3 mixes)": from_parts(peer, 1, 3, len(mixes))}
    return Race(partial(ours.fit, X, Y), {}, estimate)


def lagged(n_bands: int, n_lags: int, n_channels: int, direction: str) -> Race:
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


def rdms(metric: str, n_conditions: int, n_repeats: int, n_features: int, n_cells: int) -> Race:
    from rsatoolbox.data import Dataset, prec_from_unbalanced
    from rsatoolbox.rdm import calc_rdm

    y = np.tile(np.arange(n_conditions), N_RUNS * n_repeats)
    runs = np.repeat(np.arange(N_RUNS), n_conditions * n_repeats)
    X = np.random.default_rng(0).normal(size=(len(y), n_features, n_cells))
    few, more = np.moveaxis(X[..., :10], -1, 0).copy(), X[..., :200].copy()

    def package() -> None:
        for values in few:
            data = Dataset(values, obs_descriptors={"y": y, "run": runs})
            noise = prec_from_unbalanced(data, "y") if metric == "crossnobis" else None
            calc_rdm(data, metric, "y", noise=noise, cv_descriptor="run")

    ours = partial(fw.rdm, X, y, groups=runs, metric=metric, over="time")
    lean = partial(rdm_matrices, more, n_conditions, metric, N_RUNS)
    if metric == "correlation":
        agree(np.sort(ours(), axis=None), np.sort(lean(), axis=None), 1e-9)
    estimates = {
        "rsatoolbox (from 10 cells)": seconds(package, 2) * n_cells / len(few),
        "NumPy" + " (from 200 cells)" * (n_cells > 200): seconds(lean, 3) * n_cells / more.shape[2],
    }
    return Race(ours, {}, estimates)


def races() -> Iterator[Entry]:
    name = "Ridge, {:,} × {:,} → {:,} targets".format
    for shape in [(3000, 1000, 10_000), (1500, 10_000, 1000)]:
        yield name(*shape) + ", beside himalaya", partial(ridge, shape, peer="himalaya")
    for shape in [
        (200, 30, 100),
        USUAL,
        (1000, 200, 30_000),
        (10_000, 200, 3000),
        (5000, 500, 10),
        (800, 5000, 5000),
    ]:
        yield name(*shape), partial(ridge, shape)
    yield name(*USUAL) + ", 20 folds", partial(ridge, USUAL, 20)
    for layout in [own for own in LAYOUTS if own != "float32"]:
        yield f"{name(*USUAL)}, {layout}", partial(ridge, USUAL, layout=layout)
    for n, spaces, count in [(1000, [20, 80, 150], 1500), (400, [1000, 2000], 1000)]:
        title = f"Banded, {n:,} × {spaces} → {count:,} targets, 20 mixes × 10 penalties"
        yield title, partial(banded, n, spaces, count)
    for case in [(16, 51, 128, "forward"), (1, 65, 64, "forward"), (1, 26, 16, "backward")]:
        title = "Lagged, 10 min, {}-band sound, {} lags, {} channels, {}".format(*case)
        yield title, partial(lagged, *case)
    for geometry in [
        ("crossnobis", 20, 1, 33, 3000),
        ("crossnobis", 40, 3, 64, 100),
        ("crossnobis", 92, 1, 1000, 1),
        ("correlation", 92, 1, 100, 200),
    ]:
        title = "RDM, {}, {} conditions × {} in 8 runs, {:,} features × {:,}".format(*geometry)
        yield title, partial(rdms, *geometry)
