import numpy as np
import pytest
from below_chance import simulate
from scipy.stats import norm
from sklearn.naive_bayes import GaussianNB

import foldwise as fw

# Mean and SD over 200 data sets of 10 and of 60 samples, from R's e1071 1.7-13.
NOTE = {
    "balanced, leave-one-out": [(32.8, 26.5), (44.8, 16.3)],
    "drawn with replacement, leave-one-out": [(52.9, 23.1), (49.5, 11.0)],
    "balanced, 10 random folds": [(32.8, 26.5), (44.9, 10.9)],
}


def test_the_notes_table_is_rebuilt_and_the_defaults_stay_at_chance():
    table = simulate(200, (10, 60))
    for name, cells in NOTE.items():
        for n, (mean, sd) in zip((10, 60), cells, strict=True):
            assert table.loc[(name, n), "mean"] == pytest.approx(mean, abs=3 * sd / 10)
            assert table.loc[(name, n), "sd"] == pytest.approx(sd, rel=0.25)
    defaults = table.loc["balanced, the defaults"]
    assert (abs(defaults["mean"] - 50) < 3 * defaults["sd"] / np.sqrt(200)).all()


def test_a_large_study_scores_what_the_effect_allows():
    result = fw.simulate_null(2000, 4, effect=1.5, n_datasets=20)
    assert result.mean == pytest.approx(norm.cdf(0.75), abs=0.01)
    assert result.power == 1
    slope = fw.simulate_null(2000, 4, "ridge", effect=1, n_datasets=10)
    assert slope.mean == pytest.approx(np.sqrt(0.5), abs=0.02)
    assert np.isnan(slope.power)  # ten null scores cannot reach 0.05


def test_power_agrees_with_permutation_tests_of_such_studies():
    def p_value(seed):
        rng = np.random.default_rng(seed)
        y = rng.permutation(60) % 2
        return fw.decode(rng.normal(size=(60, 4)) + 0.4 * y[:, None], y, n_permutations=99).p_value

    expected = np.mean([p_value(seed) <= 0.05 for seed in range(200)])
    assert fw.simulate_null(60, 4, effect=0.8, n_datasets=2000).power == pytest.approx(
        expected, abs=0.1
    )


def test_scores_are_the_same_on_any_threads_and_for_an_equal_estimator():
    ours = fw.simulate_null(30, 6, "naive-bayes", n_datasets=8, n_classes=3, effect=1, n_jobs=2)
    theirs = fw.simulate_null(
        30, 6, GaussianNB(priors=[1 / 3] * 3), n_datasets=8, n_classes=3, effect=1
    )
    np.testing.assert_allclose(ours.scores, theirs.scores)
    assert ours.chance == pytest.approx(1 / 3)


def test_an_rbf_machine_is_biased_by_leaving_one_out_too():
    assert fw.simulate_null(20, 2, fw.SVM(kernel="rbf", class_weight=None), "loo").mean < 0.45


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"n_samples": 3}, "two samples each"),
        ({"n_features": 10**12}, "GB"),
        ({"n_datasets": 10**12}, "10 million"),
        ({"labels": "odd"}, "balanced"),
        ({"cv": "loo", "metric": "roc_auc"}, "AUC needs"),
        ({"metric": "r2"}, "is for numbers"),
    ],
)
def test_bad_simulations_are_refused_with_their_cause(options, cause):
    with pytest.raises(fw.InputError, match=cause):
        fw.simulate_null(**{"n_samples": 20, "n_features": 2} | options)


def test_a_list_of_one_negated_metric_keeps_its_sign():
    name, options = "neg_mean_absolute_error", {"model": "ridge", "n_datasets": 3}
    listed, alone = (fw.simulate_null(20, 3, metric=own, **options) for own in ([name], name))
    assert listed.mean == alone.mean < 0


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (fw.simulate.confounded, {"correlation": 1.5}),
        (fw.simulate.confounded, {"n_samples": 20.5}),
        (fw.simulate.ordered_runs, {"autocorrelation": -2}),
        (fw.simulate.nested, {"n_trials": -1}),
    ],
)
def test_an_impossible_study_is_refused_by_its_argument(make, options):
    with pytest.raises(fw.InputError, match=next(iter(options))):
        make(**options)
