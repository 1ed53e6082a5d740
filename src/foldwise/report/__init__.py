"""A result as one HTML page that needs no other file, and as the output of a notebook's cell."""

import json
import re
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from foldwise.io.atomic import atomic_path
from foldwise.methods import paragraph
from foldwise.provenance.paths import without_home
from foldwise.results.base import Result

_ROWS_SHOWN = 100
_LONGEST_CALL = 70  # on one line
_OPTION = re.compile(r"(?<!\S)(--[\w-]+(?: \d+)?)")  # a browser would break it at a hyphen
_HEADINGS = {"p_value": "p", "p_corrected": "Corrected p", "n_samples": "Samples", "r2": "R²"}


def write_report(result: Result, path: str | PathLike[str]) -> None:
    from foldwise.report.figures import images_of

    methods, references = paragraph(result)
    write_page(
        "page.html",
        path,
        words=result.words(),
        findings=result.findings,
        figures=[(own.caption, images_of(own)) for own in result.drawings().values()],
        tables={heading: _table(own) for heading, own in result.tables().items() if len(own)},
        methods=methods,
        references=references,
        run=result.provenance,
        call=_call(result.provenance) if result.provenance else "",
        seed=result.settings["random_state"],
        settings={
            name: json.dumps(own, ensure_ascii=False) for name, own in result.settings.items()
        },
    )


def notebook_view(result: Result) -> str:
    view = _templates().get_template("notebook.html")
    return view.render(words=result.words(), findings=result.findings)


def write_page(template: str, path: str | PathLike[str], **content: Any) -> None:
    page = _templates().get_template(template).render(content)
    with atomic_path(Path(path).expanduser()) as temporary:
        temporary.write_text(page, encoding="utf-8", errors="backslashreplace")


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("foldwise.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        # Participants and findings may be named by their files.
        finalize=lambda value: without_home(value) if type(value) is str else value,
    )
    templates.filters["unbroken"] = _unbroken
    templates.filters["around_options"] = _OPTION.split
    return templates


def _call(run: dict[str, Any]) -> str:
    arguments = [f"{name}={value}" for name, value in run["arguments"].items()]
    inside = ", ".join(arguments)
    if len(inside) > _LONGEST_CALL:
        inside = "".join(f"\n    {own}," for own in arguments) + "\n"
    return f"fw.{run['function']}({inside})"


def _table(frame: pd.DataFrame) -> dict[str, Any]:
    """An index is shown if it has a name."""
    shown = frame.head(_ROWS_SHOWN)
    shown = shown.reset_index(drop=not any(frame.index.names), allow_duplicates=True)
    columns = [_cells(str(name), own) for name, own in shown.items()]
    return {
        "columns": [_heading(str(name)) for name in shown.columns],
        "is_number": [kind.kind in "fiu" for kind in shown.dtypes],
        "rows": list(zip(*columns, strict=True)),
        "n_hidden": len(frame) - len(shown),
    }


def _heading(name: str) -> str:
    return _HEADINGS.get(name, name[:1].upper() + name[1:].replace("_", " "))


def _cells(name: str, column: pd.Series) -> list[str]:
    """Numbers share their decimals, unless they are p-values, or all very small or large."""
    style = ""
    if column.dtype.kind == "f":
        size, is_p = column.abs().max(), "p" in re.split("[ _]", name)
        style = "z.3g" if is_p or not 0.001 <= size < 1e4 else "z.3f" if size >= 0.1 else "z.4f"
    return ["–" if pd.isna(own) else format(own, style) for own in column]


def _unbroken(text: str) -> str:
    """No line ends inside "p = 0.01"."""
    return re.sub(" ([=≤±]) ", "\N{NO-BREAK SPACE}\\1\N{NO-BREAK SPACE}", text)
