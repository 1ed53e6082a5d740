"""MATLAB, FieldTrip and NumPy files."""

import io
import struct
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
from array_files import cell, run, save_mat, struct_array
from numpy.testing import assert_allclose, assert_array_equal

import foldwise as fw
from foldwise.design.dataset import load_dataset
from foldwise.io.files import open_file, split_name

RNG = np.random.default_rng(0)
X = RNG.normal(size=(12, 3, 5))
FLAT = X.reshape(12, -1)
Y = np.tile([1, 2], 6)
WORDS = ["face", "house"] * 6
TIMES = np.arange(5) / 100 - 0.015


@pytest.fixture(params=["5", "7.3"])
def mat(request, tmp_path):
    return lambda name="a.mat", /, **own: save_mat(tmp_path / name, request.param, **own)


def test_a_colon_picks_a_variable_unless_it_is_in_the_files_name(tmp_path):
    assert split_name("C:\\a.mat:s{1:5}") == (Path("C:\\a.mat"), "s{1:5}")
    (tmp_path / "a.b:c.npy").touch()
    assert split_name(tmp_path / "a.b:c.npy") == (tmp_path / "a.b:c.npy", None)


def test_the_target_and_confounds_come_from_the_same_file(mat):
    motion = RNG.normal(size=(2, 12))
    file = mat(X=FLAT, label=cell(WORDS), info={"run": Y * 1.0, "motion": motion})
    data = load_dataset(f"{file}:X", "Label", confounds=["motion_2"], groups="run")
    assert_array_equal(data.values, FLAT)
    assert data.target["label"].tolist() == WORDS
    assert_array_equal(data.confounds["motion_2"], motion[1])
    assert data.groups.tolist() == Y.tolist()


def test_the_target_may_come_from_another_file(mat, tmp_path):
    np.savez(tmp_path / "labels.npz", words=WORDS, age=FLAT[:, :2])
    labels = tmp_path / "labels.npz"
    data = load_dataset(mat(X=FLAT.T), f"{labels}:words", confounds=[f"{labels}:age"])
    assert_array_equal(data.values, FLAT)
    assert data.target["words"].tolist() == WORDS
    assert_array_equal(data.confounds, FLAT[:, :2])


def test_several_candidates_are_listed_with_their_shapes(mat):
    with pytest.raises(fw.InputError, match=r'a \(12 × 15\), s.b \(12 × 3 × 5\)\. .*a\.mat:a"'):
        load_dataset(mat(a=FLAT, s={"b": X}, note="text", rate=100.0), Y)


def test_a_wrong_name_is_answered_with_the_contents(mat):
    with pytest.raises(fw.InputError, match=r'no "eg" in .* eeg \(12 × 15\)'):
        load_dataset(mat(eeg=FLAT) + ":eg", Y)


def test_a_mistyped_target_is_not_taken_for_an_unclear_axis(mat):
    with pytest.raises(fw.InputError, match='Did you mean "label"'):
        load_dataset(mat(X=FLAT, label=Y), "lable")


def test_trials_last_are_found_by_the_targets_length_and_the_reading_is_told(mat):
    with pytest.warns(UserWarning, match=r"X\[channel,time,sample\]"):
        data = load_dataset(mat(X=X.transpose(1, 2, 0), y=Y), "y")
    assert_array_equal(data.values, FLAT)


def test_an_ambiguous_sample_axis_is_not_guessed(mat):
    file = mat(X=FLAT[:, :12].T, y=Y)
    with pytest.raises(fw.InputError, match=r"12 × 12, and it is unclear.*X\[feature,sample\]"):
        load_dataset(file, "y")
    assert_array_equal(load_dataset(f"{file}:X[feature,sample]", "y").values, FLAT[:, :12])


def test_named_axes_are_put_in_the_usual_order(mat, tmp_path):
    np.save(tmp_path / "a.npy", X.T)
    for path in (mat(X=X.T) + ":X", f"{tmp_path}/a.npy:"):
        data = load_dataset(f"{path}[time, channels, trials]", Y)
        assert data.layout.sizes == {"channel": 3, "time": 5}
        assert_array_equal(data.values, FLAT)


def test_an_axis_of_length_one_is_kept(mat):
    data = load_dataset(mat(X=X[:, :1].transpose(1, 2, 0)) + ":X[channel,time,sample]", Y)
    assert data.layout.sizes == {"channel": 1, "time": 5}


def test_runs_bring_their_own_targets(mat):
    files = [mat("a.mat", X=FLAT[:8].T, y=Y[:8]), mat("b.mat", X=FLAT[8:].T, y=Y[8:])]
    data = load_dataset(files, "y", groups="run")
    assert_array_equal(data.values, FLAT)
    assert_array_equal(data.target["y"], Y)
    assert data.groups.tolist() == [1] * 8 + [2] * 4


