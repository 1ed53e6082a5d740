"""From a command's words, and its TOML file, to its arguments."""

import argparse
import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

from foldwise.cli.config import Words, read_config
from foldwise.cli.help import Formatter
from foldwise.cli.option import Option, UsageError
from foldwise.cli.paths import (
    destination,
    existing,
    existing_named,
    has_wildcard,
    located,
    misordered_pair,
    named_file,
    split_named,
)
from foldwise.errors import near_miss

COMMANDS = (
    "decode",
    "study",
    "audit",
    "check",
    "simulate",
    "group",
    "encode",
    "rdm",
    "compare",
    "explain",
    "report",
    "demo",
)
_CONFIG = Option("--config FILE", "A TOML file of options. Those on the command line win.")
_HELP = Option("--help", "Show this page.")


@dataclass(frozen=True)
class Command:
    """A module of this package with a function of its own name, and the `OPTIONS` of that."""

    name: str
    run: Callable[..., None]
    sections: dict[str, tuple[Option, ...]]

    @classmethod
    def named(cls, name: str) -> "Command":
        module = import_module(f"foldwise.cli.{name}")
        return cls(name, getattr(module, name), module.OPTIONS)

    @property
    def options(self) -> list[Option]:
        return [option for section in self.sections.values() for option in section]

    @property
    def description(self) -> str:
        return inspect.getdoc(self.run) or ""

    def inputs(self, arguments: dict[str, Any]) -> list[Path]:
        """The files and folders that the arguments name for reading."""
        found: list[Path | str] = []
        for own in self.options:
            if own.read in (Path, named_file) and own.argument in arguments:
                found += arguments[own.argument] if own.takes_several else [arguments[own.argument]]
        return [own if isinstance(own, Path) else split_named(own)[1] for own in found]


class Parser(argparse.ArgumentParser):
    def __init__(self, usage: str, description: str) -> None:
        super().__init__(
            usage=usage,
            description=description,
            formatter_class=Formatter,
            argument_default=argparse.SUPPRESS,
            add_help=False,
            allow_abbrev=False,
        )
        self._negative_number_matcher = re.compile(r"-\.?\d")  # else -1e-3 is taken for an option

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message.removeprefix('argument ')}.")


def parser_of(command: Command) -> Parser:
    needed = [own.usage for own in command.options if own.required]
    usage = f"foldwise {command.name}"
    for part in (*needed, "[OPTIONS]"):
        usage += f"\n{'':11}{part}" if len(usage.splitlines()[-1] + part) > 71 else f" {part}"
    parser = Parser(usage, command.description)
    flags = {option.flag for option in command.options}
    for title, options in (*command.sections.items(), ("General", (_CONFIG, _HELP))):
        section = parser.add_argument_group(title)
        for option in options:
            text = option.help.replace("%", "%%")
            if isinstance(option.read, tuple):
                text += f" One of: {', '.join(option.read)}."
            names = [option.key if option.is_positional else option.flag]
            section.add_argument(*names, help=text, **_shape(option))
            if option.is_switch and (opposite := _opposite(option)) not in flags:
                section.add_argument(
                    opposite, dest=option.key, action="store_false", help=argparse.SUPPRESS
                )
    return parser


def _opposite(switch: Option) -> str:
    """What undoes a switch that a TOML file has set."""
    return f"--{switch.key[3:]}" if switch.key.startswith("no-") else f"--no-{switch.key}"


def _shape(option: Option) -> dict[str, Any]:
    if option.is_positional:
        return {"nargs": "*", "metavar": option.usage}
    if option.is_switch:
        return {"dest": option.key, "action": "store_true"}
    shape = {"dest": option.key, "metavar": option.usage.split(" ", 1)[1]}
    if option.may_stand_alone:
        return shape | {"nargs": "?", "const": True}
    return shape | (
        {"action": "extend", "nargs": "+"} if option.takes_several else {"action": "append"}
    )


