"""Whose files are whose, and what a study that fails leaves."""

import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import foldwise as fw
from foldwise.cli import main, study
from foldwise.cli.option import UsageError
from foldwise.cli.participants import by_participant

STUDY = "study a.npy b.npy c.npy --table y.csv --target label --n-permutations 9"


@pytest.fixture
def people(trials, without_figures):
    for k, name in enumerate("abc"):
        np.save(name, trials[0] + np.random.default_rng(k).normal(size=(40, 8)))


@pytest.mark.parametrize(
    ("files", "sizes"),
    [
        ("subject1/a.csv subject1/b.csv subject2/c.csv", {"subject1": 2, "subject2": 1}),
        ("S01/eeg/a.fif S01/eeg/b.fif S02/eeg/a.fif", {"S01": 2, "S02": 1}),
        ("Subj_1_run1.mat Subj_1_run2.mat Subj_2_run1.mat", {"Subj_1": 2, "Subj_2": 1}),
        ("p300/anna.fif p300/ben.fif", {"anna": 1, "ben": 1}),
    ],
)
def test_runs_are_not_taken_for_participants(files, sizes):
    assert {name: len(own) for name, own in by_participant(files.split()).items()} == sizes


def test_folders_that_could_be_people_or_groups_are_asked_about():
    with pytest.raises(UsageError, match="runs or participants"):
        by_participant(["anna/a.fif", "anna/b.fif", "ben/c.fif"])


def test_the_last_participants_mistake_is_told_before_any_decoding(people, capsys):
    np.save("c", np.ones((39, 8)))
    assert main([*shlex.split(STUDY), "--out", "out"]) == 1
    assert "Participant c" in capsys.readouterr().err
    assert not Path("out").exists()


def test_a_stopped_study_keeps_its_folders_and_only_the_same_command_replaces_them(
    people, monkeypatch, run_line
):
    write = study.write_reserved

    def stop_at_b(result, folder, **options):
        if folder.name == "b":
            raise KeyboardInterrupt
        write(result, folder, **options)

    with monkeypatch.context() as patch:
        patch.setattr(study, "write_reserved", stop_at_b)
        assert main([*shlex.split(STUDY), "--out", "out"]) == 130
    first = fw.load("out/a/result.nc").score
    assert main([*shlex.split(STUDY), "--cv", "2", "--out", "out"]) == 1
    assert run_line(STUDY)["n_samples"] == 3
    assert fw.load("out/a/result.nc").score == first
    assert main([*shlex.split(STUDY), "--out", "out"]) == 1


def test_a_study_with_a_models_parameters_imports_no_scikit_learn(people):
    words = [*shlex.split(STUDY), "--model", "svm", "--C", "0.001", "0.1", "--out", "out"]
    code = f"import sys, foldwise.cli as c; sys.exit(c.main({words}) or 'sklearn' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
    model = fw.SVM(C=[0.001, 0.1])
    plain = fw.decode("a.npy", "label", table="y.csv", model=model, n_permutations=9)
    saved = fw.load("out/a/result.nc")
    assert (saved.score, saved.settings) == (plain.score, plain.settings)
    assert saved.provenance["arguments"]["model"] == repr(model)
