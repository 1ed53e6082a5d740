"""Each cell of a map is the decoding of its neighbourhood alone."""

from functools import partial

import numpy as np
import pytest
import twins
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import roc_auc_score
from twins import assert_close, make_study

import foldwise as fw
from foldwise import _core

N = 60
# Overlapping, of one feature, of more features than samples, and enough of a size to fill lanes.
OVERLAPPING = [[3], range(70), [5, 1, 9], *(range(k, k + 7) for k in range(0, 40, 4))]
APART = [range(k, k + 6) for k in range(0, 60, 6)]
RUNS = np.arange(N) // 15
CLASS_METRICS = ["balanced_accuracy", "accuracy", "roc_auc", "f1", "pairwise_accuracy"]
NUMBER_METRICS = ["correlation", "r2", "mean_absolute_error", "neg_mean_absolute_error"]

# The number of classes, or 0 for regression, and the options.
CASES = {
    "lda": (2, {"metric": CLASS_METRICS}),
    "lda of three classes": (3, {"metric": CLASS_METRICS}),
    "fixed lda": (2, {"model": fw.LDA(shrinkage=0.3), "standardize": False}),
    "tuned lda": (2, {"model": fw.LDA(shrinkage=[0.05, 0.9])}),
    "ridge": (0, {"metric": NUMBER_METRICS}),
    "fixed ridge": (0, {"model": fw.Ridge(alpha=5), "metric": NUMBER_METRICS}),
    "ridge tuned by group": (0, {"groups": RUNS}),
    "logistic": (2, {"model": "logistic"}),
    "logistic of three classes": (3, {"model": "logistic"}),
    "tuned logistic": (2, {"model": fw.Logistic(C=[0.01, 1])}),
    "svm": (2, {"model": "svm"}),
    "svm of three classes": (3, {"model": "svm"}),
    "tuned svm": (2, {"model": fw.SVM(C=[0.01, 1], kernel="rbf")}),
    "naive bayes": (2, {"model": "naive-bayes", "metric": "roc_auc"}),
    "naive bayes of three classes": (3, {"model": "naive-bayes"}),
    "scikit-learn": (2, {"model": RidgeClassifier(), "n_permutations": 1, "cv": 2}),
    "confounds": (2, {"confound_model": "linear", "metric": "roc_auc"}),
    "splines": (3, {"confound_model": "spline"}),
    "confounded target": (0, {"confound_model": "linear", "regress_target": True}),
    "confounded naive bayes": (2, {"confound_model": "linear", "model": "naive-bayes"}),
    "select": (2, {"select": 0.5}),
    "pseudo-trials": (2, {"pseudo_trials": 2}),
    "clean": (2, {"groups": RUNS, "clean": True}),
    "train and test": (2, {"train": np.arange(N) < 40}),
    "repeats": (2, {"n_repeats": 2}),
    "groups": (3, {"groups": RUNS}),
    "pooled": (2, {"cv": "loo"}),
    "pooled regression": (0, {"cv": 20, "model": fw.Ridge(alpha=5), "metric": NUMBER_METRICS}),
}


def decoder(case):
    n_classes, options = CASES[case]
    X, y, confounds = make_study(N, 70, n_classes)
    defaults = {"n_permutations": 4, "keep_null": True, "blocks": False}
    if "confound_model" in options:
        defaults["confounds"] = confounds
    return X, partial(fw.decode, y=y, **defaults | options)


def assert_same(actual, expected, tolerance=1e-8):
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("case", CASES)
def test_scores_and_nulls_are_those_of_each_neighbourhood_alone(case):
    X, decode = decoder(case)
    result = decode(X, over=fw.Neighborhoods(OVERLAPPING))
    for k, columns in enumerate(OVERLAPPING):
        alone = decode(X[:, columns])
        for name in ("score", "fold_scores", "null", "null_mean", "p_value", "p_worse"):
            assert_same(getattr(result, name)[..., k], getattr(alone, name))
        if alone.tuned is not None:
            assert_same(result.tuned[:, k], alone.tuned)
    assert_same(result.chance, alone.chance)
    assert result.weights is result.predictions is None


