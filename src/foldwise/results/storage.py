"""Results in netCDF files. docs/results.md describes the format."""

import json
import math
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import h5netcdf
import numpy as np
import xarray as xr
from xarray.backends import H5NetCDFStore

import foldwise
from foldwise.errors import InputError
from foldwise.findings import Finding
from foldwise.io.atomic import atomic_path, hdf5_file
from foldwise.io.files import existing_file
from foldwise.memory import require_memory

FORMAT_VERSION = 1
# The public class of each kind of result. It has that `kind`, and is made from its `arrays`,
# `findings` and `settings`.
_CLASSES = {
    "audit": "AuditResult",
    "simulation": "Simulation",
    "decoding": "DecodingResult",
    "map": "MapResult",
    "group": "GroupResult",
    "encoding": "EncodingResult",
    "comparison": "ComparisonResult",
    "explanation": "ExplanationResult",
    "checks": "PredictionChecks",
    "rdm": "RdmResult",
}
# These have the input's own axes, whose names could be any, and so get a group of their own.
_FEATURE_ARRAYS = (
    "weights",
    "patterns",
    "covariance_patterns",
    "base_patterns",
    "modified_patterns",
    "regions",
)


def save(result: Any, path: str | PathLike[str]) -> None:
    description = {
        "kind": result.kind,
        "findings": [asdict(finding) for finding in result.findings],
        "settings": result.settings,
        "provenance": result.provenance,
        "arrays": list(result.arrays),
        # Else xarray would turn plain numbers into times, if their unit is "seconds".
        "has_times": any(
            own.dtype.kind in "mM"
            for array in result.arrays.values()
            for own in (array, *array.coords.values())
        ),
    }
    arrays = dict(result.arrays)
    features = xr.Dataset({name: arrays.pop(name) for name in _FEATURE_ARRAYS if name in arrays})
    attrs = {"foldwise_format": FORMAT_VERSION, "foldwise": json.dumps(description)}
    with (
        atomic_path(Path(path).expanduser()) as temporary,
        hdf5_file(temporary) as file,
        h5netcdf.File(file, "w") as root,
    ):
        # Dataset.to_netcdf would import Dask's scheduler, wherever that is installed.
        xr.Dataset(arrays, attrs=attrs).dump_to_store(H5NetCDFStore(root, mode="w"))
        features.dump_to_store(H5NetCDFStore(root.create_group("features"), mode="w"))


def load(path: str | PathLike[str]) -> Any:
    """Read a result of any kind that `save` wrote. Nothing in the file is run."""
    file = existing_file(path)
    try:
        return _rebuild(file, _inspect(file))
    except (InputError, MemoryError, PermissionError):
        raise
    except Exception as error:  # a damaged file can make a reader raise anything
        cause = "it is cut short" if "truncated file" in str(error) else error
        raise InputError(f"{file} is damaged ({cause}). Copy it again, or rerun.") from error


def _inspect(file: Path) -> dict[str, Any]:
    """The file's description, once its header shows that it can be read."""
    import h5py

    from foldwise.io.hdf5 import datasets

    foreign = f"{file} is not a foldwise result. Give the result.nc that an analysis wrote."
    if not h5py.is_hdf5(file):
        raise InputError(foreign)
    with h5py.File(file, "r") as root:
        if "foldwise_format" not in root.attrs:
            raise InputError(foreign)
        if (version := np.asarray(root.attrs["foldwise_format"], int).item()) > FORMAT_VERSION:
            raise InputError(
                f"{file} has format {version}, and this foldwise reads up to {FORMAT_VERSION}. "
                "Upgrade it."
            )
        description: dict[str, Any] = json.loads(root.attrs["foldwise"])
        if (kind := description["kind"]) not in _CLASSES:
            raise InputError(
                f'{file} holds a result of kind "{kind}", new to this foldwise. Upgrade it.'
            )
        variables = list(datasets(root))
        size = sum(math.prod(own.shape) * own.dtype.itemsize for own in variables)
        require_memory(size, f"The arrays of {file}", "It is damaged, or needs a larger machine.")
        for own in variables:
            # A bare axis stores no values, and compressed ones take less than their size.
            is_whole = own.compression or own.id.get_storage_size() >= own.nbytes
            if not is_whole and not own.is_scale:
                raise ValueError(f"{own.name} has fewer values than its header claims")
    return description


def _rebuild(file: Path, description: dict[str, Any]) -> Any:
    options: Any = {"engine": "h5netcdf", "decode_times": description.get("has_times", False)}
    parts = (xr.load_dataset(file, group=group, **options) for group in (None, "features"))
    found = {str(name): array for part in parts for name, array in part.items()}
    if missing := [name for name in description["arrays"] if name not in found]:
        raise ValueError(f"it lacks {', '.join(missing)}")
    arrays = {name: found[name] for name in description["arrays"]}
    findings = [Finding(**finding) for finding in description["findings"]]
    result_class = getattr(foldwise, _CLASSES[description["kind"]])
    result = result_class(arrays, findings, description["settings"])
    result.provenance |= description["provenance"]
    return result
