"""The options of `foldwise decode` that modify a linear model."""

from pathlib import Path
from typing import Any, Literal

import foldwise as fw
from foldwise.cli.options import UsageError, given

Normalizer = Literal["unit-gain", "keep", "least-squares"]
_COVARIANCES = {
    "l2": ("L2", 1),
    "shrinkage": ("Shrinkage", 1),
    "kronecker": ("Kronecker", 2),
    "separable": ("Separable", 2),
}


def build_posthoc(
    base: Any,
    covariance: list[str] | None,
    time_window: list[str] | None,
    grand_average: list[Path] | None,
    normalizer: Normalizer | None,
) -> Any:
    """The base model itself, unless an option modifies it."""
    if not given(
        covariance=covariance,
        time_window=time_window,
        grand_average=grand_average,
        normalizer=normalizer,
    ):
        return base
    options: dict[str, Any] = given(normalizer=normalizer)
    if covariance:
        kind, *values = covariance
        if kind not in _COVARIANCES:
            raise UsageError(
                f'--covariance must be one of {", ".join(_COVARIANCES)}, not "{kind}".'
            )
        name, count = _COVARIANCES[kind]
        options["covariance"] = getattr(fw, name)(*_values(f"--covariance {kind}", values, count))
    steps: list[Any] = []
    if time_window:
        steps.append(fw.TimeWindow(*_values("--time-window", time_window, 2)))
    if grand_average:
        steps.insert(0, fw.GrandAverage([_result(path) for path in grand_average]))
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
    result = fw.load(path / "result.nc" if path.is_dir() else path)
    if not isinstance(result, fw.DecodingResult) or result.patterns is None:
        raise fw.InputError(f"{path} is not a single decoding with a linear model's patterns.")
    return result
