"""`foldwise decode`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

import foldwise as fw
from foldwise.cli.options import (
    DATA,
    MAP,
    MODEL,
    RUN,
    SEVERAL,
    TESTING,
    Names,
    UsageError,
    given,
    one_or_all,
)
from foldwise.cli.output import run_into
from foldwise.cli.over import Correction, Kind, build_correction, build_over
from foldwise.cli.posthoc import Normalizer, build_posthoc

_MODELS = {
    "lda": ("LDA", {"shrinkage"}),
    "ridge": ("Ridge", {"alpha"}),
    "logistic": ("Logistic", {"C"}),
    "svm": ("SVM", {"C", "kernel"}),
    "naive-bayes": ("NaiveBayes", set()),
}
_NAMED_FOLDS = ("loo", "leave-one-per-class", "confound-isolating")

_Grid = Annotated[list[float] | None, SEVERAL, MODEL]


def _run(data: Any, target: Any, options: dict[str, Any], out: Path, overwrite: bool) -> None:
    kind = fw.MapResult if "over" in options else fw.DecodingResult
    run_into(out, kind, lambda: fw.decode(data, target, **options), overwrite=overwrite)


def decode(
    data: Annotated[list[Path], DATA],
    /,
    *,
    target: Annotated[list[str], SEVERAL, DATA],
    out: Annotated[Path, RUN],
    table: Annotated[Path | None, DATA] = None,
    confounds: Annotated[Names, DATA] = None,
    groups: Annotated[str | None, DATA] = None,
    blocks: Annotated[str | None, DATA] = None,
    independent: Annotated[bool, DATA] = False,
    classes: Annotated[Names, DATA] = None,
    exclude: Annotated[Names, DATA] = None,
    mask: Annotated[Path | None, DATA] = None,
    model: Annotated[
        Literal["lda", "ridge", "logistic", "svm", "naive-bayes"] | None, MODEL
    ] = None,
    alpha: _Grid = None,
    C: Annotated[_Grid, Parameter(name="--C")] = None,
    shrinkage: _Grid = None,
    kernel: Annotated[Literal["linear", "rbf"] | None, MODEL] = None,
    covariance: Annotated[Names, MODEL] = None,
    time_window: Annotated[Names, MODEL] = None,
    grand_average: Annotated[list[Path] | None, SEVERAL, MODEL] = None,
    normalizer: Annotated[Normalizer | None, MODEL] = None,
    confound_model: Annotated[Literal["auto", "linear", "spline"] | None, MODEL] = None,
    categorical: Annotated[Names, MODEL] = None,
    regress_target: Annotated[bool, MODEL] = False,
    no_standardize: Annotated[bool, MODEL] = False,
    clean: Annotated[bool, MODEL] = False,
    select: Annotated[int | None, MODEL] = None,
    pseudo_trials: Annotated[int | None, MODEL] = None,
    over: Annotated[list[Kind] | None, SEVERAL, MAP] = None,
    window: Annotated[float | None, MAP] = None,
    step: Annotated[float | None, MAP] = None,
    radius: Annotated[float | None, MAP] = None,
    n_neighbors: Annotated[int | None, MAP] = None,
    centers: Annotated[Path | None, MAP] = None,
    mesh: Annotated[Path | None, MAP] = None,
    atlas: Annotated[Path | None, MAP] = None,
    atlas_names: Annotated[Path | None, MAP] = None,
    correction: Annotated[Correction | None, MAP] = None,
    cluster_threshold: Annotated[float | None, MAP] = None,
    keep_null: Annotated[bool, MAP] = False,
    cv: Annotated[str | None, TESTING] = None,
    n_repeats: Annotated[int | None, TESTING] = None,
    metric: Annotated[Names, TESTING] = None,
    n_permutations: Annotated[int | None, TESTING] = None,
    train: Annotated[str | None, TESTING] = None,
    test: Annotated[str | None, TESTING] = None,
    random_state: Annotated[int | None, RUN] = None,
    n_jobs: Annotated[int | None, RUN] = None,
    overwrite: Annotated[bool, RUN] = False,
    run: Annotated[Any, Parameter(parse=False)] = _run,
) -> None:
    """Predict a target from brain data, and test the score against its null.

    Examples:

    foldwise decode lh.tsv rh.tsv --table participants.tsv --target sex
        --confounds eTIV --out sex

    foldwise decode sub-01-epo.fif --target event --out erp

    foldwise decode run*.nii.gz --mask mask.nii.gz --table volumes.tsv
        --target label --groups run --classes face house --clean --out faces

    foldwise decode sub-01-epo.fif --target event --over time
        --n-permutations 1000 --correction cluster --out course

    Parameters
    ----------
    data
        Tables, joined on their identifiers; or images, epochs or .npy arrays, stacked as runs.
    target
        The column to predict, or several for regression.
    out
        The folder for report.html, result.nc, summary.json and maps.
    table
        A table with the target, confounds and groups, if the data do not hold them.
    confounds
        Columns to regress out inside each fold.
    groups
        A column whose values, such as runs or participants, are held out whole.
    blocks
        A column that marks stretches of samples which depend on each other.
    independent
        Treat the samples as independent, whatever their order suggests.
    classes
        Keep only these classes.
    exclude
        Columns of the data that are not features.
    mask
        An image whose non-zero voxels or vertices are the features.
    model
        By default lda for classes and ridge for numbers.
    alpha
        The ridge penalty. Several values are tuned in inner folds.
    C
        The inverse penalty of logistic or svm. Several values are tuned.
    shrinkage
        The shrinkage of lda, from 0 to 1. Several values are tuned.
    kernel
        The kernel of svm.
    covariance
        Modify the model's covariance: kronecker, separable, shrinkage or l2, then any values of
        its parameters. Those that are left out or auto are tuned. The model is then least squares
        unless you name one.
    time_window
        Focus the model's pattern on a time: a centre and a width in seconds, or auto.
    grand_average
        Other participants' results, toward whose patterns the model's is drawn.
    normalizer
        The scale of a modified model's outputs; by default unit-gain.
    confound_model
        How the features may depend on numeric confounds.
    categorical
        Confounds whose numbers are codes for categories.
    regress_target
        Regress the confounds out of a continuous target too.
    no_standardize
        Do not scale the features inside each fold.
    clean
        Detrend and scale each feature within each group, as for fMRI runs.
    select
        Keep this many features, chosen inside each fold.
    pseudo_trials
        Average this many samples of a class into one, inside each fold.
    over
        Make a map, with a decoding in each cell. Several kinds are crossed, as in searchlight time.
    window
        Decode windows of time this wide: in seconds for epochs, in time points for arrays.
    step
        The step between windows; by default one time point.
    radius
        The searchlight's radius in millimetres.
    n_neighbors
        Instead of a radius: each sensor with this many of its nearest.
    centers
        An image of the voxels or vertices that the searchlight scores.
    mesh
        The GIFTI or FreeSurfer surface that a searchlight follows.
    atlas
        An image of numbered regions.
    atlas_names
        A table of the regions' numbers and names.
    correction
        How p-values allow for the many cells; by default max.
    cluster_threshold
        The score beyond which clusters form.
    keep_null
        Save every relabelling's map, which group prevalence needs.
    cv
        A number of folds, loo, leave-one-per-class or confound-isolating.
    n_repeats
        Repeat the cross-validation with other folds.
    metric
        Such as balanced_accuracy, roc_auc, correlation or r2.
    n_permutations
        The number of relabellings in the null; by default 1000, but none for a map.
    train
        COL=VALUE: train on these samples only.
    test
        COL=VALUE: test on these samples only.
    random_state
        The seed of the folds and relabellings.
    n_jobs
        The number of threads.
    overwrite
        Replace earlier results in the output folder.
    """
    if independent and blocks is not None:
        raise UsageError("Use either --blocks or --independent, not both.")
    if "searchlight" in (over or ()) and data[0].suffix.lower() == ".gii" and mesh is None:
        raise UsageError("A searchlight on a surface needs --mesh FILE to measure distances on.")
    if over is None and (correction or cluster_threshold is not None):
        raise UsageError(
            "A correction is for the many cells of a map. Add --over, or leave it out."
        )
    if over and (correction or cluster_threshold is not None or keep_null) and not n_permutations:
        raise UsageError("A map has no null to correct with or keep. Add --n-permutations 1000.")
    options = {
        "over": build_over(
            over,
            window=window,
            step=step,
            radius=radius,
            n_neighbors=n_neighbors,
            centers=centers,
            mesh=mesh,
            atlas=atlas,
            atlas_names=atlas_names,
        ),
        "correction": build_correction(correction, cluster_threshold),
        "keep_null": keep_null or None,
        "table": table,
        "mask": mask,
        "exclude": exclude,
        "confounds": confounds,
        "groups": groups,
        "blocks": False if independent else blocks,
        "classes": classes,
        "cv": _folds(cv),
        "n_repeats": n_repeats,
        "metric": one_or_all(metric),
        "n_permutations": n_permutations,
        "confound_model": confound_model,
        "categorical": categorical,
        "regress_target": regress_target,
        "standardize": not no_standardize,
        "clean": clean or None,
        "select": select,
        "pseudo_trials": pseudo_trials,
        "train": _condition("--train", train),
        "test": _condition("--test", test),
        "random_state": random_state,
        "n_jobs": n_jobs,
    }
    given(target=target)
    options["model"] = _build_model(
        model,
        alpha=one_or_all(alpha),
        C=one_or_all(C),
        shrinkage=one_or_all(shrinkage),
        kernel=kernel,
    )
    options["model"] = build_posthoc(
        options["model"], covariance, time_window, grand_average, normalizer
    )
    run(one_or_all(data), one_or_all(target), given(**options), out, overwrite)


def _folds(cv: str | None) -> int | str | None:
    if cv is None or cv in _NAMED_FOLDS:
        return cv
    if not cv.isdecimal():
        raise UsageError(
            f'--cv must be a number of folds, {" or ".join(_NAMED_FOLDS)}, not "{cv}".'
        )
    return int(cv)


def _condition(option: str, text: str | None) -> str | None:
    if text is not None and "=" not in text:
        raise UsageError(f'{option} must look like COL=VALUE, not "{text}".')
    return text


def _build_model(name: str | None, **parameters: Any) -> Any:
    """Return the model's name, or an estimator if parameters are set. They may imply the model."""
    chosen = given(**parameters)
    if not chosen:
        return name
    fitting = [model for model, (_, accepted) in _MODELS.items() if set(chosen) <= accepted]
    options = " with ".join(f"--{key}" for key in chosen)
    if not fitting:
        raise UsageError(f"No model takes {options}.")
    if name is None and len(fitting) == 1:
        name = fitting[0]
    if name is None or name not in fitting:
        raise UsageError(f"{options} needs --model {' or '.join(fitting)}.")
    return getattr(fw, _MODELS[name][0])(**chosen)
