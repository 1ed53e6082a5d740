"""The group tests, against SciPy, MNE and plain NumPy."""

import itertools

import mne
import numpy as np
import pytest
from numpy_peers import prevalence_p_values
from scipy import integrate, ndimage, optimize, stats

import foldwise as fw
from foldwise import _core


def smooth_noise(*shape, seed=0):
    """Scores around 0.5 that are smooth along the last axis."""
    noise = np.random.default_rng(seed).normal(size=shape)
    return 0.5 + 0.1 * ndimage.gaussian_filter1d(noise, 2)


def with_effect(*shape):
    scores = smooth_noise(*shape)
    scores[..., 3:8] += 0.05
    return scores


def test_sign_flips_of_single_scores_equal_scipy():
    scores = np.random.default_rng(0).normal(0.55, 0.08, 11)
    result = fw.group(scores, chance=0.5)
    exact = stats.permutation_test(
        [scores - 0.5], np.mean, permutation_type="samples", alternative="greater"
    )
    assert result.p_value == exact.pvalue
    assert result.t_value == pytest.approx(stats.ttest_1samp(scores, 0.5).statistic, rel=1e-12)
    assert result.score == pytest.approx(scores.mean(), rel=1e-12)
    assert result.standard_error == pytest.approx(stats.sem(scores), rel=1e-12)
    assert (result.settings["n_permutations"], result.settings["exhaustive"]) == (2047, True)


@pytest.mark.parametrize(
    "correct", [[11, 12, 9, 13, 10, 8, 12], [7, 13, 9, 11], [10] * 4, [20] * 6]
)
def test_tied_accuracies_are_counted_as_whole_numbers_would_be(correct):
    surplus = np.array(correct) - 10
    signs = np.array(list(itertools.product([1, -1], repeat=len(surplus))))
    result = fw.group(np.array(correct) * 0.05, chance=0.7 - 0.2)
    assert result.p_value == np.mean(signs @ surplus >= surplus.sum())


def test_maximum_t_and_fdr_equal_a_loop_over_all_flips():
    scores = with_effect(8, 30)
    signs = np.array(list(itertools.product([1, -1], repeat=8)))
    t = stats.ttest_1samp(signs[:, :, None] * (scores - 0.5), 0, axis=1).statistic
    result = fw.group(scores, chance=0.5)
    assert np.array_equal(result.p_value, (t >= t[0]).mean(axis=0))
    assert np.array_equal(result.p_corrected, (t.max(axis=1, keepdims=True) >= t[0]).mean(axis=0))
    rates = fw.group(scores, chance=0.5, correction="fdr").p_corrected.to_numpy()
    assert rates == pytest.approx(stats.false_discovery_control(result.p_value))


@pytest.mark.parametrize(
    ("correction", "threshold"),
    [("cluster", None), (fw.Cluster(1.2), 1.2), (fw.TFCE(step=0.5), {"start": 0, "step": 0.5})],
)
def test_group_clusters_and_tfce_equal_mne(correction, threshold):
    if isinstance(threshold, dict):
        pytest.importorskip("mne", "1.13", reason="earlier ones have another TFCE")
    scores = with_effect(7, 4, 20)
    result = fw.group(scores, chance=0.5, correction=correction)
    (statistic, clusters, _, maxima), (*_, mirrored) = (
        mne.stats.permutation_cluster_1samp_test(
            sign * (scores - 0.5), threshold, count, tail=1, out_type="indices", verbose="error"
        )
        for sign, count in [(1, 1000), (-1, 2)]
    )
    ours = result.t_value if result.tfce is None else result.tfce
    assert ours.to_numpy() == pytest.approx(statistic, rel=1e-10)
    # MNE's exact one-sided test has the observed signs twice, in place of their mirror image.
    assert maxima[0] == pytest.approx(maxima[-1], rel=1e-12)
    maxima[-1] = mirrored[0] if len(mirrored) else 0
    expected = np.ones((4, 20))
    for cluster in clusters:
        expected[cluster] = np.mean(maxima >= statistic[cluster].sum() * (1 - 1e-12))
    assert expected.min() < 0.05
    assert np.array_equal(result.p_corrected, expected)


