"""Which files are whose, in a study."""

import re
from pathlib import Path
from typing import Any

from foldwise.cli.option import UsageError, flag
from foldwise.cli.paths import split_named, stem
from foldwise.errors import InputError

_BIDS = r"sub-[A-Za-z0-9]+"
# A short name is trusted only for a folder.
_LABELS = (_BIDS, r"(?i:sub|subj|subject|participant)[-_ ]?\d+", r"(?i:s|p|pp|vp)[-_]?\d+(?=[/\\])")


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
    folders = {path.absolute().parent for path in paths}
    if 1 < len(folders) < len(paths):
        raise UsageError(
            "These folders hold several files each, which could be runs or participants. Say whose "
            'they are with NAME=FILE, as in anna="anna/*.fif" ben="ben/*.fif".'
        )
    for names in (_short_stems(paths), [path.absolute().parent.name for path in paths]):
        if len(set(names)) == len(names):
            return names
    raise UsageError("The files' names do not tell the participants apart. Use NAME=FILE.")


def _short_stems(paths: list[Path]) -> list[str]:
    """Without the last words that all share, as -epo in s01-epo."""
    stems = [stem(path) for path in paths]
    endings = (stems[0][found.start() :] for found in re.finditer(r"(?<=.)[-_. ]", stems[0]))
    shared = next((end for end in endings if all(own.endswith(end) for own in stems)), "")
    return [own.removesuffix(shared) for own in stems]


def _labels(paths: list[Path]) -> list[str]:
    """The participant that each path names, if all name one."""
    for label in _LABELS:
        found = [re.findall(rf"(?<![A-Za-z0-9]){label}", str(path)) for path in paths]
        if all(found) and (label == _BIDS or len({own[-1] for own in found}) > 1):
            return [own[-1] for own in found]
    return []


def for_each(option: str, words: list[Any], names: list[str]) -> dict[str, list[Any]]:
    """A file is for the participant whose name is in its path. Other words are for all."""
    files = [own for own in words if isinstance(own, Path) or Path(own).is_file()]
    owners = {own: _owner(Path(own), names) for own in files} if len(files) > 1 else {}
    if not any(owners.values()):
        return dict.fromkeys(names, words)
    if missing := [name for name in names if name not in owners.values()]:
        raise InputError(f"{flag(option)} has files for other participants, but not {missing[0]}.")
    # Files that are named like these are those of participants who were left out.
    forms = {_form(own) for own, owner in owners.items() if owner}
    common = [own for own in words if not owners.get(own) and _form(own) not in forms]
    return {
        name: [own for own in words if owners.get(own) == name or own in common] for name in names
    }


def _form(path: Path | str) -> str:
    return re.sub(rf"{_BIDS}|\d+", "*", str(path))


def _owner(path: Path, names: list[str]) -> str:
    words = (rf"(?<![A-Za-z0-9]){re.escape(name)}(?![A-Za-z0-9])" for name in names)
    found = [name for name, word in zip(names, words, strict=True) if re.search(word, str(path))]
    return found[0] if len(found) == 1 else ""
