"""Each command gives what its function gives."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import PredefinedSplit

import foldwise as fw
from foldwise.cli import main
from foldwise.cli.participants import by_participant, for_each

pytestmark = pytest.mark.usefixtures("without_figures")

LABELS = "--table y.csv --target label"
KEYS = {"score", "chance", "p_value", "n_samples", "n_features", "findings"}


def noise(*shape, seed=1):
    return np.random.default_rng(seed).normal(size=shape)


def test_a_column_gives_the_folds_and_is_no_feature(trials, run_line):
    X, table = trials
    found = run_line("decode both.csv --target label --exclude age --cv run")
    expected = fw.decode(X, table.label, cv=PredefinedSplit(table.run))
    assert (found["score"], found["n_features"]) == (expected.score, 8)
    np.testing.assert_allclose(fw.load("out/result.nc").fold_scores, expected.fold_scores)


def test_a_row_without_its_fold_is_named(trials):
    X, table = trials
    with pytest.raises(fw.InputError, match="no fold for 1 "):
        fw.decode(X, "label", table=table.assign(run=table.run.mask(table.index == 3)), cv="run")


def test_a_second_data_set_is_tested_with_its_own_table(trials, run_line):
    X, table = trials
    other, labels = X[::-1] + noise(40, 8), table[::-1].reset_index(drop=True)
    np.save("x2.npy", other)
    labels.to_csv("y2.csv", index=False)
    found = run_line(
        f"decode x.npy {LABELS} --confounds age --test-data x2.npy --test-table y2.csv"
    )
    test = fw.Data(other, labels.label, confounds=labels.age)
    expected = fw.decode(X, table.label, confounds=table.age, test=test)
    assert (found["score"], found["p_value"]) == (expected.score, expected.p_value)


@pytest.mark.parametrize(
    ("words", "options"),
    [
        ("--select 25% --clean detrend", {"select": 2, "clean": "detrend"}),
        ("--select 0.5 --clean scale", {"select": 4, "clean": "scale"}),
    ],
)
def test_a_share_is_selected_and_runs_are_cleaned_in_one_way(trials, run_line, words, options):
    X, table = trials
    run_line(f"decode x.npy {LABELS} --groups run --n-permutations 0 {words}")
    expected = fw.decode(X, table.label, groups=table.run, n_permutations=0, **options)
    np.testing.assert_allclose(fw.load("out/result.nc").weights, expected.weights)


def test_a_posthoc_models_patterns_are_written(trials, run_line):
    X, table = trials
    run_line(f"decode x.npy {LABELS} --covariance shrinkage 0.5 --n-permutations 0")
    expected = fw.decode(X, table.label, model=fw.PostHoc(covariance=fw.Shrinkage(0.5)))
    for name in ("base_patterns", "modified_patterns"):
        np.testing.assert_allclose(pd.read_csv(f"out/{name}.csv")[name], getattr(expected, name))


def test_simulate_gives_the_power(trials, run_line):
    found = run_line(
        "simulate --n-samples 20 --n-features 3 --effect 2 --n-datasets 40 --level 0.1"
    )
    expected = fw.simulate_null(20, 3, effect=2, n_datasets=40, alpha=0.1)
    assert (found["score"], found["power"], found["n_samples"]) == (
        expected.mean,
        expected.power,
        20,
    )
    assert set(found) >= KEYS


def test_check_reads_predictions_from_a_column(trials, run_line):
    X, table = trials
    found = run_line("check both.csv --target label --predictions x0 --confounds age")
    expected = fw.check_predictions(table.label, X[:, 0], table.age)
    assert found["score"] == pytest.approx(float(expected.output_control[0]))
    np.testing.assert_allclose(fw.load("out/result.nc").confounder_tests, expected.confounder_tests)
    assert (found["n_samples"], found["n_features"]) == (40, 1)


def test_the_folder_and_the_csv_file_of_rdm_go_into_compare(trials, run_line):
    conditions = pd.Series(np.tile(list("abcdefghij"), 4), name="image")
    trials[1].join(conditions).to_csv("y.csv", index=False)
    sets = {"x": trials[0], "a": trials[0] + noise(40, 8), "b": noise(40, 8, seed=2)}
    rdms = {name: fw.rdm(X, conditions, groups=trials[1].run) for name, X in sets.items()}
    for name, X in sets.items():
        np.save(f"{name}.npy", X)
        summary = run_line(f"rdm {name}.npy --table y.csv --target image --groups run", name)
    assert set(summary) >= KEYS
    np.testing.assert_allclose(pd.read_csv("b/matrix.csv", index_col=0), rdms["b"])
    found = run_line("compare a b=b/matrix.csv --observed x --n-permutations 0")
    observed = rdms.pop("x")
    expected = fw.compare(rdms, observed, n_permutations=0)
    assert found["score"] == pytest.approx(expected.summary()["score"])


def test_explain_takes_a_models_predictions_from_encode(trials, run_line):
    X, table = trials
    run_line("encode x.npy --table both.csv --features a=x0,x1 b=age --groups run", "encoded")
    found = run_line(f"explain x.npy {LABELS} --predicted encoded --predicted-by a --cv run")
    predicted = fw.load("encoded/result.nc").predictions.sel(model="a").to_numpy()
    expected = fw.explain_decoding(table.label, X, predicted, cv=PredefinedSplit(table.run))
    assert found["figures"]["redundancy"]["estimate"] == expected.redundancy


def test_study_decodes_each_participant_and_tests_the_group(trials, run_line):
    X, table = trials
    data = {f"sub-{k}": X + noise(40, 8, seed=k) for k in (1, 2, 10)}
    for name, own in data.items():
        np.save(f"{name}_bold.npy", own)
    found = run_line(f"study sub-*.npy {LABELS} --grand-average --covariance shrinkage 0.5")
    model = fw.PostHoc(covariance=fw.Shrinkage(0.5), pattern=fw.GrandAverage())
    expected = fw.decode_study(data, "label", table=table, model=model)
    for name, own in expected.items():
        assert fw.load(f"out/{name}/result.nc").score == own.score
    assert (found["score"], found["n_samples"]) == (fw.group(expected).summary()["score"], 3)


def test_a_correction_without_permutations_is_for_the_studys_group(trials, run_line):
    for k in range(3):
        np.save(f"s{k}.npy", (trials[0] + noise(40, 8, seed=k)).reshape(40, 2, 4))
    run_line(f"study s?.npy {LABELS} --over time --correction tfce")
    expected = fw.group([f"out/s{k}/result.nc" for k in range(3)], correction="tfce")
    assert fw.load("out/result.nc").settings == expected.settings


def test_study_cuts_each_participants_recording_at_their_own_events(trials, run_line):
    expected = {}
    for k, name in enumerate(("sub-1", "sub-2")):
        np.save(f"{name}.npy", noise(440, 3, seed=k))
        kinds = np.random.default_rng(k).permutation(trials[1].label)
        events = pd.DataFrame({"onset": np.arange(40) + 1.0, "duration": 0, "trial_type": kinds})
        events.to_csv(f"{name}_events.tsv", sep="\t", index=False)
        cut = fw.Recording(f"{name}.npy", epoch=(0, 0.3), events=f"{name}_events.tsv", sfreq=10)
        expected[name] = fw.decode(cut, "trial_type", n_permutations=0).score
    cutting = "--events sub-*_events.tsv --epoch 0 0.3 --sfreq 10"
    run_line(f"study sub-*.npy {cutting} --target trial_type --n-permutations 0")
    assert {name: fw.load(f"out/{name}/result.nc").score for name in expected} == expected


def test_study_checks_every_participants_folder_first(trials, monkeypatch):
    Path("out/b").mkdir(parents=True)
    Path("out/b/result.nc").touch()
    monkeypatch.setitem(vars(fw), "decode_study", None)
    assert main(f"study a=x.npy b=both.csv {LABELS} --out out".split()) == 1
    assert [path.name for path in Path("out").iterdir()] == ["b"]


@pytest.mark.parametrize(
    ("words", "counts"),
    [
        ("sub-1/run1.nii sub-1/run2.nii sub-10/run1.nii", {"sub-1": 2, "sub-10": 1}),
        ("anna.nii.gz ben.nii.gz", {"anna": 1, "ben": 1}),
        ("s01-epo.fif s11-epo.fif", {"s01": 1, "s11": 1}),
        ("anna/bold.nii ben/bold.nii", {"anna": 1, "ben": 1}),
        ("a=1.nii a=2.nii b=3.nii", {"a": 2, "b": 1}),
    ],
)
def test_participants_are_told_from_their_files_names(words, counts):
    assert {name: len(own) for name, own in by_participant(words.split()).items()} == counts


@pytest.mark.parametrize("names", [["sub-1", "sub-10"], ["s1", "s10"]])
def test_tables_go_to_participants_by_name_in_any_order(names):
    tables = {name: [Path(f"{name}_run-{k}.tsv") for k in (1, 2)] for name in names}
    left_out, common = Path(f"{names[0]}7_run-1.tsv"), Path("design.tsv")
    given = [*tables[names[1]], left_out, *tables[names[0]], common]
    assert for_each("table", given, names) == {name: [*tables[name], common] for name in names}
    with pytest.raises(fw.InputError, match="but not sub-2"):
        for_each("table", given, [names[0], "sub-2"])


def test_a_mistake_in_a_later_participant_stops_a_map_before_any_work(trials, monkeypatch, capsys):
    np.save("a.npy", trials[0].reshape(40, 2, 4))
    np.save("b.npy", trials[0].reshape(40, 2, 4)[:30])
    monkeypatch.setattr("foldwise.decoding.analysis.run_request", None)
    assert main(f"study a.npy b.npy {LABELS} --over time --out out".split()) == 1
    assert "Participant b: There are 30 samples" in capsys.readouterr().err


def test_events_label_a_second_data_set_and_an_rdm_with_the_same_delay(trials, run_line):
    X, _ = trials
    events = {"onset": np.arange(0, 72, 8), "duration": 4, "kind": [*"abbaababa"]}
    pd.DataFrame(events).to_csv("events.tsv", sep="\t", index=False)
    labels = np.full(40, None)
    labels[2:38:4] = labels[3:38:4] = events["kind"]
    timed = "x.npy --table events.tsv --target kind --tr 2 --delay 4"
    found = run_line(f"decode {timed} --test-data x.npy --test-table events.tsv")
    assert found["score"] == fw.decode(X, labels, test=(X, labels), n_permutations=0).score
    run_line(f"rdm {timed}", "rdm")
    np.testing.assert_allclose(fw.load("rdm/result.nc").rdm, fw.rdm(X, labels))
