"""The figures of a comparison of models, after Daube, Ince and Gross (2019)."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from foldwise import info
from foldwise.arguments import choose
from foldwise.comparison.result import ATOMS, ComparisonResult
from foldwise.comparison.wording import TITLES
from foldwise.errors import InputError
from foldwise.plot.field import Field
from foldwise.plot.fields import draw_field, stack
from foldwise.plot.style import CHANCE, NULL, PANEL_WIDTH, in_panels, plain, side_by_side, wrapped
from foldwise.plot.topographies import draw_topographies, scalp_sites
from foldwise.results.base import Drawing

if TYPE_CHECKING:
    from foldwise.comparison.explanation_result import ExplanationResult

_SHARED, _UNIQUE, _BENCHMARK, _SYNERGY = "#1d4ed8", "#ca8a04", "#dc2626", "#7e22ce"
_MOST_PAIRS = 40
_ALPHA = 0.05


def comparison_drawings(result: ComparisonResult) -> dict[str, Drawing]:
    first = next(iter(result.settings["pairs"]))
    is_map = result.settings["n_targets"] > 1
    caption = "Redundancy as a share of the benchmark's information, and the unique information."
    caption += " Dots are folds." * (result.settings["n_folds"] > 1)
    caption += " Diamonds are the estimates" + (
        ", over all targets." if is_map else ", with their standard errors."
    )
    drawings = {"models": in_panels(caption, partial(_draw_models, result), 2)}
    if is_map:
        drawings["atoms"] = Drawing(f"The atoms of {first}.", partial(_draw_maps, result))
    caption = (
        f"Two Gaussian predictions as good as those of {first}, as they grow more alike. The "
        "dotted line marks how alike these are. Classical measures mix synergy into what is shared "
        "and what is unique."
    )
    return drawings | {"gaussian": in_panels(caption, partial(_draw_theory, result), 3)}


def _draw_models(
    result: ComparisonResult,
    figure: Figure,
    *,
    others: Sequence[ComparisonResult] = (),
    target: Mapping[str, Any] | None = None,
    only: int | None = None,
) -> None:
    """`others` are more participants, and `target` picks one, as {"channel": "Cz"}."""
    results = [_at(own, target) for own in (result, *others)]
    if any(own.settings["pairs"] != result.settings["pairs"] for own in results):
        raise InputError("All results in others= must compare the same pairs.")
    pairs = dict(list(result.settings["pairs"].items())[:_MOST_PAIRS])
    benchmark = result.settings["benchmark"]
    names = [wrapped(own[0] if benchmark else pair) for pair, own in pairs.items()]
    figure.set_size_inches(8.5 if only is None else 4.55, 1.7 + 0.55 * len(pairs))
    panels = figure.subplots(1, 2 if only is None else 1, sharey=True, squeeze=False)[0]
    left, right = panels[0], panels[-1]

    def draw(axes: Axes, name: str, offset: float, color: str, label: str, scale: int = 1) -> None:
        places = np.arange(len(pairs)) + offset

        def gathered(table: str) -> Any:
            tables = [np.atleast_2d(own.overall(name, table)) for own in results]
            return scale * np.concatenate(tables)[:, : len(pairs)]

        dots = gathered("per_fold")
        if len(dots) > 1:
            jitter = 0.2 * ((np.arange(len(dots))[:, None] * 0.618 + 0.5) % 1 - 0.5)
            axes.scatter(dots, places + jitter, 14, color, alpha=0.4, linewidths=0)
        estimates = np.ma.masked_invalid(gathered(""))
        errors = None
        if others:
            errors = (estimates.std(0, ddof=1) / np.sqrt(estimates.count(0))).filled(np.nan)
        elif results[0].settings["n_targets"] == 1 and result.settings["n_blocks"]:
            errors = gathered("standard_error")[0]
        means = estimates.mean(0).filled(np.nan)
        # A legend would skip a label that starts with an underscore.
        style = {"fmt": "D", "color": color, "mec": "white", "ms": 7}
        axes.errorbar(means, places, xerr=errors, label=f" {plain(label, 23)}", **style)  # type: ignore[arg-type]
        for place in places[np.isnan(means)]:
            where = axes.get_yaxis_transform()
            axes.text(0.5, place, "undefined", transform=where, ha="center", va="center", c=CHANCE)

    left.set_yticks(range(len(names)), names)
    left.set_ylim(len(names) - 0.5, -0.5)
    if only != 1:
        draw(left, "normalized_redundancy", 0, _SHARED, "Share that is redundant", 100)
        left.axvline(100, color=NULL, linestyle=":", zorder=0)
        left.set_xlabel(f"% of the {'benchmark' if benchmark else 'second'}'s information")
    if only != 0:
        draw(right, "unique", -0.17, _UNIQUE, "Tested model" if benchmark else "First of the pair")
        draw(right, "unique_benchmark", 0.17, _BENCHMARK, benchmark or "Second of the pair")
        right.set_xlabel("Unique information (bits)")
        right.ticklabel_format(axis="x", scilimits=(-2, 3))
    for axes in panels:
        axes.axvline(0, color=NULL, linestyle=":", zorder=0)
        axes.locator_params(axis="x", nbins=5)
        axes.legend(ncols=2, loc="lower right", bbox_to_anchor=(1, 1), fontsize="small")


def _at(result: ComparisonResult, target: Mapping[str, Any] | None) -> ComparisonResult:
    if target is None:
        return result
    try:
        arrays = {name: result.spread(own).sel(target) for name, own in result.arrays.items()}
    except (KeyError, TypeError, ValueError) as error:
        axes = result.cells.dims
        raise InputError(f"target= must give labels on the axes {axes}, not {target}.") from error
    settings = result.settings | {"n_targets": arrays["cells"].size}
    return ComparisonResult(arrays, result.findings, settings)


def _chosen_pair(result: ComparisonResult, pair: str | None) -> tuple[str, list[str]]:
    pairs = result.settings["pairs"]
    name = next(iter(pairs)) if pair is None else pair
    return name, choose("pair", name, pairs)


def _draw_maps(
    result: ComparisonResult, figure: Figure, *, pair: str | None = None, **options: Any
) -> None:
    name, (model, benchmark) = _chosen_pair(result, pair)
    titles = TITLES | {"unique": f"Only {model}", "unique_benchmark": f"Only {benchmark}"}

    def field(atom: str) -> Field:
        values, p_values = (result.figure(atom, table) for table in ("", "p_corrected"))
        if p_values is not None:
            p_values = result.spread(p_values.sel(pair=name, drop=True))
        return Field(
            result.spread(values.sel(pair=name, drop=True)),
            "Bits",
            0.0,
            marked=None if p_values is None else p_values <= _ALPHA,
            marked_label=f"corrected p ≤ {_ALPHA}",
        )

    fields = {titles[atom]: field(atom) for atom in ATOMS}
    if result.cells.dims == ("channel",) and scalp_sites(result.cells) and not options:
        stack(figure, {"": partial(draw_topographies, fields)})
    else:
        stack(figure, {title: partial(draw_field, own, **options) for title, own in fields.items()})


def _draw_theory(
    result: ComparisonResult, figure: Figure, *, pair: str | None = None, only: int | None = None
) -> None:
    name, models = _chosen_pair(result, pair)
    a, b = np.clip(result.overall("correlation").sel(model=models).fillna(0), -0.999, 0.999).data
    similarity = float(result.overall("similarity").sel(pair=name))
    draw_gaussian(a, b, result.settings["measure"], figure, models, similarity, only)


def draw_gaussian(
    a: float,
    b: float,
    measure: str,
    figure: Figure,
    names: Sequence[str] = ("first", "second"),
    mark: float = np.nan,
    only: int | None = None,
) -> None:
    """`only` is the number of the one panel to draw."""
    # At either bound of the predictions' correlation, they determine the data.
    reach = np.sqrt((1 - a * a) * (1 - b * b))
    low, high = a * b - 0.95 * reach, a * b + (0.9999 if a == b else 0.95) * reach
    p = np.linspace(max(low, np.fmin(mark, 0)), max(high, np.fmin(mark, 0.9999)), 101)
    p = p[np.abs(p - a * b) < reach]
    cov = np.tile(np.array([[1, 0, a], [0, 1, b], [a, b, 1]], float), (len(p), 1, 1))
    cov[:, 0, 1] = cov[:, 1, 0] = p
    shared, first, second, synergy = info.pid_gaussian(cov, measure=measure).to_numpy().T
    only_first, only_second, common = info.commonality(cov).to_numpy().T
    panels = {
        "Classical information": (
            "Bits",
            ("Co-information", shared - synergy),
            ("Conditional MI", first + synergy, second + synergy),
            ("Joint MI", shared + first + second + synergy, CHANCE),
        ),
        "Commonality analysis": (
            "Share of variance",
            ("Common", common),
            ("Unique", only_first, only_second),
            ("Joint R²", common + only_first + only_second, CHANCE),
        ),
        "Partial information": (
            "Bits",
            ("Redundancy", shared),
            ("Unique", first, second),
            ("Synergy", synergy, _SYNERGY),
        ),
    }
    shown = list(panels.items()) if only is None else [list(panels.items())[only]]
    figure.set_size_inches(PANEL_WIDTH * len(shown), 3.9)
    all_axes = figure.subplots(1, len(shown), squeeze=False)[0]
    bits = [shared - synergy, shared + first + second + synergy, shared, first, second, synergy]
    for axes, (title, (unit, both, own, last)) in zip(all_axes, shown, strict=True):
        if unit == "Bits":  # both such panels get one scale
            axes.update_datalim([(p[0], end) for end in np.ravel(bits)])
        axes.axhline(0, color=NULL, linewidth=0.8)
        axes.plot(p, both[1], color=_SHARED, label=both[0])
        if a == b:
            axes.plot(p, own[1], color=_UNIQUE, label=own[0])
        for values, color, name in zip(own[1:], (_UNIQUE, _BENCHMARK), names, strict=True):
            if a != b:
                axes.plot(p, values, color=color, label=f"{own[0]}: {plain(name, 16)}")
        axes.plot(p, last[1], color=last[2], label=last[0])
        axes.axvline(mark, color=CHANCE, linestyle=":")
        axes.set(title=title, xlabel="Correlation of the predictions", ylabel=unit)
        axes.locator_params(nbins=5)  # or the layout would change the ticks, and their width
        axes.ticklabel_format(axis="y", scilimits=(-2, 3))
        axes.legend(fontsize="small", loc="upper center", bbox_to_anchor=(0.5, -0.22))


def explanation_drawing(result: ExplanationResult, titles: list[str]) -> Drawing:
    def scores(axes: Axes) -> None:
        bars = axes.bar(["Measured", "Predicted"], result.score, 0.6, color=[_UNIQUE, _BENCHMARK])
        axes.bar_label(bars, fmt="%.3f", padding=2)
        axes.axhline(result.settings["chance"], color=CHANCE, linestyle=":")
        axes.set(ylabel="Balanced accuracy", ylim=(0, 1.08), title="Decoding each response")

    def atoms(axes: Axes) -> None:
        own, colors = result.figures.iloc[:4], [_SHARED, _UNIQUE, _BENCHMARK, _SYNERGY]
        names = [title.replace(" ", "\n") for title in titles[:4]]
        axes.barh(names, own["estimate"], 0.6, xerr=own["standard_error"], color=colors)
        axes.axvline(0, color=CHANCE, linewidth=0.8)
        axes.set(xlabel="Bits", ylim=(3.5, -0.5), title="Information on the class")

    caption = (
        "The decoders' scores beside chance (dotted), and the parts of their information about the "
        "class, with standard errors."
    )
    return side_by_side(caption, [scores, atoms], 3.0)
