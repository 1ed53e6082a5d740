import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import foldwise as fw
from foldwise.cli import main


@pytest.fixture
def trials(tmp_path, monkeypatch):
    """In the working folder: x.npy, its table y.csv, and both.csv with all their columns."""
    monkeypatch.chdir(tmp_path)
    generator = np.random.default_rng(0)
    table = pd.DataFrame({"label": np.tile(["face", "house"], 20), "run": np.arange(40) // 10})
    table["age"] = generator.uniform(20, 60, 40).round(2)
    X = generator.normal(size=(40, 8)) + 0.6 * (table[["label"]] == "house").to_numpy()
    np.save("x.npy", X)
    table.to_csv("y.csv", index=False)
    table.join(pd.DataFrame(X).add_prefix("x")).to_csv("both.csv", index=False)
    return X, table


@pytest.fixture
def without_figures(monkeypatch):
    """Drawing takes most of a small run's time."""
    for kind in [name for name in fw.__all__ if name.endswith("Result")]:
        monkeypatch.setattr(getattr(fw, kind), "drawings", lambda _: {})


@pytest.fixture
def run_line(capsys):
    """Run a command line that must succeed, and return the summary in its folder."""

    def run(line, out="out"):
        assert main([*shlex.split(line), "--out", out]) == 0, capsys.readouterr().err
        return json.loads(Path(out, "summary.json").read_text(encoding="utf-8"))

    return run
