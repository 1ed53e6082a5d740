"""Finished chunks on a disk. A file holds a checksum, and then the core's bytes."""

import os
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from foldwise.checksums import checksum
from foldwise.chunks.work import Ticket
from foldwise.errors import InputError
from foldwise.io.atomic import atomic_path

_DIGITS = 32  # of a checksum


@dataclass(frozen=True)
class Checkpoint:
    """A folder for the chunks of any number of runs."""

    folder: Path
    patience: float = 0  # seconds during which short runs are not saved
    tell: Callable[[str], None] = lambda message: None
    start: float = field(default_factory=time.monotonic)

    @classmethod
    def of(cls, given: Any) -> "Checkpoint":
        if isinstance(given, cls):
            return given
        if not isinstance(given, str | os.PathLike):
            raise InputError(f"checkpoint must be the path of a folder, not {given!r}.")
        folder = Path(given).expanduser()
        with _saving_in(folder):
            pass
        return cls(folder)

    @property
    def takes_short_runs(self) -> bool:
        return time.monotonic() - self.start >= self.patience or self.folder.is_dir()


class SavedChunks:
    """Those of one run, which is cut as it was when they were saved."""

    def __init__(self, folder: Path, fingerprint: str, count: int) -> None:
        names = (path.name for path in folder.glob(f"{fingerprint}-*.chunk"))
        counts = Counter(own[1] for name in names if (own := re.match(r"\w+-(\d{1,6})-", name)))
        self.count = max(int(counts.most_common(1)[0][0]), 1) if counts else count
        self._folder = folder
        self._prefix = f"{fingerprint}-{self.count}"

    def has(self, ticket: Ticket) -> bool:
        return self._path(ticket).is_file()

    def read(self, ticket: Ticket) -> bytes | None:
        """None unless the file is whole, and was written under this name."""
        path = self._path(ticket)
        try:
            with path.open("rb") as file:
                stated, result = file.read(_DIGITS), file.read()
        except OSError:
            return None
        return result if stated == checksum(path.name, result).encode() else None

    def write(self, ticket: Ticket, result: bytes) -> None:
        path = self._path(ticket)
        with _saving_in(self._folder), atomic_path(path) as temporary, temporary.open("wb") as file:
            file.write(checksum(path.name, result).encode())
            file.write(result)

    def _path(self, ticket: Ticket) -> Path:
        return self._folder / f"{self._prefix}-{'-'.join(map(str, ticket))}.chunk"


@contextmanager
def _saving_in(folder: Path) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise InputError(
            f"Cannot save finished chunks in {folder}: {error.strerror}. Make room or choose "
            "another folder, and run it again. Chunks that were saved will be used."
        ) from error
