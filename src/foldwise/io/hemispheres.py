"""Surface files that hold one hemisphere each."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from foldwise.errors import InputError
from foldwise.io.files import is_path

_SIDE = re.compile(
    r"(?<![a-z0-9])(?:(l|r)h?|(l)eft|(r)ight)(?![a-z0-9])(?=.*\.gii$)", re.IGNORECASE
)


@dataclass(frozen=True)
class Hemispheres:
    left: Any
    right: Any

    def __str__(self) -> str:
        return f"{self.left} with {self.right}"


def join_hemispheres(sources: list[Any]) -> list[Any]:
    """Make one source of GIFTI files whose names differ as hemi-L and hemi-R, or lh and rh, do."""
    marks = [list(_SIDE.finditer(Path(own).name)) if is_path(own) else [] for own in sources]
    if not all(marks):
        return sources
    pairs: dict[Path, dict[str, Any]] = {}

    for source, own in zip(sources, marks, strict=True):
        # In cond-left_hemi-L and lh.left_hand, the short mark is the hemisphere.
        mark, path = min(reversed(own), key=lambda found: len(found[0])), Path(source)
        rest = path.with_name(path.name[: mark.start()] + "?" + path.name[mark.end() :])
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
