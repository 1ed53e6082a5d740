"""The figures of one participant's map."""

from collections.abc import Callable
from functools import partial
from typing import Any

import xarray as xr
from matplotlib.figure import Figure, FigureBase

from foldwise.arguments import choose
from foldwise.decoding.map_result import MapResult
from foldwise.errors import InputError
from foldwise.io.exports import is_volume_map
from foldwise.plot.field import Field, Size, is_ordered
from foldwise.plot.fields import draw_at_peaks, draw_field, painted, stack
from foldwise.plot.topographies import scalp_sites
from foldwise.results.base import Drawing
from foldwise.results.words import LESS_IS_BETTER, LEVEL, metric_title

_OUTPUT_AXES = ("class", "pair", "target")
_MOST_OUTPUTS = 8
_CAVEATS = {
    "cluster": " A cluster shows that there is an effect, but not where it begins or ends.",
    "tfce": " A marked cell shows an effect in or around it.",
}


def map_drawings(result: MapResult) -> dict[str, Drawing]:
    def fields(metric: str | None) -> list[Field]:
        names = {name: name for name in result.settings["metrics"]}
        chosen = names if metric is None else [choose("metric", metric, names)]
        return [score_field(result, name) for name in chosen]

    drawings = field_drawings(result, "score", "The score in each cell", fields)
    if result.covariance_patterns is not None:
        caption = "Patterns: the covariance of each feature with the output of its cell's model"
        caption += ", at the peaks." if _on_scalp(result.covariance_patterns) else "."
        if _outputs(result.covariance_patterns)[_MOST_OUTPUTS:]:
            caption += f" These are the first {_MOST_OUTPUTS} outputs."
        drawings["patterns"] = Drawing(
            f"{caption} They are not tested.", partial(_draw_patterns, result)
        )
    return drawings


def score_field(result: MapResult, metric: str) -> Field:
    def own(name: str) -> xr.DataArray:
        array = result.arrays[name]
        return result.spread(
            array.sel(metric=metric, drop=True) if "metric" in array.dims else array
        )

    corrected = own("p_corrected")
    tested = bool(corrected.notnull().any())
    has_band = tested and "null_low" in result.arrays and corrected.ndim == 1
    return Field(
        own("score"),
        metric_title(metric),
        reference=float(own("chance")),
        reference_label="Chance",
        direction=-1 if metric in LESS_IS_BETTER else 1,
        marked=corrected <= LEVEL if tested else None,
        marked_label=f"corrected p ≤ {LEVEL}",
        band=(own("null_low"), own("null_high")) if has_band else None,
        band_label="95% of the null, uncorrected",
        band_is_null=True,
    )


def field_drawings(
    result: MapResult, name: str, subject: str, fields: Callable[[str | None], list[Field]]
) -> dict[str, Drawing]:
    """The figure `name` of a field for each metric, and any second view that its axes allow."""

    def drawing(caption: str, draw: Callable[..., Size]) -> Drawing:
        def each(figure: Figure, *, metric: str | None = None, **options: Any) -> None:
            chosen = fields(metric)
            rows = {own.label * (len(chosen) > 1): partial(draw, own, **options) for own in chosen}
            stack(figure, dict(rows))

        return Drawing(caption + _CAVEATS.get(result.settings.get("correction", ""), ""), each)

    def on_brain(field: Field, figure: FigureBase, **options: Any) -> Size:
        return _draw(result, painted(field, result), figure, **options)

    def on_scalp(field: Field, figure: FigureBase) -> Size:
        return draw_at_peaks(field, field, figure)

    drawings = {name: drawing(f"{subject}.", partial(_draw, result))}
    regions = result.arrays.get("regions")
    prefix = "" if name == "score" else f"{name}-"
    if regions is not None and (is_volume_map(regions) or "vertex" in regions.dims):
        drawings[f"{prefix}brain"] = drawing(f"{subject}, painted into its region.", on_brain)
    if "channel" in result.cells.dims and _on_scalp(result.spread(result.arrays["score"])):
        drawings[f"{prefix}topographies"] = drawing(f"{subject}, where it peaks.", on_scalp)
    return drawings


def _draw(
    result: MapResult, field: Field, figure: FigureBase, *, mesh: Any = None, background: Any = None
) -> Size:
    if mesh is None and field.axes == ("vertex",):
        mesh = result.mesh
    return draw_field(field, figure, mesh=mesh, background=background)


def _outputs(patterns: xr.DataArray) -> list[str]:
    first = patterns.dims[0]
    return list(map(str, patterns[first].to_numpy())) if first in _OUTPUT_AXES else []


def _on_scalp(array: xr.DataArray) -> bool:
    """Whether it has sensors on the scalp, and times or frequencies to choose among."""
    others = {str(axis) for axis in array.dims} - {"channel", "metric", *_OUTPUT_AXES}
    return bool(others and all(is_ordered(array, axis) for axis in others) and scalp_sites(array))


def _draw_patterns(
    result: MapResult, figure: Figure, *, output: Any = None, **options: Any
) -> None:
    patterns = result.arrays["covariance_patterns"]
    arrays = {name: patterns[k] for k, name in enumerate(_outputs(patterns))}
    if output is not None:
        if not arrays:
            raise InputError("output= picks a class or target, and these models have one output.")
        arrays = {str(output): choose("output", str(output), arrays)}
    scores = score_field(result, result.settings["metrics"][0])

    def draw(field: Field, figure: FigureBase) -> Size:
        if options or not _on_scalp(field.values):
            return _draw(result, field, figure, **options)
        guide = scores if set(field.axes) <= {"channel", *scores.axes} else field
        return draw_at_peaks(field, guide, figure)

    axis = str(patterns.dims[0]).capitalize()
    titled = [(f"{axis} {name}", own) for name, own in arrays.items()]
    shown = titled[:_MOST_OUTPUTS] or [("", patterns)]
    stack(
        figure,
        {name: partial(draw, Field(own, "Pattern", 0.0, direction=0)) for name, own in shown},
    )
