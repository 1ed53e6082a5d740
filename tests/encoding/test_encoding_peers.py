"""Against himalaya and mTRFpy, and on real recordings."""

import numpy as np
import plain_ridge as plain
import pytest
from himalaya.ridge import GroupRidgeCV, RidgeCV
from mtrf import TRF
from numpy.testing import assert_allclose
from scipy.io import loadmat
from scipy.signal import butter, sosfiltfilt
from scipy.stats import zscore

import foldwise as fw

ALPHAS = np.logspace(-1, 4, 6)


def centered_in_folds():
    """himalaya centres once, not in each fold, which is the same thing for these data."""
    spaces, Y = plain.simulate(200, [6, 9], 40)
    blocks = (values.reshape(5, 40, -1) for values in (np.hstack(spaces), Y))
    return [(own - own.mean(axis=1, keepdims=True)).reshape(200, -1) + 2 for own in blocks]


def test_ridge_equals_himalayas():
    X, Y = centered_in_folds()
    peer = RidgeCV(ALPHAS, fit_intercept=True, cv=5).fit(X, Y)
    ours = fw.Encoder(ALPHAS, cv=5, standardize=False).fit(X, Y)
    assert_allclose(ours.alpha_, peer.best_alphas_, rtol=1e-6)
    assert_allclose(ours.coef_, peer.coef_.T, atol=1e-7)
    assert_allclose(ours.predict(X), peer.predict(X), atol=1e-6)


def test_banded_ridge_equals_himalayas():
    (X, Y), mixes = centered_in_folds(), np.array([[0.5, 0.5], [0.95, 0.05], [0.2, 0.8]])
    options = {"n_iter": mixes.copy(), "alphas": ALPHAS, "progress_bar": False}
    peer = GroupRidgeCV(np.repeat([0, 1], [6, 9]), solver_params=options, fit_intercept=True)
    ours = fw.Encoder(ALPHAS, standardize=False, spaces=[6, 9], mixes=mixes).fit(X, Y)
    assert_allclose(ours.coef_, peer.fit(X, Y).coef_.T, atol=1e-6)
    assert_allclose(ours.alpha_, np.exp(-peer.deltas_.T), rtol=1e-5)


@pytest.mark.parametrize("direction", [1, -1])
def test_response_functions_equal_mtrfpys(direction):
    (X,), Y = plain.simulate(600, [2], 3)
    stimuli, responses = np.split(X, [150, 420]), np.split(Y - 5, [150, 420])
    peer = TRF(direction)
    peer.train(stimuli, responses, 64, -2 / 64, 8 / 64, 0.5)
    # mTRFpy averages over the trials, and scales its penalty and its weights by the sampling rate.
    ours = fw.encode(
        stimuli,
        responses,
        lags=(-2 / 64, 8 / 64),
        sfreq=64,
        direction="forward" if direction == 1 else "backward",
        alphas=0.5 * 64 * 3,
        standardize=False,
    )
    assert_allclose(64 * ours.weights[0], peer.weights[:, ::direction], atol=1e-8)


@pytest.fixture(scope="module")
def cocktail(data):
    folder = data / "cocktail_speech_eeg"
    female, male = (loadmat(folder / f"{sex}_env.mat")["stim1"].ravel() for sex in "FM")
    order = loadmat(folder / "competing_speaker_order.mat")["blk1_M_Order"].ravel()
    band = butter(3, [1, 8], "band", fs=128, output="sos")
    files = sorted((folder / "Subject1_sample").glob("1_*.mat"))
    eeg = [zscore(sosfiltfilt(band, loadmat(file)["eeg"], axis=0)) for file in files]
    envelopes = {"attended": female[:5], "ignored": male[order[:5] - 1]}
    return {name: [zscore(e.ravel()[:7680]) for e in own] for name, own in envelopes.items()}, eeg


def test_the_attended_envelope_predicts_eeg_and_the_ignored_one_does_not(cocktail):
    tuned = fw.encode(*cocktail, lags=(0, 0.4), sfreq=128).score.mean("target")
    fixed = fw.encode(*cocktail, lags=(0, 0.4), sfreq=128, alphas=1000).score.mean("target")
    assert_allclose(fixed, [0.029, -0.001], atol=0.001)
    assert_allclose(tuned, [0.03, 0], atol=0.004)


def test_the_attended_envelope_is_reconstructed_from_eeg(cocktail):
    result = fw.encode(*cocktail, lags=(0, 32, 4), direction="backward")
    assert result.score.sel(target="attended") > 0.06


@pytest.mark.parametrize(("recording", "expected"), [(1, 0.345), (2, 0.342)])
def test_sound_predicts_a_grasshoppers_spikes(data, recording, expected):
    folder = data / "grasshopper"
    sound = np.loadtxt(folder / f"grasshopper_stimulus{recording}.txt.gz")[:, 1]
    onsets = np.loadtxt(folder / f"grasshopper_spike_times{recording}.txt") // 1000 / 1000
    spikes = fw.stimulus.events({"onset": onsets}, None, sfreq=1000, n_samples=10_000)
    result = fw.encode(sound.reshape(-1, 20).mean(axis=1), spikes, lags=(0, 0.02), sfreq=1000)
    assert result.score.item() == pytest.approx(expected, abs=0.01)
