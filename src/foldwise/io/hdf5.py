"""HDF5 files that hold their own data, and no more than fits in memory."""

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


def screen(file: Path) -> None:
    """Check a whole file before another library reads it."""
    with h5py.File(file, "r") as root:
        names: list[bytes] = []
        root.id.links.visit(names.append)
        items = (member(root, name.decode()) for name in names)
        require_room(sum(i.nbytes for i in items if isinstance(i, h5py.Dataset)), file)


def _elsewhere(item: Any, name: str) -> InputError:
    return InputError(
        f'"{name}" in {item.file.filename} is a link to data elsewhere, and links are never '
        "followed. Save the data themselves in the file."
    )
