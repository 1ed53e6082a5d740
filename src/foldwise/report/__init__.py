"""A result as one HTML page that needs no other file."""

import base64
import io
import json
from os import PathLike
from pathlib import Path

from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure

from foldwise import summary
from foldwise.io.atomic import atomic_path
from foldwise.plot import draw_result
from foldwise.result import DecodingResult


def write_report(result: DecodingResult, path: str | PathLike[str]) -> None:
    image = io.BytesIO()
    draw_result(result, Figure()).savefig(image, format="svg", metadata={"Date": None})
    templates = Environment(loader=PackageLoader("foldwise.report", "."), autoescape=True)
    page = templates.get_template("decoding.html").render(
        title=summary.title(result),
        answers=summary.answers(result),
        findings=result.findings,
        figure=base64.b64encode(image.getvalue()).decode(),
        methods=summary.methods(result),
        settings=json.dumps(result.settings, indent=2, ensure_ascii=False),
    )
    with atomic_path(Path(path)) as temporary:
        temporary.write_text(page, encoding="utf-8")
