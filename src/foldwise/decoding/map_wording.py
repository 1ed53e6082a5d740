"""A map in a few figures, and in words."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from foldwise.decoding import wording
from foldwise.layout import VOLUME_AXES, millimeters_per_unit
from foldwise.results.words import (
    LESS_IS_BETTER,
    LEVEL,
    counted,
    listed,
    metric_name,
    metric_title,
    number,
    too_few,
)

if TYPE_CHECKING:
    from foldwise.decoding.map_result import MapResult

_CLUSTERS_SHOWN = 5
_CHAINS = ("time", "train_time", "test_time", "frequency")
_CELL_NAMES: dict[tuple[str, ...], str] = {
    VOLUME_AXES: "voxels",
    ("vertex",): "vertices",
    ("grayordinate",): "grayordinates",
    ("time",): "time points",
    ("channel",): "channels",
    ("region",): "regions",
}
CORRECTIONS = {
    "max": "family-wise, by the maximum over the map",
    "cluster": "family-wise, by the mass of clusters, whose borders it does not test",
    "tfce": "family-wise, by threshold-free cluster enhancement",
    "fdr": "false discovery rate",
}


def figures(result: MapResult, metric: int) -> dict[str, Any]:
    """The peak was picked for its score, so only a corrected p-value may stand beside it."""
    score, corrected = (_values(result, name, metric) for name in ("score", "p_corrected"))
    defined, tested = np.flatnonzero(~np.isnan(score)), corrected[~np.isnan(corrected)]
    peak = _best_first(result, metric, defined)[:1]
    return {
        "score": float(score[peak[0]]) if len(peak) else math.nan,
        "chance": float(_values(result, "chance", metric)[0]),
        "p_value": float(tested.min()) if len(tested) else math.nan,
        "peak": _places(result, peak)[0] if len(peak) else None,
        "n_cells": len(score),
        "n_undefined": len(score) - len(defined),
        "n_significant": int(np.count_nonzero(tested <= LEVEL)) if len(tested) else None,
    }


def clusters(result: MapResult, metric: int) -> list[dict[str, Any]]:
    """Each cluster's figures and the place of its peak, heaviest first."""
    cluster, mass, corrected, score = (
        _values(result, name, metric)
        for name in ("cluster", "cluster_mass", "p_corrected", "score")
    )
    members = _best_first(result, metric, np.flatnonzero(cluster > 0))
    _, firsts, sizes = np.unique(cluster[members], return_index=True, return_counts=True)
    peaks = members[firsts]
    return [
        {
            "cluster": int(cluster[peak]),
            "n_cells": int(size),
            "mass": float(mass[peak]),
            "p_corrected": float(corrected[peak]),
            "score": float(score[peak]),
            **place,
        }
        for peak, size, place in zip(peaks, sizes, _places(result, peaks), strict=True)
    ]


def verdict(result: MapResult) -> str:
    """By the first metric."""
    target, controlled = wording.subject(result.settings)
    if figures(result, 0)["n_significant"] is None:
        return f"The map was not tested, so it does not show where {target} can be decoded"
    if where := significant_part(result):
        return f"These data predict {target} {where}{controlled}"
    if too_few(result.settings):
        return f"There were too few relabellings to show where {target} can be decoded"
    return f"There is no evidence that these data predict {target} anywhere in the map{controlled}"


def significant_part(result: MapResult) -> str:
    """Where the first metric is significant, or nothing."""
    own = figures(result, 0)
    if not own["n_significant"]:
        return ""
    noun = _CELL_NAMES.get(tuple(map(str, result.cells.dims)), "cells")
    where = f"{own['n_significant']:,} of {own['n_cells']:,} {noun}"
    if "cluster" in result.arrays:
        count = sum(row["p_corrected"] <= LEVEL for row in clusters(result, 0))
        where = f"{counted(count, 'cluster')} covering {where}"
    return f"in {where} (corrected)"


def answers(result: MapResult) -> list[str]:
    """A few sentences for each metric."""
    lines = []
    for k, (metric, own) in enumerate(result.figures().items()):
        if own["peak"] is None:
            lines.append(f"{metric_title(metric)} is undefined in every cell")
            continue
        lines.append(
            f"{metric_title(metric)} is best at {_place_text(result, own['peak'])}: "
            f"{number(own['score'])} (chance {number(own['chance'])})"
        )
        if own["n_significant"] == 0:
            lines.append(f"No cell is significant; the least corrected p is {own['p_value']:.3g}")
        elif own["n_significant"]:
            lines += _significant(result, k, own)
        if own["n_undefined"]:
            lines.append(f"{own['n_undefined']} of {own['n_cells']} cells are undefined (NaN)")
    return lines


def methods(result: MapResult) -> dict[str, str]:
    settings = result.settings
    sizes = " to ".join(map(str, dict.fromkeys(settings["neighborhood_sizes"])))
    cells = f"cells: {int(result.cells.sum())}; features in each: {sizes}"
    steps = {"Map": f"{settings['over']}; {cells}", **wording.methods(result)}
    if settings["n_permutations"]:
        steps["Correction"] = CORRECTIONS[settings["correction"]]
        if (threshold := settings.get("cluster_threshold")) is not None:
            first = metric_title(settings["metrics"][0])
            steps["Correction"] += f"; clusters form beyond {number(threshold)} ({first})"
    return steps


