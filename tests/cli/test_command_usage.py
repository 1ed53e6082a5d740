"""What the commands do before the analysis, with a stand-in that interrupts `fw.decode`."""

import subprocess
import sys

import pytest

import foldwise as fw
from foldwise.cli import main


@pytest.fixture
def calls(monkeypatch):
    calls = []

    def decode(X, y, **options):
        calls.append({"X": X, "y": y, **options})
        raise KeyboardInterrupt

    monkeypatch.setitem(vars(fw), "decode", decode)
    return calls


@pytest.fixture
def run(tmp_path):
    def run(options=""):
        return main(["decode", __file__, "--target", "y", "--out", str(tmp_path), *options.split()])

    return run


def test_help_imports_no_numerical_library():
    code = "import sys, foldwise.cli as c; c.main(['decode', '-h']); exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


def test_a_plain_decoding_imports_no_library_that_it_does_not_need(trials):
    code = (
        "import sys, foldwise.cli as c; c.main(); print(*filter(sys.modules.get, [*sys.modules]))"
    )
    words = ["decode", "both.csv", "--target", "label", "--groups", "run", "--out", "out"]
    child = subprocess.run([sys.executable, "-c", code, *words], capture_output=True, text=True)
    loaded = set(child.stdout.splitlines()[-1].split())
    assert "matplotlib.figure" in loaded
    assert not loaded & {"dask", "mne", "nibabel", "scipy.stats", "sklearn", "matplotlib.pyplot"}


def test_options_reach_the_library_under_its_names(calls, run):
    options = "--classes -1 1 --cv 4 --independent --no-standardize --metric f1 --model svm"
    assert run(f"{options} --n-permutations 0 --train task=a") == 130
    expected = {"y": "y", "classes": ["-1", "1"], "cv": 4, "blocks": False, "standardize": False}
    expected |= {"metric": "f1", "model": "svm", "n_permutations": 0, "train": "task=a"}
    assert expected.items() <= calls[0].items()


@pytest.mark.parametrize(
    "options",
    [
        "--model forest",
        "--model lda --alpha 1",
        "--C 1",
        "--blocks b --independent",
        "--train a",
        "--confounds",
        "--unknown",
        "--over",
        "--over space",
        "--over searchlight",
        "--over searchlight --radius 4 --n-neighbors 2",
        "--over atlas",
        "--over windows",
        "--over time --step 1",
        "--over time --radius 4",
        "--window 1",
        "--correction max --n-permutations 9",
        "--over time --correction max",
        "--over time --keep-null",
        "--over time --n-permutations 9 --correction fdr --cluster-threshold 0.6",
    ],
)
def test_wrong_usage_exits_with_2(calls, run, options):
    assert (run(options), calls) == (2, [])


@pytest.mark.parametrize(
    ("error", "status"), [(fw.InputError("[red]x[/b]"), 1), (KeyboardInterrupt(), 130)]
)
def test_a_failure_is_one_plain_line_and_no_files(
    monkeypatch, run, tmp_path, capsys, error, status
):
    def fail(*_, **__):
        raise error

    monkeypatch.setitem(vars(fw), "decode", fail)
    assert run() == status
    (line,) = capsys.readouterr().err.splitlines()
    assert str(error) in line
    assert not any(tmp_path.iterdir())
