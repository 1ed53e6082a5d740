"""The figures of an audit and of a simulation."""

import math

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from foldwise.auditing.noise_result import Simulation
from foldwise.auditing.result import AuditResult
from foldwise.plot.decoding import score_bins
from foldwise.plot.style import CHANCE, NULL, SCORE, plain
from foldwise.results.words import metric_title, number

_MOST_TRACES = 5


def draw_controls(result: AuditResult, figure: Figure) -> None:
    table = result.control_table
    assert table is not None
    chance = float(result.arrays["chance"].to_numpy().flat[0])
    figure.set_size_inches(7, 2.9)
    axes = figure.subplots()
    marks = {
        "whole-data": " (biased)",
        "counterbalanced": f" ({table.n_samples['counterbalanced']} samples)",
    }
    places = np.arange(len(table))
    colors = [SCORE if name == "foldwise" else NULL for name in table.index]
    bars = axes.barh(
        places, table.score.fillna(chance) - chance, left=chance, color=colors, height=0.6
    )
    axes.bar_label(bars, [number(score) for score in table.score], padding=4)
    axes.axvline(chance, color=CHANCE, linestyle=":", label="Chance")
    axes.set_yticks(places, [name.capitalize() + marks.get(name, "") for name in table.index])
    axes.use_sticky_edges = False
    axes.margins(x=0.18)
    axes.invert_yaxis()
    axes.set_xlabel(metric_title(result.settings["metrics"][0]))
    figure.legend(loc="outside lower left")


def draw_folds(result: AuditResult, figure: Figure) -> None:
    roles = result.arrays["fold_roles"].to_numpy()
    parts = [result.arrays[name] for name in ("targets", "controlled") if name in result.arrays]
    traces = [own for part in parts for own in part.transpose()][:_MOST_TRACES]
    figure.set_size_inches(7.2, 2.6 + 0.95 * len(traces))
    top, *panels = figure.subplots(
        1 + len(traces), sharex=True, height_ratios=[2, *[1] * len(traces)]
    )
    colors = ["white", "#e2e8f0", SCORE]
    extent = (-0.5, roles.shape[1] - 0.5, len(roles) + 0.5, 0.5)
    top.imshow(
        roles,
        cmap=ListedColormap(colors),
        vmin=0,
        vmax=2,
        aspect="auto",
        interpolation="nearest",
        extent=extent,
    )
    top.set_ylabel("Fold")
    top.yaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    for axes, trace in zip(panels, traces, strict=True):
        name = next(own.item() for own in trace.coords.values() if own.ndim == 0)
        axes.plot(
            trace,
            ".",
            color=CHANCE,
            markersize=4 if trace.size < 400 else 1.5,
            rasterized=trace.size > 2000,
        )
        axes.set_ylabel(plain(name, 14))
        axes.margins(y=0.2)
    if (classes := result.settings["classes"]) and len(classes) <= 4:
        panels[0].set_yticks(range(len(classes)), [plain(label, 12) for label in classes])
    panels[-1].set_xlabel("Row")
    panels[-1].xaxis.set_major_locator(MaxNLocator(integer=True))
    handles = [Patch(color=colors[2], label="Tested"), Patch(color=colors[1], label="Trained on")]
    figure.legend(handles=handles, loc="outside lower left", ncols=2)
    figure.align_ylabels()


def draw_correlations(result: AuditResult, figure: Figure) -> None:
    values = result.arrays["correlations"].to_numpy()
    values = values[values != 0]  # constant features
    n = result.settings["n_samples"]
    figure.set_size_inches(6, 3.4)
    axes = figure.subplots()
    limit = min(max(np.abs(values).max(initial=0), 3.5 / np.sqrt(n)), 1)
    n_bins = int(np.clip(2 * np.sqrt(len(values)), 10, 60))
    axes.hist(
        values,
        n_bins,
        range=(-limit, limit),
        density=True,
        color=SCORE,
        alpha=0.75,
        label="Features",
    )
    grid = np.linspace(-limit, limit, 200)
    scale = math.exp(math.lgamma((n - 1) / 2) - math.lgamma(n / 2 - 1)) / math.sqrt(math.pi)
    axes.plot(grid, scale * (1 - grid**2) ** (n / 2 - 2), color=CHANCE, label="By chance")
    classes = result.settings["classes"]
    target = plain(result.settings["target"][0]) + (f" = {plain(classes[1])}" if classes else "")
    axes.set(xlabel=f"Correlation with {target}", ylabel="Density")
    figure.legend(loc="outside lower left", ncols=2)


def draw_simulation(result: Simulation, figure: Figure) -> None:
    figure.set_size_inches(6, 3.4)
    axes = figure.subplots()
    null, scores = (own.dropna("dataset").to_numpy() for own in (result.null_scores, result.scores))
    bins = score_bins(np.concatenate([null, scores]))
    axes.hist(null, bins, color=NULL, label="Noise")
    if result.settings["effect"]:
        axes.hist(scores, bins, color=SCORE, alpha=0.6, label="With the effect")
    axes.axvline(result.chance, color=CHANCE, linestyle=":", label="Chance")
    axes.axvline(result.threshold, color=CHANCE, label=f"p = {result.settings['alpha']:g}")
    axes.set(xlabel=metric_title(result.settings["metric"]), ylabel="Data sets")
    figure.legend(loc="outside lower left", ncols=4)
