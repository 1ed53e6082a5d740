"""What the commands' options share."""

import re
from typing import Annotated, Any

from cyclopts import Group, Parameter

SEVERAL = Parameter(consume_multiple=True)
Names = Annotated[list[str] | None, SEVERAL]
# The sections of a command's help.
DATA = Parameter(group=Group("Data", sort_key=1))
MODEL = Parameter(group=Group("Model", sort_key=2))
MAP = Parameter(group=Group("Maps", sort_key=3))
TESTING = Parameter(group=Group("Testing", sort_key=4))
RUN = Parameter(group=Group("Running", sort_key=5))


class UsageError(Exception):
    """Options that cannot be used together or cannot be understood."""


def given(**options: Any) -> dict[str, Any]:
    """The options that were set, so that the others keep the library's defaults."""
    for name, value in options.items():
        if isinstance(value, list) and not value:
            raise UsageError(f"{flag(name)} needs at least one value.")
    return {name: value for name, value in options.items() if value is not None}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def spelled_as_options(message: str, names: list[str]) -> str:
    """Respell the library's `keep_null=True` as `--keep-null`, for the options that are named."""

    def respell(match: re.Match[str]) -> str:
        name, value = match[1], match[2] or match[3] or ""
        return f"{flag(name)} {value}".strip() if name in names else match[0]

    return re.sub(r"(?<= )(\w+)=(?:True|(\d+)|'([\w-]+)')?(?=[ .,]|$)", respell, f" {message}")[1:]


def one_or_all(values: list[Any] | None) -> Any:
    return values[0] if values is not None and len(values) == 1 else values
