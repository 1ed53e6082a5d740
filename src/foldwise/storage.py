"""Results in netCDF files. docs/results.md describes the format."""

import json
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import xarray as xr

import foldwise
from foldwise.errors import InputError
from foldwise.io.atomic import atomic_path
from foldwise.result import Finding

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
    }
    arrays = dict(result.arrays)
    features = xr.Dataset({name: arrays.pop(name) for name in _FEATURE_ARRAYS if name in arrays})
    attrs = {"foldwise_format": FORMAT_VERSION, "foldwise": json.dumps(description)}
    with atomic_path(Path(path)) as temporary:
        xr.Dataset(arrays, attrs=attrs).to_netcdf(temporary, engine="h5netcdf")
        features.to_netcdf(temporary, mode="a", group="features", engine="h5netcdf")


def load(path: str | PathLike[str]) -> Any:
    """Read a result of any kind that `save` wrote. Nothing in the file is run."""
    file = Path(path).expanduser()
    if not file.is_file():
        raise InputError(f"There is no file {file}.")
    try:
        root = xr.load_dataset(file, engine="h5netcdf")
        version = int(root.attrs["foldwise_format"])
        unknown = f"has format {version}, and this foldwise reads up to {FORMAT_VERSION}"
        if version <= FORMAT_VERSION:
            description = json.loads(root.attrs["foldwise"])
            if description["kind"] in _CLASSES:
                return _rebuild(file, root, description)
            unknown = f'holds a result of kind "{description["kind"]}", new to this foldwise'
    except (OSError, KeyError, ValueError) as error:
        raise InputError(f"{file} is not a foldwise result, or is damaged: {error}") from error
    raise InputError(f"{file} {unknown}. Upgrade it.")


def _rebuild(file: Path, root: xr.Dataset, description: dict[str, Any]) -> Any:
    features = xr.load_dataset(file, group="features", engine="h5netcdf")
    arrays = {str(name): array for part in (root, features) for name, array in part.items()}
    findings = [Finding(**finding) for finding in description["findings"]]
    result_class = getattr(foldwise, _CLASSES[description["kind"]])
    return result_class(arrays, findings, description["settings"])
