"""The figures of a group."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from foldwise import _core
from foldwise.arguments import choose
from foldwise.groups.result import GroupResult
from foldwise.plot.field import Field
from foldwise.plot.maps import field_drawings, score_field
from foldwise.plot.style import CHANCE, NULL, SCORE
from foldwise.results.base import Drawing
from foldwise.results.words import metric_title

_OTHER_GROUP = "#1d4ed8"


def group_drawings(result: GroupResult) -> dict[str, Drawing]:
    """The figure of the method's own answer comes first."""
    if not result.is_map:
        caption = "Each participant's score beside chance, and their mean with its standard error."
        if result.method == "bayesian":
            caption += " The posterior of the share of people with the effect."
        return {"score": Drawing(caption, partial(_draw_single, result))}
    drawings: dict[str, Drawing] = {}
    for name, (subject, field) in _fields(result).items():
        drawings |= field_drawings(result.as_map, name, subject, partial(_only, result, field))
    if result.anywhere is not None:
        caption = "The posterior of the share of people with an effect anywhere in the map."
        drawings["posterior"] = Drawing(caption, partial(_draw_anywhere, result))
    return drawings


def _only(result: GroupResult, field: Field, metric: str | None) -> list[Field]:
    return [choose("metric", metric, {None: field, result.settings["metric"]: field})]


def _fields(result: GroupResult) -> dict[str, tuple[str, Field]]:
    settings, fields = result.settings, {}
    interval = f"{100 * settings['credibility']:g}% interval"
    if result.method == "prevalence":
        fields["prevalence"] = (
            "A corrected lower bound on the share of people with an effect, or 0 where none holds",
            Field(
                result.lower_bound_corrected.fillna(0).where(result.cells),
                "Lower bound on prevalence",
                marked=result.typical_score.notnull(),
                marked_label=f"prevalence above {settings['prevalence_threshold']:g}, "
                f"corrected p ≤ {settings['alpha']:g}",
            ),
        )
    if result.method == "bayesian":
        band = (result.interval_low, result.interval_high)
        fields["prevalence"] = (
            "The most probable share of people with an effect, not corrected for the many cells",
            Field(result.prevalence, "Prevalence", band=band, band_label=interval),
        )
    if result.difference is not None:
        band = (result.difference_low, result.difference_high)
        fields["difference"] = (
            "This group's prevalence less the other's, not corrected for the many cells",
            Field(
                result.difference,
                "Difference in prevalence",
                0.0,
                "",
                0,
                band=band,
                band_label=interval,
            ),
        )
    mean = replace(
        score_field(result.as_map, settings["metric"] or "score"),
        band=(result.score - result.standard_error, result.score + result.standard_error),
        band_label="Standard error",
        band_is_null=False,
        individuals=result.scores if result.cells.ndim == 1 else None,
    )
    return fields | {"score": ("The participants' mean score", mean)}


def _draw_single(result: GroupResult, figure: Figure) -> None:
    bayesian = result.method == "bayesian"
    figure.set_size_inches(8 if bayesian else 3.8, 3.8)
    panels = figure.subplots(1, 1 + bayesian, squeeze=False, width_ratios=[2, 3][: 1 + bayesian])[0]
    axes, scores = panels[0], result.scores.to_numpy()
    # Steps of the golden ratio keep participants with like scores apart.
    offsets = (scores.argsort().argsort() * 0.618 + 0.5) % 1 - 0.5
    axes.scatter(0.5 * offsets, scores, 24, NULL, edgecolors=CHANCE, linewidths=0.5)
    axes.errorbar(0.8, result.score, result.standard_error, fmt="o", color=SCORE, capsize=4)
    axes.axhline(result.chance, color=CHANCE, linestyle=":")
    axes.annotate(
        "Chance", (1.3, result.chance), (0, 3), textcoords="offset points", ha="right", size="small"
    )
    axes.set_xticks([0, 0.8], [f"{len(scores)} participants", "Mean ± SE"])
    axes.set(xlim=(-0.5, 1.3), ylabel=metric_title(result.settings["metric"] or "score"))
    if bayesian:
        _draw_posterior(panels[1], result.headline(), result.settings)
    elif result.method == "sign-flip":
        axes.set_title(f"t({len(scores) - 1}) = {result.t_value:.3g}, p = {result.p_value:.3g}")
    else:
        bound = (
            "" if np.isnan(result.lower_bound) else f"\nPrevalence above {result.lower_bound:.2f}"
        )
        axes.set_title(f"Least score: p = {result.p_value:.3g}{bound}")


def _draw_anywhere(result: GroupResult, figure: Figure) -> None:
    figure.set_size_inches(5.2, 3.8)
    _draw_posterior(figure.add_subplot(), result.anywhere.to_series().to_dict(), result.settings)


def _draw_posterior(axes: Axes, figures: Any, settings: dict[str, Any]) -> None:
    def curve(n_significant: float, n: int, color: str, name: str) -> tuple[Any, Any]:
        count = int(n_significant)
        masses = _core.prevalence_posterior(count, n, settings["alpha"], settings["sensitivity"])
        shares, density = (np.arange(len(masses)) + 0.5) / len(masses), masses * len(masses)
        axes.plot(shares, density, color=color, label=f"{name}{count} of {n} significant")
        return shares, density

    shares, density = curve(figures["n_significant"], settings["n_participants"], SCORE, "")
    low, high = figures["interval_low"], figures["interval_high"]
    inside, label = (
        (low <= shares) & (shares <= high),
        f"{100 * settings['credibility']:g}% interval",
    )
    axes.fill_between(shares[inside], density[inside], color=SCORE, alpha=0.25, lw=0, label=label)
    if settings["n_against"]:
        curve(
            figures["n_significant_against"], settings["n_against"], _OTHER_GROUP, "Other group: "
        )
    axes.set_title(f"Prevalence {figures['prevalence']:.2f} ({low:.2f} to {high:.2f})")
    axes.set(xlabel="Share of people with the effect", ylabel="Posterior density", xlim=(0, 1))
    axes.set_ylim(0, 1.25 * axes.get_ylim()[1])
    axes.legend(fontsize="small", loc="upper left")
