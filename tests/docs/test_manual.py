"""The manual's links resolve, and its reference is that of the code."""

import re
import runpy
from pathlib import Path

import pytest

import foldwise as fw

ROOT = Path(__file__).parents[2]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.S | re.M)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", own.lower()).replace(" ", "-") for own in headings}


def links(page):
    """The file and the anchor of each link inside the project."""
    targets = [own.partition("#") for own in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page))]
    return [((page.parent / path).resolve() if path else page, own) for path, _, own in targets]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_anchors_resolve(page):
    found = links(page)
    assert [path for path, _ in found if not path.exists()] == []
    known = {path: anchors(path) for path in {path for path, anchor in found if anchor}}
    assert [(path.name, own) for path, own in found if own and own not in known[path]] == []


def test_the_readme_links_to_every_page():
    assert set(ROOT.glob("docs/*.md")) <= {path for path, _ in links(ROOT / "README.md")}


def test_the_reference_has_every_public_name_as_the_code_has_it():
    tool = runpy.run_path(str(ROOT / "tools" / "write_reference.py"))
    assert sorted(" ".join(tool["TOPICS"].values()).split()) == sorted(fw.__all__)
    is_current = tool["PAGE"].read_text(encoding="utf-8") == tool["reference"]()
    assert is_current, "Run python tools/write_reference.py"
