"""The figure of one decoding."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from foldwise.decoding_result import DecodingResult
from foldwise.plot.style import CHANCE, NULL, SCORE
from foldwise.summary import metric_title, number

_MOST_LABELED_CLASSES = 12


def draw_result(result: DecodingResult, figure: Figure) -> None:
    """Draw the first metric in its null and by fold, and any confusion matrix."""
    metric, own = next(iter(result.figures().items()))
    has_null = result.null is not None and result.null.size > 0
    n_panels = 1 + has_null + (result.confusion is not None)
    figure.set_size_inches(3.7 * n_panels, 3.5)
    panels = iter(figure.subplots(1, n_panels, squeeze=False)[0])
    if has_null and result.null is not None:
        _draw_null(next(panels), _first_metric(result.null), own, metric_title(metric))
    _draw_folds(next(panels), _first_metric(result.fold_scores), own, metric_title(metric))
    if result.confusion is not None:
        _draw_confusion(next(panels), result.confusion)
    figure.legend(
        *figure.axes[0].get_legend_handles_labels(),
        loc="outside lower left",
        ncols=3,
    )


def _first_metric(array: xr.DataArray) -> xr.DataArray:
    return array.isel(metric=0, missing_dims="ignore")


def score_bins(values: NDArray[np.float64]) -> list[float]:
    # Accuracies come in steps. Bins of a whole number of steps show no false gaps or spikes.
    levels = np.unique(values.round(12))
    bins = np.histogram_bin_edges(values, 30)
    if 1 < len(levels) < len(values) / 4:
        step = float(np.median(np.diff(levels)))
        width = step * np.ceil((bins[1] - bins[0]) / step)
        bins = np.arange(levels[0] - step / 2, levels[-1] + width, width)
    return [float(edge) for edge in bins]


def _draw_null(axes: Axes, null: xr.DataArray, own: dict[str, float], name: str) -> None:
    values = null.to_numpy()[np.isfinite(null.to_numpy())]
    axes.hist(values, bins=score_bins(values), color=NULL, label="Null")
    axes.axvline(own["chance"], color=CHANCE, linestyle=":", label="Chance")
    axes.axvline(own["score"], color=SCORE, linewidth=2, label="Score")
    title = f"Score {number(own['score'])}, p = {own['p_value']:.3g}"
    axes.set(title=title, xlabel=name, ylabel="Relabellings")


def _draw_folds(axes: Axes, scores: xr.DataArray, own: dict[str, float], name: str) -> None:
    axes.axhline(own["chance"], color=CHANCE, linestyle=":", label="Chance")
    axes.axhline(own["score"], color=SCORE, linewidth=2, label="Score")
    axes.plot(scores["fold"], scores, "o", color=CHANCE, markersize=5 if scores.size < 40 else 2)
    axes.set(title="Each fold", xlabel="Fold", ylabel=name, xlim=(0.5, scores.size + 0.5))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def _draw_confusion(axes: Axes, counts: xr.DataArray) -> None:
    shares = (counts / counts.sum("predicted")).to_numpy()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    axes.spines[:].set_visible(True)
    axes.set(title="Share of each true class", xlabel="Predicted", ylabel="True")
    if len(shares) > _MOST_LABELED_CLASSES:
        return
    labels = [str(label)[:20] for label in counts["true"].to_numpy()]
    few = len(labels) <= 4
    axes.set_xticks(range(len(labels)), labels, parse_math=False)
    if len("".join(labels)) > 24:
        for text in axes.get_xticklabels():
            text.set(rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(labels)), labels, parse_math=False)
    for (row, column), share in np.ndenumerate(shares):
        if few or row == column:
            color = "white" if share > 0.55 else "black"
            shown = f"{share:.2f}".removeprefix("0") if share == share else ""
            axes.text(
                column, row, shown, ha="center", va="center", color=color, size=10 if few else 7
            )
