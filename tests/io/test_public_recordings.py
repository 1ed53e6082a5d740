"""Each public data set opens from the command line, and gives what its arrays give in Python."""

import mne
import numpy as np
import pandas as pd
import pytest
from array_files import run
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import loadmat
from scipy.signal import butter, sosfiltfilt

import foldwise as fw
from foldwise.design.dataset import load_dataset


def test_n400_epochs(data, tmp_path):
    file = data / "n400_priming" / "subject04-epo.fif"
    ours, _ = run(tmp_path, "decode", file, "--target", "label", "--confounds", "button")
    epochs = mne.read_epochs(file, verbose="error")
    label, button = (epochs.metadata[name].to_numpy() for name in ("label", "button"))
    plain = fw.decode(epochs.get_data(), label, confounds=button)
    assert (ours.score, ours.p_value) == (plain.score, plain.p_value)


def test_muse_tables_with_markers(data, tmp_path):
    files = sorted((data / "muse_p300" / "subject1").glob("*.csv.gz"))
    options = "--sfreq 256 --epoch 0 0.793 --band 1 30 --reject 100 --decimate 4 --metric roc_auc"
    words = ["--target", "Marker", "--n-permutations", 0, *options.split()]
    ours, summary = run(tmp_path, "decode", *files, *words)
    rows = []
    for number, file in enumerate(files):
        table = pd.read_csv(file).to_numpy()
        eeg = sosfiltfilt(butter(4, [1, 30], "band", fs=256, output="sos"), table[:, 1:5].T)
        for start in np.flatnonzero(table[:-203, 6]):
            if np.ptp(epoch := eeg[:, start : start + 204], axis=1).max() < 100:
                rows.append((epoch[:, ::4], table[start, 6], number))
    X, y, runs = map(np.array, zip(*rows, strict=True))
    plain = fw.decode(X, y, groups=runs, metric="roc_auc", n_permutations=0)
    assert summary["n_samples"] == len(X) == 1149
    # The two filters pad the ends of a run differently.
    assert ours.score == pytest.approx(plain.score, abs=1e-3)


@pytest.mark.parametrize("version", ["v7", "v73"])
@pytest.mark.parametrize("system", ["CNT", "neuromag306"])
def test_fieldtrip_trials(data, tmp_path, system, version):
    folder = data / "fieldtrip_format"
    stored = loadmat(folder / f"{system}_epoched_v7.mat", simplify_cells=True)["data"]
    is_brain = [
        not any(kind in name for kind in ("STI", "EOG", "ECG", "EMG")) for name in stored["label"]
    ]
    trials = np.stack(stored["trial"])[:, is_brain]
    file = folder / f"{system}_epoched_{version}.mat"
    opened = load_dataset(file, "trialinfo")
    assert_array_equal(opened.layout.unflatten(opened.values), trials)
    assert_array_equal(opened.target["trialinfo"], stored["trialinfo"])
    # Three trials are too few to decode, but their time points can be encoded.
    sound = np.random.default_rng(0).normal(size=(3, 1, trials.shape[2]))
    np.save(tmp_path / "a.npy", sound)
    words = ["--features", f"a={tmp_path}/a.npy", "--lags", 0, 0, "--alphas", 1]
    ours, _ = run(tmp_path / "out", "encode", f"{file}:data", *words)
    assert_allclose(ours.score, fw.encode(sound, trials, lags=(0, 0), alphas=1).score)


def test_cocktail_eeg_with_cells_of_envelopes(data, tmp_path):
    folder = data / "cocktail_speech_eeg"
    order = loadmat(folder / "competing_speaker_order.mat")["blk1_M_Order"].ravel()[:5]
    features = [
        f"attended={folder}/F_env.mat:stim1{{1:5}}",
        f"ignored={folder}/M_env.mat:stim1{{[{','.join(map(str, order))}]}}",
    ]
    options = ["--features", *features, "--sfreq", 128, "--lags", 0, 0.25, 0.03125]
    ours, _ = run(tmp_path, "encode", f"{folder}/Subject1_sample/1_*.mat:eeg", *options)
    female, male = (loadmat(folder / f"{sex}_env.mat")["stim1"].ravel() for sex in "FM")
    eeg = [loadmat(folder / "Subject1_sample" / f"1_{k}.mat")["eeg"] for k in range(1, 6)]
    spaces = {"attended": list(female[:5]), "ignored": list(male[order - 1])}
    assert_allclose(ours.score, fw.encode(spaces, eeg, lags=(0, 32, 4)).score, atol=1e-6)


def test_grasshopper_spike_times_with_a_faster_stimulus(data, tmp_path):
    spikes = data / "grasshopper" / "grasshopper_spike_times1.txt"
    sound = data / "grasshopper" / "grasshopper_stimulus1.txt.gz"
    options = "--spike-times us --sfreq 1000 --features-sfreq 20000 --lags 0 0.02"
    ours, _ = run(tmp_path, "encode", spikes, "--features", f"sound={sound}", *options.split())
    counts = np.bincount(np.loadtxt(spikes, int) // 1000, minlength=10_000)
    amplitude = np.loadtxt(sound)[:, 1].reshape(-1, 20).mean(axis=1)
    assert_allclose(ours.score, fw.encode(amplitude, counts, lags=(0, 20)).score)
    assert ours.score.item() == pytest.approx(0.345, abs=0.01)


def test_rdm92_struct_arrays(data, tmp_path):
    models, brain = (data / "rdm92" / f"92_{name}RDMs.mat" for name in ("model", "brain"))
    words = ["--observed", f"{brain}:RDMs.RDM", "--models", "animacy", "monkeyIT"]
    ours, _ = run(tmp_path, "compare", f"{models}:Models.RDM", *words)
    stored = loadmat(models)["Models"]["RDM"].ravel()
    observed = np.stack(loadmat(brain)["RDMs"]["RDM"].ravel(order="F"))
    plain = fw.compare({"animacy": stored[0], "monkeyIT": stored[2]}, observed)
    assert len(observed) == 8
    assert_allclose(ours.redundancy, plain.redundancy)
