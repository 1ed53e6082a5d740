"""Files, figures and the command."""

import json
from pathlib import Path

import mne
import numpy as np
import pandas as pd
import plain_ridge as plain
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose
from xarray.testing import assert_identical

import foldwise as fw
from foldwise.cli import main

(A, B), Y = plain.simulate(120, [1, 2], 3)
TRIALS = np.repeat([0, 1, 2], 40)


@pytest.fixture(scope="module")
def result():
    spaces = {"<b>$a": A, "b": B}
    return fw.encode(spaces, Y, groups=TRIALS, lags=(0, 0.02), sfreq=100, joint=True)


def test_everything_survives_a_file(result, tmp_path):
    result.save(tmp_path / "result.nc")
    loaded = fw.load(tmp_path / "result.nc")
    for name in ("predictions", "observed", "fold", "trial", "score", "fold_scores", "weights"):
        assert_identical(getattr(loaded, name), getattr(result, name))
    assert loaded.summary() == result.summary()
    assert repr(loaded) == repr(result)


def test_the_response_function_of_the_best_target_is_drawn_last(result):
    figure = result.plot("weights", model="<b>$a")
    expected = result.weights_of("<b>$a")[0, :, int(result.score[0].argmax("target"))]
    assert_allclose(figure.axes[0].lines[-1].get_xydata().T, [[0, 0.01, 0.02], expected])
    pyplot.close(figure)


def test_the_report_has_three_figures_and_keeps_names_as_text(result, tmp_path):
    result.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.count("<figure>") == 3
    assert "<b>$a" not in page


def test_the_command_takes_a_file_for_each_trial(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for k in range(3):
        info = mne.create_info(3, 100, "eeg")
        mne.io.RawArray(Y[k == TRIALS].T, info, verbose="error").save(f"{k}_raw.fif", fmt="double")
        np.save(f"{k}.npy", A[k == TRIALS, 0])
    pd.DataFrame(B, columns=["u", "v"]).to_csv("side.csv", index=False)
    command = "encode 0_raw.fif 1_raw.fif 2_raw.fif --features a=0.npy,1.npy,2.npy b=u,v"
    assert main(f"{command} --table side.csv --lags -0.01 0.02 --joint a+b --out out".split()) == 0
    expected = fw.encode({"a": A, "b": B}, Y, groups=TRIALS, lags=(-1, 2), joint=True)
    assert_allclose(fw.load("out/result.nc").score, expected.score)
    summary = json.loads(Path("out/summary.json").read_text(encoding="utf-8"))
    assert summary["score"] == pytest.approx(expected.score.mean("target").max())
    assert "score-ave.fif" in summary["files"]


@pytest.mark.parametrize(("features", "status"), [("a.npy", 2), ("a=missing.npy", 1)])
def test_the_command_tells_wrong_usage_from_bad_input(tmp_path, monkeypatch, features, status):
    monkeypatch.chdir(tmp_path)
    np.save("y.npy", Y)
    assert main(["encode", "y.npy", "--features", features, "--out", "out"]) == status
    assert not Path("out").exists()
