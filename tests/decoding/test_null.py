import itertools
import math

import numpy as np
import pytest
from calibration import SCENARIOS, rejection_limit, run_scenario
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import Ridge
from sklearn.model_selection import RepeatedStratifiedKFold
from twins import assert_close, make_study

import foldwise as fw


def observed_relabelings(n_samples, y, **options):
    """Each relabelling's labels, as an estimator that is told its rows' numbers sees them."""
    calls = []

    class Spy(ClassifierMixin, BaseEstimator):
        def fit(self, X, y):
            self.seen_ = dict(zip(X[:, 0].astype(int), y, strict=True))
            return self

        def predict(self, X):
            calls.append(self.seen_)
            return np.zeros(len(X), int)

    X = np.arange(n_samples, dtype=float)[:, None]
    result = fw.decode(X, y, model=Spy(), standardize=False, **options)
    by_fold = np.array(calls, dtype=object).reshape(len(result.folds), -1)
    merged = [{row: label for seen in folds for row, label in seen.items()} for folds in by_fold.T]
    return result, np.array([[labels[row] for row in range(n_samples)] for labels in merged[1:]])


@pytest.mark.parametrize("n_features", [6, 150])
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "options",
    [
        {"model": "lda"},
        {"model": "naive-bayes"},
        {"model": "svm"},
        {"model": fw.LDA([0.05, 0.9])},
        {"model": "logistic", "select": 3},
    ],
)
def test_each_null_score_is_that_of_a_whole_decoding_of_its_labels(n_features, n_classes, options):
    X, y, _ = make_study(60, n_features, n_classes)
    result = fw.decode(X, y, n_permutations=40, metric="roc_auc", **options)
    _, relabelings = observed_relabelings(60, y, n_permutations=40, blocks=False)
    for k in (0, 17, 39):
        again = fw.decode(
            X, relabelings[k], cv=result.folds, n_permutations=0, metric="roc_auc", **options
        )
        assert_close(result.null[k], again.score)


@pytest.mark.parametrize("n_features", [6, 30, 150])
@pytest.mark.parametrize("metric", ["roc_auc", "balanced_accuracy"])
def test_the_null_of_equal_classes_is_that_of_whole_decodings(n_features, metric):
    X, _, _ = make_study(60, n_features)
    y = np.random.default_rng(0).permutation(60) % 2
    result = fw.decode(X, y, n_permutations=40, metric=metric, blocks=False)
    _, relabelings = observed_relabelings(60, y, n_permutations=40, blocks=False)
    for k in (0, 17, 39):
        again = fw.decode(X, relabelings[k], cv=result.folds, n_permutations=0, metric=metric)
        assert_close(result.null[k], again.score)


@pytest.mark.parametrize("n_features", [6, 30, 150])
def test_the_null_of_ridge_is_that_of_scikit_learn(n_features):
    X, y, _ = make_study(60, n_features, 0)
    ours, theirs = (
        fw.decode(X, y, model=model, metric="r2", n_permutations=9).null
        for model in (fw.Ridge(3.0), Ridge(3.0))
    )
    assert_close(ours, theirs)


def test_both_tails_count_the_observed_score_and_ties():
    X, y, _ = make_study(30, 3)
    result = fw.decode(X, y)
    assert result.null.size == 1000
    assert result.p_value == (1 + np.sum(result.null >= result.score - 1e-9)) / 1001
    assert result.p_worse == (1 + np.sum(result.null <= result.score + 1e-9)) / 1001
    assert_close(result.null_mean, result.null.mean())


def test_a_small_error_is_significant():
    X, y, _ = make_study(80, 30, 0)
    assert fw.decode(X, y, metric="mean_absolute_error").p_value == 1 / 1001


def test_independent_rows_are_relabelled_inside_their_fold():
    y = np.arange(40) % 2
    result, relabelings = observed_relabelings(40, y, n_permutations=20)
    assert all((relabelings[:, test].sum(1) == 4).all() for _, test in result.folds)
    assert len(np.unique(relabelings, axis=0)) == 20


def test_few_relabellings_are_enumerated_and_reported():
    y, runs = np.tile([0, 1], 4), np.repeat(np.arange(4), 2)
    result, relabelings = observed_relabelings(8, y, groups=runs, n_permutations=1000)
    every = {sum(pairs, ()) for pairs in itertools.product([(0, 1), (1, 0)], repeat=4)}
    assert sorted(map(tuple, relabelings)) == sorted(every - {tuple(y)})
    assert [finding.code for finding in result.findings] == ["few-permutations"]


def test_groups_of_one_label_are_relabelled_whole():
    groups = np.repeat(np.arange(10), 5)
    X = np.random.default_rng(0).normal(size=(50, 6)) + 5 * (groups % 2)[:, None]
    result = fw.decode(X, groups % 2, groups=groups)
    assert result.null.size == math.comb(10, 5) - 1
    assert (result.score, result.p_value) == (1, 2 / 252)


def test_known_blocks_swap_whole_inside_their_run():
    blocks, runs = np.arange(72) // 4, np.arange(72) // 24
    options = {"groups": runs, "blocks": blocks, "clean": False, "n_permutations": 30}
    _, relabelings = observed_relabelings(72, blocks % 2, **options)
    assert (np.ptp(relabelings.reshape(30, 18, 4), axis=2) == 0).all()
    assert (relabelings.reshape(30, 3, 24).sum(2) == 12).all()


def test_serial_labels_are_shifted():
    y = np.repeat([0, 1, 0, 1, 1, 0, 1, 0, 0, 1], 6)
    result, relabelings = observed_relabelings(60, y, n_permutations=100)
    assert result.settings["relabeling"] == "shifts"
    assert np.array_equal(relabelings, [np.roll(y, -shift) for shift in range(1, 60)])


@pytest.mark.parametrize(
    "options", [{"n_repeats": 2}, {"cv": RepeatedStratifiedKFold(n_repeats=2, random_state=0)}]
)
def test_repeated_folds_are_split_afresh(options):
    result = fw.decode(*make_study(60, 4)[:2], n_permutations=10, **options)
    assert result.settings["split_afresh"]


def test_confounds_that_all_but_determine_the_target_leave_no_p_value():
    X, y, confounds = make_study(80, 5)
    result = fw.decode(X, y, confounds=y + 0.01 * confounds[:, 1])
    assert np.isnan(result.p_value)
    assert [finding.code for finding in result.findings] == ["confounds-determine-target"]


@pytest.mark.parametrize("model", ["lda", "logistic", "ridge"])
@pytest.mark.parametrize("shape", [(60, 9000), (400, 10)])
def test_results_are_the_same_to_the_last_bit_on_any_number_of_threads(model, shape):
    X, y, confounds = make_study(*shape, 0 if model == "ridge" else 2)
    one, many = (
        fw.decode(X, y, confounds=confounds, model=model, n_permutations=150, n_jobs=n)
        for n in (1, 5)
    )
    assert all(one.arrays[name].equals(many.arrays[name]) for name in one.arrays)


@pytest.mark.parametrize("name", SCENARIOS)
def test_false_positives_stay_within_sampling_error_of_five_percent(name):
    rates = run_scenario(name, n_null=150, n_effect=20, n_permutations=39)
    assert rates.false_positives <= rejection_limit(150)
    # Few relabellings of two dozen blocks fit two interacting confounds.
    assert rates.power >= (0.1 if name == "blocks in runs, product of two confounds" else 0.3)
