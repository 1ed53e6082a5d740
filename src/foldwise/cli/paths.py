"""The files that options name: from the folder of a TOML file, with wildcards, and checked."""

import glob
import os
import re
from itertools import pairwise
from pathlib import Path

from foldwise.cli.folder import RESULT
from foldwise.errors import InputError, near_miss


def destination(word: str) -> Path:
    """The `read` of an option that names what is to be written."""
    return Path(os.path.expanduser(word))  # noqa: PTH111, since Path's own raises for ~nobody


def named_file(word: str) -> str:
    """The `read` of an option whose words are FILE or NAME=FILE. The files must exist."""
    return word


def existing(word: str, base: Path) -> list[Path]:
    if found := _matches(word, base):
        return found
    path = base / destination(word)
    if has_wildcard(word):
        raise InputError(f"No file matches {path}.")
    others = [str(own.name) for own in path.parent.glob("*")]
    raise InputError(f"There is no file {path}.{near_miss(path.name, others)}")


def located(word: str, base: Path) -> list[str]:
    """Find the files in FILE or NAME=FILE,FILE. What names no file, such as a column, stays."""
    if found := _files(word, base):
        return found
    name, equals, sources = word.partition("=")
    if not equals:
        return [word]
    parts = [sources] if os.path.lexists(base / sources) else split_sources(sources)
    return [f"{name}={','.join(own for part in parts for own in _files(part, base) or [part])}"]


def split_sources(text: str) -> list[str]:
    """At commas, but for those in the brackets of a variable's name."""
    return re.split(r",(?![^(\[{]*[)\]}])", text)


def existing_named(word: str, base: Path) -> list[str]:
    name, equals, file = word.partition("=")
    if not equals or _matches(word, base):
        return [str(path) for path in existing(word, base)]
    return [f"{name}={path}" for path in existing(file, base)]


def split_named(word: str) -> tuple[str | None, Path]:
    """Of NAME=FILE or FILE. A file's own name may hold an equals sign."""
    name, equals, file = word.partition("=")
    return (name, Path(file)) if equals and not os.path.lexists(word) else (None, Path(word))


def stem(path: Path) -> str:
    return path.name.removesuffix(".gz").rsplit(".", 1)[0]


def has_wildcard(word: str) -> bool:
    return re.search(r"[*?[]", word) is not None and not os.path.lexists(word)


def misordered_pair(words: list[str]) -> tuple[str, str] | None:
    """The first two neighbours that only a sorting of text would put so."""
    for first, second in pairwise(words):
        alike = re.sub(r"\d+", "", first) == re.sub(r"\d+", "", second)
        paths = [Path(first), Path(second)]
        if alike and len(first) > len(second) and in_numeric_order(paths) != paths:
            return first, second
    return None


def in_numeric_order(paths: list[Path]) -> list[Path]:
    """With run-2 before run-10."""

    def key(path: Path) -> list[str | int]:
        return [
            int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", str(path)))
        ]

    return sorted(paths, key=key)


def is_result(path: Path) -> bool:
    return path.is_dir() or path.suffix == ".nc"


def result_file(path: Path) -> Path:
    """A saved result, which may be named by its output folder."""
    from foldwise.io.files import split_name

    file = path / RESULT if path.is_dir() else path
    if not split_name(file)[0].exists():
        raise InputError(f"There is no file {file}. Give the output folder of an analysis.")
    return file


def _files(word: str, base: Path) -> list[str]:
    """A column may well share its name, or its pattern, with a folder or an unrelated file."""
    return [
        str(path)
        for path in _matches(word, base)
        if (path / RESULT).exists() or ("." in word and not path.is_dir())
    ]


def _matches(word: str, base: Path) -> list[Path]:
    """The files keep any :name, which picks a sheet or a variable."""
    from foldwise.io.files import split_name

    path = destination(word)
    if os.path.exists(base / path):  # noqa: PTH110, since Path's own raises for a long name
        return [base / path]
    pattern, part = split_name(path)
    found = glob.glob(str(pattern), root_dir=base, recursive=True)  # noqa: PTH207, may be absolute
    return in_numeric_order([base / (f"{own}:{part}" if part else own) for own in found])
