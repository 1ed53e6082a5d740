import hashlib
import shlex
from pathlib import Path

import mne
import nibabel
import numpy as np
import pandas as pd
import pytest
from kinds import noise
from sklearn.pipeline import make_pipeline

import foldwise as fw
from foldwise.checksums import checksum
from foldwise.cli import main
from foldwise.provenance.files import Reads, note_file, recording
from foldwise.provenance.paths import command_line, shareable

X, Y = noise(30, 4), np.arange(30) % 2


@pytest.fixture
def home(tmp_path, monkeypatch):
    """The home folder, which has the data. The working folder is inside it."""
    folder = tmp_path / "somebody"
    (folder / "work").mkdir(parents=True)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.chdir(folder / "work")
    np.save(folder / "my data.npy", X)
    pd.DataFrame({"kind": Y}).to_csv("trials.csv", index=False)
    return folder


def files_of(result):
    return {own["path"]: own["sha256"] for own in result.provenance["files"]}


def sha256(path):
    return hashlib.sha256(Path(path).expanduser().read_bytes()).hexdigest()


def test_the_reported_command_repeats_the_run_and_hides_the_home_folder(home):
    Path("run.toml").write_text("target = 'kind'\ntable = 'trials.csv'")
    words = ["decode", f"{home}/my data.npy", "--config", "run.toml", "--out", f"{home}/work/out"]
    assert main(words) == 0
    first = fw.load("out/result.nc")
    command = first.provenance["command"]
    assert command == "foldwise decode ~/'my data.npy' --config run.toml --out out"
    assert files_of(first) == {n: sha256(n) for n in ("run.toml", "trials.csv", "~/my data.npy")}
    assert not any(b"somebody" in file.read_bytes() for file in Path("out").iterdir())
    assert main([*shlex.split(command)[1:-1], "again"]) == 0
    assert fw.load("again/result.nc").null.equals(first.null)


def test_the_reported_call_repeats_a_run_whose_seed_was_drawn(home):
    options = {"model": fw.SVM(C=[0.1, 1]), "n_permutations": 5, "random_state": None, "n_jobs": 1}
    first = fw.decode(home / "my data.npy", "kind", table="trials.csv", **options)
    arguments = first.provenance["arguments"]
    assert list(arguments) == ["X", "y", "table", "model", "n_permutations", "random_state"]
    again = fw.decode(**{name: eval(text, {"SVM": fw.SVM}) for name, text in arguments.items()})
    assert again.decision_values.equals(first.decision_values)


def test_a_group_lists_its_files_and_names_no_home_folder(home):
    paths = [home / f"{k}.nc" for k in range(3)]
    for k, path in enumerate(paths):
        fw.decode(noise(30, 4, seed=k), Y, n_permutations=0).save(path)
    result = fw.group(paths)
    assert files_of(result) == {f"~/{k}.nc": sha256(path) for k, path in enumerate(paths)}
    result.report("report.html")
    assert "somebody" not in Path("report.html").read_text(encoding="utf-8")
    assert list(result.scores["participant"]) == [f"~/{k}.nc" for k in range(3)]
    for own in (result, fw.group({path: fw.load(path) for path in paths})):
        own.save("result.nc")
        assert b"somebody" not in Path("result.nc").read_bytes()


def test_scores_named_by_their_files_name_no_home_folder(home):
    paths = [home / f"{k}.npy" for k in range(3)]
    for k, path in enumerate(paths):
        np.save(path, noise(4, seed=k))
    assert main(["group", *map(str, paths), "--chance", "0", "--out", "out"]) == 0
    assert not any(b"somebody" in file.read_bytes() for file in Path("out").iterdir())


def test_an_estimator_that_holds_a_path_names_no_home_folder(home):
    model = make_pipeline(fw.LDA(), memory=str(home / "cache"))
    fw.decode(X, Y, model=model).save("result.nc")
    assert b"somebody" not in Path("result.nc").read_bytes()