def test_random_flips_approach_the_exact_test_and_ignore_the_threads():
    scores = with_effect(16, 40) - 0.01
    exact = fw.group(scores, chance=0.5, correction="tfce", n_permutations=2**16)
    one, three = (fw.group(scores, chance=0.5, correction="tfce", n_jobs=n) for n in (1, 3))
    assert not one.settings["exhaustive"]
    assert one.p_corrected.equals(three.p_corrected)
    assert abs(one.p_corrected - exact.p_corrected).max() < 4 * np.sqrt(0.25 / 10_000)


def test_each_participant_is_compared_with_their_own_chance_in_the_good_direction():
    gains, chance = with_effect(8, 12) - 0.5, np.arange(8) + 3.0
    errors = fw.group(chance[:, None] - gains, chance=chance, metric="mae")
    assert errors.p_corrected.equals(fw.group(gains, chance=0).p_corrected)


@pytest.mark.parametrize("correction", ["max", "cluster", "tfce", "fdr", None])
def test_family_wise_false_positives_on_smooth_noise(correction):
    def least_p(maps, seed):
        options = {"method": "prevalence", "null": maps[:, 1:]}
        options = {"correction": correction} if correction else options
        result = fw.group(maps[:, 0], chance=0.5, n_permutations=99, random_state=seed, **options)
        return result.p_corrected.to_numpy().min()

    studies = np.round(smooth_noise(300, 10, 1 if correction else 20, 40), 2)
    false = sum(least_p(maps, seed) <= 0.05 for seed, maps in enumerate(studies))
    assert false <= stats.binom.ppf(0.995, len(studies), 0.05)
    # With 99 flips, FDR needs a fifth of the cells at the least p-value.
    assert false > 0 or correction == "fdr"


@pytest.mark.parametrize("decimals", [2, 12])
def test_prevalence_equals_the_enumeration_of_all_combinations(decimals):
    maps = smooth_noise(5, 6, 80)
    maps[:, 0, 10:20] += 0.1
    maps = np.round(maps, decimals)
    picks = np.array(list(itertools.product(range(6), repeat=5)))
    plain, corrected = prevalence_p_values(maps, picks)
    result = fw.group(
        maps[:, 0], method="prevalence", null=maps[:, 1:], chance=0.5, prevalence_threshold=0.2
    )
    share = (0.8 * plain**0.2 + 0.2) ** 5
    with np.errstate(invalid="ignore", divide="ignore"):
        levels = 0.05, (0.05 - corrected) / (1 - corrected)
        bounds = [
            np.where(plain <= level, (level**0.2 - plain**0.2) / (1 - plain**0.2), np.nan)
            for level in levels
        ]
    rejected = corrected + (1 - corrected) * share <= 0.05
    assert 0 < rejected.sum() < 80
    expected = {
        "p_value": plain,
        "p_corrected": corrected,
        "p_prevalence": share,
        "p_prevalence_corrected": corrected + (1 - corrected) * share,
        "lower_bound": bounds[0],
        "lower_bound_corrected": bounds[1],
        "typical_score": np.where(rejected, np.median(maps[:, 0], axis=0), np.nan),
    }
    for name, values in expected.items():
        np.testing.assert_allclose(getattr(result, name), values, rtol=1e-10, err_msg=name)


def test_drawn_combinations_approach_the_enumeration_and_ignore_the_threads():
    maps = smooth_noise(5, 10, 30)
    exact, one, three = (
        fw.group(maps[:, 0], method="prevalence", null=maps[:, 1:], chance=0.5, **options)
        for options in ({}, *({"n_permutations": 10_000, "n_jobs": n} for n in (1, 3)))
    )
    assert (exact.settings["exhaustive"], one.settings["exhaustive"]) == (True, False)
    assert one.p_corrected.equals(three.p_corrected)
    assert abs(one.p_corrected - exact.p_corrected).max() < 4 * np.sqrt(0.25 / 10_000)


def test_twelve_participants_and_a_million_combinations_bound_prevalence_at_0_6769():
    null = [np.full((count, 2), 0.5) for count in [1] * 6 + [4] * 6]  # 2⁶ · 5⁶ combinations
    result = fw.group(np.full((12, 2), 0.9), method="prevalence", null=null, chance=0.5)
    assert result.greatest_bound == pytest.approx(0.6769, abs=5e-5)
    assert result.lower_bound_corrected.to_numpy() == pytest.approx(0.6769, abs=5e-5)


