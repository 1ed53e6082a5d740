"""HDF5 files that hold their own data, and no more than fits in memory."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py

from foldwise.errors import InputError
from foldwise.io.files import require_room


def member(group: Any, name: str) -> Any:
    """Open an item of a group, unless that would open another file."""
    if not isinstance(group.get(name, getlink=True), h5py.HardLink):
        raise _elsewhere(group, name)
    return own(group[name])


def own(item: Any) -> Any:
    if isinstance(item, h5py.Dataset) and (item.is_virtual or item.external):
        raise _elsewhere(item, item.name)
    return item


def datasets(group: Any) -> Iterator[Any]:
    for item in (member(group, name) for name in group):
        yield from [item] if isinstance(item, h5py.Dataset) else datasets(item)


def screen(file: Path) -> None:
    """Check a whole file before another library reads it."""
    with h5py.File(file, "r") as root:
        require_room(sum(item.nbytes for item in datasets(root)), file)


def _elsewhere(item: Any, name: str) -> InputError:
    """The bytes of any other file of the reader's could end up in a report."""
    return InputError(
        f'"{name}" points outside {item.file.filename}, and links are never followed. Save the '
        "data themselves in the file."
    )
