"""Surface files that hold one hemisphere each."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from foldwise.errors import InputError
from foldwise.io.files import is_path

_SIDE = re.compile(r"(?<![a-z0-9])(?:[lr]h?|left|right)(?![a-z0-9])", re.IGNORECASE)


@dataclass(frozen=True)
class Hemispheres:
    left: Any
    right: Any

    def __str__(self) -> str:
        return f"{self.left} with {self.right}"


def side_of(path: Any) -> str | None:
    """Whether a file's name says "l" or "r"."""
    return mark[0][0].lower() if (mark := _mark(path)) else None


def _mark(path: Any) -> re.Match[str] | None:
    """In cond-left_hemi-L and lh.left_hand, the short mark is the hemisphere."""
    marks = reversed(list(_SIDE.finditer(Path(path).name)))
    return min(marks, key=lambda mark: len(mark[0]), default=None)


def join_hemispheres(sources: list[Any]) -> list[Any]:
    """Make one source of GIFTI files whose names differ as hemi-L and hemi-R, or lh and rh, do."""
    if not all(is_path(own) and str(own).lower().endswith(".gii") for own in sources):
        return sources
    pairs: dict[Path, dict[str, Any]] = {}
    for source in sources:
        if (mark := _mark(source)) is None:
            return sources
        name = Path(source).name
        rest = Path(source).with_name(name[: mark.start()] + "?" + name[mark.end() :])
        pairs.setdefault(rest, {})[mark[0][0].lower()] = source
    if len({side for pair in pairs.values() for side in pair}) == 1:
        return sources
    for pair in pairs.values():
        if len(pair) == 1:
            raise InputError(
                f"{next(iter(pair.values()))} has no partner for the other hemisphere. Give both "
                "hemispheres of every run, or just one."
            )
    return [Hemispheres(pair["l"], pair["r"]) for pair in pairs.values()]
