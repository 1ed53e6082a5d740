"""`foldwise simulate`."""

from pathlib import Path
from typing import Any

import foldwise as fw
from foldwise.cli import models
from foldwise.cli import options as shared
from foldwise.cli.option import Option, UsageError
from foldwise.cli.output import run_into

OPTIONS = {
    "Data": (
        Option("--n-samples N", "The samples of each data set.", int, required=True),
        Option("--n-features N", "Its features, which are standard normal.", int, required=True),
        Option("--n-classes N", "By default 2.", int),
        Option(
            "--labels HOW",
            "Each class equally often, which is the default, or each label drawn on its own.",
            ("balanced", "random"),
        ),
        Option(
            "--effect X",
            "The distance between the classes' means over all features, in standard deviations. "
            "The result then has the power to find it.",
            float,
        ),
        Option("--n-datasets N", "By default 200.", int),
    ),
    "Model": (models.MODEL, *models.PARAMETERS, shared.NO_STANDARDIZE),
    "Testing": (
        Option("--cv FOLDS", "A number of folds, loo or leave-one-per-class.", shared.folds),
        Option("--no-stratify", "Cut the folds at random, as many tools do."),
        Option("--metric NAME", "Such as balanced_accuracy, roc_auc, correlation or r2."),
        Option("--level X", "The level of the threshold and the power; by default 0.05.", float),
    ),
    "Running": shared.RUNNING,
}


def simulate(
    out: Path, level: float | None = None, overwrite: bool = False, **options: Any
) -> None:
    r"""Find the scores that noise gives, and the power to find an effect.

    Examples:
      foldwise simulate --n-samples 40 --n-features 100 --cv loo --out noise
      foldwise simulate --n-samples 80 --n-features 100 --effect 1.5 --out power
    """
    options = models.with_model(options)
    if level is not None and not 0 < level < 1:
        raise UsageError(f"--level must be between 0 and 1, not {level:g}.")
    if level is not None:  # --alpha is the ridge penalty, as in decode
        options["alpha"] = level
    run_into(out, fw.Simulation, lambda: fw.simulate_null(**options), overwrite=overwrite)
