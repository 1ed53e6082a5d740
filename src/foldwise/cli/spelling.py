"""The library's messages in the words of the command line."""

import re

from foldwise.cli.option import flag


def spelled_as_options(message: str, names: list[str]) -> str:
    """Respell the library's `keep_null=True` as `--keep-null`, for the options that are named."""

    def respell(match: re.Match[str]) -> str:
        name, value = match[1], match[2] or match[3] or ""
        return f"{flag(name)} {value}".strip() if name in names else match[0]

    return re.sub(r"(?<= )(\w+)=(?:True|(\d+)|'([\w-]+)')?(?=[ .,]|$)", respell, f" {message}")[1:]
