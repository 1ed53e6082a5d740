"""A result as one HTML page that needs no other file."""

import base64
import io
import json
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure

from foldwise.io.atomic import atomic_path
from foldwise.plot.style import drawn
from foldwise.result import Drawing, Result

_ROWS_SHOWN = 100


def write_report(result: Result, path: str | PathLike[str]) -> None:
    templates = Environment(loader=PackageLoader("foldwise.report", "."), autoescape=True)
    page = templates.get_template("page.html").render(
        words=result.words(),
        findings=result.findings,
        figures=[(own.caption, _encoded(own)) for own in result.drawings().values()],
        tables={heading: _table(own) for heading, own in result.tables().items() if len(own)},
        settings=json.dumps(result.settings, indent=2, ensure_ascii=False),
    )
    with atomic_path(Path(path).expanduser()) as temporary:
        temporary.write_text(page, encoding="utf-8")


def _encoded(drawing: Drawing) -> str:
    image = io.BytesIO()
    drawn(drawing, Figure()).savefig(image, format="svg", dpi=150, metadata={"Date": None})
    return base64.b64encode(image.getvalue()).decode()


def _table(frame: pd.DataFrame) -> dict[str, Any]:
    """An index is shown if it has a name."""
    shown = frame.head(_ROWS_SHOWN).reset_index(drop=not any(frame.index.names))
    rows = [[_cell(value) for value in row] for row in shown.itertuples(index=False)]
    return {"columns": list(shown.columns), "rows": rows, "n_hidden": len(frame) - len(rows)}


def _cell(value: Any) -> str:
    if pd.isna(value) is True:
        return "–"
    return f"{value:z.4g}" if isinstance(value, float) else str(value)
