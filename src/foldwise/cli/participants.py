"""Which files are whose, in a study."""

import re
import warnings
from pathlib import Path
from typing import Any

from foldwise.cli.option import UsageError, flag
from foldwise.cli.paths import split_named, stem
from foldwise.errors import InputError


def by_participant(words: list[str]) -> dict[str, list[Path]]:
    given, paths = zip(*map(split_named, words), strict=True)
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("A file is given twice. Give each participant's data once.")
    if any(given) and not all(given):
        raise UsageError("Give a NAME= to all files, or to none.")
    files: dict[str, list[Path]] = {}
    for name, path in zip(given if all(given) else _names(list(paths)), paths, strict=True):
        if not name or name.startswith(".") or Path(name).name != name:
            raise UsageError(f'"{name}" cannot name a folder. Use NAME=FILE with a plain name.')
        files.setdefault(name, []).append(path)
    if len(files) < 2:
        raise UsageError("These are the data of one participant. Use foldwise decode.")
    return files


def _names(paths: list[Path]) -> list[str]:
    if labels := _labels(paths):
        return labels
    for names in ([stem(path) for path in paths], [path.absolute().parent.name for path in paths]):
        if len(set(names)) == len(names):
            return names
    raise UsageError("The files' names do not tell the participants apart. Use NAME=FILE.")


def _labels(paths: list[Path]) -> list[str]:
    """The sub-LABEL of each path, if all have one."""
    found = [re.findall(r"(?<![A-Za-z])sub-[A-Za-z0-9]+", str(path)) for path in paths]
    return [own[-1] for own in found] if all(found) else []


def for_each(option: str, paths: list[Path], names: list[str]) -> Any:
    """Files go to participants by label, or by their names' place in the path, or in order."""
    if len(paths) == 1:
        return paths[0]
    owners = _labels(paths)
    if not set(owners) & set(names):
        owners = [_owner(path, names) for path in paths]
    if not any(owners) and len(paths) == len(names):
        warnings.warn(
            f"The files of {flag(option)} do not name the participants, and are taken in order: "
            f"{paths[0]} is for {names[0]}.",
            stacklevel=1,
        )
        owners = names
    for name in names:
        if (count := owners.count(name)) != 1:
            raise InputError(
                f"{flag(option)} has {count} files for {name}. Give one for all, or one for each."
            )
    return {name: paths[owners.index(name)] for name in names}


def _owner(path: Path, names: list[str]) -> str:
    words = (rf"(?<![A-Za-z0-9]){re.escape(name)}(?![A-Za-z0-9])" for name in names)
    found = [name for name, word in zip(names, words, strict=True) if re.search(word, str(path))]
    return found[0] if len(found) == 1 else ""
