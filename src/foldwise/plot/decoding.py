"""The figure of one decoding."""

from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from foldwise.arguments import choose
from foldwise.decoding.result import DecodingResult
from foldwise.plot.field import Field
from foldwise.plot.fields import draw_field
from foldwise.plot.style import CHANCE, NULL, SCORE, plain, side_by_side
from foldwise.results.base import Drawing
from foldwise.results.words import joined, metric_title, number

_MOST_LABELED_CLASSES = 12


def score_drawing(result: DecodingResult) -> Drawing:
    """The first metric in its null and by fold, and any confusion matrix."""
    metric, own = next(iter(result.figures().items()))
    name, panels = metric_title(metric), {}
    if result.null is not None and result.null.size > 0:
        caption = "the score among those of relabelled data"
        panels[caption] = partial(_draw_null, _first_metric(result.null), own, name)
    panels["each fold's score"] = partial(_draw_folds, _first_metric(result.fold_scores), own, name)
    if result.confusion is not None:
        panels["how each true class was classified, in shares"] = partial(
            _draw_confusion, result.confusion
        )
    caption = f"{joined(list(panels)).capitalize()}. The dotted line is chance."
    return side_by_side(caption, list(panels.values()), 3.0)


def pattern_drawing(patterns: xr.DataArray, several: bool, positive_class: Any) -> Drawing:
    """With `several` outputs, these are on the first axis, and `output=` picks one."""

    names = list(map(str, patterns[patterns.dims[0]].to_numpy())) if several else []
    is_summed = several and patterns.dims[0] != "target"  # targets may differ in their units

    def draw(figure: Figure, *, output: Any = None, **options: Any) -> None:
        values, label = patterns[0] if several else patterns, "Pattern"
        if output is not None:
            values = patterns[choose("output", str(output), {n: k for k, n in enumerate(names)})]
        elif is_summed:
            sizes = np.sqrt(np.mean(np.square(patterns.to_numpy()), axis=0))
            values, label = values.copy(data=sizes), "Size of the patterns"
        field = Field(values, label, 0.0, direction=0, most_bars=20)
        figure.set_size_inches(draw_field(field, figure, **options))

    caption = "Patterns: how each feature changes with the model's output, in the input's units."
    if positive_class is not None:
        caption += f" Positive values go with {positive_class}."
    elif is_summed:
        caption += f" This is their root mean square over the {len(names)} outputs."
    elif several:
        caption += f" This is that of the first target, {names[0]}."
    return Drawing(f"{caption} They are not tested.", draw)


def _first_metric(array: xr.DataArray) -> xr.DataArray:
    return array.isel(metric=0, missing_dims="ignore")


def score_bins(values: NDArray[np.float64]) -> list[float]:
    # Accuracies come in steps. Bins of a whole number of steps show no false gaps or spikes.
    levels = np.unique(values.round(12))
    bins = np.histogram_bin_edges(values, int(np.clip(np.sqrt(len(values)), 8, 30)))
    if 1 < len(levels) < len(values) / 4:
        step = float(np.median(np.diff(levels)))
        width = step * np.ceil((bins[1] - bins[0]) / step)
        bins = np.arange(levels[0] - step / 2, levels[-1] + width, width)
    return [float(edge) for edge in bins]


def _draw_null(null: xr.DataArray, own: dict[str, float], name: str, axes: Axes) -> None:
    values = null.to_numpy()[np.isfinite(null.to_numpy())]
    axes.stairs(*np.histogram(values, score_bins(values)), fill=True, color=NULL, label="Null")
    axes.axvline(own["chance"], color=CHANCE, linestyle=":", label="Chance")
    axes.axvline(own["score"], color=SCORE, linewidth=2, label="Score")
    title = f"Score {number(own['score'])}, p = {own['p_value']:.3g}"
    axes.set(title=title, xlabel=name, ylabel="Relabellings")


def _draw_folds(scores: xr.DataArray, own: dict[str, float], name: str, axes: Axes) -> None:
    axes.axhline(own["chance"], color=CHANCE, linestyle=":", label="Chance")
    axes.axhline(own["score"], color=SCORE, linewidth=2, label="Score")
    axes.plot(scores["fold"], scores, "o", color=CHANCE, markersize=5 if scores.size < 40 else 2)
    axes.set(
        title="Each fold and the score", xlabel="Fold", ylabel=name, xlim=(0.5, scores.size + 0.5)
    )
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def _draw_confusion(counts: xr.DataArray, axes: Axes) -> None:
    shares = (counts / counts.sum("predicted")).to_numpy()
    top = 1 if len(shares) == 2 else np.nanmax(shares)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=top, interpolation="none")
    axes.spines[:].set_visible(True)
    axes.set(title="Confusions", xlabel="Predicted", ylabel="True")
    if len(shares) > _MOST_LABELED_CLASSES:
        return
    labels = [plain(label, 14) for label in counts["true"].to_numpy()]
    few = len(labels) <= 4
    axes.set_xticks(range(len(labels)), labels)
    if max(map(len, labels)) * len(labels) > 18:
        for text in axes.get_xticklabels():
            text.set(rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(labels)), labels)
    for (row, column), share in np.ndenumerate(shares):
        if few or row == column:
            color = "white" if share > 0.55 * top else "black"
            shown = f"{share:.2f}".removeprefix("0") if share == share else ""
            axes.text(
                column, row, shown, ha="center", va="center", color=color, size=10 if few else 7
            )
