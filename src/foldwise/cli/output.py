"""The output folder: checked before the work starts, and filled when it is done."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from foldwise.errors import InputError

if TYPE_CHECKING:
    from foldwise.result import Result

_RESULT_FILES = ("report.html", "result.nc", "summary.json")


def run_into(
    folder: Path, kind: type[Result], analysis: Callable[[], Result], *, overwrite: bool
) -> None:
    """Check the folder, run an analysis that gives this kind of result, print it and write it."""
    from foldwise.io.writers import SUFFIXES

    maps = [name + suffix for name in kind.exported for suffix in SUFFIXES]
    check_folder(folder, [*_RESULT_FILES, *maps], overwrite=overwrite)
    result = analysis()
    print(result)
    print(f"\nWrote {', '.join(write_results(result, folder))} to {folder}")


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


def write_results(result: Result, folder: Path) -> list[str]:
    """Write a result's files and return their names.

    Earlier files are replaced, or removed, only once all the new ones are complete.
    """
    from foldwise.io.atomic import atomic_path
    from foldwise.io.writers import named_writers

    files = {
        "report.html": result.report,
        "result.nc": result.save,
        "summary.json": lambda path: path.write_text(summary + "\n", encoding="utf-8"),
        **named_writers(result.exports()),
    }
    summary: str = json.dumps(result.summary() | {"files": list(files)}, indent=2)
    folder.mkdir(parents=True, exist_ok=True)
    earlier = _earlier_files(folder)
    with ExitStack() as stack:
        for name, write in files.items():
            write(stack.enter_context(atomic_path(folder / name)))
    for stale in earlier:
        if stale.name not in files:
            stale.unlink()
    return list(files)


def _earlier_files(folder: Path) -> list[Path]:
    """The folder's files that its summary.json lists."""
    try:
        names = set(json.loads((folder / "summary.json").read_bytes())["files"])
    except (OSError, ValueError, KeyError, TypeError):
        return []
    return [path for path in folder.iterdir() if path.name in names and path.is_file()]
