"""The values of an image, read so that a mask saves memory and a damaged file is noticed."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foldwise.errors import InputError
from foldwise.io.files import is_path, reading
from foldwise.layout import Layout
from foldwise.memory import require_memory

_BEST_DEFLATION = 1032  # gzip cannot do better
_BATCH = 2**21  # values


def name_of(image: Any) -> str:
    return str(image.get_filename() or "the image")


def refuse_false_header(image: Any) -> None:
    """Raise if the header claims more than the file can hold."""
    if min(image.shape, default=0) < 1 or _type_of(image).kind not in "biuf":
        raise InputError(
            f"Cannot read {name_of(image)}: it has shape {image.shape} and type "
            f"{_type_of(image)}, where real numbers are needed."
        )
    if (file := _file_of(image)) is None or file.suffix.lower() in (".bz2", ".zst"):
        return
    claimed = math.prod(map(int, image.shape)) * _type_of(image).itemsize
    size = file.stat().st_size
    room = size * _BEST_DEFLATION if file.suffix.lower() in (".gz", ".mgz") else size
    if claimed > room:
        raise InputError(
            f"Cannot read {file}: its header claims {' x '.join(map(str, image.shape))} values, "
            f"which would take {_size(claimed)}, but the file has {_size(size)}. It is cut short "
            "or damaged. Copy it again."
        )


def _size(n_bytes: int) -> str:
    return f"{n_bytes / 1e9:,.1f} GB" if n_bytes >= 1e9 else f"{n_bytes:,} bytes"


def _type_of(image: Any) -> Any:
    return getattr(image.dataobj, "dtype", image.get_data_dtype())


def _file_of(image: Any) -> Path | None:
    file = getattr(image.dataobj, "file_like", None)
    return Path(str(file)) if is_path(file) else None


def all_values(image: Any) -> NDArray[Any]:
    refuse_false_header(image)
    _require_room(image, math.prod(map(int, image.shape)), 8)
    with reading(name_of(image)):
        batches = list(_batches(image, math.prod(image.shape[:-1])))
        return (batches[0] if len(batches) == 1 else np.concatenate(batches)).T.reshape(
            image.shape, order="F"
        )


def masked_values(image: Any, layout: Layout) -> NDArray[Any]:
    """(n_samples, n_features), reading the memory in the order in which it lies."""
    n_samples, stored_type = math.prod(image.shape[3:]), _type_of(image)
    small = stored_type.kind in "iu" and stored_type.itemsize <= 2
    scaled = getattr(image.dataobj, "slope", 1) != 1 or getattr(image.dataobj, "inter", 0) != 0
    single = small or (stored_type.kind == "f" and stored_type.itemsize == 4)
    dtype = np.dtype(np.float32 if small or (single and not scaled) else np.float64)
    _require_room(image, n_samples * layout.n_features, dtype.itemsize)
    if isinstance(image.dataobj, np.ndarray) and image.dataobj.flags.c_contiguous:
        series = image.dataobj.reshape(-1, n_samples)
        whole = layout.n_features == len(series)
        return (series if whole else series.take(layout.places, axis=0)).T.astype(dtype, copy=False)
    # A volume is read in its own order, and put in the features' order once it is in the cache.
    place = np.unravel_index(layout.places, layout.shape)
    stored, order = np.unique(
        np.ravel_multi_index(place, layout.shape, order="F"), return_inverse=True
    )
    values = np.empty((n_samples, len(stored)), dtype)
    with reading(name_of(image)):
        volumes = (own for batch in _batches(image, math.prod(layout.shape)) for own in batch)
        for row, volume in zip(values, volumes, strict=True):
            row[:] = volume.take(stored).take(order)
    return values


def _require_room(image: Any, count: int, item_size: int) -> None:
    remedy = "Give a mask, or fewer volumes."
    require_memory(count * item_size, f"The values of {name_of(image)}", remedy)


def _batches(image: Any, size: int) -> Iterator[NDArray[Any]]:
    """The values in Fortran order, as rows of `size`."""
    from nibabel.arrayproxy import ArrayProxy
    from nibabel.openers import ImageOpener

    proxy, file = image.dataobj, _file_of(image)
    if file is None or type(proxy) is not ArrayProxy:
        yield np.asarray(proxy).reshape((size, -1), order="F").T
        return
    count, step = math.prod(image.shape) // size, max(1, _BATCH // size)
    with ImageOpener(str(file)) as stream:
        spec = ((size, count), proxy.dtype, proxy.offset, proxy.slope, proxy.inter)
        opened: Any = ArrayProxy(stream, spec, mmap=False)  # type: ignore[no-untyped-call]
        for start in range(0, count, step):
            yield opened[:, start : start + step].T
        while stream.read(_BATCH):  # gzip compares its checksum at the end
            pass
