"""The parts of a printed result, and the phrases and numbers that all kinds use."""

from __future__ import annotations

import math
import textwrap
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from foldwise.findings import Finding

Settings = dict[str, Any]

LEVEL = 0.05
LESS_IS_BETTER = ("mean_absolute_error", "mae")

_METRICS = {
    "roc_auc": "AUC",
    "f1": "F1",
    "mi": "Mutual information",
    "mi_difference": "Difference in information",
    "cmi": "Conditional information",
    "unique": "Unique information",
    "unique_benchmark": "Unique information of the benchmark",
    "r2": "R²",
    "mae": "Mean absolute error",
    "neg_mean_absolute_error": "Negative mean absolute error",
}
_FOLDS = {
    "stratified": "{n} stratified folds",
    "leave_one_out": "one sample left out at a time ({n} folds)",
    "leave_one_group_out": "one {unit} left out at a time ({n} folds)",
    "group_sets": "{n} folds of whole groups",
    "contiguous": "{n} contiguous folds",
    "contiguous_by_class": "{n} folds, each a contiguous span of every class",
    "train_and_test": "trained on one set of samples and tested on another",
    "custom": "{n} given by the user",
}


@dataclass(frozen=True)
class Words:
    title: str
    verdict: str  # the answer in plain words. Sentences here lack their last full stop
    answers: list[str]  # the figures behind it
    methods: dict[str, str]  # what was done, under headings of at most ten letters


def metric_title(metric: str) -> str:
    return _METRICS.get(metric, metric.replace("_", " ").capitalize())


def metric_name(metric: str) -> str:
    """As `metric_title`, but inside a sentence."""
    title = metric_title(metric)
    return title[0].lower() + title[1:] if title[1:2].islower() else title


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def joined(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def number(value: float) -> str:
    if math.isnan(value):
        return "undefined"
    return f"{value:z.3f}" if 1e-6 < abs(value) < 1e4 or value == 0 else f"{value:.3g}"


def too_few(settings: Settings) -> bool:
    """Whether even the best score could not have been significant."""
    return bool((settings["n_permutations"] + 1) * LEVEL < 1)


def lay_out(words: Words, findings: list[Finding]) -> str:
    def wrapped(heading: str, text: str) -> str:
        return textwrap.fill(
            text, 100, initial_indent=f"  {heading:<11}", subsequent_indent=" " * 13
        )

    verdict = textwrap.fill(f"{words.verdict}.", 100, initial_indent="  ", subsequent_indent="  ")
    lines = [words.title, verdict, *(f"  {answer}" for answer in words.answers), ""]
    lines += [wrapped(heading, text) for heading, text in words.methods.items()]
    for finding in findings:
        lines += ["", wrapped("Finding", f"{finding.code}: {finding.evidence}")]
        lines += [wrapped("Remedy", finding.remedy)] * finding.has_remedy
    return "\n".join(lines)


def listed(names: list[str]) -> str:
    return ", ".join(names[:6]) + (f" and {len(names) - 6} more" if len(names) > 6 else "")


def clauses(first: str, *others: tuple[Any, str]) -> str:
    """Join `first` and the texts whose condition holds. A text's {} stands for its condition."""
    return "; ".join([first, *(text.replace("{}", str(shown)) for shown, text in others if shown)])


def fold_scheme(settings: Settings) -> str:
    unit = "group" if settings["n_groups"] else "block"
    return _FOLDS[settings["folds"]].format(n=settings["n_folds"], unit=unit)
