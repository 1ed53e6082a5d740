"""`foldwise rdm`."""

from pathlib import Path
from typing import Any

import foldwise as fw
from foldwise.cli import options as shared
from foldwise.cli import over, recordings
from foldwise.cli.decode import DATA
from foldwise.cli.option import Option
from foldwise.cli.output import run_into

OPTIONS = {
    "Data": (
        DATA,
        Option("--target COL", "The column of conditions.", required=True),
        shared.CLASSES,
        *shared.EVENT_TIMING,
        *shared.READING,
        shared.GROUPS,
    ),
    "Continuous data": recordings.CUTTING,
    "Dissimilarity": (
        Option(
            "--metric NAME",
            "By default crossnobis if there are groups, else correlation.",
            ("crossnobis", "correlation", "euclidean"),
        ),
        Option(
            "--noise NAME",
            "The noise covariance of crossnobis; by default shrinkage.",
            ("shrinkage", "diagonal", "identity"),
        ),
    ),
    "Maps": over.CELLS,
    "Running": (*shared.OUTPUT, shared.N_JOBS),
}


def rdm(data: list[Path], target: str, out: Path, overwrite: bool = False, **options: Any) -> None:
    r"""Measure the dissimilarity of each pair of conditions.

    The output folder can be given to compare, as a model or as --observed.

    Examples:
      foldwise rdm betas.nii.gz --mask it.nii.gz --table trials.tsv \
          --target image --groups run --out it
      foldwise rdm sub-01-epo.fif --target event --over time --out course
    """
    from foldwise.encoding import geometry_result

    options = over.with_cells(data, options)
    source = recordings.take_cutting(options)
    run_into(
        out,
        fw.RdmResult,
        lambda: geometry_result.rdm(source(data), target, **options),
        overwrite=overwrite,
    )
