"""What the names of files, and the sidecars beside them, say of their contents."""

import json
import re
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any

from foldwise.errors import InputError
from foldwise.io.files import existing_file, reading

# Those that tell one recording from another, unlike "space" or "desc".
_ENTITY = re.compile(r"(?:^|_)(sub|ses|task|acq|ce|rec|dir|run|echo)-([a-z0-9+]+)")
_RUN = re.compile(r"(?<![a-z])run[-_ ]?(\d+)")
_FOLDER = re.compile(r"(sub|ses)-[a-z0-9+]+|run[-_ ]?\d+")


def entities(path: Path) -> dict[str, str]:
    """Such as {"sub": "01", "run": "2"}, from a file's name and the nearest folders."""
    folders = [part for part in path.parts[-4:-1] if _FOLDER.fullmatch(part.lower())]
    text = "_".join([*folders, path.name]).lower()
    return dict(_ENTITY.findall(text) + [("run", str(int(run))) for run in _RUN.findall(text)])


def _agree(ours: dict[str, str], theirs: dict[str, str]) -> bool:
    return all(ours[key].lstrip("0") == theirs[key].lstrip("0") for key in ours.keys() & theirs)


def partners(runs: Sequence[Path], files: Sequence[Path], *, may_share: bool) -> list[int]:
    """The position of each run's file: by entities, by folder, by number, or else in order.

    With `may_share`, one file named for a task serves all its runs, as BIDS allows.
    """
    named = [entities(file) for file in files]
    fits = []
    for run, own in zip(runs, map(entities, runs), strict=True):
        shared = {j: len(own.keys() & other) for j, other in enumerate(named) if _agree(own, other)}
        if not shared:
            raise InputError(
                f"{run} has no partner among the files like {files[0]}: their names are of other "
                "runs, tasks or participants. Add its file, or leave the run out."
            )
        most = max(shared.values())
        fits.append([j for j, count in shared.items() if count == most])
    chosen = [own[0] for own in fits]
    inherited = may_share and all("task" in named[j] for j in chosen)
    if max(map(len, fits)) == 1 and (inherited or len(set(chosen)) == len(runs)):
        return chosen
    if len(files) == len(runs):
        for key in (_folders, _varying_numbers):
            ours, theirs = key(runs), key(files)
            if len(set(ours)) == len(ours) and set(ours) == set(theirs):
                return [theirs.index(own) for own in ours]
        if all(j in own for j, own in enumerate(fits)):
            for paths in (runs, files):
                refuse_text_order(paths, "the files of another kind", "name them run-1, run-2, ...")
            return list(range(len(runs)))
    raise InputError(
        f"There are {len(runs)} runs and {len(files)} files like {files[0]}, and their names do "
        "not say which belong together. Give one for each run."
    )


def _folders(paths: Sequence[Path]) -> list[Hashable]:
    return [path.absolute().parent for path in paths]


def _varying_numbers(paths: Sequence[Path]) -> list[Any]:
    numbers = [[int(digits) for digits in re.findall(r"\d+", str(path))] for path in paths]
    if len(set(map(len, numbers))) > 1:
        return [()] * len(paths)
    varying = dict.fromkeys(own for own in zip(*numbers, strict=True) if len(set(own)) > 1)
    return [tuple(own[i] for own in varying) for i in range(len(paths))]


def refuse_text_order(paths: Sequence[Path], other: str, remedy: str) -> None:
    """Raise if files come as 1, 10, 2, which is how a shell lists them and nobody means them."""
    numbers = _varying_numbers(paths)
    spelled = [[str(number) for number in own] for own in numbers]
    # Shells differ in whether 1 comes before 10 or after it.
    textual = any(
        spelled == sorted(spelled, key=lambda own: [number + end for number in own]) for end in ".~"
    )
    if textual and numbers != sorted(numbers):
        i = next(i for i in range(len(paths)) if numbers[i] > numbers[i + 1])
        raise InputError(
            f"{paths[i]} is listed before {paths[i + 1]}, as a shell sorts names, and only their "
            f"order pairs them with {other}. List them by their numbers, or {remedy}."
        )


def sidecar(path: Path) -> dict[str, Any]:
    """The file's JSON fields, with those that it inherits inside a BIDS data set."""
    stem = re.sub(r"(\.[A-Za-z]+)+$", "", path.name)
    *parts, suffix = stem.split("_")
    folders = list(path.absolute().parents)
    roots = [i for i, own in enumerate(folders) if (own / "dataset_description.json").is_file()]
    fields: dict[str, Any] = {}
    for folder in reversed(folders[: roots[0] + 1 if roots else 1]):
        for file in sorted(folder.glob("*.json"), key=lambda own: len(own.name)):
            *its_parts, its_suffix = file.stem.split("_")
            if its_suffix == suffix and set(its_parts) <= set(parts):
                with reading(file):
                    fields |= json.loads(existing_file(file).read_bytes())
    return fields
