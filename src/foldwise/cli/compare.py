"""`foldwise compare`."""

from pathlib import Path
from typing import Any

import foldwise as fw
from foldwise.cli import options as shared
from foldwise.cli.option import Option, UsageError
from foldwise.cli.output import run_into
from foldwise.cli.paths import is_result, named_file, result_file, split_named, stem

OPTIONS = {
    "Data": (
        Option(
            "PREDICTIONS...",
            "The output folder or result.nc of encode; or a table or file with a column or "
            "variable for each model; or "
            "a file of held-out predictions or an RDM for each model, as FILE or NAME=FILE.",
            named_file,
            required=True,
        ),
        Option("--observed FILE|COL", "The data that were predicted, or the output folder of rdm."),
        Option("--table FILE", "A table with the columns that you name.", Path),
        shared.MASK,
        Option("--groups COL", "A column of trials or runs, inside which rows follow in time."),
        Option(
            "--cv N|COL",
            "The number of folds that made the predictions, or a column with each row's fold.",
            shared.count_or_name,
        ),
    ),
    "Comparison": (
        Option("--benchmark NAME", "The model to set each other against; by default all pairs."),
        Option("--models NAME...", "Compare only these."),
        Option(
            "--measure NAME",
            "Of redundancy; by default iccs.",
            ("iccs", "iccs-2019", "iccs-independent", "mmi", "idep"),
        ),
        Option("--no-copula", "Use the values as they are, and not their normal scores."),
        Option(
            "--wrong-sign RULE",
            "Whether a model that correlates negatively with the data earns information.",
            ("zero", "keep"),
        ),
    ),
    "Testing": (
        Option(
            "--fixed-models",
            "No model was fitted to any of these samples, so the null need not allow for that.",
            sets=("cross_validated", False),
        ),
        Option("--n-blocks N", "The blocks of the jackknife; 0 for no standard errors.", int),
        shared.permutations("The size of the null; by default 1000 for one target, else none."),
    ),
    "Running": shared.RUNNING,
}


def compare(
    predictions: list[str],
    out: Path,
    observed: str | None = None,
    overwrite: bool = False,
    **options: Any,
) -> None:
    r"""Find what models predict in common, alone and only together.

    Examples:
      foldwise compare out/encoding --benchmark phonemes --out out/pid
      foldwise compare predictions.csv --observed eeg --groups trial --out pid
      foldwise compare edges=a.npy faces=b.npy --observed brain.npy --out pid
    """
    from foldwise.io.files import is_table_path

    if len(predictions) > 1 and observed is None:
        raise UsageError("Files of predictions need --observed, the data that they predict.")
    if observed is None and is_table_path(predictions[0]):
        raise UsageError("A table needs --observed, the column of the data that were predicted.")

    def analysis() -> fw.ComparisonResult:
        if len(predictions) == 1:
            return fw.compare(result_file(Path(predictions[0])), observed, **options)
        models = {name: _opened(path) for name, path in _named(predictions).items()}
        return fw.compare(models, observed and _opened(Path(observed)), **options)

    run_into(out, fw.ComparisonResult, analysis, overwrite=overwrite)


def _opened(path: Path) -> Any:
    """The matrices of a result of rdm. Other files are for the library to read."""
    if not is_result(path):
        return path
    result = fw.load(result_file(path))
    if not isinstance(result, fw.RdmResult):
        raise fw.InputError(f"{path} is no result of rdm. Give a result of encode on its own.")
    return result.rdm


def _named(entries: list[str]) -> dict[str, Path]:
    from foldwise.io.files import split_name

    files: dict[str, Path] = {}
    for entry in entries:
        name, file = split_named(entry)
        path, variable = split_name(file)
        is_shared = sum(split_name(own)[0] == path for own in entries) > 1
        name = name or (is_shared and variable) or stem(path)
        if name in files:
            raise UsageError(f'Two models are named "{name}". Name them, as NAME=FILE.')
        files[name] = file
    return files
