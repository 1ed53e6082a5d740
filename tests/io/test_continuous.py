"""MNE's formats, cutting epochs, spike times and other sampling rates."""

import mne
import numpy as np
import pandas as pd
import pytest
from array_files import cell, run, save_mat, struct_array
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import butter, sosfiltfilt

import foldwise as fw
from foldwise.cli import main
from foldwise.design.dataset import load_dataset
from foldwise.encoding.rates import resample

RNG = np.random.default_rng(0)
SIGNAL = RNG.normal(size=(3, 2000)) * 1e-5
ONSETS = np.arange(1, 17) * 110
CODES = np.tile([1, 2], 8)
WORDS = ["face", "house"] * 8
MARKER = np.zeros(2000, int)
MARKER[ONSETS] = MARKER[ONSETS + 1] = CODES
EPOCHS = np.stack([SIGNAL[:2, onset - 5 : onset + 21] for onset in ONSETS])
WINDOW = (-0.05, 0.2)


def recording(*, stim=False, annotations=True):
    info = mne.create_info(["Cz", "Pz", "EOG", "STI"], 100, ["eeg", "eeg", "eog", "stim"])
    raw = mne.io.RawArray(np.vstack([SIGNAL, MARKER]), info, first_samp=0, verbose="error")
    raw = raw if stim else raw.drop_channels("STI")
    return raw.set_annotations(mne.Annotations(ONSETS / 100, 0, WORDS)) if annotations else raw


def table():
    columns = {"time": np.arange(2000) / 100, "Cz": SIGNAL[0], "Pz": SIGNAL[1], "Marker": MARKER}
    return pd.DataFrame(columns)


def cut(source, target="event", **options):
    data = load_dataset(fw.Recording(source, epoch=WINDOW, **options), target)
    return data.layout.unflatten(data.values), data.target.iloc[:, 0].tolist()


def save(data, file):
    if file.suffix == ".fif":
        data.save(file, verbose="error")
    else:
        data.export(file, verbose="error")
    return file


@pytest.mark.parametrize("name", ["run.fif", "run.edf", "run.vhdr", "run.set"])
def test_epochs_are_cut_at_annotations_without_the_eye_channel(tmp_path, name):
    values, labels = cut(save(recording(), tmp_path / name))
    assert_allclose(values, EPOCHS, atol=2e-9)
    assert [label.removeprefix("Comment/") for label in labels] == WORDS


def test_a_stim_channel_gives_the_events_and_is_no_feature():
    values, labels = cut(recording(stim=True, annotations=False).crop(0.5))
    assert_array_equal(values, EPOCHS)
    assert labels == CODES.tolist()


def test_two_sources_of_events_need_a_choice():
    raw = recording(stim=True).crop(0.5)
    with pytest.raises(fw.InputError, match='"annotations" and "STI"'):
        cut(raw)
    assert_array_equal(cut(raw, events="annotations")[0], EPOCHS)


def test_bids_files_beside_a_recording_give_its_events_and_bad_channels(tmp_path):
    file = save(recording(), tmp_path / "sub-1_task-a_eeg.fif")
    events = pd.DataFrame({"onset": ONSETS / 100, "duration": "n/a", "hand": WORDS[::-1]})
    events.to_csv(tmp_path / "sub-1_task-a_events.tsv", sep="\t", index=False)
    channels = "name\ttype\tstatus\nCz\tEEG\tbad\nPz\tEEG\tgood\nEOG\tEOG\tn/a\n"
    (tmp_path / "sub-1_task-a_channels.tsv").write_text(channels)
    values, labels = cut(file, "hand")
    assert_allclose(values, EPOCHS[:, 1:], rtol=1e-6)
    assert labels == WORDS[::-1]


