"""What an option is, and how its words become a value."""

import math
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Any

from foldwise.errors import near_miss


class UsageError(Exception):
    """Options that cannot be used together or cannot be understood."""


@dataclass(frozen=True)
class Option:
    """One option, for the parser, the help and the TOML file alike.

    If it is given, its value reaches the command as the argument of the same name.

    Attributes
    ----------
    usage
        "--n-jobs N" takes a value, "--classes NAME..." a list and "--clean [HOW]" perhaps a value.
        "--keep-null" gives True, and "--no-standardize" gives `standardize=False`. "DATA..." is
        the words that follow the command.
    read
        A tuple of choices, or what converts a word. `Path` is for inputs, which must exist and may
        have wildcards. So may the files among other words, if `usage` says FILE: "COL|FILE".
    sets
        The argument and value of a switch that has another name in Python.
    """

    usage: str
    help: str
    read: Callable[[str], Any] | tuple[str, ...] = str
    _: KW_ONLY
    required: bool = False
    sets: tuple[str, Any] | None = None

    @property
    def flag(self) -> str:
        return self.usage.split()[0].removesuffix("...")

    @property
    def key(self) -> str:
        """Its name in a TOML file."""
        return self.flag.lower() if self.is_positional else self.flag.removeprefix("--")

    @property
    def argument(self) -> str:
        return self.sets[0] if self.sets else self.key.removeprefix("no-").replace("-", "_")

    @property
    def switched(self) -> Any:
        """The value that it gives without a word."""
        return self.sets[1] if self.sets else not self.key.startswith("no-")

    @property
    def is_positional(self) -> bool:
        return not self.usage.startswith("--")

    @property
    def is_switch(self) -> bool:
        return not self.is_positional and " " not in self.usage

    @property
    def may_stand_alone(self) -> bool:
        return self.is_switch or self.usage.endswith("]")

    @property
    def takes_several(self) -> bool:
        return self.usage.endswith("...")

    def convert(self, word: str) -> Any:
        if isinstance(self.read, tuple):
            return chosen(self.flag, word, self.read)
        try:
            value = _whole(word) if self.read is int else self.read(word)
            if isinstance(value, float) and math.isnan(value):
                raise ValueError(word)
        except ValueError:
            kind = "a whole number" if self.read is int else "a number"
            advice = " Write decimals with a point, and lists with spaces." if "," in word else ""
            raise UsageError(f'{self.flag} takes {kind}, not "{word}".{advice}') from None
        return value


def _whole(word: str) -> int:
    """Also 1e4."""
    number = int(word) if word.isdecimal() else float(word)
    if number % 1 != 0:
        raise ValueError(word)
    return int(number)


def chosen(name: str, word: str, choices: tuple[str, ...]) -> str:
    if word in choices:
        return word
    if (plain := word.lower().replace("_", "-")) in choices:
        return plain
    raise UsageError(
        f'{name} must be one of {", ".join(choices)}, not "{word}".{near_miss(plain, choices)}'
    )


def flag(argument: str) -> str:
    return "--" + argument.replace("_", "-")


def take(options: dict[str, Any], taken: Iterable[Option]) -> dict[str, Any]:
    """Remove and return those that were given of some options."""
    return {own.argument: options.pop(own.argument) for own in taken if own.argument in options}


def one_or_all(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else values
