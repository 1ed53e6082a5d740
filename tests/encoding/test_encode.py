"""What `encode` takes and refuses, and the faults that other tools have had."""

import subprocess
import sys

import mne
import nibabel
import numpy as np
import pandas as pd
import plain_ridge as plain
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter
from sklearn.model_selection import KFold
from sklearn.utils.estimator_checks import check_estimator

import foldwise as fw

(A, B), Y = plain.simulate(240, [3, 2], 6)
TRIALS = np.repeat(np.arange(4), 60)
LAGGED = {"lags": (0, 0.03), "sfreq": 100}
INFO = mne.create_info(list("abcdef"), 100, "eeg")


def same_scores(found, expected, tolerance=1e-9):
    assert_allclose(
        found.score.to_numpy().ravel(), expected.score.to_numpy().ravel(), atol=tolerance
    )


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_an_impulse_comes_back_at_its_lag(direction):
    stimulus = np.random.default_rng(0).normal(size=(4, 200))
    responses = [np.r_[np.zeros(3), trial[:-3]] for trial in stimulus]
    result = fw.encode(
        list(stimulus), responses, lags=(-0.02, 0.06), sfreq=100, direction=direction
    )
    weights = result.weights.squeeze()
    assert_allclose(weights, np.isclose(weights["lag"], 0.03), atol=0.02)


def test_lags_never_cross_trials():
    changed = A.copy()
    changed[59] += 1
    model = fw.Encoder(1, lags=(0, 3)).fit(A, Y, groups=TRIALS)
    assert_array_equal(model.predict(changed, TRIALS)[60:], model.predict(A, TRIALS)[60:])


def test_unrelated_slow_series_score_zero():
    rng = np.random.default_rng(0)
    X, slow = (lfilter([1], [1, -0.95], rng.normal(size=(2000, n)), axis=0) for n in (20, 400))
    assert abs(fw.encode(X, slow, lags=(0, 5)).score.mean()) < 0.02
    shuffled = fw.encode(X, slow, lags=(0, 5), cv=KFold(5, shuffle=True, random_state=0))
    assert shuffled.score.mean() > 0.3
    assert [finding.code for finding in shuffled.findings] == ["interleaved-folds"]


def test_a_curved_confound_of_a_few_targets_leaves_no_score():
    rng = np.random.default_rng(0)
    confound = rng.uniform(-2, 2, 1000)
    X, responses = rng.normal(size=(1000, 3)) + confound[:, None] ** 2, rng.normal(size=(1000, 500))
    responses[:, 0] += confound**2
    assert fw.encode(X, responses, confounds=confound, confound_model="linear").score[0, 0] > 0.5
    assert abs(fw.encode(X, responses, confounds=confound).score[0, 0]) < 0.1


@pytest.mark.parametrize("standardize", [True, False])
def test_scores_are_the_same_in_any_unit(standardize):
    options = {"groups": TRIALS, "standardize": standardize, **LAGGED}
    expected, found = fw.encode(A, Y, **options), fw.encode(1e6 * A, 1e-13 * (Y + 100), **options)
    same_scores(found, expected)
    assert_allclose(1e19 * found.weights, expected.weights, atol=1e-9)


def test_a_large_offset_makes_no_step_at_the_edge_of_a_trial():
    centered = A - A.reshape(4, 60, 3).mean(axis=1)[TRIALS]
    found, expected = (fw.encode(centered + k, Y, groups=TRIALS, **LAGGED) for k in (1e4, 0))
    same_scores(found, expected)


def test_features_that_are_constant_in_training_or_missing_get_no_weight():
    extra = np.column_stack([np.full(240, 14.62), np.full(240, np.nan), np.full(240, 14.62)])
    extra[:60, 2] = B[:60, 0]
    found, expected = (fw.encode(X, Y, groups=TRIALS) for X in (np.hstack([A, extra]), A))
    assert_allclose(found.predictions[:, :60], expected.predictions[:, :60], atol=1e-10)
    assert_array_equal(found.weights[0, 3:5], 0)


def test_collinear_binary_features_give_the_least_squares_answer():
    classes = np.eye(3)[np.arange(240) % 3]
    model = fw.Encoder(0).fit(np.hstack([classes, classes[:, :1]]), Y)
    expected = classes @ np.linalg.lstsq(classes, Y, rcond=None)[0]
    assert_allclose(model.predict(np.hstack([classes, classes[:, :1]])), expected, atol=1e-9)


@pytest.mark.parametrize("confounds", [None, B])
def test_empty_targets_score_nan_and_spare_the_others(confounds):
    found = fw.encode(A, np.hstack([Y, np.full((240, 2), [np.nan, 3])]), confounds=confounds)
    assert_allclose(found.score[:, :6], fw.encode(A, Y, confounds=confounds).score)
    assert found.score[:, 6:].isnull().all()
    assert found.findings[0].evidence.startswith("2 of 8 targets")


def test_rows_without_responses_are_left_out_but_still_feed_the_lags():
    responses = np.where(np.arange(240)[:, None] % 50 == 7, np.nan, Y)
    result = fw.encode(A, responses, groups=TRIALS, lags=(0, 2), alphas=3)
    kept = ~np.isnan(responses[:, 0])
    design, train = plain.lagged(A, range(3), TRIALS), np.flatnonzero(kept & (TRIALS > 0))
    expected = np.where(kept[:, None], plain.fit([design], Y, train, 3, [1])[0], np.nan)
    assert_allclose(result.predictions[0, :60], expected[:60])
    assert_array_equal(result.fold, (TRIALS + 1) * kept)
    assert result.settings["n_dropped"] == 5


