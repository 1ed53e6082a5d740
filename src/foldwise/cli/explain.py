"""`foldwise explain`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import foldwise as fw
from foldwise.cli import options as shared
from foldwise.cli import recordings
from foldwise.cli.option import Option, UsageError, chosen, one_or_all
from foldwise.cli.output import run_into
from foldwise.cli.paths import is_result, result_file

OPTIONS = {
    "Data": (
        Option("MEASURED...", "The brain data, as decode takes them.", Path, required=True),
        Option(
            "--predicted FILE...",
            "A low-level model's held-out prediction of those data: files like theirs, or the "
            "output folder of encode.",
            Path,
            required=True,
        ),
        Option("--predicted-by NAME", "Which model of encode, if it had several."),
        Option("--target COL", "The column of classes.", required=True),
        shared.CLASSES,
        *shared.EVENT_TIMING,
        *shared.READING,
        *shared.DEPENDENCE,
        shared.CONFOUNDS,
    ),
    "Continuous data": recordings.CUTTING,
    "Model": (
        Option("--model NAME", "By default lda.", ("lda", "logistic", "svm", "naive-bayes")),
    ),
    "Testing": (
        shared.CV,
        Option("--measure NAME", "Of redundancy.", ("iccs", "iccs-2019", "imin", "mmi")),
        Option("--n-bins N", "Count the outputs in bins. By default they are Gaussian.", int),
        Option("--alpha X", "The level of the tests behind the verdict; by default 0.05.", float),
        shared.permutations("The relabellings in the decoding's null; by default 1000."),
    ),
    "Running": shared.RUNNING,
}


def explain(
    measured: list[Path],
    predicted: list[Path],
    target: str,
    out: Path,
    predicted_by: str | None = None,
    overwrite: bool = False,
    **options: Any,
) -> None:
    r"""Ask whether a low-level model accounts for a decoding.

    Examples:
      foldwise explain eeg.npy --predicted from_pixels.npy --table trials.tsv \
          --target category --out explained
      foldwise explain eeg.npy --predicted out/encoding --predicted-by edges \
          --table trials.tsv --target category --out explained
    """
    is_encoded = len(predicted) == 1 and is_result(predicted[0])
    if predicted_by and not is_encoded:
        raise UsageError("--predicted-by needs the output folder of encode as --predicted.")
    data = recordings.take_cutting(options)(measured)

    def analysis() -> fw.ExplanationResult:
        source = _encoded(predicted[0], predicted_by) if is_encoded else one_or_all(predicted)
        if isinstance(data, fw.Recording) and _kind(predicted[0]) == _kind(measured[0]):
            source = replace(data, source=predicted, reject=None)
        return fw.explain_decoding(target, data, source, **options)

    run_into(out, fw.ExplanationResult, analysis, overwrite=overwrite)


def _kind(path: Path) -> str:
    from foldwise.io.files import split_name

    return Path(split_name(path)[0].name.removesuffix(".gz")).suffix


def _encoded(path: Path, model: str | None) -> Any:
    result = fw.load(result_file(path))
    if not isinstance(result, fw.EncodingResult):
        raise fw.InputError(f"{path} is no result of encode, and so has no predictions.")
    names = tuple(result.settings["models"])
    if model is None and len(names) > 1:
        raise UsageError(f"Pick a model of {path} with --predicted-by: {', '.join(names)}.")
    name = chosen("--predicted-by", model or names[0], names)
    return result.predictions.sel(model=name).to_numpy()
