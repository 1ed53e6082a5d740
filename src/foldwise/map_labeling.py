"""From the core's result to a `MapResult` with named axes."""

from dataclasses import replace
from typing import Any, cast

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from foldwise.corrections import inference_arrays, inference_settings
from foldwise.labeling import (
    Request,
    fold_axis,
    fold_roles,
    linear_arrays,
    output_axis,
    read_findings,
    read_settings,
    sample_axis,
)
from foldwise.layout import Layout, storable
from foldwise.map_result import MapResult
from foldwise.options import NEGATED
from foldwise.over.cover import Cover


def label_map(core: Any, request: Request, cover: Cover, correction: Any) -> MapResult:
    names = request.metric_names or [core.metrics[0].metric.name]
    layout = cover.cells
    present = np.ones(layout.shape, bool) if layout.mask is None else layout.mask
    cells = replace(layout, mask=None).label(present.ravel())

    def label(values: NDArray[Any], leading: dict[str, Any]) -> xr.DataArray:
        if layout.mask is not None:
            coords = {name: storable(labels) for name, labels in leading.items()}
            return xr.DataArray(values, dims=[*leading, "cell"], coords=coords)
        if leading:
            return layout.label(values, leading)
        return cells.copy(deep=False, data=values.reshape(layout.shape))

    arrays = {"cells": cells, "fold_roles": fold_roles(core, request)}
    folds = fold_axis(core)
    metrics = {"metric": names} if request.several_metrics else {}
    each = [_metric_values(metric, name) for metric, name in zip(core.metrics, names, strict=True)]
    for name in each[0]:
        values = np.stack([own[name] for own in each]) if metrics else each[0][name]
        if name == "chance":
            arrays[name] = xr.DataArray(values, dims=list(metrics), coords=metrics)
        elif name == "fold_scores":
            arrays[name] = label(values, metrics | folds)
        elif name != "null":
            arrays[name] = label(values, metrics)
        elif request.keep_null:
            arrays[name] = label(values, metrics | {"permutation": np.arange(values.shape[-2]) + 1})
    if len(request.model.settings) > 1:
        tuned = np.asarray(request.model.settings, float)[core.settings]
        if not cover.generalize:
            arrays["tuned"] = label(np.where(np.isnan(each[0]["score"]), np.nan, tuned), folds)
        else:
            arrays["tuned"] = _only(layout, "train_time").label(tuned, folds)
    if core.outputs.size:
        samples, outputs = sample_axis(core, request), output_axis(request)
        values = core.outputs.reshape(len(core.tested), *[-1] * len(outputs), layout.n_features)
        name = "predictions" if request.study.classes is None else "decision_values"
        arrays[name] = label(values, samples | outputs)
        if request.study.classes is not None:
            arrays["predicted_classes"] = label(core.predicted_classes.astype(np.int16), samples)
    arrays |= linear_arrays(core, request)
    if cover.links is not None:
        arrays["links"] = xr.DataArray(cover.links, dims=["link", "end"])
    if cover.regions is not None:
        arrays["regions"] = replace(request.data.layout, mask=None).label(cover.regions.ravel())

    settings = read_settings(core, request, names) | {"over": cover.description}
    settings |= inference_settings(correction, core.metrics[0].inference)
    if names[0] == NEGATED and settings.get("cluster_threshold"):
        settings["cluster_threshold"] *= -1
    sizes = np.diff(cover.lists.starts)
    settings["neighborhood_sizes"] = [int(sizes.min()), int(sizes.max())]
    return MapResult(arrays, read_findings(core), settings)


def _only(layout: Layout, axis: str) -> Layout:
    return replace(layout, axes={axis: layout.axes[axis]})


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
