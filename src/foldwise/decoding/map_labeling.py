"""From the core's result to a `MapResult` with named axes."""

from dataclasses import replace
from typing import Any, cast

import numpy as np
import xarray as xr

from foldwise.decoding.labeling import (
    Request,
    fold_axis,
    fold_roles,
    linear_arrays,
    output_axis,
    read_findings,
    read_settings,
    sample_axis,
)
from foldwise.decoding.map_result import MapResult
from foldwise.design.options import NEGATED
from foldwise.io.meshes import read_geometry
from foldwise.over.corrections import inference_arrays, inference_settings
from foldwise.over.cover import Cover
from foldwise.results.labels import CellLabeler, labeled_array


def label_map(core: Any, request: Request, cover: Cover, correction: Any) -> MapResult:
    names = request.metric_names or [core.metrics[0].metric.name]
    label = CellLabeler(cover.cells)
    arrays = {
        **_scores(core, request, names, label),
        **_held_out(core, request, label),
        **_linear(core, request),
        "fold_roles": fold_roles(core, request),
        "cells": label.cells(),
    }
    if len(request.model.settings) > 1:
        arrays["tuned"] = _tuned(core, request, cover)
    if cover.links is not None:
        arrays["links"] = xr.DataArray(cover.links, dims=["link", "end"])
    if cover.regions is not None:
        arrays["regions"] = replace(request.data.layout, mask=None).label(cover.regions.ravel())
    sample = request.data.layout
    if (mesh := sample.mesh if cover.cells.mesh is None else cover.cells.mesh) is not None:
        arrays |= mesh_arrays(mesh, sample.shape[0])

    settings = read_settings(core, request, names) | {"over": cover.description}
    settings |= inference_settings(correction, core.metrics[0].inference)
    if names[0] == NEGATED and settings.get("cluster_threshold"):
        settings["cluster_threshold"] *= -1
    sizes = np.diff(cover.lists.starts)
    settings["neighborhood_sizes"] = [int(sizes.min()), int(sizes.max())]
    return MapResult(arrays, read_findings(core, request), settings)


def mesh_arrays(mesh: Any, n_vertices: int) -> dict[str, xr.DataArray]:
    points, triangles = read_geometry(mesh, n_vertices)
    return {
        "mesh_points": xr.DataArray(points.astype(np.float32), dims=["point", "coordinate"]),
        "mesh_triangles": xr.DataArray(triangles.astype(np.int32), dims=["triangle", "corner"]),
    }


def _linear(core: Any, request: Request) -> dict[str, xr.DataArray]:
    arrays = linear_arrays(core, request)
    if arrays:
        weights = arrays["weights"]
        values = request.data.layout.unflatten(np.array(core.linear.covariances))
        arrays["covariance_patterns"] = weights.copy(deep=False, data=values.reshape(weights.shape))
    return arrays


def _scores(
    core: Any, request: Request, names: list[str], label: CellLabeler
) -> dict[str, xr.DataArray]:
    each = [_metric_values(metric, name) for metric, name in zip(core.metrics, names, strict=True)]
    metrics = {"metric": names} if request.several_metrics else {}
    values = (
        {name: np.stack([own[name] for own in each]) for name in each[0]} if metrics else each[0]
    )
    chance, fold_scores, null = (values.pop(name) for name in ("chance", "fold_scores", "null"))
    arrays = {name: label(own, metrics) for name, own in values.items()}
    arrays["chance"] = labeled_array(chance, metrics)
    arrays["fold_scores"] = label(fold_scores, metrics | fold_axis(core))
    if request.keep_null:
        arrays["null"] = label(null, metrics | {"permutation": np.arange(null.shape[-2]) + 1})
    return arrays


def _metric_values(metric: Any, name: str) -> dict[str, Any]:
    values: dict[str, Any] = {
        "score": np.array(metric.score),
        "chance": metric.chance,
        "fold_scores": np.array(metric.fold_scores),
        "null": metric.null,  # a view, as it may be huge
        **inference_arrays(metric.inference, cast(Any, np.asarray)),
    }
    if name == NEGATED:
        values["null_low"], values["null_high"] = values["null_high"], values["null_low"]
        signed = ("score", "chance", "fold_scores", "null", "null_mean", "null_low", "null_high")
        values |= {field: -values[field] for field in signed}
    return values


def _held_out(core: Any, request: Request, label: CellLabeler) -> dict[str, xr.DataArray]:
    if core.outputs.size == 0:
        return {}
    samples, axis = sample_axis(core, request), output_axis(request)
    shape = (len(core.outputs), *map(len, axis.values()), -1)
    outputs = label(np.array(core.outputs).reshape(shape), samples | axis)
    if request.study.classes is None:
        return {"predictions": outputs}
    classes = label(core.predicted_classes.astype(np.int16), samples)
    return {"decision_values": outputs, "predicted_classes": classes}


def _tuned(core: Any, request: Request, cover: Cover) -> xr.DataArray:
    layout, undefined = cover.cells, np.isnan(core.metrics[0].score)
    if cover.generalize:
        undefined = undefined.reshape(layout.shape).all(axis=1)
        layout = replace(layout, axes={"train_time": layout.axes["train_time"]})
    chosen = np.asarray(request.model.settings, float)[core.settings]
    return CellLabeler(layout)(np.where(undefined, np.nan, chosen), fold_axis(core))
