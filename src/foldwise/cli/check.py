"""`foldwise check`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import foldwise as fw
from foldwise.cli import options as shared
from foldwise.cli.option import Option
from foldwise.cli.output import run_into

OPTIONS = {
    "Data": (
        Option("TABLE", "A table with a row for each sample.", Path, required=True),
        Option("--target COL", "What was predicted.", required=True),
        Option(
            "--predictions COL...",
            "The held-out predictions: numbers, such as decision values, or classes.",
            required=True,
        ),
        Option("--confounds COL...", "What may explain the predictions.", required=True),
        shared.CATEGORICAL,
        replace(shared.GROUPS, help="Permutations stay inside these, or move them whole."),
        Option("--task NAME", "By default the target tells.", ("classification", "regression")),
    ),
    "Testing": (shared.permutations("The size of each test's null; by default 1000."),),
    "Running": shared.RUNNING,
}


def check(target: str, out: Path, overwrite: bool = False, **options: Any) -> None:
    r"""Ask what confounds explain of any other tool's predictions.

    Example:
      foldwise check predictions.csv --target diagnosis --predictions score \
          --confounds age site --out checks
    """
    run_into(
        out,
        fw.PredictionChecks,
        lambda: fw.check_predictions(target, **options),
        overwrite=overwrite,
    )
