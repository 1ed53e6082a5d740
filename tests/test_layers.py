"""Includes and imports run one way, through the rows of docs/architecture.md."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "src" / "foldwise"

CORE = [
    "runtime",
    "linalg",
    "solvers",
    "design",
    "preprocess scoring inference",
    "crossval",
    "models posthoc",
    "information",
    "encode audit",
    "analysis",
]
PYTHON = [
    "_core errors checksums layout",
    "arguments memory",
    "provenance runtime",
    "findings",
    "io",
    "design over results",
    "models",
    "posthoc chunks info simulate stimulus",
    "decoding encoding",
    "comparison auditing",
    "groups",
    "plot methods",
    "report",
    "cli",
    "__main__",
]


def against_the_order(rows, uses):
    """The (file, its part, a part that it uses) whose used part is in no row above."""
    rank = {name: k for k, row in enumerate(rows) for name in row.split()}
    assert uses
    return [(file, used) for file, own, used in uses if used != own and rank[used] >= rank[own]]


def imported_parts(nodes):
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                yield from re.findall(r"^foldwise\.(?!__version__)(\w+)", start + alias.name)


def modules():
    for file in PACKAGE.rglob("*.py"):
        if file != PACKAGE / "__init__.py":
            place = file.relative_to(PACKAGE)
            yield str(place), place.parts[0].removesuffix(".py"), ast.parse(file.read_bytes())


def test_a_folder_of_the_core_includes_only_the_rows_above_its_own():
    include = re.compile(r'#include ["<](?:foldwise|\.\.)/(\w+)/')
    uses = [
        (file.name, file.relative_to(top).parts[0], used)
        for top in (ROOT / "core" / "src", ROOT / "core" / "include" / "foldwise")
        for file in top.glob("*/**/*.?pp")
        for used in include.findall(file.read_text(encoding="utf-8"))
    ]
    assert against_the_order(CORE, uses) == []


def test_importing_a_package_loads_only_the_rows_above_its_own():
    uses = [
        (file, own, used) for file, own, tree in modules() for used in imported_parts(tree.body)
    ]
    assert against_the_order(PYTHON, uses) == []


def test_the_api_never_imports_the_command_line():
    users = {own for _, own, tree in modules() if "cli" in imported_parts(ast.walk(tree))}
    assert users == {"cli", "__main__"}
