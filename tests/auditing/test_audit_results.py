import json
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import foldwise as fw
from foldwise.cli import main
from foldwise.cli.spelling import spelled

matplotlib.use("agg")
GOLDEN = Path(__file__).parents[1] / "golden"


@pytest.fixture(scope="module")
def table():
    study = fw.simulate.confounded(60, 12)
    side = pd.DataFrame({"sex": np.where(study.y, "F", "M"), "<b>size": study.confound})
    return pd.DataFrame(study.X).add_prefix("region"), side


@pytest.fixture(scope="module")
def audit(table):
    return fw.audit(table[0], "sex", table=table[1], n_permutations=99)


def test_audits_and_simulations_come_back_whole(audit, tmp_path):
    planned = fw.audit(None, np.arange(12) % 2)
    for result in (audit, planned, fw.simulate_null(20, 2, effect=1, n_datasets=20)):
        result.save(tmp_path / "result.nc")
        loaded = fw.load(tmp_path / "result.nc")
        assert repr(loaded) == repr(result)
        assert loaded.summary() == result.summary()
        assert all(own.equals(loaded.arrays[name]) for name, own in result.arrays.items())


def test_the_figures_show_the_audits_own_numbers(audit, table):
    bars = audit.plot("controls").axes[0].patches
    np.testing.assert_allclose([0.5 + bar.get_width() for bar in bars], audit.controls)
    roles, _, confound = audit.plot("folds").axes
    assert (roles.images[0].get_array() == 2).sum() == 60
    np.testing.assert_allclose(confound.lines[0].get_ydata(), table[1]["<b>size"])
    assert audit.plot("correlations").axes[0].get_xlabel() == "Correlation with sex = M"
    expected = table[0].corrwith(table[1]["sex"] == "M")
    np.testing.assert_allclose(audit.arrays["correlations"], expected, atol=1e-12)
    bars = fw.simulate_null(20, 2, n_datasets=30).plot().axes[0].patches
    assert sum(bar.get_height() for bar in bars) == 30
    pyplot.close("all")


@pytest.mark.parametrize("has_data", [True, False])
def test_the_command_gives_what_python_gives(table, tmp_path, has_data):
    table[0].to_csv(tmp_path / "X.csv", index=False)
    table[1].to_csv(tmp_path / "side.csv", index=False)
    options = [
        "--table",
        tmp_path / "side.csv",
        "--target",
        "sex",
        "--cv",
        4,
        "--out",
        tmp_path / "out",
    ]
    assert main(["audit", *map(str, [tmp_path / "X.csv"] * has_data + options)]) == 0
    expected = fw.audit(table[0] if has_data else None, "sex", table=table[1], cv=4).summary()
    found = json.loads((tmp_path / "out" / "summary.json").read_text())
    for finding in expected["findings"]:
        finding["remedy"] = spelled(finding["remedy"])
    assert (found["findings"], found["score"]) == (expected["findings"], expected["score"])
    page = (tmp_path / "out" / "report.html").read_text()
    assert "&lt;b&gt;size" in page
    assert "<b>size" not in page


def test_the_command_has_no_options_of_maps_and_needs_data_or_a_table(tmp_path, capsys):
    assert main(["audit", "--target", "sex", "--out", str(tmp_path)]) == 2
    assert "planned design" in capsys.readouterr().err
    assert (
        main(["audit", "X.csv", "--target", "sex", "--over", "time", "--out", str(tmp_path)]) == 2
    )
