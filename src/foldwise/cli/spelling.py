"""The library's messages in the words of the command line."""

from __future__ import annotations

import copy
import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any

from foldwise.cli.option import Option
from foldwise.cli.parsing import COMMANDS, Command

if TYPE_CHECKING:
    from foldwise.results.base import Result

# Advice that is more than an argument's name. A test finds each of these in the library's messages.
_PHRASES = {
    "fw.rdm(X, y, groups=runs)": "foldwise rdm and its --groups",
    "fw.simulate_null(n_samples, n_features, effect=1).power": "foldwise simulate --effect 1",
    "decode X - X.mean(axis=1, keepdims=True)": "subtract each sample's mean from its features",
    "set m = X.mean(axis=0) and decode X - np.outer(X @ m, m) / (m @ m)": (
        "project the mean pattern out of each sample"
    ),
    'Use confounds=audit.design["position"]': (
        "Give --confounds a column with each row's position in its run"
    ),
    'Use confounds=audit.design["previous"]': (
        "Give --confounds a column with the previous row's target"
    ),
    " A PostHoc model takes task=.": "",
    ", or with scores give null=": "",
    "give a table, or the values themselves": "give a --table",
    "Give the same ones in test=fw.Data(...)": "Give both the same columns",
    ", 'confusion_matrix'": "",
    ", or name the times with times=": "",
    "a DataArray with that axis, ": "",
    "out with exclude.": "out with --exclude.",
    "out with exclude,": "out with --exclude,",
    "as the table option": "with --table",
    "Each space of joint": "Each space of --joint",
    "Each of models": "Each of --models",
    "width must be": "--window must be",
    ", or in Python fw.Recording(data, epoch=(0, 0.8))": "",
    ", or a DataArray with a time coordinate": "",
    "more in .clusters": "more in clusters.csv",
    "pairs are in .pairs": "pairs are in pairs.csv",
    'use model="lda", "logistic", "svm" or "naive-bayes"': (
        "use --model lda, logistic, svm or naive-bayes"
    ),
    ", or give positions= or adjacency=": "",
    " or positions=": "",
    ", name the times with times=": "",
    " For other neighbourhoods, use fw.Neighborhoods.": "",
    "joint=True": "--joint all",
    "or raise alpha": "or raise --alpha",
}
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_VALUE = rf"{_QUOTED}|'[^']*'|True|False|-?\d+(?:\.\d+)?"
_ARGUMENT = (
    rf"(?<![^\s(])(?P<name>\w+)=(?P<values>{_VALUE}|[(\[](?:(?:{_VALUE})(?:, )?)+[)\]])?"
    r"(?=[.,;:)]*(?:\s|$))"
)
_CALL = r"\bfw\.[\w.]+\((?:[^()]|\([^()]*\))*\)"  # is Python, and stays so
_SUBJECT = r"(?:^|(?<=: ))(?P<subject>\w+)(?= (?:must|is too|works|names|repeats|needs|does not) )"


def spelled(message: str, own_text: Iterable[str] = ()) -> str:
    """Respell `keep_null=True` as `--keep-null`. What is in quotes, or in `own_text`, stays."""
    kept = sorted((text for text in own_text if "=" in text), key=len, reverse=True)
    whole = (rf"(?<!\w){re.escape(text)}(?![\w\"'])" for text in kept)
    patterns = [*map(re.escape, _PHRASES), *whole, _QUOTED, _CALL, _ARGUMENT, _SUBJECT]
    return re.sub("|".join(patterns), _respelled_match, message)


def respelled(result: Result) -> Result:
    """A copy of a result for showing, whose words and findings name options."""
    own_text = [*_texts({**result.settings, "unchecked": None})]
    words = result.words()
    words = replace(
        words,
        answers=[spelled(answer, own_text) for answer in words.answers],
        methods={heading: spelled(text, own_text) for heading, text in words.methods.items()},
    )
    shown = copy.copy(result)
    shown.findings = [
        replace(own, evidence=spelled(own.evidence, own_text), remedy=spelled(own.remedy, own_text))
        for own in result.findings
    ]
    vars(shown)["words"] = lambda: words
    if unchecked := getattr(result, "unchecked", None):
        unchecked = [(code, spelled(why, own_text)) for code, why in unchecked]
        vars(shown).update(unchecked=unchecked, settings=result.settings | {"unchecked": unchecked})
    return shown


def _respelled_match(match: re.Match[str]) -> str:
    options = _options().get(match["name"] or match["subject"])
    if not options:
        return _PHRASES.get(match[0], match[0])
    values = [value.strip("\"'") for value in re.findall(_VALUE, match["values"] or "")]
    for option in options:
        if option.may_stand_alone and values == [str(option.switched)]:
            return option.flag
    if match["values"] in ("True", "False"):
        return match[0]
    return shlex.join([options[0].flag, *values])


@cache
def _options() -> dict[str, list[Option]]:
    """Of all commands, since one's advice may be for another."""
    found: dict[str, list[Option]] = {}
    for name in COMMANDS:
        for option in Command.named(name).options:
            if not option.is_positional:
                found.setdefault(option.argument, []).append(option)
    return found


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for own in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _texts(own)