def test_prevalence_of_hundreds_of_participants_survives_underflow():
    null = np.r_[np.zeros(99), np.nan] + np.zeros((400, 1))
    result = fw.group(np.ones(400), method="prevalence", null=null, chance=0)
    assert result.lower_bound == pytest.approx((0.05 ** (1 / 400) - 0.01) / 0.99, rel=1e-12)


def p_values_with(n_significant, n):
    return np.where(np.arange(n) < n_significant, 0.001, 0.6)


def bayesian(n_significant, n, **options):
    p_values = p_values_with(n_significant, n)
    return fw.group(np.ones(n), method="bayesian", p_values=p_values, chance=0.5, **options)


@pytest.mark.parametrize(
    ("count", "mode", "bound"), [(0, 0, 0.0024), (10, 0.4737, 0.2927), (20, 1, 0.8601)]
)
def test_bayesian_prevalence_has_the_reference_values(count, mode, bound):
    result = bayesian(count, 20)
    assert (result.prevalence, result.lower_bound) == pytest.approx((mode, bound), abs=5e-5)


@pytest.mark.parametrize(("count", "n"), [(0, 9), (1, 30), (3, 20), (12, 20), (20, 20), (200, 500)])
@pytest.mark.parametrize(("alpha", "power"), [(0.05, 1), (0.01, 0.8)])
def test_bayesian_prevalence_equals_scipys_truncated_beta(count, n, alpha, power):
    result = bayesian(count, n, alpha=alpha, sensitivity=power, credibility=0.9)
    beta = stats.beta(count + 1, n - count + 1)
    low, middle, high = beta.cdf([alpha, (alpha + power) / 2, power])

    def quantile(share):
        return (beta.ppf(low + share * (high - low)) - alpha) / (power - alpha)

    assert result.lower_bound == pytest.approx(quantile(0.1), rel=1e-9)
    above = beta.sf((alpha + power) / 2) - beta.sf(power)
    assert result.log_odds == pytest.approx(np.log(above / (middle - low)), rel=1e-9)

    def width(start):
        return quantile(start + 0.9) - quantile(start)

    inner = optimize.minimize_scalar(width, bounds=(0, 0.1), options={"xatol": 1e-10}).x
    start = min([0, inner, 0.1], key=width)
    interval = result.interval_low, result.interval_high
    assert interval == pytest.approx((quantile(start), quantile(start + 0.9)), abs=1e-6)


def test_bayesian_prevalence_survives_a_posterior_far_out_in_the_tail():
    p_values = p_values_with(0, 20_000)[:, None]
    result = _core.group_bayesian(p_values, p_values[:0], _core.GroupOptions())
    # With nobody significant, P(γ > x) = (1 − x)^(n + 1).
    assert result.lower_bound[0] == pytest.approx(1 - 0.95 ** (1 / 20_001), rel=1e-6)
    assert result.log_odds[0] == pytest.approx(20_001 * np.log(0.5), rel=1e-9)


def test_difference_of_two_groups_equals_quadrature():
    groups = p_values_with(14, 20)[:, None], p_values_with(4, 15)[:, None]
    result = _core.group_bayesian(*groups, _core.GroupOptions())
    first, second = stats.beta(15, 7), stats.beta(5, 12)
    theta, total = np.linspace(0.05, 1, 4001), first.sf(0.05) * second.sf(0.05)

    def above(difference):
        shares = first.sf(np.maximum(theta + 0.95 * difference, 0.05))
        return integrate.simpson(second.pdf(theta) * shares, x=theta) / total

    def density(difference):
        return (above(difference - 1e-4) - above(difference + 1e-4)) / 2e-4

    low, high = result.difference_low[0], result.difference_high[0]
    assert result.probability_greater[0] == pytest.approx(above(0), abs=1e-5)
    assert above(low) - above(high) == pytest.approx(0.95, abs=1e-3)
    assert density(low) == pytest.approx(density(high), rel=0.02)
    mode = optimize.minimize_scalar(lambda x: -density(x), bounds=(0, 1)).x
    assert result.difference[0] == pytest.approx(mode, abs=1e-3)