def tables(result: MapResult) -> dict[str, pd.DataFrame]:
    """The heaviest clusters, and the cells of a map that is a list of places."""
    found = {}
    if "cluster" in result.arrays:
        rows = clusters(result, 0)
        n_shown = max(_CLUSTERS_SHOWN, sum(row["p_corrected"] <= LEVEL for row in rows))
        headings = {"cluster": "Cluster", "n_cells": "Cells", "mass": "Mass"}
        headings |= {"p_corrected": "Corrected p", "score": "Best score"}
        first = metric_name(result.settings["metrics"][0])
        found[f"The heaviest clusters ({first})"] = pd.DataFrame(
            {title: row[name] for name, title in headings.items()}
            | {"At": _place_text(result, row)}
            for row in rows[:n_shown]
        )
    is_list = result.cells.ndim == 1 and result.cells.dims[0] not in _CHAINS
    if is_list and result.cell_table is not None:
        found["Cells"] = result.cell_table.filter(
            regex="^(score|p_value|.*corrected|.*prevalence)$"
        )
    return found


def _values(result: MapResult, name: str, metric: int) -> NDArray[np.float64]:
    """One metric's value in each cell."""
    values: NDArray[np.float64] = result.arrays[name].to_numpy()
    return values.reshape(len(result.settings["metrics"]), -1)[metric, :]


def _best_first(result: MapResult, metric: int, cells: NDArray[np.intp]) -> NDArray[np.intp]:
    sign = 1 if result.settings["metrics"][metric] in LESS_IS_BETTER else -1
    return cells[np.argsort(sign * _values(result, "score", metric)[cells], kind="stable")]


def _positions(result: MapResult, cells: NDArray[np.intp]) -> dict[str, NDArray[np.intp]]:
    """Where these cells are on each axis."""
    present = result.cells
    positions = np.unravel_index(np.flatnonzero(present.to_numpy())[cells], present.shape)
    return dict(zip(map(str, present.dims), positions, strict=True))


def _labels(result: MapResult, axis: str, positions: NDArray[np.intp]) -> Any:
    """As JSON can hold them."""
    labels = result.cells[axis].to_numpy()[positions]
    return (labels if labels.dtype.kind in "fiub" else labels.astype(str)).tolist()


def _places(result: MapResult, cells: NDArray[np.intp]) -> list[dict[str, Any]]:
    labels = {axis: _labels(result, axis, at) for axis, at in _positions(result, cells).items()}
    return [dict(zip(labels, place, strict=True)) for place in zip(*labels.values(), strict=True)]


def range_text(axis: xr.DataArray, *ends: Any) -> str:
    texts = (f"{round(end, 9):z.4g}" if isinstance(end, float) else str(end) for end in ends)
    return f"{' to '.join(dict.fromkeys(texts))} {axis.attrs.get('units', '')}".strip()


def _place_text(result: MapResult, place: dict[str, Any]) -> str:
    cells = result.cells
    if cells.dims == VOLUME_AXES and "affine" in cells.attrs:
        voxel = tuple(cells.get_index(axis).get_loc(place[axis]) for axis in VOLUME_AXES)
        point = np.reshape(cells.attrs["affine"], (4, 4))[:3] @ [*voxel, 1]
        point *= millimeters_per_unit(cells.attrs)
        return f"voxel {voxel}, ({', '.join(f'{x:z.0f}' for x in point)}) mm"
    return ", ".join(
        f"{axis.replace('_', ' ')} {range_text(cells[axis], place[axis])}"
        for axis in map(str, cells.dims)
    )


def _extent(result: MapResult, cells: NDArray[np.intp]) -> list[str]:
    """Where the cells lie on each axis whose labels mean something to a reader."""
    parts = []
    for axis, positions in _positions(result, cells).items():
        marked = np.unique(positions)
        if axis in _CHAINS:
            runs = np.split(marked, np.flatnonzero(np.diff(marked) > 1) + 1)
            spans = [
                range_text(result.cells[axis], *_labels(result, axis, run[[0, -1]])) for run in runs
            ]
            parts.append(f"{axis.replace('_', ' ')} {listed(spans)}")
        elif axis not in (*VOLUME_AXES, "vertex", "grayordinate"):
            parts.append(f"{axis} {listed(list(map(str, _labels(result, axis, marked))))}")
    return parts


def _significant(result: MapResult, metric: int, own: dict[str, Any]) -> list[str]:
    count = (
        f"Significant at corrected p ≤ {LEVEL}: {own['n_significant']} of {own['n_cells']} cells"
    )
    if "cluster" not in result.arrays:
        cells = np.flatnonzero(_values(result, "p_corrected", metric) <= LEVEL)
        return ["; ".join([count, f"least p = {own['p_value']:.3g}", *_extent(result, cells)])]
    found = [row for row in clusters(result, metric) if row["p_corrected"] <= LEVEL]
    lines = [count]
    for row in found[:_CLUSTERS_SHOWN]:
        cells = np.flatnonzero(_values(result, "cluster", metric) == row["cluster"])
        where = _extent(result, cells) or [f"best at {_place_text(result, row)}"]
        start = f"Cluster {row['cluster']}: size {row['n_cells']}, p = {row['p_corrected']:.3g}"
        lines.append("; ".join([start, *where]))
    if len(found) > _CLUSTERS_SHOWN:
        lines.append(f"and {len(found) - _CLUSTERS_SHOWN} more in .clusters")
    return lines