def read_words(command: Command, words: list[str]) -> tuple[dict[Option, Words], str | None]:
    """Each option's words on a command line, and the TOML file that it names."""
    parsed, rest = parser_of(command).parse_known_args(words)
    if rest:
        raise UsageError(_stray(command, rest[0], words))
    found = {key: [own] if isinstance(own, str) else own for key, own in vars(parsed).items()}
    config = _value(_CONFIG, found["config"], Path()) if "config" in found else None
    given = {own: found[own.key] for own in command.options if found.get(own.key, []) != []}
    return given, config


def _stray(command: Command, word: str, words: list[str]) -> str:
    flags = [own.flag for own in (*command.options, _CONFIG, _HELP) if not own.is_positional]
    if word.startswith(("-", "–", "—")):
        name = word.partition("=")[0]
        return f"{command.name} has no option {name}.{near_miss(name, flags)}"
    last = len(words) - 1 - words[::-1].index(word)
    before = [own for text in words[:last] for own in command.options if own.flag == text]
    cause = (
        f": {before[-1].flag} takes {'no' if before[-1].is_switch else 'one'} value"
        if before
        else ""
    )
    return f'"{word}" belongs to no option{cause}. Put quotes around a name with spaces.'


def read_arguments(command: Command, words: list[str]) -> dict[str, Any]:
    typed, named = read_words(command, words)
    given = {option: (own, Path()) for option, own in typed.items()}
    if named:
        config = existing(named, Path())[0]
        overridden = {option.argument for option in typed}
        for option, own in read_config(config, command.name, command.options, COMMANDS).items():
            if option.argument not in overridden:
                given[option] = (own, config.parent)
    given = {option: entry for option, entry in given.items() if entry[0] is not False}
    check_presence(command, list(given))
    # Wrong usage is told before a missing file is.
    in_turn = sorted(given, key=lambda option: option.read is Path)
    arguments = {option.argument: _value(option, *given[option]) for option in in_turn}
    _check_order({option: own for option, (own, _) in given.items()})
    return arguments


def _check_order(given: dict[Option, Words]) -> None:
    """A shell puts run-10 before run-2, so its files must not be paired with a pattern of ours."""
    lists = {own: words for own, words in given.items() if isinstance(words, list)}
    if not any(has_wildcard(word) and "." in word for words in lists.values() for word in words):
        return
    for option, words in lists.items():
        if option.read is Path and (pair := misordered_pair(words)):
            raise UsageError(
                f"{pair[0]} comes before {pair[1]}, as a shell sorts them, but a pattern in quotes "
                "has its files in the order of their numbers. Put all patterns in quotes."
            )


def check_presence(command: Command, given: list[Option]) -> None:
    setters: dict[str, Option] = {}
    for option in given:
        if (other := setters.setdefault(option.argument, option)) is not option:
            raise UsageError(f"Use either {other.flag} or {option.flag}, not both.")
    if missing := [own for own in command.options if own.required and own not in given]:
        message = f"{command.name} needs {' and '.join(own.usage for own in missing)}."
        lists = [own.flag for own in given if own.takes_several]
        if missing[0].is_positional and lists:
            message += f" Put the files first, since {lists[0]} takes all the words after it."
        raise UsageError(message)


def _value(option: Option, words: Words, base: Path) -> Any:
    if isinstance(words, bool):
        return option.switched
    if not words or not all(words):
        raise UsageError(f"{option.flag} has an empty value.")
    values: list[Any]
    if option.read is Path:
        values = [path for word in words for path in existing(word, base)]
    elif option.read is named_file:
        values = [own for word in words for own in existing_named(word, base)]
    elif option.read is destination:
        values = [base / destination(word) for word in words]
    elif "FILE" in option.usage:
        values = [option.convert(own) for word in words for own in located(word, base)]
    else:
        values = [option.convert(word) for word in words]
    if option.takes_several:
        return values
    if len(set(values)) > 1:
        raise UsageError(f"{option.flag} takes one value, but has {values[0]} and {values[1]}.")
    return values[0]
