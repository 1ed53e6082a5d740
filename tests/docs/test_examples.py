"""Every script in examples/ runs as its docstring says, at a small size."""

import re
import runpy
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
SMALL = {
    "below_chance": ["--datasets", "2"],
    "explain_decoding": ["--quick"],
    "gaussian_pid": ["--quick"],
    "speech_pid": ["--quick"],
    "whole_data_regression": ["--studies", "1"],
}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a script, which must save a figure, and return what it printed."""

    def run(name, *words):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", [name, *map(str, words)])
        runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
        assert list(tmp_path.rglob("*.png"))
        return capsys.readouterr().out

    return run


def test_every_example_is_run_here():
    assert {own.stem for own in EXAMPLES.glob("*.py")} == {*SMALL, "head_size", "posthoc_ladder"}


@pytest.mark.parametrize("name", SMALL)
def test_an_example_prints_its_figures_and_draws_them(name, run):
    assert re.search(r"\d\.\d", run(name, *SMALL[name]))


def test_the_ladder_climbs_and_finds_nothing_in_noise(run):
    printed = run("posthoc_ladder", "--quick", "--figure", "ladder.png")
    ridge, _, _, best, noise = map(float, re.findall(r"(\S+) ±", printed))
    assert best > ridge + 0.05
    assert abs(noise) < 0.15


def test_head_size_gives_the_scores_of_the_readmes_figure(data, run):
    scores = [float(own) for own in re.findall(r"0\.\d+", run("head_size", data / "aomic_piop2"))]
    readme = (EXAMPLES.parent / "README.md").read_text(encoding="utf-8")
    shown = re.findall(r"0\.\d+", re.search(r"!\[(.*)\]\(docs/head_size.png", readme)[1])
    assert scores == pytest.approx([float(own) for own in shown], abs=0.01)
