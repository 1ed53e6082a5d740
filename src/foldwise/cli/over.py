"""From the options of a map to the library's `over` and `correction`."""

from pathlib import Path
from typing import Any

import foldwise as fw
from foldwise.cli.option import Option, UsageError, flag, one_or_all, take
from foldwise.errors import InputError

CELLS = (
    Option(
        "--over KIND...",
        "Make a map, with an analysis in each cell. Kinds are crossed, as in searchlight time.",
        (
            "time",
            "time-by-time",
            "channel",
            "frequency",
            "time-frequency",
            "windows",
            "searchlight",
            "atlas",
        ),
    ),
    Option(
        "--window X", "The width of windows of time: in seconds, or an array's time points.", float
    ),
    Option("--step X", "The step between windows; by default one time point.", float),
    Option("--radius MM", "The searchlight's radius in millimetres.", float),
    Option("--n-neighbors N", "Instead of a radius: each sensor with its N nearest.", int),
    Option("--centers FILE...", "A mask of the places that the searchlight scores.", Path),
    Option("--mesh FILE...", "The surface that a searchlight follows, or both hemispheres.", Path),
    Option("--atlas FILE...", "An image of numbered regions, or one for each hemisphere.", Path),
    Option("--atlas-names FILE", "A table of the regions' numbers and names.", Path),
)
CORRECTION = (
    Option(
        "--correction NAME",
        "How p-values allow for the many cells; by default max.",
        ("max", "cluster", "tfce", "fdr"),
    ),
    Option(
        "--cluster-threshold X", "The score, or a group's t, beyond which clusters form.", float
    ),
)

_WINDOWED = ("time", "time-by-time", "time-frequency", "windows")
# The kinds of map that each option is for.
_KINDS = {
    **dict.fromkeys(("window", "step"), _WINDOWED),
    **dict.fromkeys(("radius", "n_neighbors", "centers", "mesh"), ("searchlight",)),
    **dict.fromkeys(("atlas", "atlas_names"), ("atlas",)),
}


def with_cells(data: list[Path], options: dict[str, Any]) -> dict[str, Any]:
    """The options, with those of a map's cells made into `over`."""
    options = dict(options)
    own = take(options, CELLS)
    kinds = own.pop("over", [])
    for name in own:
        if not set(kinds) & set(_KINDS[name]):
            raise UsageError(f"{flag(name)} needs --over {' or '.join(_KINDS[name][:2])}.")
    if "searchlight" in kinds and data[0].suffix.lower() == ".gii" and "mesh" not in own:
        raise UsageError("A searchlight on a surface needs --mesh FILE to measure distances on.")
    if kinds:
        options["over"] = one_or_all([entry for kind in kinds for entry in _entries(kind, own)])
    return options


def with_correction(options: dict[str, Any]) -> dict[str, Any]:
    """The options, with a cluster threshold made part of `correction`."""
    options = dict(options)
    if "cluster_threshold" in options:
        if options.get("correction", "cluster") != "cluster":
            raise UsageError("--cluster-threshold needs --correction cluster.")
        options["correction"] = fw.Cluster(options.pop("cluster_threshold"))
    return options


def _entries(kind: str, options: dict[str, Any]) -> list[Any]:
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
    """From the columns index and name of a BIDS dseg.tsv, or else the first of numbers and text."""
    from foldwise.io.columns import find_name

    table = fw.io.read_table(path)
    found = [
        find_name(heading, table.columns) or next(iter(columns), None)
        for heading, columns in (
            ("index", table.select_dtypes("number")),
            ("name", table.select_dtypes(exclude="number")),
        )
    ]
    if None in found or table[found[0]].dtype.kind not in "iuf" or table[found[0]].hasnans:
        raise InputError(f"{path} must have a column of the regions' numbers and one of names.")
    named = table[found].dropna().drop_duplicates()
    if len(twice := named[found[0]][named[found[0]].duplicated()]):
        raise InputError(f"{path} has two names for region {twice.iloc[0]:g}. Remove one.")
    return dict(zip(named[found[0]], map(str, named[found[1]]), strict=True))
