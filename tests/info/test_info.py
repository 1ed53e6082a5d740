import numpy as np
import pandas as pd
import pytest
import xarray as xr
from matplotlib import pyplot
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, stats
from sklearn.metrics import mutual_info_score

from foldwise import InputError, info
from foldwise.info import Classes, InformationWarning, Vector

RNG = np.random.default_rng(0)
S = RNG.normal(size=600)
X, Y = S + RNG.normal(size=(2, 600))
LABELS = (S > 0).astype(int)


def triple(a, b, p):
    return np.array([[1, p, a], [p, 1, b], [a, b, 1]], float)


@pytest.mark.parametrize(
    "values",
    [
        RNG.standard_cauchy(5000) ** 5,
        np.exp(RNG.uniform(-700, 700, 3000)) * RNG.choice([-1, 1], 3000),
        RNG.poisson(0.3, 1000) * 1.0,
        RNG.integers(0, 50, 500) * 5e-324,
        np.append(RNG.normal(size=999), [1.7e308, -1.7e308]),
        RNG.normal(size=200_000).astype(np.float32),
        np.array([2.0, 1.0]),
    ],
)
def test_normal_scores_are_those_of_mid_ranks_for_any_distribution(values):
    expected = stats.norm.ppf(stats.rankdata(values).astype(float) / (len(values) + 1))
    assert_allclose(info.copula_normalize(values), expected - expected.mean(), atol=1e-10)


@pytest.mark.parametrize("ties", ["average", "random"])
def test_unrelated_variables_of_mostly_zeros_share_no_information(ties):
    rng = np.random.default_rng(1)
    x, y = rng.normal(size=(2, 1000, 20)) * (rng.random((2, 1000, 20)) > 0.9)
    assert abs(info.mi(x, y, ties=ties).mean()) < 1e-3
    assert info.mi(x, y, ties="ordinal").mean() > 0.2


def test_targets_broadcast_and_equal_single_calls_on_any_number_of_threads():
    rng = np.random.default_rng(2)
    x, y = rng.normal(size=(80, 3, 1, 2)), np.asfortranarray(rng.normal(size=(80, 21)))
    batched = info.cmi(Vector(x), y, S[:80], n_jobs=3)
    single = [[info.cmi(Vector(x[:, i, 0]), y[:, j], S[:80]) for j in range(21)] for i in range(3)]
    assert_array_equal(batched, single)


def test_labels_of_targets_are_kept():
    data = xr.DataArray(np.c_[X, Y], dims=["sample", "channel"], coords={"channel": ["Cz", "Pz"]})
    assert info.mi(S, data).sel(channel="Pz") == info.mi(S, Y)


def test_units_do_not_matter():
    assert info.mi(X * 1e-13, S * 1e9, copula=False) == pytest.approx(info.mi(X, S, copula=False))


def test_a_constant_has_no_information_and_is_flagged():
    with pytest.warns(InformationWarning, match="constant"):
        assert info.mi(np.full(600, 14.62), S, copula=False) == pytest.approx(0, abs=1e-12)


def test_a_variable_has_infinite_information_about_itself():
    with pytest.warns(InformationWarning, match="infinite"):
        assert info.mi(X, np.exp(X)) == np.inf


def test_copies_add_no_information():
    assert info.mi(Vector(np.c_[X, 2 * X]), S) == pytest.approx(info.mi(X, S))
    assert info.cmi(X, S, X) == pytest.approx(0, abs=1e-12)
    assert info.coinformation(X, X, S) == pytest.approx(info.mi(X, S))


def test_a_target_that_is_missing_throughout_gets_nan():
    assert_array_equal(np.isnan(info.mi(np.c_[X, X * np.nan], S)), [False, True])


def test_discrete_information_is_that_of_the_counts():
    x, y = np.round(X), np.where(S > 0, "high", "low")
    expected = mutual_info_score(x, y) / np.log(2)
    assert info.mi(Classes(x), y, bias_correction=False) == pytest.approx(expected)


def test_corrected_information_of_unrelated_variables_averages_zero():
    rng = np.random.default_rng(3)
    counts, values = rng.integers(0, 3, (100, 2000)), rng.normal(size=(100, 2000))
    for x, y in [(counts, LABELS[:100]), (values, LABELS[:100]), (values, S[:100])]:
        assert abs(info.mi(x, y, copula=False).mean()) < 0.002
        assert info.mi(x, y, copula=False, bias_correction=False).mean() > 0.006


def test_xor_is_pure_synergy():
    x, y = np.tile([0, 0, 1, 1], 25), np.tile([0, 1, 0, 1], 25)
    assert_allclose(info.pid(x, y, x ^ y), [0, 0, 0, 1], atol=1e-9)
    assert info.coinformation(x, y, x ^ y, bias_correction=False) == pytest.approx(-1)
    assert info.cmi(x, x ^ y, y, bias_correction=False) == pytest.approx(1)


def test_mixture_information_is_the_integral():
    parts = [stats.norm(X[k == LABELS].mean(), X[k == LABELS].std(ddof=1)) for k in (0, 1)]
    weights = np.bincount(LABELS) / len(LABELS)

    def integrand(x):
        densities = np.array([part.pdf(x) for part in parts])
        return weights @ (densities * np.log2(densities / (weights @ densities)))

    ours = info.mi(X, LABELS, copula=False, class_model="mixture")
    assert ours == pytest.approx(integrate.quad(integrand, -12, 12)[0], abs=1e-5)


