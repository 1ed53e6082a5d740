"""`foldwise compare`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import foldwise as fw
from foldwise.cli.options import DATA, MODEL, RUN, TESTING, Names, UsageError, given
from foldwise.cli.output import result_file, run_into


def compare(
    predictions: Annotated[list[str], DATA],
    /,
    *,
    out: Annotated[Path, RUN],
    observed: Annotated[str | None, DATA] = None,
    table: Annotated[Path | None, DATA] = None,
    groups: Annotated[str | None, DATA] = None,
    cv: Annotated[str | None, DATA] = None,
    mask: Annotated[Path | None, DATA] = None,
    benchmark: Annotated[str | None, MODEL] = None,
    models: Annotated[Names, MODEL] = None,
    measure: Annotated[
        Literal["iccs", "iccs-2019", "iccs-independent", "mmi", "idep"] | None, MODEL
    ] = None,
    no_copula: Annotated[bool, MODEL] = False,
    wrong_sign: Annotated[Literal["zero", "keep"] | None, MODEL] = None,
    fixed_models: Annotated[bool, TESTING] = False,
    n_blocks: Annotated[int | None, TESTING] = None,
    n_permutations: Annotated[int | None, TESTING] = None,
    random_state: Annotated[int | None, RUN] = None,
    n_jobs: Annotated[int | None, RUN] = None,
    overwrite: Annotated[bool, RUN] = False,
) -> None:
    """Find what models predict in common, alone and only together.

    Examples:

    foldwise compare out/encoding --benchmark phonemes --out out/pid

    foldwise compare predictions.csv --observed eeg --groups trial --out out/pid

    foldwise compare edges=a.npy faces=b.npy --observed brain.npy --out out/pid

    Parameters
    ----------
    predictions
        The output folder or result.nc of encode; or a table with a column for each model; or a
        file of held-out predictions or an RDM for each model, as FILE or NAME=FILE.
    out
        The folder for report.html, result.nc, summary.json and maps.
    observed
        The file of the data that were predicted, or their column in the one table.
    table
        A table with the groups and folds.
    groups
        A column of trials or runs, inside which rows are consecutive in time.
    cv
        The number of folds that made the predictions, or a column with each row's fold.
    mask
        An image whose non-zero voxels or vertices are the targets.
    benchmark
        The model to set each other against. By default all pairs are compared.
    models
        Compare only these.
    measure
        Of redundancy; by default iccs.
    no_copula
        Use the values as they are, and not their normal scores.
    wrong_sign
        Whether a model that correlates negatively with the data earns information.
    fixed_models
        No model was fitted to any of these samples, so the null need not allow for that.
    n_blocks
        The blocks of the jackknife; 0 for no standard errors.
    n_permutations
        The size of the null. By default 1000 for one target, and none for many.
    random_state
        The seed of the null.
    n_jobs
        The number of threads.
    overwrite
        Replace earlier results in the output folder.
    """
    from foldwise.io.files import is_table_path

    options = given(
        table=table,
        groups=groups,
        cv=int(cv) if cv is not None and cv.isdecimal() else cv,
        mask=mask,
        benchmark=benchmark,
        models=models,
        measure=measure,
        copula=not no_copula,
        wrong_sign=wrong_sign,
        cross_validated=not fixed_models,
        n_blocks=n_blocks,
        n_permutations=n_permutations,
        random_state=random_state,
        n_jobs=n_jobs,
    )
    if len(predictions) > 1 and observed is None:
        raise UsageError("Files of predictions need --observed, the data that they predict.")
    if observed is None and is_table_path(predictions[0]):
        raise UsageError("A table needs --observed, the column of the data that were predicted.")
    source: Any = _named(predictions) if len(predictions) > 1 else result_file(Path(predictions[0]))
    run_into(
        out,
        fw.ComparisonResult,
        lambda: fw.compare(source, observed, **options),
        overwrite=overwrite,
    )


def _named(entries: list[str]) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for entry in entries:
        name, separator, file = entry.partition("=")
        if not separator or Path(entry).exists():
            name, file = Path(entry).name.removesuffix(".gz").rsplit(".", 1)[0], entry
        if name in files:
            raise UsageError(f'Two models are named "{name}". Name them, as NAME=FILE.')
        files[name] = Path(file)
    return files
