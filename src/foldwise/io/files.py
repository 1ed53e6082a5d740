"""Opening a file with the library that owns its format."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from foldwise.errors import InputError
from foldwise.memory import require_memory
from foldwise.provenance.files import note_file

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".par", ".1d")
ARRAY_SUFFIXES = (".npy", ".npz", ".mat")
IMAGE_SUFFIXES = (".nii", ".nii.gz", ".gii", ".img", ".hdr", ".head", ".mgh", ".mgz")
_RECORDING_SUFFIXES = (".fif", ".fif.gz", "-tfr.h5", ".set", ".edf", ".bdf", ".vhdr")  # and more
DAMAGED = "The file may be cut short or damaged, or hold another kind of data."
_FOLDER_SUFFIXES = (".ds", ".mff", ".mefd")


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
    name = split_name(value)[0].name if is_path(value) else ""
    return name.lower().removesuffix(".gz").endswith(TABLE_SUFFIXES)


def is_array_path(value: Any) -> bool:
    return is_path(value) and split_name(value)[0].suffix.lower() in ARRAY_SUFFIXES


def is_data_path(value: Any) -> bool:
    """Whether text that could be the name of a column is that of a file."""
    if not isinstance(value, str):
        return is_path(value)
    file = split_name(value)[0]
    known = file.name.lower().endswith((*ARRAY_SUFFIXES, *IMAGE_SUFFIXES, *_RECORDING_SUFFIXES))
    return known or is_table_path(value) or (bool(file.suffix) and os.path.lexists(file))


def require_room(n_bytes: float, file: object) -> None:
    remedy = "If the file is much smaller than that, it is damaged. Otherwise save a part of it."
    require_memory(n_bytes, f"The data in {file}", remedy)


@contextmanager
def reading(name: object, advice: str = "") -> Iterator[None]:
    """Report a reader's failure as a problem with the input called `name`."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # on a damaged file, readers raise every kind of exception
        reason = str(error) or type(error).__name__
        reason = f"{reason.rstrip('.')}. {advice}" if advice else reason
        raise InputError(f"Cannot read {name}: {reason}") from error


def as_utf8(content: bytes) -> bytes:
    """Text as Windows programs save it too, without any byte-order mark."""
    if content.isascii():  # spares an import of 0.1 s
        return content
    from bs4 import UnicodeDammit

    return str(UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup).encode()


def existing_file(path: str | os.PathLike[str]) -> Path:
    file = Path(path).expanduser()
    if file.is_dir():
        raise InputError(f"{file} is a folder. Name the files in it.")
    if not file.exists():
        raise InputError(f"There is no file {file}.")
    note_file(file)
    return file


def open_file(path: str | os.PathLike[str], *, wide: bool = False) -> Any:
    """Return what a file holds: a `Stored` array, an image, or MNE's objects.

    With `wide`, a file's only matrix is taken even if there are vectors beside it.
    """
    if is_array_path(path):
        from foldwise.io.arrays import open_array

        return open_array(path, wide=wide)
    file, name = split_name(path)
    is_folder = file.suffix.lower() in _FOLDER_SUFFIXES and file.expanduser().is_dir()
    file = file.expanduser() if is_folder else existing_file(file)
    note_file(file)
    if name is not None:
        raise InputError(f'{file} has no variables to pick from. Leave out ":{name}".')
    with reading(file, DAMAGED):
        is_nirx = file.suffix.lower() == ".hdr" and file.with_suffix(".wl1").exists()
        if file.name.lower().endswith(IMAGE_SUFFIXES) and not is_nirx:
            import nibabel

            return nibabel.load(file)
        from foldwise.io.recordings import open_recording

        return open_recording(file)


def unknown_format(file: Path) -> InputError:
    known = ", ".join((*ARRAY_SUFFIXES, *TABLE_SUFFIXES, *IMAGE_SUFFIXES, *_RECORDING_SUFFIXES))
    return InputError(
        f"The format of {file} is unknown. These can be read: {known}, and the other recordings "
        "that mne.io.read_raw reads."
    )
