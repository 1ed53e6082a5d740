"""`encode` and `Encoder` against a plain solver."""

import numpy as np
import plain_ridge as plain
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import KFold

import foldwise as fw

ALPHAS = np.logspace(-1, 4, 6)
TRIALS = np.repeat(np.arange(4), [30, 55, 41, 24])
MIXES = [[0.5, 0.5], [0.99, 0.01], [0.05, 0.95]]


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("width", [1, 12, 95, 200])
@pytest.mark.parametrize("n_targets", [2, 40])  # a few are solved for each penalty in turn
def test_nested_predictions_equal_a_plain_solvers(n_targets, width, standardize):
    spaces, Y = plain.simulate(150, [width], n_targets)
    result = fw.encode(spaces[0], Y, groups=TRIALS, alphas=ALPHAS, standardize=standardize)
    expected, _ = plain.nested(spaces, Y, TRIALS, ALPHAS, standardize=standardize)
    assert_allclose(result.predictions[0], expected, atol=1e-8)


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("width", [4, 130])
def test_default_penalties_follow_each_spaces_variance(width, standardize):
    (A, B), Y = plain.simulate(150, [width, 9])
    options = {"mixes": MIXES, "standardize": standardize}
    result = fw.encode({"a": A, "b": 1e3 * B}, Y, groups=TRIALS, joint=True, **options)
    expected, _ = plain.nested([A, B], Y, TRIALS, np.logspace(-4, 2, 13), relative=True, **options)
    assert_allclose(result.predictions.sel(model="a+b"), expected, atol=1e-8)


@pytest.mark.parametrize("width", [3, 40])
@pytest.mark.parametrize("lags", [(0, 5), (-3, 4), (2, 6), (-7, -2), (-4, 26, 3), (3, 3)])
def test_lagged_predictions_equal_a_plain_solvers(lags, width):
    (X,), Y = plain.simulate(150, [width])
    result = fw.encode(X, Y, groups=TRIALS, lags=lags, alphas=ALPHAS)
    design = plain.lagged(X, range(lags[0], lags[1] + 1, *lags[2:]), TRIALS)
    assert_allclose(result.predictions[0], plain.nested([design], Y, TRIALS, ALPHAS)[0], atol=1e-8)


