"""What a hurried user is told, and in which words."""

import ast
import re
import shlex
from pathlib import Path

import numpy as np
import pytest

from foldwise.cli import main
from foldwise.cli.spelling import _PHRASES, spelled

DECODE = "decode x.npy --table y.csv --target label --out out"


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("decoed x.npy", 2, 'Did you mean "decode"'),
        ("x.npy --target label", 2, "Start with one of"),
        ("decode x.npy --table y.csv", 2, "needs --target COL... and --out DIR"),
        ("decode --table y.csv --target label x.npy --out out", 2, "Put the files first"),
        (f"{DECODE} --permutations 9", 2, 'Did you mean "--n-permutations"'),
        (f"{DECODE} —groups run", 2, 'Did you mean "--groups"'),
        (f"{DECODE} --groups run age", 2, "--groups takes one value"),
        (f"{DECODE} --cv 4 --cv 5", 2, "--cv takes one value"),
        (f"{DECODE} --n-permutations 1,000", 2, "whole number"),
        (f"{DECODE} --shrinkage 0,5", 2, "with a point"),
        (f"{DECODE} --model smv", 2, 'Did you mean "svm"'),
        (f"{DECODE} --classes face huose", 1, 'Did you mean "house"'),
        (f"{DECODE} --classes face,house", 1, "with spaces"),
        (f"{DECODE} --metric auc", 1, 'Did you mean "roc_auc"'),
        (f"{DECODE} --cv lo", 1, 'Did you mean "loo"'),
        (f"{DECODE} --cv 1", 1, "--cv must be at least 2"),
        (f"{DECODE} --n-jobs 0", 1, "--n-jobs must be"),
        (f"{DECODE} --clean", 1, "Name them with --groups."),
        (f"{DECODE} --test-data x.npy", 2, "--test-table"),
        (f"{DECODE} --mask brain.nii", 1, "There is no file brain.nii"),
        ("group . --out out", 1, "output folder of an analysis"),
        ("study x.npy --target label --out out", 2, "one participant"),
    ],
)
def test_a_mistake_gets_a_message_and_leaves_nothing(trials, capsys, line, status, message):
    assert main(shlex.split(line)) == status
    assert message in capsys.readouterr().err
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("python", "command"),
    [
        ("Add n_permutations=1000.", "Add --n-permutations 1000."),
        ("Decode with keep_null=True and", "Decode with --keep-null and"),
        ("with blocks=, or blocks=False.", "with --blocks, or --independent."),
        ("clean=False keeps them; clean=True", "--no-clean keeps them; --clean"),
        ('Use confounds=["age", "head size"].', "Use --confounds age 'head size'."),
        ("(swap train= and test=)", "(swap --train and --test)"),
        ("lags=(-0.1, 0.4) look like", "--lags -0.1 0.4 look like"),
        ("Ask method='prevalence'", "Ask --method prevalence"),
    ],
)
def test_arguments_are_spelled_as_options(python, command):
    assert spelled(python) == command


@pytest.mark.parametrize(
    "text", ['no column "a cv=5 b".', "Cannot read runs/cv=5/x.npy", "dose=5 mg", "of model=3."]
)
def test_users_own_text_is_not_respelled(text):
    assert spelled(text, ["model=3"]) == text


def test_summaries_and_reports_name_options_but_keep_labels(
    trials, without_figures, run_line, capsys
):
    _, table = trials
    table.replace({"face": "cv=5", "house": "cv=10"}).to_csv("y.csv", index=False)
    summary = run_line("audit x.npy --table y.csv --target label --n-permutations 0 --cv loo")
    assert main(["report", "out", "--out", "again.html"]) == 0
    pages = [Path(name).read_text(encoding="utf-8") for name in ("out/report.html", "again.html")]
    for text in (capsys.readouterr().out, *pages):
        assert "--n-permutations 1000" in text
        assert "cv=5" in text
        assert not re.search("n_permutations=1000|--cv 5", text)
    assert "--n-permutations 1000" in str(summary["unchecked"])


def library_texts():
    root = Path(__file__).parents[2]
    for file in root.glob("src/foldwise/**/*.py"):
        if file.parent.name != "cli":
            tree = ast.parse(file.read_text(encoding="utf-8"))
            yield from (str(own.value) for own in ast.walk(tree) if isinstance(own, ast.Constant))
    for file in root.glob("core/src/**/*.cpp"):
        yield re.sub(r'"\s*\n\s*"', "", file.read_text(encoding="utf-8")).replace('\\"', '"')


def test_every_phrase_that_is_respelled_is_still_said_by_the_library():
    said = "\n".join(library_texts())
    # A name in quotes may be filled in when the message is made. The next test has the width.
    parts = {part for phrase in _PHRASES for part in re.split(""" ?["']""", phrase)}
    assert {part for part in parts if part not in said} == {"width must be"}


def test_a_bad_width_is_told_by_its_option(trials, capsys):
    np.save("x.npy", trials[0].reshape(40, 2, 4))
    assert main(shlex.split(f"{DECODE} --over time --window -1")) == 1
    assert "--window must be" in capsys.readouterr().err
