"""The options that several commands share. Each reaches Python's argument of the same name."""

from pathlib import Path

from foldwise.cli.option import Option
from foldwise.cli.paths import destination

_NAMED_FOLDS = ("loo", "leave-one-per-class", "confound-isolating")


def count_or_name(word: str) -> int | str:
    return int(word) if word.lstrip("-").isdecimal() else word


def folds(word: str) -> int | str:
    plain = word.lower().replace("_", "-")
    return plain if plain in _NAMED_FOLDS else count_or_name(word)


MASK = Option(
    "--mask FILE...",
    "An image whose non-zero voxels or vertices are used, or one for each hemisphere.",
    Path,
)
GROUPS = Option(
    "--groups COL", "A column whose values, such as runs or participants, are held out whole."
)
CLASSES = Option("--classes NAME...", "Keep only these classes.")
CONFOUNDS = Option(
    "--confounds COL|FILE...",
    "Columns to regress out inside each fold, patterns such as 'trans_*', or files of them.",
)
CATEGORICAL = Option("--categorical COL...", "Confounds whose numbers are codes for categories.")
NO_STANDARDIZE = Option("--no-standardize", "Do not scale the features inside each fold.")
CV = Option(
    "--cv FOLDS",
    f"A number of folds, a column with each row's fold, or one of: {', '.join(_NAMED_FOLDS)}.",
    folds,
)

# How decode, audit, encode, rdm and explain read brain data.
READING = (
    Option(
        "--table FILE...",
        "Tables with the columns that you name, if the data do not hold them. Each run may have "
        "its own, such as BIDS events and fMRIPrep confounds.",
        Path,
    ),
    MASK,
    Option("--exclude COL...", "Columns of a table of data, or channels, to leave out."),
)
EVENT_TIMING = (
    Option("--delay SECONDS", "Move events this much later before they label volumes.", float),
    Option("--tr SECONDS", "The time between volumes, if no sidecar or header has it.", float),
)
# What the samples of decode and audit are.
SAMPLES = (
    Option("--target COL...", "The column to predict, or several for regression.", required=True),
    CLASSES,
    *EVENT_TIMING,
)
DEPENDENCE = (
    GROUPS,
    Option("--blocks COL", "A column that marks stretches of samples which depend on each other."),
    Option(
        "--independent",
        "Treat the samples as independent, whatever their order suggests.",
        sets=("blocks", False),
    ),
)
CONFOUNDING = (
    CONFOUNDS,
    Option(
        "--confound-model FORM",
        "How the data may depend on numeric confounds.",
        ("auto", "linear", "spline"),
    ),
    CATEGORICAL,
)

OVERWRITE = Option("--overwrite", "Replace earlier results.")
OUTPUT = (
    Option(
        "--out DIR",
        "The folder for report.html, result.nc, summary.json and maps.",
        destination,
        required=True,
    ),
    OVERWRITE,
)
N_JOBS = Option("--n-jobs N", "The number of threads; by default one for each core.", int)
RUNNING = (
    *OUTPUT,
    Option("--random-state N", "The seed of all that is random; by default 0.", int),
    N_JOBS,
)


def permutations(description: str) -> Option:
    return Option("--n-permutations N", description, int)
