"""`foldwise decode`."""

from pathlib import Path
from typing import Any

import foldwise as fw
from foldwise.cli import cluster, models, over, recordings
from foldwise.cli import options as shared
from foldwise.cli.option import Option, UsageError, one_or_all, take
from foldwise.cli.output import run_into


def _amount(word: str) -> float:
    if word.endswith("%"):
        return float(word[:-1]) / 100
    return int(word) if word.isdecimal() else float(word)


DATA = Option(
    "DATA...",
    "Tables, joined on their identifiers; or images, recordings or arrays, stacked as runs. "
    "FILE:NAME picks a variable.",
    Path,
    required=True,
)
SECOND_DATA = (
    Option("--test-data FILE...", "Train on DATA, and test on this second data set.", Path),
    Option("--test-table FILE...", "The --table of the second data set.", Path),
)
# The sections that audit has too.
ANALYSIS = {
    "Data": (*shared.SAMPLES, *shared.READING, *shared.DEPENDENCE),
    "Continuous data": recordings.CUTTING,
    "Confounds": (
        *shared.CONFOUNDING,
        Option("--regress-target", "Regress the confounds out of a continuous target too."),
    ),
    "Preprocessing": (
        Option(
            "--clean [HOW]",
            "Detrend and scale each feature within each run, as for fMRI; or do only one.",
            ("detrend", "scale"),
        ),
        Option("--no-clean", "Keep the trends of runs, whatever the design."),
        shared.NO_STANDARDIZE,
        Option(
            "--select X",
            "Keep this many features, or a share such as 0.1 or 10%, chosen inside each fold.",
            _amount,
        ),
        Option("--pseudo-trials N", "Average this many samples of a class, in each fold.", int),
    ),
    "Model": (models.MODEL, *models.PARAMETERS),
    "Post-hoc model": (*models.POSTHOC, models.GRAND_AVERAGE),
    "Testing": (
        shared.CV,
        Option("--n-repeats N", "Repeat the cross-validation with other folds.", int),
        Option("--metric NAME...", "Such as balanced_accuracy, roc_auc, correlation or r2."),
        shared.permutations("The relabellings in the null; by default 1000, but none for a map."),
        Option("--train COL=VALUE", "Train on these samples only."),
        Option("--test COL=VALUE", "Test on these samples only."),
        *SECOND_DATA,
    ),
}
OPTIONS = ANALYSIS | {
    "Data": (DATA, *ANALYSIS["Data"]),
    "Maps": (
        *over.CELLS,
        *over.CORRECTION,
        Option("--keep-null", "Save every relabelling's map, which group prevalence needs."),
    ),
    "Running": (*shared.RUNNING, *cluster.OPTIONS),
}


def decode(
    data: list[Path], target: list[str], out: Path, overwrite: bool = False, **options: Any
) -> None:
    r"""Predict a target from brain data, and test the score.

    Examples:
      foldwise decode lh.tsv rh.tsv --table participants.tsv --target sex \
          --confounds eTIV --out sex
      foldwise decode sub-01-epo.fif --target event --out erp
      foldwise decode *_bold.nii.gz --mask mask.nii.gz --table *_events.tsv \
          --target trial_type --classes face house --delay 5 --clean --out faces
      foldwise decode sub-01-epo.fif --target event --over time \
          --n-permutations 1000 --correction cluster --out course
    """
    options = decoding_arguments(data, target, options)
    source = recordings.take_cutting(options)
    with cluster.carried(options, out):
        run_into(
            out,
            fw.MapResult if "over" in options else fw.DecodingResult,
            lambda: fw.decode(source(data), one_or_all(target), **options),
            overwrite=overwrite,
        )


def decoding_arguments(
    data: list[Path], target: list[str], options: dict[str, Any]
) -> dict[str, Any]:
    """From the options to the keyword arguments of `fw.decode`."""
    corrected = "correction" in options or "cluster_threshold" in options
    if corrected and "over" not in options:
        raise UsageError(
            "A correction is for the many cells of a map. Add --over, or leave it out."
        )
    needs_null = "over" in options and (corrected or "keep_null" in options)
    if needs_null and not options.get("n_permutations"):
        raise UsageError("A map has no null to correct with or keep. Add --n-permutations 1000.")
    for name in ("train", "test"):
        if "=" not in options.get(name, "="):
            raise UsageError(f'--{name} must look like COL=VALUE, not "{options[name]}".')
    if "metric" in options:
        options = options | {"metric": one_or_all(options["metric"])}
    options = _with_second_data(target, options)
    return models.with_model(over.with_correction(over.with_cells(data, options)))


def _with_second_data(target: list[str], options: dict[str, Any]) -> dict[str, Any]:
    options = dict(options)
    if not (second := take(options, SECOND_DATA)):
        return options
    if "test_data" not in second:
        raise UsageError("--test-table needs --test-data.")
    if "test" in options:
        raise UsageError("Use either --test or --test-data, not both.")
    if "table" in options and "test_table" not in second:
        raise UsageError("--test-data needs a --test-table, which may be the same file as --table.")
    if any(Path(own).is_file() for own in options.get("confounds", ())):
        raise UsageError(
            "Each data set has its own confounds. Give their files to --table and --test-table, "
            "and name the columns in --confounds."
        )
    columns = {name: options.get(name) or None for name in ("confounds", "groups", "blocks")}
    files = one_or_all(second["test_data"])
    test = fw.Data(files, one_or_all(target), table=second.get("test_table"), **columns)
    return options | {"test": test}
