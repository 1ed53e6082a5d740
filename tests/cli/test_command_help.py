"""The help, the options' declarations, and every command line that is shown to users."""

import inspect
import re
import shlex
from pathlib import Path

import pytest

import foldwise as fw
from foldwise.cli import cluster, decode, main, models, over, recordings
from foldwise.cli.config import read_config
from foldwise.cli.help import overview
from foldwise.cli.parsing import COMMANDS, Command, check_presence, read_words

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TEXTS = {path.name: path.read_text(encoding="utf-8") for path in PAGES}
TEXTS |= {name: Command.named(name).description for name in COMMANDS} | {"overview": overview({})}


def shown_commands(text):
    joined = re.sub(r"\\\n", " ", text)
    found = re.findall(rf"^ *(?:\$ )?foldwise ((?:{'|'.join(COMMANDS)})\b.*)", joined, re.M)
    return [shlex.split(line, comments=True) for line in found]


@pytest.mark.parametrize("place", [name for name, text in TEXTS.items() if shown_commands(text)])
def test_every_command_in_the_docs_and_the_help_can_be_parsed(place):
    for name, *words in shown_commands(TEXTS[place]):
        command = Command.named(name)
        given, config = read_words(command, words)
        if config is None and "--help" not in words:
            check_presence(command, list(given))
        for option, own in given.items():
            if isinstance(own, list) and not any("$" in word for word in own):
                assert option.takes_several or len(own) == 1
                assert None not in [option.convert(word) for word in own]


def test_the_manuals_toml_file_has_only_known_keys(tmp_path):
    (text,) = re.findall(r"```toml\n(.*?)```", TEXTS["command-line.md"], re.S)
    (tmp_path / "a.toml").write_text(text)
    for name in ("decode", "audit"):
        assert read_config(tmp_path / "a.toml", name, Command.named(name).options, COMMANDS)


@pytest.mark.parametrize("name", ["", *COMMANDS])
def test_help_has_examples_and_fits_80_columns(name, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    assert main([*name.split(), "--help"]) == 0
    text = capsys.readouterr().out
    assert shown_commands(text)
    assert max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize(
    ("name", "function"),
    {
        "decode": "decode",
        "study": "decode",
        "audit": "decode",
        "check": "check_predictions",
        "simulate": "simulate_null",
        "encode": "encode",
        "rdm": "rdm",
        "compare": "compare",
        "explain": "explain_decoding",
    }.items(),
)
def test_each_option_is_an_argument_of_the_command_or_the_library(name, function):
    command = Command.named(name)
    built = (*models.PARAMETERS, *models.POSTHOC, models.GRAND_AVERAGE, *decode.SECOND_DATA)
    built += cluster.OPTIONS
    known = {own.argument for own in (*built, *over.CELLS, *over.CORRECTION, *recordings.CUTTING)}
    for taker in (command.run, getattr(fw, function)):
        known |= set(inspect.signature(taker).parameters)
    assert {own.argument for own in command.options} <= known
