import base64
import csv
import re
from xml.etree import ElementTree

import pandas as pd
import pytest
from browser import CHROMIUM, Browser
from kinds import KINDS, result_of

from foldwise.io.writers import named_writers
from foldwise.plot.style import plain

_ATTACK = '"><img src=missing.png onerror=window.ran=1><script>window.ran=1</script>{{7*7}}'
_STICKING_OUT = """[...document.querySelectorAll('html, main *')].filter(own =>
    own.getBoundingClientRect().right > innerWidth + 0.5 || own.scrollWidth > own.clientWidth + 1
    && own.clientWidth).map(own => own.outerHTML.slice(0, 80))"""


def hostile(label):
    return rf"=$\x$ 脳\x01{label}{_ATTACK}{'W' * 60}".replace(r"\x01", "\x01")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if CHROMIUM is None:
        pytest.skip("Chromium is not installed")
    opened = Browser(tmp_path_factory.mktemp("profile"))
    yield opened
    opened.close()


@pytest.fixture(scope="module", params=KINDS)
def page(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / f"{request.param}.html"
    result_of(request.param, hostile).report(path)
    return path


def test_labels_stay_text_in_the_figures(page):
    images = re.findall(
        'src="data:image/svg\\+xml;base64,([^"]+)', page.read_text(encoding="utf-8")
    )
    drawn = [ElementTree.fromstring(base64.b64decode(image)) for image in images]
    texts = [own.text or "" for image in drawn for own in image.iterfind(".//{*}text")]
    labels = [text for text in texts if "脳" in text]
    assert all(r"=$\x$ 脳" in text for text in labels)
    assert labels or page.stem in ("group", "map", "explanation", "simulation", "checks")


def test_a_narrow_page_asks_for_nothing_runs_nothing_and_fits(page, browser):
    browser.open(page, 360)
    asked = [own["request"]["url"] for own in browser.heard("Network.requestWillBeSent")]
    assert [url for url in asked if not url.startswith("data:")] == [page.as_uri()]
    assert browser.heard("Log.entryAdded") == []  # such as a request that the page's policy stops
    assert browser.value("[window.ran, document.scripts.length]") == [None, 0]
    assert browser.value("[...document.images].every(own => own.naturalWidth > 0)")
    browser.value("document.querySelector('details').open = true")
    assert browser.value(_STICKING_OUT) == []
    assert page.stem == "simulation" or _ATTACK in browser.value("document.body.innerText")


def test_a_notebook_view_takes_the_theme_and_leaves_the_notebook_alone(browser, tmp_path):
    views = "".join(result_of(kind, hostile)._repr_html_() for kind in KINDS)
    theme = "<meta charset=utf-8><body style='color: rgb(1, 2, 3)'>"
    (tmp_path / "notebook.html").write_text(f"{theme}<main>{views}</main>", encoding="utf-8")
    browser.open(tmp_path / "notebook.html", 360)
    colors = "[...document.querySelectorAll('main *')].map(own => getComputedStyle(own).color)"
    assert set(browser.value(colors)) == {"rgb(1, 2, 3)"}
    assert browser.value("document.querySelectorAll('style, link, script, img').length") == 0
    assert browser.value("document.querySelectorAll('main > .mathjax_ignore').length") == len(KINDS)
    assert browser.value(_STICKING_OUT) == []


def test_the_answer_comes_before_findings_figures_methods_and_settings(tmp_path):
    result_of("audit").report(tmp_path / "report.html")
    text = (tmp_path / "report.html").read_text(encoding="utf-8")
    marks = ["A confound is not controlled.", "What to do", "<figure>", "We decoded", "fw.audit("]
    places = [text.index(mark) for mark in marks]
    assert places == sorted(places)


def test_a_label_is_cut_before_its_dollars_are_escaped():
    assert plain("a$b$c", 3) == r"a\$…"


@pytest.mark.parametrize("start", ["=", "+", "-", "@", "\t", "\r"])
def test_no_header_index_or_cell_of_a_csv_file_is_a_formula(start, tmp_path):
    text = f"{start}1+cmd()"
    index = pd.MultiIndex.from_tuples([(text, 1)], names=[f"{text}a", "b"])
    frame = pd.DataFrame({text: [text], "kind": pd.Categorical([text]), "score": [-0.5]}, index)
    named_writers({"table": frame})["table.csv"](tmp_path / "table.csv")
    with (tmp_path / "table.csv").open(newline="", encoding="utf-8-sig") as file:
        header, row = csv.reader(file)
    assert header == [f"'{text}a", "b", f"'{text}", "kind", "score"]
    assert row == [f"'{text}", "1", f"'{text}", f"'{text}", "-0.5"]
