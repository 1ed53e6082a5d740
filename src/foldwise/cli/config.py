"""A command's options in a TOML file."""

import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any

from foldwise.cli.option import Option, UsageError
from foldwise.errors import InputError, near_miss
from foldwise.provenance.files import note_file

Words = list[str] | bool  # or whether a switch is on


def read_config(
    path: Path, command: str, options: list[Option], commands: Collection[str]
) -> dict[Option, Words]:
    """The keys at the top of the file, and then those under [command]."""
    from foldwise.io.files import as_utf8

    note_file(path)
    try:
        content = tomllib.loads(as_utf8(path.read_bytes()).decode())
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Text needs quotes, as in target = 'sex' or "
            "table = 'data\\trials.tsv', and a list needs brackets."
        ) from None
    sections = {key: content.pop(key) for key in commands if isinstance(content.get(key), dict)}
    keys = {option.key: option for option in options}
    return dict(
        _entry(path, command, keys, key, value, commands)
        for key, value in (*content.items(), *sections.get(command, {}).items())
    )


def _entry(
    path: Path,
    command: str,
    keys: dict[str, Option],
    key: str,
    value: Any,
    commands: Collection[str],
) -> tuple[Option, Words]:
    plain = key.lstrip("-").replace("_", "-")
    if plain not in keys and f"no-{plain}" in keys and isinstance(value, bool):
        plain, value = f"no-{plain}", not value
    if plain not in keys:
        if isinstance(value, dict):
            guess = near_miss(key, [*commands, *keys])
            raise UsageError(f"[{key}] in {path} is no command or option.{guess}")
        raise UsageError(f'"{key}" in {path} is no option of {command}.{near_miss(key, keys)}')
    option = keys[plain]
    if isinstance(value, bool) and option.may_stand_alone:
        if not value and f"no-{plain}" in keys:
            return keys[f"no-{plain}"], True
        return option, value
    if option.is_switch:
        raise UsageError(f'"{key}" in {path} must be true or false, without quotes.')
    if isinstance(value, bool):
        raise UsageError(f'"{key}" in {path} needs a value, as in {option.usage}.')
    if isinstance(value, dict):
        return option, [f"{name}={','.join(_words(own))}" for name, own in value.items()]
    return option, _words(value)


def _words(value: Any) -> list[str]:
    return [str(own) for own in (value if isinstance(value, list) else [value])]
