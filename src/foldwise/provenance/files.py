"""The files that a run reads."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from foldwise.provenance.paths import shareable

Stamp = tuple[int, int]  # a file's size, and when it was last changed


@dataclass(frozen=True)
class Reads:
    """The files of an analysis, or those that a `command` reads outside its analyses."""

    command: str | None
    stamps: dict[Path, Stamp] = field(default_factory=dict)
    folders: set[Path] = field(default_factory=set)

    def listed(self) -> list[dict[str, Any]]:
        return [
            {
                "path": shareable(str(path)),
                "bytes": stamp[0],
                "sha256": _checksum(path, stamp),
            }
            for path, stamp in list(self.stamps.items())
        ]


_READS: ContextVar[Reads | None] = ContextVar("reads", default=None)
current_reads = _READS.get


@contextmanager
def recording(reads: Reads) -> Iterator[Reads]:
    token = _READS.set(reads)
    try:
        yield reads
    finally:
        _READS.reset(token)


def note_file(path: str | os.PathLike[str]) -> None:
    """List this file in the run's provenance, and any that is then opened beside or above it.

    Of a folder, those are listed that are then opened in it.
    """
    if (reads := current_reads()) is not None:
        file = Path(path).absolute()
        if (stamp := _stamp(file)) is not None:
            reads.stamps.setdefault(file, stamp)
        reads.folders.update([file, *file.parents])
        _watch_opens()


def _checksum(path: Path, stamp: Stamp) -> str | None:
    """None for a file that is not as it was read, which must not cost the result."""
    from foldwise.checksums import file_checksum

    try:
        return file_checksum(path) if _stamp(path) == stamp else None
    except OSError:
        return None


def _stamp(path: Path) -> Stamp | None:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return (status.st_size, status.st_mtime_ns) if stat.S_ISREG(status.st_mode) else None


@cache
def _watch_opens() -> None:
    """Only a reader knows what goes with a file: an .fdt with a .set, or a BIDS sidecar."""
    sys.addaudithook(_on_event)


def _on_event(event: str, details: tuple[Any, ...]) -> None:
    if event != "open" or (reads := current_reads()) is None:
        return
    path, _, flags = details
    if isinstance(path, str | os.PathLike) and not flags & (os.O_WRONLY | os.O_RDWR):
        file = Path(os.fsdecode(path)).absolute()
        if file.parent in reads.folders and file.suffix != ".py":
            note_file(file)
