import json
import re

from foldwise.cli import main


def test_the_demo_answers_the_four_questions_with_what_was_planted(tmp_path):
    assert main(["demo", "--out", str(tmp_path)]) == 0
    index = (tmp_path / "index.html").read_text(encoding="utf-8")
    folders = re.findall('href="([^"]+)/report.html"', index)
    assert len(re.findall(r"\?</h2>", index)) == 4
    assert all((tmp_path / folder / "report.html").is_file() for folder in folders)
    found = {own: json.loads((tmp_path / own / "summary.json").read_bytes()) for own in folders}

    assert all(0.2 < found[name]["peak"]["time"] < 0.4 for name in ("over-time", "group"))
    assert [own["code"] for own in found["below-chance"]["findings"]] == ["precleaned-confounds"]
    names = ("no-effect-ignored", "no-effect-controlled", "true-effect-controlled")
    assert [found[name]["p_value"] < 0.05 for name in names] == [True, False, True]
    assert found["informed-model"]["score"] > found["plain-model"]["score"]
    pair = found["comparison"]["pairs"]["sound vs phonemes"]
    assert pair["unique_p"] < 0.05 < pair["unique_benchmark_p"]
    assert found["explanation"]["verdict"] == "explained"
