"""`foldwise encode`."""

from pathlib import Path
from typing import Any

import foldwise as fw
from foldwise.cli import cluster, recordings
from foldwise.cli import options as shared
from foldwise.cli.option import Option, UsageError, one_or_all
from foldwise.cli.output import run_into
from foldwise.cli.paths import split_sources

OPTIONS = {
    "Data": (
        Option(
            "RESPONSES...",
            "Arrays, tables, raw or epoched recordings, or images. Each file is a trial or run.",
            Path,
            required=True,
        ),
        Option(
            "--features NAME=FILE...",
            "A file for each feature space, with commas between the files of several trials; or "
            "NAME=COL,COL for columns of the table.",
            required=True,
        ),
        *shared.READING,
        shared.GROUPS,
        Option(
            "--trials COL",
            "A column at whose changes the lags stop. By default the files or epochs, else the "
            "groups.",
        ),
        recordings.SFREQ,
        Option(
            "--features-sfreq HZ...",
            "The features' own sampling rate, or NAME=HZ for some of them.",
            recordings.named_number,
        ),
        Option("--spike-times UNIT", "The responses are times of spikes.", ("s", "ms", "us")),
        recordings.BAND,
    ),
    "Confounds": shared.CONFOUNDING,
    "Model": (
        Option(
            "--lags X...",
            "FIRST LAST [STEP]: how much later the response is. In seconds, or without a sampling "
            "rate in samples.",
            float,
        ),
        Option(
            "--backward",
            "Reconstruct the features from the responses.",
            sets=("direction", "backward"),
        ),
        Option("--joint A+B...", "Also fit banded models of these spaces, or of all."),
        Option("--alphas X...", "The ridge penalties to choose among.", float),
        shared.NO_STANDARDIZE,
        Option("--no-keep-weights", "Do not save the weights, which may be large."),
    ),
    "Testing": (
        Option("--cv N", "The number of folds.", int),
        Option("--gap X", "How much to leave out beside a tested span, in the lags' unit.", float),
        Option("--metric NAME", "The score of each target.", ("correlation", "r2")),
    ),
    "Running": (*shared.RUNNING, *cluster.OPTIONS),
}


def encode(
    responses: list[Path], features: list[str], out: Path, overwrite: bool = False, **options: Any
) -> None:
    r"""Predict brain responses from feature spaces, in held-out folds.

    Examples:
      foldwise encode story1_raw.fif story2_raw.fif --lags 0 0.4 \
          --features envelope=env1.npy,env2.npy mel=mel1.npy,mel2.npy --out trf
      foldwise encode bold.nii.gz --mask mask.nii.gz --table volumes.tsv \
          --groups run --features motion=motion.tsv words=words.npy \
          --joint motion+words --lags 1 4 --out voxels
    """
    spaces = _spaces(features)
    if options.get("joint") == ["all"]:
        options["joint"] = True
    if "lags" in options:
        options["lags"] = tuple(options["lags"])
    if rates := options.get("features_sfreq"):
        options["features_sfreq"] = recordings.one_or_named("--features-sfreq", rates)
    source = one_or_all(responses)
    if "band" in options:
        source = fw.Recording(source, band=options.pop("band"), sfreq=options.get("sfreq"))
    with cluster.carried(options, out):
        run_into(
            out,
            fw.EncodingResult,
            lambda: fw.encode(spaces, source, **options),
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
        spaces[name] = one_or_all(split_sources(sources))
    return spaces
