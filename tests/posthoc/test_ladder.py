import re
import runpy
import sys


def test_the_quick_example_climbs_its_ladder_and_finds_nothing_in_noise(
    request, monkeypatch, capsys
):
    monkeypatch.setattr(sys, "argv", ["posthoc_ladder.py", "--quick"])
    runpy.run_path(request.config.rootpath / "examples" / "posthoc_ladder.py", run_name="__main__")
    ridge, _, _, best, noise = map(float, re.findall(r"(\S+) ±", capsys.readouterr().out))
    assert best > ridge + 0.05
    assert abs(noise) < 0.15
