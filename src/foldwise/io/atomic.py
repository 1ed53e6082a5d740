"""Writing a file so that readers see the old one or the new one, never a part."""

import io
import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary sibling of `path` to write, and move it into place on success.

    The temporary name ends with the whole of `path`'s name, so writers that choose a format by
    suffix (".nii.gz") behave the same. If the block raises, `path` is left as it was.
    """
    final = Path(path)
    temporary = final.with_name(f".{secrets.token_hex(4)}-{final.name}")
    with failing_as(final):
        try:
            yield temporary
            flush_to_disk(temporary)
            temporary.replace(final)
        finally:
            temporary.unlink(missing_ok=True)


def flush_to_disk(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())


@contextmanager
def failing_as(path: Path) -> Iterator[None]:
    """Make the system's errors name the file that was wanted, and not a temporary one or none."""
    try:
        yield
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, os.strerror(error.errno), str(path)) from error


@contextmanager
def hdf5_file(path: Path) -> Iterator[Any]:
    """Yield a new file for HDF5 to fill. A write that fails is raised only once HDF5 has let go.

    HDF5 cannot close a file after such a failure, and then crashes the process.
    """
    with path.open("w+b", buffering=0) as disk:
        file = _UnfailingFile(disk)
        yield file
    if file.failure:
        raise file.failure


class _UnfailingFile(io.RawIOBase):
    """Carries on in memory when the disk takes no more."""

    def __init__(self, disk: BinaryIO) -> None:
        self._file: Any = disk
        self.failure: OSError | None = None

    def readinto(self, buffer: Any) -> Any:
        return self._file.readinto(buffer)

    def seek(self, offset: int, whence: int = 0) -> Any:
        return self._file.seek(offset, whence)

    def write(self, buffer: Any) -> int:
        rest = whole = memoryview(buffer).cast("B")
        while rest:
            rest = rest[self._surely(lambda file, part: file.write(part), rest) :]
        return len(whole)

    def truncate(self, size: int | None = None) -> int:
        return self._surely(lambda file, length: file.truncate(length), size)

    def _surely(self, change: Callable[[Any, Any], int], argument: Any) -> int:
        try:
            return change(self._file, argument)
        except OSError as error:
            self.failure, position = error, self._file.tell()
        self._file.seek(0)
        self._file = io.BytesIO(self._file.read())
        self._file.seek(position)
        return change(self._file, argument)
