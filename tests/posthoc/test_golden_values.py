"""Against the authors' own package: see golden/README.md."""

from pathlib import Path

import numpy as np
import pytest
from posthoc_twins import N_CHANNELS, N_TIMES, kronecker, window
from twins import assert_close

import foldwise as fw

FOLDER = Path(__file__).parents[1] / "golden"
GOLDEN = {shape: np.load(FOLDER / f"posthoc_workbench_{shape}.npz") for shape in ("tall", "wide")}
SEARCH = np.load(FOLDER / "posthoc_optimizer.npz")
TIMES = np.arange(N_TIMES)
CASES = [
    (shape, key.removesuffix(".coef"))
    for shape, golden in GOLDEN.items()
    for key in golden
    if key.count(".") == 4 and key.endswith(".coef") and ".true." not in key
]


def converted(alpha, beta):
    """Our Kronecker for the package's parameters, and how much larger its matrix is."""
    m = 1 - beta + beta * N_TIMES
    size = alpha + (1 - alpha) * m
    return fw.Kronecker(alpha / size, beta * N_TIMES / m), size


COVARIANCES = {
    "emp": (None, 1),
    "l2": (fw.L2(0.7), 1),
    "l2raw": (fw.L2(0.7, scaled=False), 1),
    "shrink": (fw.Shrinkage(0.3), 1),
    "kron": converted(0.3, 0.2),
}


@pytest.mark.parametrize(("shape", "case"), CASES)
def test_a_modified_ridge_has_the_golden_weights_and_parts(shape, case):
    golden, (k, covariance, pattern, normalizer) = GOLDEN[shape], case.split(".")
    X, y = golden["X"], golden["Y"] if k == "k2" else golden["Y"][:, 0]
    covariance, size = COVARIANCES[covariance.removesuffix("_k")]
    steps = [fw.GrandAverage(golden["prior"], 0.4), fw.TimeWindow(2.5, 1.5)]
    recipe = {
        "covariance": covariance,
        "pattern": steps[{"none": 2, "gauss": 1, "blend": 0}[pattern] :],
        "normalizer": {"keep": "keep", "unit": "unit-gain", "lstsq": "least-squares"}[normalizer],
    }
    fitted = fw.PostHoc(fw.Ridge(5), times=TIMES, **recipe).fit(X, y)
    by_hand = fw.decompose(fw.Ridge(5).fit(X, y), X, y, times=TIMES).reassemble(**recipe)
    smaller, larger = (size, 1) if normalizer == "keep" else (1, size)
    for model in (fitted, by_hand):
        assert_close(model.coef_ / smaller, golden[f"{case}.coef"], 1e-8)
        intercept = y.mean(axis=0) + (model.intercept_ - y.mean(axis=0)) / smaller
        assert_close(np.ravel(intercept), np.ravel(golden[f"{case}.intercept"]), 1e-8)
    assert_close(np.atleast_2d(fitted.modified_patterns_).T, golden[f"{case}.pattern"], 1e-8)
    assert_close(fitted.normalizer_ * larger, np.atleast_2d(golden[f"{case}.normalizer"]), 1e-8)


@pytest.mark.parametrize("shape", GOLDEN)
def test_a_modified_classifier_has_the_golden_weights(shape):
    golden = GOLDEN[shape]
    parts = fw.decompose(golden["clf.base_coef"], golden["X"], times=TIMES)
    model = parts.reassemble(covariance=COVARIANCES["kron"][0], normalizer="unit-gain")
    assert_close(model.coef_, golden["clf.coef"].ravel(), 1e-8)


@pytest.mark.parametrize("covariance", ["emp", "shrink_k", "kron_k"])
@pytest.mark.parametrize("k", [1, 2])
@pytest.mark.parametrize("shape", GOLDEN)
def test_the_beamformer_has_the_golden_weights(shape, k, covariance):
    golden, modifier = GOLDEN[shape], COVARIANCES[covariance.removesuffix("_k")][0]
    model = fw.Beamformer(golden["bf.template"][:k], covariance=modifier, times=TIMES)
    model.fit(golden["X"])
    for name, ours in {"coef": model.coef_, "intercept": model.intercept_}.items():
        assert_close(np.ravel(ours), golden[f"bf.k{k}.{covariance}.{name}"].ravel(), 1e-8)


def refits(shape, setting):
    model = fw.PostHoc(
        fw.Ridge(5),
        covariance=converted(*setting[:2])[0],
        pattern=fw.TimeWindow(*setting[2:]),
        times=TIMES,
    )
    options = {"cv": "loo", "standardize": False, "n_permutations": 0, "blocks": False}
    result = fw.decode(SEARCH[f"{shape}.X"], SEARCH[f"{shape}.y"], model=model, **options)
    return result.predictions.to_numpy()


@pytest.mark.parametrize("shape", GOLDEN)
def test_leave_one_out_refits_and_their_derivatives_are_the_golden_ones(shape):
    start, step = np.array([0.3, 0.2, 2.5, 1.5]), 3e-4
    assert_close(refits(shape, start), SEARCH[f"{shape}.outer_loo_x0"].ravel(), 1e-8)
    stencil = {-2: 1 / 12, -1: -8 / 12, 1: 8 / 12, 2: -1 / 12}
    slopes = [
        sum(weight * refits(shape, start + k * step * unit) for k, weight in stencil.items()) / step
        for unit in np.eye(4)
    ]
    assert_close(np.transpose(slopes), SEARCH[f"{shape}.own.outer_loo_jacobian_x0"], 1e-8)


@pytest.mark.parametrize("shape", GOLDEN)
def test_the_closed_form_scores_the_golden_leave_one_out_outputs(shape):
    X, y = SEARCH[f"{shape}.X"], SEARCH[f"{shape}.y"].ravel()
    covariance, _ = converted(0.3, 0.2)
    all_rows, outputs = X - X.mean(axis=0), []
    share = (1 - covariance.alpha) * (1 - covariance.beta)
    target = kronecker(all_rows, covariance.alpha, covariance.beta) - share * all_rows.T @ all_rows
    # The golden outputs have unit gain and an intercept. The search scores them without either.
    for i, golden in enumerate(SEARCH[f"{shape}.own.frozen_loo_x0"].ravel()):
        rows, rest = np.delete(X, i, axis=0), np.delete(y, i)
        rows = rows - rows.mean(axis=0)
        fitted = rows @ np.linalg.solve(rows.T @ rows + 5 * np.eye(X.shape[1]), rows.T @ rest)
        pattern = rows.T @ fitted / (fitted @ fitted) * np.tile(window(2.5, 1.5), N_CHANNELS)
        gain = pattern @ np.linalg.solve(target + share * rows.T @ rows, pattern)
        outputs.append((golden - rest.mean()) * gain * (fitted @ fitted))
    narrow = fw.TimeWindow((2.5, 2.5 + 1e-12), 1.5)
    model = fw.PostHoc(fw.Ridge(5), covariance=covariance, pattern=narrow, times=TIMES).fit(X, y)
    assert_close(model.search_["inner_score"][0], np.corrcoef(outputs, y)[0, 1], 1e-8)
