"""`foldwise encode`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import foldwise as fw
from foldwise.cli.options import (
    DATA,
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

_Numbers = Annotated[list[float] | None, SEVERAL, MODEL]


def encode(
    responses: Annotated[list[Path], DATA],
    /,
    *,
    features: Annotated[list[str], SEVERAL, DATA],
    out: Annotated[Path, RUN],
    table: Annotated[Path | None, DATA] = None,
    confounds: Annotated[Names, DATA] = None,
    groups: Annotated[str | None, DATA] = None,
    trials: Annotated[str | None, DATA] = None,
    exclude: Annotated[Names, DATA] = None,
    mask: Annotated[Path | None, DATA] = None,
    sfreq: Annotated[float | None, DATA] = None,
    lags: _Numbers = None,
    backward: Annotated[bool, MODEL] = False,
    joint: Annotated[Names, MODEL] = None,
    alphas: _Numbers = None,
    confound_model: Annotated[Literal["auto", "linear", "spline"] | None, MODEL] = None,
    categorical: Annotated[Names, MODEL] = None,
    no_standardize: Annotated[bool, MODEL] = False,
    cv: Annotated[int | None, TESTING] = None,
    gap: Annotated[float | None, TESTING] = None,
    metric: Annotated[Literal["correlation", "r2"] | None, TESTING] = None,
    random_state: Annotated[int | None, RUN] = None,
    n_jobs: Annotated[int | None, RUN] = None,
    overwrite: Annotated[bool, RUN] = False,
) -> None:
    """Predict brain responses from feature spaces, in held-out folds.

    Examples:

    foldwise encode story1_raw.fif story2_raw.fif --lags 0 0.4
        --features envelope=env1.npy,env2.npy mel=mel1.npy,mel2.npy --out trf

    foldwise encode bold.nii.gz --mask mask.nii.gz --table volumes.tsv --groups run
        --features motion=motion.tsv words=words.npy --joint motion+words
        --lags 1 4 --out voxels

    Parameters
    ----------
    responses
        Arrays (.npy), tables, raw or epoched .fif files, or images. Each file is a trial or run.
    features
        NAME=FILE for each feature space, with commas between the files of several trials; or
        NAME=COL,COL for columns of the table.
    out
        The folder for report.html, result.nc, summary.json and the map of scores.
    table
        A table with a row for each sample.
    confounds
        Columns to regress out inside each fold.
    groups
        A column whose values are held out whole. By default the trials are.
    trials
        A column at whose changes the lags stop. By default the files or epochs, else the groups.
    exclude
        Columns of a table of responses that are not responses.
    mask
        An image whose non-zero voxels or vertices are the responses.
    sfreq
        Samples per second, unless the files say.
    lags
        FIRST LAST [STEP]: how much later the response is. In seconds, or without a sampling rate
        in samples.
    backward
        Reconstruct the features from the responses.
    joint
        Also fit banded models of several spaces, such as a+b.
    alphas
        The ridge penalties to choose among.
    confound_model
        How the data may depend on numeric confounds.
    categorical
        Confounds whose numbers are codes for categories.
    no_standardize
        Do not scale the features inside each fold.
    cv
        The number of folds.
    gap
        How much to leave out beside a tested span, in the unit of the lags.
    metric
        The score of each target.
    random_state
        The seed of the folds.
    n_jobs
        The number of threads.
    overwrite
        Replace earlier results in the output folder.
    """
    given(features=features)
    spaces = _spaces(features)
    options = given(
        table=table,
        confounds=confounds,
        groups=groups,
        trials=trials,
        exclude=exclude,
        mask=mask,
        sfreq=sfreq,
        lags=lags and tuple(lags),
        direction="backward" if backward else None,
        joint=joint,
        alphas=alphas,
        confound_model=confound_model,
        categorical=categorical,
        standardize=not no_standardize,
        cv=cv,
        gap=gap,
        metric=metric,
        random_state=random_state,
        n_jobs=n_jobs,
    )
    run_into(
        out,
        fw.EncodingResult,
        lambda: fw.encode(spaces, one_or_all(responses), **options),
        overwrite=overwrite,
    )


def _spaces(features: list[str]) -> dict[str, Any]:
    spaces = {}
    for entry in features:
        name, _, sources = entry.partition("=")
        if not name or not sources or name in spaces:
            raise UsageError(
                f'Each of --features must be NAME=FILE with a name of its own, not "{entry}".'
            )
        spaces[name] = one_or_all(sources.split(","))
    return spaces
