import numpy as np
import pytest
from scipy import io, signal, stats

import foldwise as fw


def cocktail_party(data):
    folder = data / "cocktail_speech_eeg"
    envelopes = io.loadmat(folder / "F_env.mat", simplify_cells=True)["stim1"]
    band = signal.butter(3, [1, 8], "bandpass", fs=128, output="sos")
    trials = [io.loadmat(folder / f"Subject1_sample/1_{k + 1}.mat")["eeg"] for k in range(5)]
    eeg = np.concatenate([stats.zscore(signal.sosfiltfilt(band, own, axis=0)) for own in trials])
    heard = [own[:7680, None].astype(float) for own in envelopes[:5]]
    features = {
        "envelope": np.concatenate([stats.zscore(own) for own in heard]),
        "onsets": np.concatenate(
            [stats.zscore(fw.stimulus.rectified_derivative(own)) for own in heard]
        ),
    }
    trial = np.arange(len(eeg)) // 7680
    return fw.encode(features, eeg, groups=trial, lags=(0, 0.4), sfreq=128)


def test_envelope_and_onsets_predict_mostly_the_same_eeg(data):
    result = fw.compare(cocktail_party(data), benchmark="envelope")
    redundancy, *unique, _ = result.atoms[0].mean(result.cells.dims)
    assert result.overall("correlation").to_numpy() == pytest.approx(0.03, abs=0.01)
    assert redundancy > max(unique)


def object_geometries(data):
    brains = io.loadmat(data / "rdm92/92_brainRDMs.mat")["RDMs"]["RDM"].ravel().tolist()
    listed = io.loadmat(data / "rdm92/92_modelRDMs.mat", simplify_cells=True)["Models"]
    models = {own["name"]: own["RDM"] for own in listed}
    return models, np.mean(brains, axis=0)


def test_monkey_it_shares_much_with_animacy_and_v1_predicts_little(data):
    result = fw.compare(*object_geometries(data), benchmark="animacy", models=["monkeyIT", "V1"])
    monkey, v1 = (row for _, row in result.pairs.iterrows())
    assert monkey["normalized_redundancy"] > 0.3 > 0.05 > v1["normalized_redundancy"]
    assert monkey["redundancy_p"] < 0.01 < v1["unique_p"]