@pytest.mark.parametrize("case", CASES)
def test_outputs_and_patterns_are_those_of_each_neighbourhood_alone(case):
    X, decode = decoder(case)
    result = decode(X, over=fw.Neighborhoods(APART), n_permutations=0)
    model = str(CASES[case][1].get("model")).lower()
    tolerance = 1e-3 if "svm" in model else 1e-5 if "logistic" in model else 1e-8  # the solvers'
    for k in (0, 9):
        alone = decode(X[:, APART[k]], n_permutations=0)
        assert_close(twins.outputs(result)[..., k], twins.outputs(alone), tolerance)
        if alone.classes is not None:
            np.testing.assert_array_equal(result.predictions[:, k], alone.predictions)
        assert (result.weights is None) == (alone.weights is None)
        if alone.weights is not None:
            assert_close(result.weights[..., APART[k]], alone.weights, tolerance)
            assert_close(result.patterns[..., APART[k]], alone.patterns, tolerance)
            assert result.weights[..., 60:].isnull().all()


def test_several_targets_keep_their_axis():
    X, y, _ = make_study(N, 12, 0)
    targets = np.column_stack([y, np.sin(y)])
    result = fw.decode(X.reshape(N, 3, 4), targets, over="time")
    alone = fw.decode(X[:, 2::4], targets, n_permutations=0)
    assert result.predictions.dims == ("sample", "target", "time")
    assert_close(result.predictions.sel(time=2), alone.predictions)
    assert_close(result.score.sel(time=2), alone.score)


def test_a_second_data_set_is_tested_in_every_cell():
    (X, y, _), (other, labels, _) = make_study(N, 12), make_study(30, 12)
    result = fw.decode(X.reshape(N, 3, 4), y, test=(other.reshape(30, 3, 4), labels), over="time")
    alone = [fw.decode(X[:, t::4], y, test=(other[:, t::4], labels)).score for t in range(4)]
    assert_close(result.score, alone)


@pytest.mark.parametrize("n_classes", [2, 0])
def test_time_by_time_with_confounds_equals_a_plain_twin(n_classes):
    X, y, confounds = make_study(N, 5 * 9, n_classes)
    X = X.reshape(N, 5, 9)
    options = {"metric": "roc_auc"} if n_classes else {"metric": "mae", "model": fw.Ridge(3)}
    result = fw.decode(
        X, y, confounds=confounds, confound_model="linear", over="time-by-time", **options
    )
    model = twins.lda if n_classes else partial(twins.ridge, alpha=3)
    score = roc_auc_score if n_classes else lambda true, guess: np.abs(true - guess).mean()
    for fold, (train, test) in enumerate(result.folds):
        left = twins.regress_out(X.reshape(N, -1), confounds, train).reshape(X.shape)
        left += X[train].mean(0)  # as without confounds, the times still differ in their means
        for trained, tested in [(0, 0), (0, 8), (8, 0), (3, 4)]:
            Z = left / left[train, :, trained].std(0)[:, None]
            expected = score(y[test], model(Z[train, :, trained], y[train], Z[test, :, tested]))
            assert_close(result.fold_scores[fold, trained, tested], expected)


@pytest.mark.parametrize("case", ["lda of three classes", "tuned lda", "ridge", "select", "svm"])
def test_the_diagonal_of_time_by_time_is_the_time_course(case):
    X, decode = decoder(case)
    square, course = (decode(X.reshape(N, 7, 10), over=over) for over in ("time-by-time", "time"))
    assert square.score.dims[-2:] == ("train_time", "test_time")
    assert_same(np.diagonal(square.null, axis1=-2, axis2=-1), course.null)
    assert_same(np.diagonal(square.score, axis1=-2, axis2=-1), course.score)
    if course.tuned is not None:
        assert_same(square.tuned, course.tuned)


@pytest.mark.parametrize("case", ["lda of three classes", "confounds", "ridge", "naive bayes"])
def test_every_instruction_set_gives_the_baselines_maps(case):
    X, decode = decoder(case)
    before, maps = _core.instruction_sets(), {}
    try:
        for name in before:
            _core.use_instruction_set(name)
            maps[name] = [
                decode(X, over=fw.Neighborhoods(OVERLAPPING)),
                decode(X.reshape(N, 7, 10), over="time-by-time"),
            ]
    finally:
        _core.use_instruction_set(before[-1])
    for own in maps.values():
        for result, baseline in zip(own, maps["baseline"], strict=True):
            assert_same(result.fold_scores, baseline.fold_scores)
            assert_same(result.null, baseline.null)


def test_threads_do_not_change_a_bit():
    X, decode = decoder("confounds")
    one, three = (decode(X, over=fw.Neighborhoods(OVERLAPPING), n_jobs=n) for n in (1, 3))
    assert all(one.arrays[name].identical(array) for name, array in three.arrays.items())
