"""Results in netCDF files. docs/results.md describes the format."""

import json
from dataclasses import asdict
from os import PathLike
from pathlib import Path

import xarray as xr

from foldwise.errors import InputError
from foldwise.io.atomic import atomic_path
from foldwise.result import DecodingResult, Finding

FORMAT_VERSION = 1
# These have the input's own axes, whose names could be any, and so get a group of their own.
_FEATURE_ARRAYS = ("weights", "patterns")


def save(result: DecodingResult, path: str | PathLike[str]) -> None:
    description = {
        "kind": "decoding",
        "findings": [asdict(finding) for finding in result.findings],
        "settings": result.settings,
    }
    arrays = dict(result.arrays)
    features = xr.Dataset({name: arrays.pop(name) for name in _FEATURE_ARRAYS if name in arrays})
    attrs = {"foldwise_format": FORMAT_VERSION, "foldwise": json.dumps(description)}
    with atomic_path(Path(path)) as temporary:
        xr.Dataset(arrays, attrs=attrs).to_netcdf(temporary, engine="h5netcdf")
        features.to_netcdf(temporary, mode="a", group="features", engine="h5netcdf")


def load(path: str | PathLike[str]) -> DecodingResult:
    """Read a result that `save` wrote. Nothing in the file is run."""
    file = Path(path).expanduser()
    if not file.is_file():
        raise InputError(f"There is no file {file}.")
    try:
        root = xr.load_dataset(file, engine="h5netcdf")
        version = int(root.attrs["foldwise_format"])
        if version <= FORMAT_VERSION:
            description = json.loads(root.attrs["foldwise"])
            features = xr.load_dataset(file, group="features", engine="h5netcdf")
            arrays = {str(name): array for part in (root, features) for name, array in part.items()}
            findings = [Finding(**finding) for finding in description["findings"]]
            return DecodingResult(arrays, findings, description["settings"])
    except (OSError, KeyError, ValueError) as error:
        raise InputError(f"{file} is not a foldwise result, or is damaged: {error}") from error
    raise InputError(
        f"{file} has format {version}, and this foldwise reads up to {FORMAT_VERSION}. Upgrade it."
    )