@pytest.mark.parametrize(
    ("lags", "dtype", "n_targets"), [((4, 62, 2), np.float64, 48), ((-5, 24), np.float32, 520)]
)
def test_long_trials_with_many_lags_equal_a_plain_solver(lags, dtype, n_targets):
    """These go through Fourier transforms."""
    (X, C), Y = plain.simulate(7500, [24, 1], n_targets)
    trials, options = np.repeat(TRIALS // 2, 50), {"confounds": C, "confound_model": "linear"}
    trials[:700] = 1
    result = fw.encode(X, Y.astype(dtype), groups=trials, lags=lags, alphas=5, **options)
    design = plain.lagged(
        X, range(lags[0], lags[1] + 1, *lags[2:]), np.cumsum(np.diff(trials, prepend=0) != 0)
    )
    expected = plain.fit([design], Y, np.flatnonzero(trials == 0), 5, [1], confounds=C)[0]
    tolerance = 1e-9 if dtype == np.float64 else 1e-5 * np.abs(expected).max()
    assert_allclose(result.predictions[0, trials == 1], expected[trials == 1], atol=tolerance)


def test_contiguous_folds_keep_a_gap_in_outer_and_inner_folds():
    (X,), Y = plain.simulate(200, [3])
    result = fw.encode(X, Y, lags=(-2, 5), alphas=ALPHAS)
    parts = np.arange(200) // 40
    expected, _ = plain.nested([plain.lagged(X, range(-2, 6))], Y, parts, ALPHAS, gap=7)
    assert_array_equal(result.fold, parts + 1)
    assert_allclose(result.predictions[0], expected, atol=1e-8)


@pytest.mark.parametrize(("width", "n_targets"), [(3, 2), (3, 40), (60, 8)])
def test_banded_lagged_fits_with_confounds_equal_a_plain_solvers(width, n_targets):
    (A, B, C), Y = plain.simulate(150, [width, 2, 2], n_targets)
    options = {"mixes": MIXES, "confounds": C, "alphas": ALPHAS}
    result = fw.encode(
        {"a": A, "b": B},
        Y,
        groups=TRIALS,
        lags=(0, 2),
        joint=True,
        confound_model="linear",
        **options,
    )
    designs = [plain.lagged(X, range(3), TRIALS) for X in (A, B)]
    predicted, observed = plain.nested(designs, Y, TRIALS, **options)
    assert_allclose(result.predictions.sel(model="a+b"), predicted, atol=1e-8)
    assert_allclose(result.observed, observed, atol=1e-10)


@pytest.mark.parametrize("trouble", [None, "outlier", "rare category"])
def test_wide_unscaled_fits_with_confounds_equal_a_plain_solvers(trouble):
    """Folds take their kernels from the largest, but for these troubles."""
    (X, C), Y = plain.simulate(150, [200, 2])
    X[40] *= 1e3 if trouble == "outlier" else 1
    C = np.c_[C, np.isin(np.arange(150), [3, 4, 5, 40, 41])] if trouble == "rare category" else C
    options = {"confounds": C, "alphas": 100 * ALPHAS, "standardize": False}
    result = fw.encode(X, Y, groups=TRIALS, confound_model="linear", **options)
    assert_allclose(result.predictions[0], plain.nested([X], Y, TRIALS, **options)[0], atol=1e-7)


@pytest.mark.parametrize("standardize", [True, False])
def test_the_weights_of_a_wide_lagged_model_equal_a_plain_solvers(standardize):
    (X, C), Y = plain.simulate(150, [130, 2])
    options = {"confounds": C, "standardize": standardize}
    result = fw.encode(
        X, Y, groups=TRIALS, lags=(0, 4), alphas=7, confound_model="linear", **options
    )
    expected = plain.fit([plain.lagged(X, range(5), TRIALS)], Y, np.arange(150), 7, [1], **options)[
        2
    ]
    assert_allclose(
        result.weights[0].transpose("target", ...), expected.T.reshape(8, 130, 5), atol=1e-9
    )


def test_equal_eigenvalues_do_not_upset_the_tuning():
    X = np.tile(np.eye(40), (4, 1))
    Y = X @ plain.simulate(40, [1], 30)[1] + plain.simulate(160, [1], 30, seed=1)[1]
    parts = np.arange(160) // 40
    result = fw.encode(X, Y, groups=parts, alphas=ALPHAS)
    assert_allclose(result.predictions[0], plain.nested([X], Y, parts, ALPHAS)[0], atol=1e-8)


def test_weights_come_from_all_rows_in_the_inputs_units():
    (A, B), Y = plain.simulate(150, [3, 2])
    spaces = {"a": A, "b": B}
    result = fw.encode(spaces, Y, groups=TRIALS, lags=(-1, 2), joint=True, alphas=ALPHAS)
    designs = [plain.lagged(X, range(-1, 3), TRIALS) for X in (A, B)]
    for target in range(8):
        mix = 1 / result.alphas.sel(band=["a in a+b", "b in a+b"], target=target).to_numpy()
        expected = plain.fit(designs, Y, np.arange(150), 1, mix)[2][:, target].reshape(5, 4)
        assert_allclose(result.weights.sel(model="a+b", target=target), expected, atol=1e-9)
    assert result.weights.sel(model="a", feature="b 0").isnull().all()


@pytest.mark.parametrize("widths", [[5, 7], [100, 90]])
def test_the_encoder_equals_a_plain_solver(widths):
    spaces, Y = plain.simulate(150, widths, 600)
    X, folds = np.hstack(spaces), list(KFold(5).split(Y))
    model = fw.Encoder(ALPHAS, spaces=widths, mixes=MIXES).fit(X, Y)
    predicted, _, weights = plain.tuned_fit(spaces, Y, np.arange(150), folds, ALPHAS, MIXES)
    assert_allclose(model.coef_, weights.T, atol=1e-9)
    assert_allclose(model.predict(X), predicted, atol=1e-8)


def test_the_lagged_encoder_predicts_inside_trials():
    (X,), Y = plain.simulate(150, [3])
    model = fw.Encoder(10, lags=(-0.02, 0.03), sfreq=100).fit(X, Y, groups=TRIALS)
    design = plain.lagged(X, range(-2, 4), TRIALS)
    predicted, _, weights = plain.fit([design], Y, np.arange(150), 10, [1])
    assert_allclose(model.coef_, weights.T.reshape(8, 3, 6), atol=1e-10)
    assert_allclose(model.predict(X, groups=TRIALS), predicted, atol=1e-9)


@pytest.mark.parametrize("width", [100, 400])
def test_float32_gives_the_answer_of_float64(width):
    (X,), Y = plain.simulate(400, [width], 150)
    X, Y = X.astype(np.float32), (1e-13 * Y).astype(np.float32)
    single, double = fw.encode(X, Y), fw.encode(X.astype(float), Y.astype(float))
    assert single.predictions.dtype == np.float32
    assert (single.fold_alphas == double.fold_alphas).mean() > 0.97
    assert_allclose(single.score, double.score, atol=2e-3)


def test_float32_is_not_used_where_it_would_spoil_the_weights():
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(300, 1)) + 1e-3 * rng.normal(size=(300, 6))).astype(np.float32)
    Y = (X @ rng.normal(size=(6, 30))).astype(np.float32)
    expected = plain.fit([X.astype(float)], Y.astype(float), np.arange(300), 1e-8, [1])[2]
    assert_allclose(fw.Encoder(1e-8).fit(X, Y).coef_, expected.T, rtol=1e-5)


@pytest.mark.parametrize("metric", ["correlation", "r2"])
def test_scores_are_taken_in_each_fold(metric):
    from sklearn.metrics import r2_score

    (X,), Y = plain.simulate(150, [5])
    result = fw.encode(X, Y, groups=TRIALS, metric=metric)
    score = r2_score if metric == "r2" else lambda a, b: np.corrcoef(a, b)[0, 1]
    predicted = result.predictions[0].to_numpy()
    expected = [
        [score(Y[k == TRIALS, j], predicted[k == TRIALS, j]) for j in range(8)] for k in range(4)
    ]
    assert_allclose(result.fold_scores[:, 0], expected, atol=1e-10)
    assert_allclose(result.score[0], np.mean(expected, axis=0), atol=1e-10)


@pytest.mark.parametrize("n_targets", [1, 530])
def test_threads_do_not_change_a_bit(n_targets):
    (A, B), Y = plain.simulate(4200, [3, 2], n_targets)
    one, three = (
        fw.encode({"a": A, "b": B}, Y, lags=(0, 3), joint=True, cv=2, mixes=3, n_jobs=n_jobs)
        for n_jobs in (1, 3)
    )
    for name, array in one.arrays.items():
        assert_array_equal(array, three.arrays[name])