def test_a_result_that_is_given_brings_the_files_behind_it(home):
    each = [fw.decode(noise(30, 4, seed=k), "kind", table="trials.csv") for k in range(2)]
    assert list(files_of(fw.group(each))) == ["trials.csv"]


def test_a_file_that_only_the_reader_knows_of_is_listed(home):
    nibabel.Nifti1Pair(X.T.reshape(2, 2, 1, 30), np.eye(4)).to_filename("bold.hdr")
    with recording(Reads(None)) as reads:
        note_file("bold.hdr")
        nibabel.load("bold.hdr").get_fdata()
        Path("written.txt").write_text("no input")
    assert [own["path"] for own in reads.listed()] == ["bold.hdr", "bold.img"]


def test_a_sidecar_in_a_folder_above_is_listed_and_its_timing_is_in_the_methods(home):
    Path("sub-01/func").mkdir(parents=True)
    Path("dataset_description.json").write_text("{}")
    Path("task-a_bold.json").write_text('{"RepetitionTime": 2}')
    bold, events = (f"sub-01/func/sub-01_task-a_{end}" for end in ("bold.nii", "events.tsv"))
    nibabel.Nifti1Image(X.T.reshape(2, 2, 1, 30), np.eye(4)).to_filename(bold)
    rows = {"onset": 2 * np.arange(30), "duration": 2, "trial_type": Y}
    pd.DataFrame(rows).to_csv(events, sep="\t", index=False)
    result = fw.decode(bold, "trial_type", table=events, delay=0, n_permutations=0)
    assert set(files_of(result)) == {bold, events, "task-a_bold.json"}
    assert "a delay of 0 s and a repetition time of 2 s" in result.methods()


def test_the_files_behind_an_image_or_epochs_that_are_not_loaded_are_listed(home):
    nibabel.Nifti1Image(X.T.reshape(2, 2, 1, 30), np.eye(4)).to_filename("bold.nii")
    mne.EpochsArray(X[..., None], mne.create_info(4, 100, "eeg"), verbose="error").save("a-epo.fif")
    epochs = mne.read_epochs("a-epo.fif", preload=False, verbose="error")
    for name, data in {"bold.nii": nibabel.load("bold.nii"), "a-epo.fif": epochs}.items():
        assert files_of(fw.decode(data, Y, n_permutations=0)) == {name: sha256(name)}


def test_a_file_that_changes_during_the_run_gets_no_checksum(home):
    with recording(Reads(None)) as reads:
        note_file("trials.csv")
        Path("trials.csv").write_text("other")
    assert reads.listed()[0]["sha256"] is None


@pytest.mark.parametrize(
    "hold",
    [
        np.asarray,
        np.ndarray.tolist,
        pd.DataFrame,
        lambda own: nibabel.Nifti1Image(own.T.reshape(2, 2, 1, 30), np.eye(4)),
        lambda own: mne.EpochsArray(own[..., None], mne.create_info(4, 100, "eeg"), verbose=False),
    ],
)
def test_the_checksum_of_data_in_memory_follows_their_values(hold):
    changed = X.copy()
    changed[-1, -1] += 1e-9
    results = [fw.decode(hold(own), Y, n_permutations=0) for own in (X, X.copy(), changed)]
    first, same, other = (result.provenance["arrays"] for result in results)
    assert first == same
    assert first[0]["xxh3"] != other[0]["xxh3"]
    assert (other[1]["name"], other[1]["xxh3"]) == ("y", checksum(Y))


def test_only_whole_folders_are_shortened(home):
    assert shareable(f"a={home}/a.npy") == "a=~/a.npy"
    assert command_line([f"{home}/work", str(home)]) == "foldwise . ~/"
    for other in (f"{home}2/a.npy", f"/mnt{home}/a.npy", "either/or"):
        assert shareable(other) == other
