"""From the options of a model to the library's `model`."""

from pathlib import Path
from typing import Any

import foldwise as fw
from foldwise.cli.option import Option, UsageError, chosen, one_or_all, take
from foldwise.cli.paths import result_file

_MODELS = {
    "lda": {"shrinkage"},
    "ridge": {"alpha"},
    "logistic": {"C"},
    "svm": {"C", "kernel"},
    "naive-bayes": set(),
}
_COVARIANCES = {
    "l2": ("L2", 1),
    "shrinkage": ("Shrinkage", 1),
    "kronecker": ("Kronecker", 2),
    "separable": ("Separable", 2),
}

MODEL = Option("--model NAME", "By default lda for classes and ridge for numbers.", (*_MODELS,))
PARAMETERS = (
    Option("--alpha X...", "The ridge penalty. Several values are tuned in inner folds.", float),
    Option("--C X...", "The inverse penalty of logistic or svm. Several values are tuned.", float),
    Option("--shrinkage X...", "That of lda, from 0 to 1. Several values are tuned.", float),
    Option("--kernel NAME", "The kernel of svm.", ("linear", "rbf")),
)
POSTHOC = (
    Option(
        "--covariance WORD...",
        "Modify the model's covariance: kronecker, separable, shrinkage or l2, then any values of "
        "its parameters. Those that are left out or auto are tuned. The model is then least "
        "squares unless you name one.",
    ),
    Option(
        "--time-window X...",
        "Focus the model's pattern on a time: a centre and a width in seconds, or auto.",
    ),
    Option(
        "--normalizer NAME",
        "The scale of a modified model's outputs; by default unit-gain.",
        ("unit-gain", "keep", "least-squares"),
    ),
)
GRAND_AVERAGE = Option(
    "--grand-average RESULT...",
    "Other participants' results, toward whose patterns the model's is drawn.",
    Path,
)


def with_model(options: dict[str, Any]) -> dict[str, Any]:
    """The options, with those of the model made into one."""
    options = dict(options)
    model = _base(options.pop("model", None), take(options, PARAMETERS))
    if modifiers := take(options, (*POSTHOC, GRAND_AVERAGE)):
        model = _modified(model, **modifiers)
    return options if model is None else options | {"model": model}


def _base(name: str | None, parameters: dict[str, Any]) -> Any:
    """Return the model's name, with its parameters if any are set. They may imply the model."""
    from foldwise.models.choice import Named

    if not parameters:
        return name
    fitting = [model for model, accepted in _MODELS.items() if set(parameters) <= accepted]
    options = " with ".join(f"--{key}" for key in parameters)
    if not fitting:
        raise UsageError(f"No model takes {options}.")
    if name is None and len(fitting) == 1:
        name = fitting[0]
    if name is None or name not in fitting:
        raise UsageError(f"{options} needs --model {' or '.join(fitting)}.")
    values = {k: one_or_all(v) if isinstance(v, list) else v for k, v in parameters.items()}
    return Named(name, **values)


def _modified(
    base: Any,
    covariance: list[str] | None = None,
    time_window: list[str] | None = None,
    grand_average: list[Path] | bool = False,
    **options: Any,
) -> Any:
    if base is not None and not isinstance(base, str):
        base = getattr(fw, base.kind)(**base.parameters)
    if covariance:
        kind, *values = covariance
        name, count = _COVARIANCES[chosen("--covariance", kind, (*_COVARIANCES,))]
        options["covariance"] = getattr(fw, name)(*_values(f"--covariance {kind}", values, count))
    steps: list[Any] = []
    if time_window:
        steps.append(fw.TimeWindow(*_values("--time-window", time_window, 2)))
    if grand_average:
        others = None if grand_average is True else [_result(path) for path in grand_average]
        steps.insert(0, fw.GrandAverage(others))
    return fw.PostHoc(base, pattern=steps or None, **options)


def _values(option: str, words: list[str], count: int) -> list[float | None]:
    problem = f'{option} takes up to {count} numbers or "auto", not "{" ".join(words)}".'
    if len(words) > count:
        raise UsageError(problem)
    try:
        return [None if word == "auto" else float(word) for word in words]
    except ValueError:
        raise UsageError(problem) from None


def _result(path: Path) -> Any:
    result = fw.load(result_file(path))
    if not isinstance(result, fw.DecodingResult) or result.patterns is None:
        raise fw.InputError(f"{path} is not a single decoding with a linear model's patterns.")
    return result