def test_events_files_are_paired_with_runs_by_their_names(tmp_path):
    runs, tables = [], []
    for number, word in ((1, "face"), (2, "house")):
        runs.append(save(recording(), tmp_path / f"run-{number}_raw.fif"))
        tables.insert(0, tmp_path / f"run-{number}_events.tsv")
        tables[0].write_text(f"onset\tduration\ttrial_type\n1.1\t0\t{word}\n2.2\t0\tcar\n")
    data = load_dataset(fw.Recording(runs, epoch=WINDOW), "trial_type", table=tables)
    assert data.target["trial_type"].tolist() == ["face", "car", "house", "car"]
    assert data.groups.tolist() == [1, 1, 2, 2]


def test_a_log_of_all_trials_loses_the_rows_of_dropped_epochs():
    raw = recording()
    raw.annotations.append(2.2, 0.1, "BAD blink")
    log = pd.DataFrame({"rt": np.arange(16) / 7})
    data = load_dataset(fw.Recording(raw, epoch=WINDOW), "rt", table=log)
    assert_array_equal(data.target, log.drop(1))
    assert "beyond their run (1)" in data.notes[0].evidence


def test_each_runs_log_loses_the_rows_of_its_dropped_epochs(tmp_path):
    raws, rt = [recording(), recording()], np.arange(32) / 7
    raws[0].annotations.append(2.2, 0.1, "BAD blink")
    for k, raw in enumerate(raws):
        save(raw, tmp_path / f"run-{k + 1}_raw.fif")
        pd.DataFrame({"rt": rt[16 * k :][:16]}).to_csv(tmp_path / f"run-{k + 1}.csv", index=False)
    runs = fw.Recording(sorted(tmp_path.glob("*.fif")), epoch=WINDOW)
    data = load_dataset(runs, "rt", table=sorted(tmp_path.glob("*.csv"), reverse=True))
    assert_allclose(data.target["rt"], np.delete(rt, 1))


def test_a_run_may_lose_all_its_epochs_but_not_every_run():
    noisy = table().assign(Cz=100 * SIGNAL[0])
    options = {"epoch": WINDOW, "sfreq": 100, "reject": 1e-4}
    data = load_dataset(fw.Recording([table(), noisy, table()], **options), "event")
    assert data.groups.tolist() == data.table["run"].tolist() == [1] * 16 + [3] * 16
    assert "(16) were rejected" in data.notes[0].evidence
    with pytest.raises(fw.InputError, match="leaves no epoch"):
        load_dataset(fw.Recording(noisy, **options), "event")


def test_a_continuous_prediction_loses_the_epochs_of_the_recording(tmp_path):
    measured = pd.concat([table()] * 2, ignore_index=True).assign(Cz=SIGNAL[:2].ravel())
    predicted = measured.assign(Cz=np.roll(measured["Cz"], 7))
    measured.loc[ONSETS[2], "Cz"] = 1e-2
    measured.to_csv(tmp_path / "eeg.csv", index=False)
    predicted.to_csv(tmp_path / "model.csv", index=False)
    options = "--target event --epoch -0.05 0.2 --sfreq 100 --reject 1e-3 --exclude Pz"
    files = tmp_path / "eeg.csv", "--predicted", tmp_path / "model.csv"
    _, summary = run(tmp_path / "out", "explain", *files, *options.split())
    kept = np.delete([*ONSETS, *ONSETS + 2000], 2)
    X, P = (np.array([t["Cz"][at - 5 : at + 21] for at in kept]) for t in (measured, predicted))
    plain = fw.explain_decoding(np.delete([*CODES, *CODES], 2), X, P)
    for name, estimate in plain.figures["estimate"].dropna().items():
        assert summary["figures"][name]["estimate"] == pytest.approx(estimate, abs=1e-9)
    assert summary["findings"][0]["code"] == "epochs"


def test_a_table_with_markers_is_not_decoded_row_by_row():
    with pytest.raises(fw.InputError, match="--epoch"):
        load_dataset(table(), "Marker")


def test_simultaneous_events_share_one_epoch():
    events = pd.DataFrame({"onset": [1.1, 2.2, 1.1], "trial_type": ["a", "b", "c"]})
    with pytest.warns(UserWarning, match="same time"):
        assert cut(recording(), events=events)[1] == ["a/c", "b"]


