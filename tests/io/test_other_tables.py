"""The tables of compare, group, encode and atlases are read as those of decode are."""

import numpy as np
import pandas as pd
import pytest

import foldwise as fw
from foldwise.cli.over import _region_names
from foldwise.groups.score_files import read_scores

RNG = np.random.default_rng(0)
OBSERVED = RNG.normal(size=40)
TABLE = pd.DataFrame(
    {"id": np.arange(40) + 100, "eeg": OBSERVED}
    | {name: OBSERVED + RNG.normal(size=40) for name in "ab"}
)
QUICK = {"n_permutations": 0, "n_blocks": 0}


@pytest.fixture
def save(tmp_path):
    def save(frame, name="table.csv"):
        frame.to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return save


def test_files_of_predictions_are_joined_by_identifier(save):
    models = {"a": save(TABLE[["id", "a"]][:0:-1], "a.csv"), "b": save(TABLE[["id", "b"]], "b.csv")}
    ours = fw.compare(models, save(TABLE[["id", "eeg"]]), **QUICK)
    plain = fw.compare({name: TABLE[name].to_numpy()[1:] for name in "ab"}, OBSERVED[1:], **QUICK)
    np.testing.assert_allclose(ours.mi, plain.mi)
    assert ours.settings["n_dropped"] == 1


def test_identifiers_are_no_model_and_find_the_observed_data(save):
    observed = save(TABLE[["id", "eeg"]][::-1], "observed.csv")
    ours = fw.compare(save(TABLE.drop(columns="eeg")), "eeg", table=observed, **QUICK)
    plain = fw.compare({name: TABLE[name].to_numpy() for name in "ab"}, OBSERVED, **QUICK)
    np.testing.assert_allclose(ours.mi, plain.mi)


@pytest.mark.parametrize("read", [lambda f: fw.compare(f, "eeg"), lambda f: read_scores([f])])
def test_a_column_of_numbers_with_a_slip_is_named(save, read):
    with pytest.raises(fw.InputError, match=r'"c" holds numbers, but .* "#DIV/0!"'):
        read(save(TABLE.assign(c=["#DIV/0!", *OBSERVED[1:]])))


def test_regions_are_named_by_columns_in_any_order(save):
    names = pd.DataFrame({"color": "red", "Name": ["V1", None, "V3"], "index": [1, 2, 3]})
    assert _region_names(save(names)) == {1: "V1", 3: "V3"}


def test_an_encodings_runs_find_their_confounds_by_name(tmp_path):
    responses, features, motion = (RNG.normal(size=(2, 30, n)) for n in (3, 2, 6))
    for run in (0, 1):
        np.save(tmp_path / f"run-{run}.npy", responses[run])
        np.savetxt(tmp_path / f"run-{run}.par", motion[run])
    ours = fw.encode(
        {"a": list(features)},
        [tmp_path / f"run-{run}.npy" for run in (0, 1)],
        confounds=[tmp_path / f"run-{run}.par" for run in (1, 0)],
    )
    plain = fw.encode({"a": list(features)}, list(responses), confounds=np.vstack(motion))
    np.testing.assert_allclose(ours.score, plain.score)