def test_a_struct_array_of_trials_has_a_sample_in_each_element(mat):
    file = mat(trials=struct_array(eeg=list(X), word=WORDS, rt=[np.empty((0, 0)), *range(11)]))
    data = load_dataset(f"{file}:trials.eeg[channel,time]", "word", confounds="rt")
    assert_array_equal(data.values, FLAT)
    assert data.target["word"].tolist() == WORDS
    assert_array_equal(data.confounds["rt"], [np.nan, *range(11)])


def test_a_struct_array_of_runs_has_a_run_in_each_element(mat):
    file = mat(runs=struct_array(X=[FLAT[:8], FLAT[8:]], y=[Y[:8], Y[8:]]))
    data = load_dataset(f"{file}:runs.X[sample,feature]", "y", groups="run")
    assert_array_equal(data.values, FLAT)
    assert_array_equal(data.target["y"], Y)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("c{2}", X[1]),
        ("c{[4 1]}", X[[3, 0]]),
        ("c{1:2:end}", X[:4:2]),
        ("s(1,2).m", X[2]),
        ("s.m", X[:4]),
        ("c{3}(2:3,:)", X[2, 1:]),
        ("one{1}", X[0]),
    ],
)
def test_parts_are_picked_as_in_matlab(mat, name, expected):
    file = mat(c=cell(list(X[:4])), s=struct_array((2, 2), m=list(X[:4])), one=cell([X[0]]))
    assert_array_equal(open_file(f"{file}:{name}"), expected)


def test_cells_count_from_one(mat):
    with pytest.raises(fw.InputError, match="from 1 to 4"):
        open_file(mat(c=cell(list(X[:4]))) + ":c{0}")


def fieldtrip(**fields):
    return {"label": cell(["Cz", "HEOG", "Pz"], (3, 1)), **fields}


@pytest.mark.parametrize(
    "fields",
    [
        {"trial": cell(list(X)), "time": cell([TIMES] * 12), "fsample": 100.0},
        {"trial": X, "time": TIMES, "dimord": "rpt_chan_time"},
    ],
)
def test_fieldtrip_trials_have_channels_times_and_trialinfo(mat, fields):
    file = mat(data=fieldtrip(**fields, trialinfo=np.column_stack([Y, FLAT[:, 0]])))
    data = load_dataset(file, "trialinfo_1", confounds="trialinfo_2")
    assert_array_equal(data.layout.unflatten(data.values), X[:, [0, 2]])
    assert data.layout.axes["channel"].tolist() == ["Cz", "Pz"]
    assert_allclose(data.layout.axes["time"], TIMES, atol=1e-12)
    assert_array_equal(data.target["trialinfo_1"], Y)


def test_fieldtrip_power_has_frequencies(mat):
    power = RNG.random((12, 3, 2, 5))
    fields = {"freq": np.array([4.0, 8]), "time": TIMES, "dimord": "rpt_chan_freq_time"}
    data = load_dataset(mat(tf=fieldtrip(powspctrm=power, trialinfo=Y, **fields)), "trialinfo")
    assert_array_equal(data.layout.unflatten(data.values), power[:, [0, 2]])
    assert data.layout.axes["frequency"].tolist() == [4, 8]


def test_a_fieldtrip_average_is_refused(mat):
    file = mat(tf=fieldtrip(powspctrm=X[0], freq=TIMES, dimord="chan_freq"))
    with pytest.raises(fw.InputError, match="keeptrials"):
        load_dataset(file, Y)


def test_fieldtrip_trials_of_different_lengths_are_encoded(mat):
    sound, eeg = ([RNG.normal(size=(k, n)) for n in (60, 50, 70)] for k in (1, 3))
    times = [np.arange(own.shape[1]) / 100 for own in eeg]
    file = mat(data=fieldtrip(trial=cell(eeg), time=cell(times)), sound=cell(sound))
    ours = fw.encode(f"{file}:sound", f"{file}:data", lags=(0, 0.02))
    plain = fw.encode([own.T for own in sound], [own[::2].T for own in eeg], lags=(0, 2))
    assert_allclose(ours.score, plain.score)


def test_matrices_to_encode_share_only_their_samples(mat, tmp_path):
    sound, eeg = RNG.normal(size=(80, 2)), RNG.normal(size=(80, 4))
    file = mat(sound=sound, eeg=eeg.T)
    for name in ("sound", "sound[time,feature]"):
        ours, _ = run(tmp_path / "out", "encode", f"{file}:eeg", "--features", f"a={file}:{name}")
        assert_allclose(ours.score, fw.encode(sound, eeg).score)


def test_a_files_variables_are_compared_as_models(mat):
    a, b, noise = RNG.normal(size=(3, 200))
    ours = fw.compare(mat(a=a, b=b, eeg=a + b + noise), "eeg", n_permutations=0)
    plain = fw.compare({"a": a, "b": b}, a + b + noise, n_permutations=0)
    assert_allclose(ours.mi, plain.mi)