def test_a_tables_clock_marker_and_target_are_no_channels():
    rating = np.arange(2000) % 7 / 2
    values, labels = cut(table().assign(rating=rating), "rating", sfreq=100)
    assert_array_equal(values, EPOCHS)
    assert labels == rating[ONSETS].tolist()


def test_a_continuous_matlab_array_is_cut_at_the_markers_beside_it(tmp_path):
    file = save_mat(tmp_path / "a.mat", eeg=SIGNAL[:2], code=MARKER)
    values, labels = cut(file, sfreq=100, events="code")
    assert_array_equal(values, EPOCHS)
    assert labels == CODES.tolist()


def test_filter_baseline_rejection_and_decimation_equal_a_plain_recipe():
    raw = recording()
    filtered = sosfiltfilt(butter(4, [5, 20], "band", fs=100, output="sos"), SIGNAL[:2])
    epochs = np.stack([filtered[:, onset - 5 : onset + 21] for onset in ONSETS])
    epochs -= epochs[..., :6].mean(axis=2, keepdims=True)
    limit = np.median(spans := np.ptp(epochs, axis=2).max(axis=1))
    options = {"band": (5, 20), "baseline": (-0.05, 0), "reject": limit, "decimate": 2}
    data = load_dataset(fw.Recording(raw, epoch=WINDOW, **options), "event")
    values = data.layout.unflatten(data.values)
    assert "(8) were rejected" in data.notes[0].evidence
    assert_allclose(values, epochs[spans < limit, :, 1::2], atol=1e-10)
    assert_array_equal(raw.get_data(), SIGNAL)


def test_no_epoch_spans_a_seam_of_eeglab(tmp_path):
    raw = recording()
    raw.annotations.append(1.15, 3, "boundary")
    assert cut(save(raw, tmp_path / "a.set"))[1] == WORDS[1:]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"epoch": (0, 800)}, "in seconds"),
        ({"epoch": (0.5, 0)}, "a start and a later end"),
        ({"epoch": WINDOW, "reject": 100}, "volts"),
        ({"epoch": WINDOW, "band": (1, 60)}, "50 Hz"),
        ({"epoch": WINDOW, "events": "STI 014"}, "STI 014"),
        ({"epoch": WINDOW, "events": pd.DataFrame({"onset": ONSETS})}, "in seconds"),
        ({}, "--epoch 0 0.8"),
    ],
)
def test_a_slip_in_the_options_is_named(options, message):
    with pytest.raises(fw.InputError, match=message):
        load_dataset(fw.Recording(recording(), **options), "event")


@pytest.mark.parametrize("command", ["decode", "audit"])
def test_each_file_is_held_out_by_default(tmp_path, command):
    for k in range(3):
        table().assign(Cz=np.roll(SIGNAL[0], 30 * k)).to_csv(tmp_path / f"{k}.csv", index=False)
    options = "--target marker --epoch -0.05 0.2 --sfreq 100 --exclude Pz --n-permutations 19"
    _, summary = run(tmp_path / "out", command, tmp_path / "*.csv", *options.split())
    X = [np.roll(SIGNAL[0], 30 * k)[onset - 5 : onset + 21] for k in range(3) for onset in ONSETS]
    plain = fw.decode(X, np.tile(CODES, 3), groups=np.repeat([1, 2, 3], 16), n_permutations=19)
    assert (summary["score"], summary["p_value"]) == pytest.approx((plain.score, plain.p_value))


def test_raw_data_without_a_window_are_told_the_option(tmp_path, capsys):
    file = save(recording(), tmp_path / "run.fif")
    assert main(["decode", str(file), "--target", "event", "--out", str(tmp_path / "out")]) == 1
    assert "--epoch" in capsys.readouterr().err


