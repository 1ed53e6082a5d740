"""Opening a file with the library that owns its format."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from foldwise.errors import InputError
from foldwise.provenance.files import note_file

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def split_name(path: str | os.PathLike[str]) -> tuple[Path, str | None]:
    """Split `file:name`, which picks a sheet or a variable. A file's own name may hold a colon."""
    text = os.fspath(path)
    match = re.fullmatch(r"(.*?\.[A-Za-z]\w*):([^/\\]+)", text)
    if match is None or os.path.lexists(Path(text).expanduser()):
        return Path(text), None
    return Path(match[1]), match[2].strip()


def is_table_path(value: Any) -> bool:
    return is_path(value) and split_name(value)[0].suffix.lower() in TABLE_SUFFIXES


@contextmanager
def reading(name: object) -> Iterator[None]:
    """Report a reader's failure as a problem with the input called `name`."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # on a damaged file, readers raise every kind of exception
        raise InputError(f"Cannot read {name}: {error or type(error).__name__}") from error


def existing_file(path: str | os.PathLike[str]) -> Path:
    file = Path(path).expanduser()
    if file.is_dir():
        raise InputError(f"{file} is a folder. Name the files in it.")
    if not file.exists():
        raise InputError(f"There is no file {file}.")
    note_file(file)
    return file


def open_file(path: str | os.PathLike[str]) -> Any:
    """Return the array, epochs or image that a file holds."""
    file = existing_file(path)
    name = file.name.lower()
    with reading(file):
        if name.endswith(".npy"):
            return np.lib.format.open_memmap(file, mode="r")  # refuses pickled objects
        if name.endswith((".fif", ".fif.gz")):
            import mne

            return mne.read_epochs(file, verbose="error")
        if name.endswith((".nii", ".nii.gz", ".gii")):
            import nibabel

            return nibabel.load(file)
    known = ", ".join((".npy", "-epo.fif", ".nii", ".nii.gz", ".gii", *TABLE_SUFFIXES))
    raise InputError(f"The format of {file} is unknown. These can be read: {known}.")