def test_trials_may_be_lists_epochs_or_recordings():
    expected = fw.encode(A, Y, groups=TRIALS, **LAGGED)
    epochs, stimuli = (values.reshape(4, 60, -1).swapaxes(1, 2) for values in (Y, A))
    same_scores(fw.encode(np.split(A, 4), np.split(Y, 4), **LAGGED), expected)
    same_scores(fw.encode(stimuli, epochs, **LAGGED), expected)
    same_scores(
        fw.encode(A, mne.EpochsArray(epochs, INFO, verbose="error"), lags=(0, 0.03)), expected
    )
    raws = [mne.io.RawArray(trial, INFO, verbose="error") for trial in epochs]
    found = fw.encode(np.split(A, 4), raws, lags=(0, 0.03))
    same_scores(found, expected)
    evoked = found.to_evoked(found.weights.sel(feature="features 1"))
    assert_allclose(evoked.times, [0, 0.01, 0.02, 0.03])
    assert_allclose(evoked.data.T, expected.weights[0, 1])


def test_groups_may_name_whole_trials():
    result = fw.encode(np.split(A, 4), np.split(Y, 4), groups=list("xyxy"), **LAGGED)
    assert_array_equal(result.fold, TRIALS % 2 + 1)
    assert_array_equal(result.trial, TRIALS)


def test_tables_are_matched_by_their_identifiers():
    names = pd.Index([f"sub-{k:03}" for k in range(240)], name="participant_id")
    responses = pd.DataFrame(Y, names).add_prefix("roi").assign(run=TRIALS, age=B[:, 0])
    spaces = {"a": pd.DataFrame(A, names).sample(frac=1, random_state=0), "b": "age"}
    found = fw.encode(spaces, responses, groups="run")
    same_scores(found, fw.encode({"a": A, "b": B[:, 0]}, Y, groups=TRIALS))
    assert_array_equal(found.predictions["sample"], names)


def test_masked_runs_give_a_volume_of_scores():
    inside = np.array([1, 1, 0, 1, 1, 1], np.uint8).reshape(1, 2, 3)
    runs = [nibabel.Nifti1Image(run.T.reshape(1, 2, 3, 60), np.eye(4)) for run in np.split(Y, 4)]
    result = fw.encode(A, runs, mask=nibabel.Nifti1Image(inside, np.eye(4)), lags=(0, 2))
    expected = fw.encode(A, Y, groups=TRIALS, lags=(0, 2)).score.to_numpy().reshape(1, 2, 3)
    assert_allclose(result.to_image().get_fdata(), np.where(inside, expected, np.nan), atol=1e-6)
    assert result.predictions.dims == ("model", "sample", "cell")
    assert result.weights.dims == ("model", "feature", "lag", "x", "y", "z")


def with_nan(values):
    return np.where(np.arange(values.size).reshape(values.shape) == 13, np.nan, values)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"features": {"a": with_nan(A)}}, '"a" has NaN at row 4'),
        ({"responses": with_nan(Y)}, "Y has NaN at row 2, target 1"),
        ({"responses": np.ones((240, 2))}, "No response varies"),
        ({"features": A.T}, "has 3 samples, but the responses have 240"),
        ({"features": {"a+b": A}}, 'no "\\+"'),
        ({"features": np.split(A, [70]), "responses": np.split(Y, 2)}, "Trial 1 has 120"),
        ({"lags": (0, 0.4)}, "look like seconds"),
        ({"lags": (0, 400), "sfreq": 100}, "longest trial has 240"),
        ({"lags": (3, 1)}, "no window"),
        ({"lags": (1, 2, 3)}, "no window"),
        ({"lags": [-1, 0, 1]}, "lags must be"),
        ({"lags": (0, 200)}, "nothing to train on"),
        ({"alphas": [-1, 1]}, "alphas must be"),
        ({"joint": ["a+c"]}, "must be one of 'a', 'b'"),
        ({"joint": True, "mixes": [[1, 2, 3]]}, "2 spaces"),
        ({"cv": 100}, "at least 3"),
        ({"cv": [(range(100), range(100, 200))] * 2}, "tests a sample again"),
        ({"cv": [(range(100), range(90, 200))]}, "also trains on"),
        ({"groups": np.zeros(240)}, "one group"),
        ({"confounds": np.random.default_rng(0).normal(size=(240, 200))}, "leaves nothing"),
        ({"features": np.ones((10**5, 9)), "responses": np.ones(10**5), "lags": (0, 5000)}, "GB"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(fw.InputError, match=message):
        fw.encode(**{"features": {"a": A, "b": B}, "responses": Y, **change})


@pytest.mark.filterwarnings("ignore")
def test_the_encoder_passes_scikit_learns_checks():
    check_estimator(fw.Encoder())


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's measure of memory")
def test_working_memory_does_not_grow_with_the_targets():
    script = """
import resource, numpy as np, foldwise as fw
rng = np.random.default_rng(0)
X, Y = (rng.standard_normal((150, n), np.float32) for n in (20, 100_000))
fw.encode(X, Y[:, :9])
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
result = fw.encode(X, Y, n_jobs=2)
grown = 1024 * (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)
print(grown - result.predictions.nbytes - result.weights.nbytes)
"""
    assert int(subprocess.check_output([sys.executable, "-c", script])) < 200e6
