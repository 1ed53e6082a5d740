import json
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import pytest

import foldwise as fw
from foldwise.cli import main

Y = np.tile(["a", "b"], 20)
X = np.random.default_rng(0).normal(size=(40, 8)) + (Y == "b")[:, None]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", X)
    pd.DataFrame({"label": Y, "run": np.repeat([1, 2, 3, 4], 10)}).to_csv("y.csv", index=False)


def decode(*arguments):
    assert main(["decode", *map(str, arguments), "--out", "out"]) == 0
    return summary("out")


def summary(folder):
    return json.loads(Path(folder, "summary.json").read_text(encoding="utf-8"))


LABELS = ("--table", "y.csv", "--target", "label")


def test_the_command_gives_what_the_arrays_give():
    found = decode("x.npy", *LABELS, "--groups", "run")
    expected = fw.decode(X, Y, groups=np.repeat([1, 2, 3, 4], 10))
    assert (found["score"], found["p_value"]) == (expected.score, expected.p_value)
    assert fw.load("out/result.nc").score == expected.score


def test_model_parameters_reach_the_model():
    found = decode("x.npy", *LABELS, "--kernel", "rbf", "--C", 0.1, 10, "--n-permutations", 0)
    model = fw.SVM(C=[0.1, 10], kernel="rbf")
    assert found["score"] == fw.decode(X, Y, model=model, n_permutations=0).score


def test_volumes_give_maps_on_their_grid():
    affine = np.diag([2.0, 2, 2, 1])
    nib.Nifti1Image(X.T.reshape(2, 2, 2, 40), affine).to_filename("bold.nii.gz")
    decode("bold.nii.gz", *LABELS)
    for name in ("weights", "patterns"):
        image = nib.load(f"out/{name}.nii.gz")
        assert image.shape[:3] == (2, 2, 2)
        np.testing.assert_array_equal(image.affine, affine)


def test_a_misspelt_target_exits_with_1_and_a_suggestion(capsys):
    assert main(["decode", "x.npy", "--table", "y.csv", "--target", "lable", "--out", "out"]) == 1
    assert 'Did you mean "label"' in capsys.readouterr().err


def test_a_saved_result_gives_a_report(tmp_path):
    decode("x.npy", *LABELS)
    assert main(["report", "out/result.nc", "--out", "again.html"]) == 0
    assert "<html" in (tmp_path / "again.html").read_text(encoding="utf-8")


def test_sex_is_decoded_from_freesurfer_tables(data):
    folder = data / "aomic_piop2"
    found = decode(
        *sorted(folder.glob("*a2009s_measure-volume*")),
        *("--table", folder / "participants.tsv", "--target", "sex"),
        *("--confounds", "eTIV", "--exclude", "BrainSegVolNotVent"),
    )
    assert (found["n_samples"], found["n_features"]) == (225, 148)


def test_association_strength_is_decoded_from_epochs(data):
    found = decode(data / "n400_priming" / "subject04-epo.fif", "--target", "FAS")
    assert (found["n_samples"], found["n_features"]) == (200, 1920)