def test_a_group_is_one_array_or_one_for_each_participant(mat, tmp_path):
    scores = 0.55 + FLAT[:6] / 20
    for k, own in enumerate(scores):
        mat(f"sub-{k}.mat", accuracy=own, times=np.arange(15.0))
    together = mat(accuracy=scores.T) + ":accuracy[time,participant]"
    for source in (together, f"{tmp_path}/sub-*.mat:accuracy[time]"):
        ours, _ = run(tmp_path / "out", "group", source, "--chance", 0.5)
        assert_allclose(ours.p_corrected, fw.group(scores, chance=0.5).p_corrected)
        assert ours.p_corrected.dims == ("time",)


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_pickle_in_an_archive_is_not_run_and_spoils_nothing_else(tmp_path):
    file = tmp_path / "a.npz"
    np.savez(file, X=FLAT, y=Y, notes=np.array([Touch(tmp_path / "ran")] * 12))
    assert_array_equal(load_dataset(file, "y").values, FLAT)
    for X_name, y in ((f"{file}:notes", Y), (file, f"{file}:notes"), (file, "notes")):
        with pytest.raises(fw.InputError, match=r"a\.npz holds a pickle"):
            load_dataset(X_name, y)
    assert not (tmp_path / "ran").exists()


def test_matlab_objects_and_function_handles_are_refused(tmp_path):
    from scipy.io.matlab import MatlabObject

    old = save_mat(tmp_path / "a.mat", X=FLAT, f=MatlabObject(struct_array(expr=["x"]), "inline"))
    new = save_mat(tmp_path / "b.mat", "7.3", X=FLAT, f={"function": "system"})
    with h5py.File(new, "r+") as root:
        root["f"].attrs["MATLAB_class"] = np.bytes_("function_handle")
    for file in (old, new):
        assert_array_equal(load_dataset(file, Y).values, FLAT)
        with pytest.raises(fw.InputError, match="object or function handle, which is never"):
            load_dataset(f"{file}:f", Y)


@pytest.mark.parametrize("name", ["a.mat", "a.set", "a-tfr.h5"])
@pytest.mark.parametrize("way", ["link", "storage", "virtual"])
def test_hdf5_data_in_other_files_are_not_followed(tmp_path, name, way):
    other = save_mat(tmp_path / "other.mat", "7.3", X=FLAT)
    file = Path(save_mat(tmp_path / "own.mat", "7.3", y=Y)).rename(tmp_path / name)
    with h5py.File(file, "r+") as root:
        if way == "link":
            root["X"] = h5py.ExternalLink(other, "X")
        elif way == "storage":
            root.create_dataset("X", (2, 12), "u1", external=[(other, 0, 24)])
        else:
            layout = h5py.VirtualLayout((15, 12), float)
            layout[:] = h5py.VirtualSource(other, "X", (15, 12))
            root.create_virtual_dataset("X", layout)
    with pytest.raises(fw.InputError, match="links are never followed"):
        load_dataset(file, Y)


def test_a_header_that_claims_terabytes_is_refused_with_the_estimate(tmp_path):
    import scipy.io

    header = io.BytesIO()
    claim = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    np.lib.format.write_array_header_1_0(header, claim)
    (tmp_path / "a.npy").write_bytes(header.getvalue())
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.writestr("X.npy", header.getvalue())
    scipy.io.savemat(tmp_path / "a.mat", {"X": FLAT})
    sizes = struct.pack("<2i", 12, 15), struct.pack("<2i", 10**6, 10**6)
    (tmp_path / "a.mat").write_bytes((tmp_path / "a.mat").read_bytes().replace(*sizes))
    with h5py.File(save_mat(tmp_path / "b.mat", "7.3", y=Y), "r+") as root:
        root.create_dataset("X", (10**6, 10**6), float, chunks=(100, 100))
    for name in ("a.npy", "a.npz", "a.mat", "b.mat"):
        with pytest.raises(fw.InputError, match=f"{name} would take 8,000 GB"):
            load_dataset(tmp_path / name, Y)


@pytest.mark.parametrize("share", [0, 0.02, 0.6])
def test_a_truncated_file_is_named(tmp_path, share):
    np.save(tmp_path / "a.npy", FLAT)
    np.savez(tmp_path / "a.npz", X=FLAT)
    save_mat(tmp_path / "a.mat", X=FLAT)
    save_mat(tmp_path / "b.mat", "7.3", X=FLAT)
    for file in tmp_path.iterdir():
        file.write_bytes(file.read_bytes()[: int(share * file.stat().st_size)])
        with pytest.raises(fw.InputError, match=f"{file.name}.*cut short"):
            load_dataset(file, Y)