@pytest.mark.parametrize("version", ["5", "7.3"])
def test_an_eeglab_epoch_is_labelled_by_its_event_at_time_zero(tmp_path, version):
    types = [own for word in WORDS for own in ("cue", word)]
    latencies = [26.0 * k + own for k in range(16) for own in (2, 6)]
    study = {
        "data": EPOCHS.transpose(1, 2, 0) * 1e6,
        **{"nbchan": 2.0, "pnts": 26.0, "trials": 16.0, "srate": 100.0, "xmin": -0.05, "xmax": 0.2},
        "chanlocs": struct_array(labels=["Cz", "Pz"]),
        "event": struct_array(type=types, latency=latencies, epoch=list(np.arange(32) // 2 + 1.0)),
        "epoch": struct_array(eventtype=[cell(["cue", word]) for word in WORDS]),
    }
    save_mat(tmp_path / "a.mat", version, EEG=study)
    data = load_dataset((tmp_path / "a.mat").rename(tmp_path / "a.set"), "event")
    assert_allclose(data.layout.unflatten(data.values), EPOCHS)
    assert data.target["event"].tolist() == WORDS


def epochs():
    info = mne.create_info(["Cz", "Pz"], 100, "eeg")
    return mne.EpochsArray(EPOCHS, info, metadata=pd.DataFrame({"word": WORDS}), verbose="error")


def test_a_time_frequency_file_keeps_its_metadata(tmp_path):
    power = epochs().compute_tfr("morlet", [20, 30], n_cycles=1, verbose="error")
    power.save(tmp_path / "a-tfr.h5", verbose="error")
    data = load_dataset(tmp_path / "a-tfr.h5", "word", exclude="Cz")
    assert_array_equal(data.layout.unflatten(data.values), power.data[:, 1:])
    assert data.target["word"].tolist() == WORDS


@pytest.mark.parametrize("name", ["a-epo.fif", "a_raw.fif", "a.edf", "a.set", "a.vhdr"])
def test_a_truncated_recording_is_named(tmp_path, name):
    file = save(epochs() if "epo" in name else recording(), tmp_path / name)
    part = file.with_suffix(".eeg") if name == "a.vhdr" else file
    part.write_bytes(part.read_bytes()[: part.stat().st_size * 2 // 3])
    with pytest.raises(fw.InputError, match=f"{name}.*cut short"):
        cut(file)


def test_a_recording_that_claims_terabytes_is_refused(tmp_path):
    save_mat(tmp_path / "a.mat", nbchan=100.0, pnts=1e6, trials=1e4, data="a.fdt")
    with pytest.raises(fw.InputError, match=r"a\.set would take 8,000 GB"):
        load_dataset((tmp_path / "a.mat").rename(tmp_path / "a.set"), "event")


def test_resampling_keeps_the_time_of_a_ramp():
    ramp = np.arange(1000.0)[:, None]
    assert_allclose(resample(ramp, 5, 200, centered=True)[1:], ramp[5::5])
    assert_allclose(resample(ramp, 5, 200, centered=False), ramp.reshape(200, 5, 1).mean(axis=1))
    assert_allclose(
        resample(ramp, 7.8125, 128, centered=True)[1:, 0], np.arange(1, 128) * 7.8125, atol=0.02
    )


def test_a_stimulus_at_another_rate_meets_a_raw_recording(tmp_path):
    file = save(recording(), tmp_path / "run.fif")
    sound = np.roll(SIGNAL[0], -3)
    ours = fw.encode(np.repeat(sound, 5)[2:], file, features_sfreq=500, lags=(0, 0.05))
    assert_allclose(ours.score, fw.encode(sound, file, lags=(0, 0.05)).score)


def test_spike_times_are_counted_for_each_neuron_and_trial():
    sounds = list(RNG.normal(size=(3, 300)))
    counts = RNG.poisson(0.3, (3, 300, 2))
    trials = []
    for own in counts:
        bins, neurons = np.repeat(np.nonzero(own), own[own > 0], axis=1)
        trials.append(pd.DataFrame({"neuron": neurons, "time": bins * 10.0}))
    ours = fw.encode(sounds, trials, spike_times="ms", sfreq=100)
    assert_array_equal(ours.observed, counts.reshape(900, 2))
    for wrong in ("s", "us"):
        with pytest.raises(fw.InputError, match="unit of the spike times"):
            fw.encode(sounds, trials, spike_times=wrong, sfreq=100)
