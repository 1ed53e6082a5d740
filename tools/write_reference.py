"""Writes docs/reference.md from the signatures and docstrings of the public names."""

import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import foldwise as fw
from foldwise.results.base import Result

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
OPENING = """# Python reference

Every public name, as `help()` shows it. `python tools/write_reference.py` makes this page from the
docstrings. For commands, see the [command line](command-line.md)."""
TOPICS = {
    "Decoding": "decode decode_study Data Recording DecodingResult",
    "Models": "LDA Ridge Logistic SVM NaiveBayes",
    "Maps and groups": "Windows Searchlight Atlas Neighborhoods Cluster TFCE MapResult group "
    "GroupResult",
    "Audits": "audit AuditResult simulate_null Simulation simulate",
    "Confounds": "ConfoundRegressor ConfoundIsolating check_predictions PredictionChecks",
    "Post-hoc models": "PostHoc Beamformer L2 Shrinkage Kronecker Separable TimeWindow "
    "GrandAverage ChannelWeights Function decompose Decomposition",
    "Encoding": "encode EncodingResult Encoder rdm RdmResult stimulus",
    "Information": "compare ComparisonResult explain_decoding ExplanationResult info",
    "Files and errors": "load io Finding InputError",
}
SHARED = "summary methods plot drawings report save to_image to_gifti to_surface_image to_evoked"


def members(name: str) -> Iterator[tuple[str, Any]]:
    """The public name, or those in it if it is a module."""
    own = getattr(fw, name)
    if not inspect.ismodule(own):
        yield name, own
        return
    defined = [key for key, value in vars(own).items() if inspect.getmodule(value) is own]
    for key in getattr(own, "__all__", defined):
        if not key.startswith("_"):
            yield f"{name}.{key}", getattr(own, key)


def call(name: str, function: Any) -> str:
    signature = inspect.signature(function)
    bare = [own.replace(annotation=own.empty) for own in signature.parameters.values()]
    return name + str(inspect.Signature([own for own in bare if own.name != "self"]))


def as_markdown(docstring: str) -> str:
    """The entries of NumPy's sections become lists."""
    opening, *sections = re.split(r"^(\w+)\n-{3,}\n", docstring, flags=re.M)
    parts = [opening.strip()]
    for heading, body in zip(sections[::2], sections[1::2], strict=True):
        entries = []
        for first, rest in re.findall(r"^(\S.*)((?:\n +.*)*)", body, re.M):
            names, _, kind = first.partition(" : ")
            item = f"- `{names}`" + f" ({kind})" * bool(kind) + ":" * bool(rest)
            is_prose = first.endswith(".") and not kind
            entries.append(f"\n{first}" if is_prose else item + rest.replace("\n    ", "\n  "))
        parts += [f"{heading}:", "\n".join(entries)]
    return "\n\n".join(parts)


def methods(owner: type, names: list[str]) -> str:
    """A list of those that foldwise documents. scikit-learn adds others to its estimators."""
    found = {name: getattr(owner, name) for name in names}
    return "\n".join(
        f"- `{call(name, own)}`: {' '.join(inspect.cleandoc(own.__doc__).split())}"
        for name, own in found.items()
        if inspect.isfunction(own) and own.__doc__ and own.__module__.startswith("foldwise")
    )


def entry(name: str, own: Any) -> Iterator[str]:
    yield f"### fw.{name}"
    if not (inspect.isclass(own) and issubclass(own, Result | Exception)):
        lines = textwrap.wrap(call(f"fw.{name}", own), 96, subsequent_indent="    ")
        yield "\n".join(["```text", *lines, "```"])
    if own.__doc__ and not own.__doc__.startswith(f"{own.__name__}("):  # a dataclass's default
        yield as_markdown(inspect.cleandoc(own.__doc__))
    if inspect.isclass(own):
        names = [key for key in vars(own) if not key.startswith("_") and not hasattr(Result, key)]
        if listed := methods(own, names):
            yield f"Methods:\n\n{listed}"


def reference() -> str:
    topics = {
        topic: [member for name in names.split() for member in members(name)]
        for topic, names in TOPICS.items()
    }
    parts = [OPENING]
    rows = [
        f"| {topic} | "
        + ", ".join(f"[`{name}`](#fw{name.lower().replace('.', '')})" for name, _ in own)
        + " |"
        for topic, own in topics.items()
    ]
    parts.append("\n".join(["| Topic | Names |", "|---|---|", *rows]))
    for topic, own in topics.items():
        parts += [f"## {topic}", *(part for member in own for part in entry(*member))]
    parts += ["## Methods of every result", methods(Result, SHARED.split())]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
