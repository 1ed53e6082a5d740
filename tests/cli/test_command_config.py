"""From words, wildcards and TOML files to a command's arguments."""

import shlex
from pathlib import Path

import pytest

from foldwise.cli import main
from foldwise.cli.parsing import Command, read_arguments

RUNS = [Path(f"study/run-{k}.npy") for k in (1, 2, 10)]
START = 'data = "run-*.npy"\ntarget = "label"\nout = "results"\n'


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("study").mkdir()
    for path in (*RUNS, Path("study/y.csv"), Path("y.csv")):
        path.touch()


def read(text, words="", command="decode"):
    Path("study/a.toml").write_bytes(text.encode())
    return read_arguments(Command.named(command), shlex.split(f"--config study/a.toml {words}"))


def test_a_files_paths_start_at_its_folder_and_runs_are_in_numeric_order():
    found = read(START + 'table = "y.csv"')
    paths = {"data": RUNS, "table": [Path("study/y.csv")], "out": Path("study/results")}
    assert found == paths | {"target": ["label"]}


def test_the_command_line_wins_and_its_paths_start_where_it_is_typed():
    text = START + 'table = "y.csv"\nconfounds = ["a", "b"]\noverwrite = true\nblocks = "b"'
    found = read(text, "--table y.csv --confounds c --no-overwrite --independent")
    assert (found["table"], found["confounds"], found["blocks"]) == ([Path("y.csv")], ["c"], False)
    assert "overwrite" not in found


def test_a_file_with_a_byte_order_mark_and_crlf_gives_the_same():
    assert read("\ufeff" + START.replace("\n", "\r\n")) == read(START)


def test_keys_and_values_may_be_written_as_in_python():
    found = read(
        START + "n_permutations = 1e3\nstandardize = false\nclean = false\nclasses = [1, 2]"
    )
    expected = {"n_permutations": 1000, "standardize": False, "clean": False, "classes": ["1", "2"]}
    assert expected.items() <= found.items()


def test_a_negative_number_in_any_notation_is_a_value():
    assert read(START, "--epoch -2e-1 .8 --baseline -.2 0")["epoch"] == [-0.2, 0.8]


def test_a_commands_own_section_wins_and_others_are_skipped():
    text = START + '[decode]\nover = "time"\n[audit]\nout = "audit"'
    assert read(text)["over"] == ["time"]
    assert read(text, command="audit")["out"] == Path("study/audit")


def test_feature_spaces_may_be_a_section_of_files_and_columns():
    text = 'responses = "y.csv"\nout = "o"\n[features]\nsound = "run-*.npy"\nwords = ["rate", "n"]'
    found = read(text, command="encode")["features"]
    assert found == [f"sound={','.join(map(str, RUNS))}", "words=rate,n"]


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ('confound = "age"', 2, 'Did you mean "confounds"'),
        ("[decod]\ncv = 5", 2, 'Did you mean "decode"'),
        ('model = "logistc"', 2, 'Did you mean "logistic"'),
        ('overwrite = "yes"', 2, "true or false"),
        ("confounds = true", 2, "needs a value"),
        ('groups = ["a", "b"]', 2, "one value"),
        ("confounds = []", 2, "empty"),
        ("groups = run", 1, "quotes"),
        ('table = "y.cvs"', 1, 'Did you mean "y.csv"'),
        ('mask = "*.nii"', 1, "No file matches study/*.nii"),
    ],
)
def test_a_mistake_in_the_file_is_named(capsys, line, status, message):
    Path("study/a.toml").write_text(START + line)
    assert main(["decode", "--config", "study/a.toml"]) == status
    assert message in capsys.readouterr().err


def test_confounds_may_be_files_columns_and_patterns_of_columns():
    found = read(START + 'confounds = ["y.csv", "age", "run*"]')
    assert found["confounds"] == ["study/y.csv", "age", "run*"]


def test_a_shells_order_is_never_paired_with_the_numeric_one(capsys):
    features = ["--features", "a=study/run-*.npy"]
    assert main(["encode", *sorted(map(str, RUNS)), *features, "--out", "o"]) == 2
    assert "quotes" in capsys.readouterr().err
