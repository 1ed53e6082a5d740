"""`foldwise group`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import foldwise as fw
from foldwise.cli.options import DATA, MAP, RUN, SEVERAL, TESTING, Names, UsageError, flag, given
from foldwise.cli.output import result_file, run_into
from foldwise.cli.over import Correction, build_correction
from foldwise.errors import InputError


def group(
    results: Annotated[list[Path], DATA],
    /,
    *,
    out: Annotated[Path, RUN],
    against: Annotated[list[Path] | None, SEVERAL, DATA] = None,
    metric: Annotated[str | None, DATA] = None,
    chance: Annotated[float | None, DATA] = None,
    columns: Annotated[Names, DATA] = None,
    p_values: Annotated[Names, DATA] = None,
    mask: Annotated[Path | None, MAP] = None,
    mesh: Annotated[Path | None, MAP] = None,
    correction: Annotated[Correction | None, MAP] = None,
    cluster_threshold: Annotated[float | None, MAP] = None,
    method: Annotated[Literal["sign-flip", "prevalence", "bayesian"], TESTING] = "sign-flip",
    n_permutations: Annotated[int | None, TESTING] = None,
    alpha: Annotated[float | None, TESTING] = None,
    prevalence_threshold: Annotated[float | None, TESTING] = None,
    sensitivity: Annotated[float | None, TESTING] = None,
    credibility: Annotated[float | None, TESTING] = None,
    random_state: Annotated[int | None, RUN] = None,
    n_jobs: Annotated[int | None, RUN] = None,
    overwrite: Annotated[bool, RUN] = False,
) -> None:
    """Test an effect over participants, for single scores or in each cell of their maps.

    Examples:

    foldwise group out/sub-* --correction cluster --out out/group

    foldwise group out/sub-* --method prevalence --out out/prevalence

    foldwise group sub-*_accuracy.nii.gz --chance 0.5 --out out/group

    Parameters
    ----------
    results
        For each participant an output folder, a result.nc or an image of scores. Or one table or
        .npy array, with a row of scores for each participant.
    out
        The folder for report.html, result.nc, summary.json and maps.
    against
        The results of a second group, whose Bayesian prevalence is subtracted.
    metric
        One of the results' metrics. For other scores it says which way is better.
    chance
        The chance level of images or a table, such as 0.5.
    columns
        The table's columns of scores. By default all but the identifiers.
    p_values
        For the Bayesian method: the columns, or the files, with those scores' p-values.
    mask
        The voxels or vertices of the images to test.
    mesh
        The surface of GIFTI images, for clusters, TFCE and the figure.
    correction
        How sign flips allow for the many cells; by default max.
    cluster_threshold
        The t value above which clusters form.
    method
        By default sign-flip, which shows that somebody has an effect. The others show how many
        do: prevalence needs maps decoded with --keep-null, and bayesian needs p-values.
    n_permutations
        The number of sign flips, or of combinations that correct a map's prevalence.
    alpha
        The level of the prevalence bounds, or of each participant's test; by default 0.05.
    prevalence_threshold
        The share of people that is to be exceeded; by default 0.5.
    sensitivity
        The power of each participant's test, in the Bayesian method; by default 1.
    credibility
        The mass of the Bayesian intervals; by default 0.95.
    random_state
        The seed of the sign flips or combinations.
    n_jobs
        The number of threads.
    overwrite
        Replace earlier results in the output folder.
    """
    options = given(
        method=method,
        metric=metric,
        against=against,
        correction=build_correction(correction, cluster_threshold),
        n_permutations=n_permutations,
        alpha=alpha,
        prevalence_threshold=prevalence_threshold,
        sensitivity=sensitivity,
        credibility=credibility,
        random_state=random_state,
        n_jobs=n_jobs,
    )
    of_scores = given(chance=chance, columns=columns, p_values=p_values, mask=mask, mesh=mesh)
    _check_files([*results, *(against or [])], out)
    if any(map(_is_result, results)):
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
    if chance is None:
        raise UsageError("Images and tables of scores need --chance, such as 0.5 for two classes.")
    if (method == "bayesian") != bool(p_values):
        raise UsageError("For images and tables, --method bayesian and --p-values go together.")
    run_into(
        out, fw.GroupResult, lambda: _of_scores(results, options, **of_scores), overwrite=overwrite
    )


def _is_result(path: Path) -> bool:
    return path.is_dir() or path.suffix == ".nc"


def _check_files(paths: list[Path], out: Path) -> None:
    seen = set()
    for path in paths:
        file = result_file(path).resolve()
        if file in seen:
            raise InputError(f"{path} is given twice. Give each participant once.")
        seen.add(file)
        written = file.name == "result.nc" or file.name.split(".")[0] in fw.GroupResult.exported
        if written and file.parent == out.resolve():
            raise InputError(
                f"{path} is an input, and would be replaced. Leave it out, or choose another --out."
            )


def _named(paths: list[Path]) -> dict[str, Path]:
    return {str(path): result_file(path) for path in paths}


def _of_scores(
    paths: list[Path],
    options: dict[str, Any],
    *,
    chance: float,
    mesh: Path | None = None,
    **how: Any,
) -> "fw.GroupResult":
    from foldwise.groups.score_files import read_scores
    from foldwise.io.meshes import read_mesh
    from foldwise.map_labeling import mesh_arrays
    from foldwise.map_summary import LESS_IS_BETTER
    from foldwise.over.adjacency import links_of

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
