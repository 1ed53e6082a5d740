"""The output folder: checked before the work starts, and filled when it is done."""

import json
import os
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from foldwise.errors import InputError

_RESULT_FILES = ("report.html", "result.nc", "summary.json", "weights.nii.gz", "patterns.nii.gz")


def check_folder(
    folder: Path, names: tuple[str, ...] = _RESULT_FILES, *, overwrite: bool = False
) -> None:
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


def write_results(result: Any, folder: Path) -> list[str]:
    """Write a result's files and return their names.

    Earlier files are replaced only once all the new ones are complete.
    """
    from foldwise.io.atomic import atomic_path
    from foldwise.io.exports import is_volume_map, to_image

    maps = {
        name: array
        for name, array in (
            ("weights.nii.gz", result.weights),
            ("patterns.nii.gz", result.patterns),
        )
        if array is not None and is_volume_map(array)
    }
    names = ["report.html", "result.nc", "summary.json", *maps]
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        staged = {name: stack.enter_context(atomic_path(folder / name)) for name in names}
        result.save(staged["result.nc"])
        result.report(staged["report.html"])
        summary = json.dumps(result.summary(), indent=2)
        staged["summary.json"].write_text(summary + "\n", encoding="utf-8")
        for name, array in maps.items():
            to_image(array).to_filename(staged[name])
    for stale in set(_RESULT_FILES) - set(names):
        (folder / stale).unlink(missing_ok=True)
    return names
