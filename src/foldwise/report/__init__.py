"""A result as one HTML page that needs no other file, and as the output of a notebook's cell."""

import json
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from foldwise.io.atomic import atomic_path
from foldwise.methods import paragraph
from foldwise.provenance.paths import without_home
from foldwise.result import Result

_ROWS_SHOWN = 100
_LINE = 88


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
    return Environment(
        loader=PackageLoader("foldwise.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        # Participants and findings may be named by their files.
        finalize=lambda value: without_home(value) if type(value) is str else value,
    )


def _call(run: dict[str, Any]) -> str:
    arguments = [f"{name}={value}" for name, value in run["arguments"].items()]
    inside = ", ".join(arguments)
    if len(inside) > _LINE - 20:
        inside = "".join(f"\n    {own}," for own in arguments) + "\n"
    return f"fw.{run['function']}({inside})"


def _table(frame: pd.DataFrame) -> dict[str, Any]:
    """An index is shown if it has a name."""
    shown = frame.head(_ROWS_SHOWN)
    shown = shown.reset_index(drop=not any(frame.index.names), allow_duplicates=True)
    return {
        "columns": [_heading(str(name)) for name in shown.columns],
        "is_number": [kind.kind in "fiu" for kind in shown.dtypes],
        "rows": [[_cell(value) for value in row] for row in shown.itertuples(index=False)],
        "n_hidden": len(frame) - len(shown),
    }


def _heading(name: str) -> str:
    known = {"p_value": "p", "p_corrected": "Corrected p", "n_samples": "Samples", "r2": "R²"}
    return known.get(name, name[:1].upper() + name[1:].replace("_", " "))


def _cell(value: Any) -> str:
    if pd.isna(value) is True:
        return "–"
    if not isinstance(value, float):
        return str(value)
    return f"{value:z.3f}" if 0.01 <= abs(value) < 1e4 else f"{value:z.3g}"
