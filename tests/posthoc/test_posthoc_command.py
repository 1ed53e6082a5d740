import numpy as np
import pandas as pd
import pytest
from posthoc_twins import make_epochs
from twins import assert_close

import foldwise as fw
from foldwise.cli import main

X, Y = make_epochs(40)
START = ["decode", "x.npy", "--table", "y.csv", "--target", "y", "--out", "out"]


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", X)
    pd.DataFrame({"y": Y}).to_csv("y.csv", index=False)


def test_the_options_build_the_model_that_python_does(tmp_path):
    other = fw.decode(*make_epochs(40, seed=1), n_permutations=0)
    other.save("other.nc")
    options = "--covariance kronecker auto 0.5 --time-window 2 --grand-average other.nc"
    assert main([*START, *options.split()]) == 0
    steps = [fw.GrandAverage([other]), fw.TimeWindow(2)]
    model = fw.PostHoc(covariance=fw.Kronecker(beta=0.5), pattern=steps)
    assert_close(fw.load("out/result.nc").score, fw.decode(X, Y, model=model).score, 1e-6)
    assert "before and after" in (tmp_path / "out" / "report.html").read_text()


@pytest.mark.parametrize("options", ["--covariance oas", "--time-window 1 2 3", "--time-window x"])
def test_options_that_cannot_be_understood_are_wrong_usage(options):
    assert main([*START, *options.split()]) == 2
