"""The figures of encoding models."""

from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from foldwise.arguments import choose
from foldwise.encoding.result import EncodingResult
from foldwise.plot.field import Field, add_colorbar, axis_title, edges_of
from foldwise.plot.fields import draw_field, stack
from foldwise.plot.style import CHANCE, NULL, SCORE, plain
from foldwise.plot.topographies import draw_topographies, scalp_sites
from foldwise.results.base import Drawing
from foldwise.results.words import metric_title

_MOST_MODELS = 8
_MOST_LINES = 64
_MOST_NAMES = 20


def encoding_drawings(result: EncodingResult) -> dict[str, Drawing]:
    several = result.settings["n_targets"] > 1
    drawings = {
        "models": Drawing(
            f"Each model's score{', averaged over the targets' * several}. Dots are the folds.",
            partial(_draw_models, result),
        )
    }
    first = f" These are the first {_MOST_MODELS} models." * (
        len(result.settings["models"]) > _MOST_MODELS
    )
    if several:
        drawings["score"] = Drawing(
            f"The score of each target.{first}", partial(_draw_scores, result)
        )
    if len(result.settings["lags"] or ()) > 1 and "coefficients" in result.arrays:
        forward = result.settings["direction"] == "forward"
        subject = (
            "Response functions" if forward else "Weights, which do not show where a signal is"
        )
        which = (
            " Several features are shown for the best target; a single one for up to "
            f"{_MOST_LINES} targets, with the best in colour."
        )
        drawings["weights"] = Drawing(
            f"{subject}.{which * several}{first}", partial(_draw_weights, result)
        )
    return drawings


def _models(result: EncodingResult, model: str | None) -> list[str]:
    names = {name: name for name in result.settings["models"]}
    return list(names)[:_MOST_MODELS] if model is None else [choose("model", model, names)]


def _draw_models(result: EncodingResult, figure: Figure) -> None:
    axes, scores = figure.add_subplot(), result.arrays["fold_scores"]
    folds, means = scores.mean(scores.dims[2:]).to_numpy(), result.scores()["mean"]
    rows = np.arange(len(means))
    axes.axvline(0, color=CHANCE, linestyle=":")
    axes.plot(folds.ravel(), np.tile(rows, len(folds)), "o", color=NULL, markersize=4)
    axes.plot(means, rows, "|", color=SCORE, markersize=18, markeredgewidth=3)
    axes.set_yticks(rows, [plain(name) for name in means.index])
    axes.set(xlabel=metric_title(result.settings["metric"]), ylim=(len(rows) - 0.5, -0.5))
    figure.set_size_inches(7, min(0.9 + 0.4 * len(rows), 20))


def _draw_scores(
    result: EncodingResult, figure: Figure, *, model: str | None = None, **options: Any
) -> None:
    label = metric_title(result.settings["metric"])
    fields = {
        name: Field(result.score.sel(model=name, drop=True), label, 0.0)
        for name in _models(result, model)
    }
    if not options and result.score.ndim == 2 and scalp_sites(result.score):
        figure.set_size_inches(draw_topographies(fields, figure))
        return
    stack(figure, {name: partial(draw_field, own, **options) for name, own in fields.items()})


def _draw_weights(result: EncodingResult, figure: Figure, *, model: str | None = None) -> None:
    models, places = _models(result, model), result.scores()["best_at"]
    panels = figure.subplots(len(models), squeeze=False, sharex=True)[:, 0]
    for name, axes in zip(models, panels, strict=True):
        weights = result.weights_of(name, spread=False)
        values = weights.to_numpy().reshape(*weights.shape[:2], -1)
        ranking = np.argsort(-result.arrays["score"].sel(model=name).to_numpy().ravel())
        if len(values) == 1:
            axes.plot(
                weights["lag"], values[0][:, ranking[1:_MOST_LINES]], color=NULL, linewidth=0.6
            )
            axes.plot(weights["lag"], values[0][:, ranking[0]], color=SCORE)
            axes.set_ylabel("Weight")
        else:
            best = xr.DataArray(values[..., ranking[0]], [weights["feature"], weights["lag"]])
            _draw_features(best, axes, figure)
        axes.set_title(plain(f"{name}: {places[name]}", 70))
    panels[-1].set_xlabel(
        axis_title(weights, "lag") if result.settings["sfreq"] else "Lag (samples)"
    )
    figure.set_size_inches(7, 0.4 + 2.6 * len(models))


def _draw_features(weights: xr.DataArray, axes: Axes, figure: Figure) -> None:
    field, rows = Field(weights, "Weight", 0.0, direction=0), np.arange(len(weights))
    colors = field.colors()
    edges = edges_of(weights["lag"]), edges_of(rows)
    axes.pcolormesh(*edges, weights, cmap=colors.cmap, norm=colors.norm, rasterized=True)
    named = rows[:: -(-len(rows) // _MOST_NAMES)]
    axes.set_yticks(
        named, [plain(name, 24) for name in weights["feature"].to_numpy()[named]], size="x-small"
    )
    add_colorbar(field, figure, axes)
