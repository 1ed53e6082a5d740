"""`foldwise group`."""

from pathlib import Path
from typing import Any

import foldwise as fw
from foldwise.cli import options as shared
from foldwise.cli.option import Option, UsageError, flag, take
from foldwise.cli.output import run_into
from foldwise.cli.over import CORRECTION, with_correction
from foldwise.cli.paths import is_result, result_file
from foldwise.errors import InputError

_OF_SCORES = (
    Option("--chance X", "The chance level of images or a table, such as 0.5.", float),
    Option("--columns COL...", "The table's scores; by default all but the identifiers."),
    Option("--p-values COL|FILE...", "Those scores' p-values, for the Bayesian method."),
    shared.MASK,
    Option("--mesh FILE...", "The surfaces of GIFTI images, for clusters, TFCE and figures.", Path),
)
OPTIONS = {
    "Data": (
        Option(
            "RESULTS...",
            "For each participant an output folder, a result.nc or an image of scores. Or one "
            "table or .npy array, with a row of scores for each participant.",
            Path,
            required=True,
        ),
        Option(
            "--against RESULT...",
            "The results of a second group, whose Bayesian prevalence is subtracted.",
            Path,
        ),
        Option(
            "--metric NAME",
            "One of the results' metrics. For other scores it says which way is better.",
        ),
    ),
    "Scores from other tools": _OF_SCORES,
    "Testing": (
        Option(
            "--method NAME",
            "By default sign-flip, which shows that somebody has an effect. The others show how "
            "many do: prevalence needs maps decoded with --keep-null, and bayesian needs p-values.",
            ("sign-flip", "prevalence", "bayesian"),
        ),
        *CORRECTION,
        shared.permutations("The sign flips, or the combinations that correct a prevalence map."),
        Option(
            "--alpha X",
            "The level of the prevalence bounds, or of each participant's test; by default 0.05.",
            float,
        ),
        Option("--prevalence-threshold X", "The share of people to exceed; by default 0.5.", float),
        Option("--sensitivity X", "The power of each test, for bayesian; by default 1.", float),
        Option("--credibility X", "The mass of the Bayesian intervals; by default 0.95.", float),
    ),
    "Running": shared.RUNNING,
}


def group(results: list[Path], out: Path, overwrite: bool = False, **options: Any) -> None:
    r"""Test an effect over participants, in single scores or maps.

    Examples:
      foldwise group out/sub-* --correction cluster --out out/group
      foldwise group out/sub-* --method prevalence --out out/prevalence
      foldwise group sub-*_accuracy.nii.gz --chance 0.5 --out out/group
    """
    options = with_correction(options)
    of_scores = take(options, _OF_SCORES)
    method, against = options.get("method"), options.get("against")
    _check_distinct([*results, *(against or [])])
    if any(map(is_result, results)):
        if of_scores:
            raise UsageError(
                f"{flag(next(iter(of_scores)))} is for images or tables of scores, not for results."
            )
        if against:
            options["against"] = _named(against)
        run_into(
            out, fw.GroupResult, lambda: fw.group(_named(results), **options), overwrite=overwrite
        )
        return
    if method == "prevalence" or against:
        need = "--against" if against else "--method prevalence"
        raise UsageError(f"{need} needs the results of foldwise decode, not only scores.")
    if "chance" not in of_scores:
        raise UsageError("Images and tables of scores need --chance, such as 0.5 for two classes.")
    if (method == "bayesian") != ("p_values" in of_scores):
        raise UsageError("For images and tables, --method bayesian and --p-values go together.")
    run_into(
        out, fw.GroupResult, lambda: _of_scores(results, options, **of_scores), overwrite=overwrite
    )


def _check_distinct(paths: list[Path]) -> None:
    seen = set()
    for path in paths:
        file = result_file(path).resolve()
        if file in seen:
            raise InputError(f"{path} is given twice. Give each participant once.")
        seen.add(file)


def _named(paths: list[Path]) -> dict[str, Path]:
    return {str(path): result_file(path) for path in paths}


def _of_scores(
    paths: list[Path],
    options: dict[str, Any],
    *,
    chance: float,
    mesh: list[Path] | None = None,
    **how: Any,
) -> "fw.GroupResult":
    from foldwise.decoding.map_labeling import mesh_arrays
    from foldwise.groups.score_files import read_scores
    from foldwise.io.meshes import read_mesh
    from foldwise.over.adjacency import links_of
    from foldwise.results.words import LESS_IS_BETTER

    scores, p_values = read_scores(paths, **how)
    low, high = float(scores.min()), float(scores.max())
    mismatched = (0 < chance < 1 and high > 10) or high <= 1 < chance
    if mismatched and options.get("metric") not in LESS_IS_BETTER:
        raise InputError(
            f"The scores run from {low:.3g} to {high:.3g}, but chance is {chance:g}. "
            "Give both as percentages, or both as shares."
        )
    geometry = {}
    needs_links = options.get("correction", "max") not in ("max", "fdr")
    if mesh is not None:
        if "vertex" not in scores.dims:
            raise UsageError("--mesh is for GIFTI images of scores.")
        geometry = mesh_arrays(mesh, scores.sizes["vertex"])
        if needs_links:
            options = options | {"links": links_of(read_mesh(mesh, scores.sizes["vertex"])[1])}
    elif needs_links and "vertex" in scores.dims:
        raise UsageError("Clusters and TFCE on a surface need --mesh FILE.")
    result = fw.group(scores, chance=chance, p_values=p_values, **options)
    return fw.GroupResult(result.arrays | geometry, result.findings, result.settings)
