"""An output folder: one run at a time, and never the files of two runs together."""

import json
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from foldwise.errors import InputError

RESULT, SUMMARY = "result.nc", "summary.json"
_LOCK, _PARTIAL, _COMPLETE = ".foldwise-lock", ".foldwise-partial", ".foldwise-complete"


def check_folder(folder: Path, names: Iterable[str] = (), *, overwrite: bool = False) -> None:
    """Raise unless the named files can be written to `folder`. Nothing is created."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError(f"Cannot write to {folder}, because {nearest} is not a folder.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"There is no permission to write in {nearest}. Choose another --out.")
    for path in (folder / name for name in names):
        if path.is_dir():
            raise InputError(f"{path} is a folder, where a file is to be written.")
        if path.exists() and not overwrite:
            raise InputError(f"{path} exists. Choose another --out, or add --overwrite.")


def check_inputs_survive(folder: Path, inputs: Iterable[Path]) -> None:
    """Raise if an input is among the earlier results that a run into `folder` would remove."""
    earlier = {os.path.realpath(folder / name) for name in (RESULT, *_listed_files(folder))}
    for path in inputs:
        if os.path.realpath(path / RESULT if path.is_dir() else path) in earlier:
            raise InputError(
                f"{path} is an input, and would be replaced. Leave it out, or choose another --out."
            )


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Keep other runs out of a folder. If it is made for this, and stays empty, it is removed."""
    check_folder(folder)
    is_new = not folder.exists()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with _locked(folder / _LOCK):
            _move_in(folder)  # what a run that was killed had completed
            yield
    finally:
        if is_new:  # its parents stay, as runs beside this one may be about to use them
            with suppress(OSError):
                folder.rmdir()


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """The system frees the lock of a run that is killed."""
    with path.open("ab") as file:
        if not _lock(file.fileno(), path):
            raise InputError(
                f"Another run is writing to {path.parent}. Wait for it, or choose another --out."
            )
        try:
            yield
        finally:
            with suppress(OSError):
                path.unlink()


def _lock(descriptor: int, path: Path) -> bool:
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return os.path.samestat(os.fstat(descriptor), path.stat())
        except (BlockingIOError, FileNotFoundError):
            return False
        except OSError:
            pass  # some clusters' file systems have no locks; `fill` looks again before it writes
    return True


def fill(folder: Path, files: Mapping[str, Callable[[Path], object]], *, overwrite: bool) -> None:
    """Write files, among them RESULT and SUMMARY, to a folder that is claimed.

    Earlier files are touched only once all the new ones are complete.
    """
    from foldwise.io.atomic import failing_as, flush_to_disk

    partial = folder / _PARTIAL
    shutil.rmtree(partial, ignore_errors=True)
    try:
        partial.mkdir()
        for name, write in files.items():
            with failing_as(folder / name):
                write(partial / name)
                flush_to_disk(partial / name)
        check_folder(folder, files, overwrite=overwrite)
        partial.rename(folder / _COMPLETE)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    try:
        _move_in(folder)
    except KeyboardInterrupt:
        _move_in(folder)
        raise


def _move_in(folder: Path) -> None:
    """Wherever this is stopped, RESULT is whole and the other files are its own; it can go on."""
    complete = folder / _COMPLETE
    if not complete.is_dir():
        return
    if (complete / RESULT).exists():
        names = _listed_files(folder) | {path.name for path in complete.iterdir()}
        for path in _summary_last(folder):
            if path.name in names - {RESULT} and not path.is_dir():
                path.unlink()
        (complete / RESULT).replace(folder / RESULT)
    for path in _summary_last(complete):
        path.replace(folder / path.name)
    complete.rmdir()


def _summary_last(folder: Path) -> list[Path]:
    return sorted(folder.iterdir(), key=lambda path: path.name == SUMMARY)


def _listed_files(folder: Path) -> set[str]:
    try:
        return set(json.loads((folder / SUMMARY).read_bytes())["files"])
    except (OSError, ValueError, KeyError, TypeError):
        return set()