def test_samples_are_decomposed_by_their_kind():
    scores = info.copula_normalize(np.c_[X, Y, S])
    assert_allclose(info.pid(X, Y, S), info.pid_gaussian(np.cov(scores.T)), atol=1e-9)
    members = [scores[k == LABELS, :2] for k in (0, 1)]
    fit = np.bincount(LABELS), [m.mean(0) for m in members], [np.cov(m.T) for m in members]
    assert_allclose(info.pid(X, Y, LABELS), info.pid_mixture(*fit), atol=1e-5)
    counts = np.zeros((3, 3, 2))
    np.add.at(counts, (pd.qcut(X, 3, labels=False), pd.qcut(Y, 3, labels=False), LABELS), 1)
    assert_allclose(info.pid(X, Y, LABELS, n_bins=3), info.pid_discrete(counts), atol=1e-9)


@pytest.mark.parametrize("measure", ["iccs", "iccs-2019", "mmi", "idep"])
@pytest.mark.parametrize("sign", [1, -1])
def test_identical_sources_are_wholly_redundant(measure, sign):
    atoms = info.pid_gaussian(triple(0.5, sign * 0.5, sign), measure=measure)
    assert_allclose(atoms, [-np.log2(0.75) / 2, 0, 0, 0], atol=1e-12)


def test_identical_blocks_are_wholly_redundant():
    block = Vector(np.c_[X, Y])
    whole = info.mi(block, S, bias_correction=False)
    assert_allclose(info.pid(block, block, S), [whole, 0, 0, 0], atol=1e-4)


def test_a_determined_target_gives_nan_and_a_warning():
    with pytest.warns(InformationWarning, match="determine"):
        assert np.isnan(info.pid_gaussian(np.cov([X, Y, X + Y]))).all()


def test_redundancy_collapses_as_the_sources_difference_reveals_the_target():
    atoms = info.pid_gaussian([triple(0.5, 0.48, p) for p in (0.99, 0.999, 0.9997)])
    assert_allclose(atoms[:, 0], [0.183, 0.120, 0.032], atol=6e-4)


def test_iccs_jumps_at_zero_correlation():
    atoms = info.pid_gaussian([triple(a, 0.5, 0.3) for a in (0, 1e-9)])
    assert_allclose(atoms[:, 0], [0, -0.00155], atol=1e-5)


@pytest.mark.parametrize(("a", "b"), [(0.6, 0.3), (0.2, 0.19), (0.9, 0.1)])
@pytest.mark.parametrize("measure", ["iccs", "iccs-2019", "iccs-independent"])
def test_quadrature_and_quasi_monte_carlo_agree_on_a_noisy_copy(a, b, measure):
    padded = np.eye(4)
    padded[1:, 1:] = triple(a, b, b / a)
    blocks = info.pid_gaussian(padded, sizes=(2, 1, 1), measure=measure, n_points=2**17)
    scalars = info.pid_gaussian(padded[1:, 1:], measure=measure)
    assert abs(blocks[0] - scalars[0]) < 5 * blocks["standard_error"][0] + 1e-5


def test_sparse_tables_in_a_batch_keep_their_mutual_information():
    rng = np.random.default_rng(4)
    tables = rng.poisson(0.7, (200, 3, 3, 4)) * rng.integers(1, 200, (200, 3, 3, 4))
    atoms = info.pid_discrete(tables, n_sources=2)
    expected = [mutual_info_score(None, None, contingency=t.reshape(9, 4)) for t in tables]
    assert_allclose(atoms.sum("atom"), np.array(expected) / np.log(2), atol=1e-9)


def test_variance_is_partitioned_from_joint_fits():
    parts = info.partition_variance({"a": 0.3, "b+a": 0.35, "b": 0.2})
    assert_allclose(parts.sel(part=["a", "b", "a&b"]), [0.15, 0.05, 0.15])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: info.mi(np.where(np.arange(600) == 7, np.nan, X), S), "NaN in x, at sample 7"),
        (lambda: info.mi(X[:10], S), "x has 10 and y has 600"),
        (lambda: info.mi(np.c_[X, Y], np.c_[S, S, S]), "Vector"),
        (lambda: info.mi(pd.Series(X), pd.Series(S)[::-1]), "different orders"),
        (lambda: info.mi(Vector(np.c_[X, Y][:3]), S[:3]), "more than 3 samples"),
        (lambda: info.mi(X, Classes(np.arange(600))), "a class has 1"),
        (lambda: info.mi(X, S, class_model="mixture"), "one of classes"),
        (lambda: info.pid(X, S), "two or three sources"),
        (lambda: info.pid(LABELS, X, S), "n_bins=3"),
        (lambda: info.pid_gaussian(triple(0.9, 0.9, -0.9)), "positive semi-definite"),
        (lambda: info.commonality(triple(0.9, 0.9, -0.9)), "positive semi-definite"),
        (lambda: info.pid_gaussian(np.eye(5)), "sizes="),
        (lambda: info.pid_gaussian(np.eye(5), sizes=(2, 2, 2)), "5 in all"),
        (lambda: info.pid_gaussian(np.eye(4), measure="idep"), "three Gaussian sources"),
        (lambda: info.pid_discrete(-np.ones((2, 2, 2))), "none negative"),
        (lambda: info.pid_mixture([1, 1], np.eye(2), np.ones((2, 2))), "positive definite"),
        (lambda: info.partition_variance({"a": 0.1, "b": 0.2}), 'lacks "a\\+b"'),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_a_refused_plot_leaves_no_figure_open():
    before = pyplot.get_fignums()
    with pytest.raises(InputError, match="measure"):
        info.plot_gaussian(measure="other")
    assert pyplot.get_fignums() == before
