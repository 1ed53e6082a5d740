"""From the options of a map to the library's `over` and `correction`."""

from pathlib import Path
from typing import Any, Literal

import foldwise as fw
from foldwise.cli.options import UsageError, flag, given, one_or_all
from foldwise.errors import InputError

Kind = Literal[
    "time",
    "time-by-time",
    "channel",
    "frequency",
    "time-frequency",
    "windows",
    "searchlight",
    "atlas",
]
Correction = Literal["max", "cluster", "tfce", "fdr"]

_WINDOWED = ("time", "time-by-time", "time-frequency", "windows")
# The kinds of map that each option is for.
_KINDS = {
    **dict.fromkeys(("window", "step"), _WINDOWED),
    **dict.fromkeys(("radius", "n_neighbors", "centers", "mesh"), ("searchlight",)),
    **dict.fromkeys(("atlas", "atlas_names"), ("atlas",)),
}


def build_over(kinds: list[Kind] | None, **options: Any) -> Any:
    options = given(over=kinds, **options)
    kinds = options.pop("over", [])
    for name in options:
        if not set(kinds) & set(_KINDS[name]):
            raise UsageError(f"{flag(name)} needs --over {' or '.join(_KINDS[name][:2])}.")
    return one_or_all([entry for kind in kinds for entry in _entries(kind, options)]) or None


def build_correction(name: Correction | None, cluster_threshold: float | None) -> Any:
    if cluster_threshold is None:
        return name
    if name not in (None, "cluster"):
        raise UsageError("--cluster-threshold needs --correction cluster.")
    return fw.Cluster(cluster_threshold)


def _entries(kind: Kind, options: dict[str, Any]) -> list[Any]:
    if kind == "searchlight":
        if ("radius" in options) == ("n_neighbors" in options):
            raise UsageError(
                "--over searchlight needs either --radius MM or, for sensors, --n-neighbors N."
            )
        return [fw.Searchlight(**{k: v for k, v in options.items() if kind in _KINDS[k]})]
    if kind == "atlas":
        if "atlas" not in options:
            raise UsageError("--over atlas needs --atlas FILE, an image of numbered regions.")
        names = _region_names(options["atlas_names"]) if "atlas_names" in options else None
        return [fw.Atlas(options["atlas"], names=names)]
    if kind in _WINDOWED and "window" in options:
        windows = fw.Windows(
            options["window"], options.get("step"), generalize=kind == "time-by-time"
        )
        return ["frequency", windows] if kind == "time-frequency" else [windows]
    if kind == "windows" or (kind in _WINDOWED and "step" in options):
        raise UsageError("Windows need a width: add --window SECONDS.")
    return [kind]


def _region_names(path: Path) -> dict[int, str]:
    """As in a BIDS dseg.tsv: the numbers come first, then the names."""
    table = fw.io.read_table(path)
    if table.shape[1] < 2 or table.dtypes.iloc[0].kind not in "iuf" or table.iloc[:, 0].hasnans:
        raise InputError(
            f"{path} must start with a column of the regions' numbers, then one of their names."
        )
    return dict(zip(table.iloc[:, 0], map(str, table.iloc[:, 1]), strict=True))
