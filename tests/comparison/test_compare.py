import json

import matplotlib
import nibabel
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal, stats
from scipy.spatial.distance import pdist, squareform
from sklearn.model_selection import KFold

import foldwise as fw
from foldwise.cli import main

matplotlib.use("Agg")


def simulate(shape=(600,), seed=0, slowness=0.0, strength=1.0):
    """Two models that each know a shared part of the data, and one of their own."""
    parts = np.random.default_rng(seed).normal(size=(4, *shape))
    shared, first, second, noise = signal.lfilter([1], [1, -slowness], parts, axis=1)
    observed = strength * (shared + first + 0.5 * second) + 2 * noise
    return {"a": shared + first, "b": shared + second}, observed


MODELS, OBSERVED = simulate()
A, B = MODELS.values()


def codes(result):
    return {finding.code for finding in result.findings}


def plain_correlations(*columns):
    return np.corrcoef([stats.norm.ppf(stats.rankdata(own) / (len(own) + 1)) for own in columns])


def test_each_fold_has_the_measures_of_its_own_samples():
    folds = list(KFold(3, shuffle=True, random_state=0).split(A))
    result = fw.compare(MODELS, OBSERVED, cv=folds)
    for number, (_, rows) in enumerate(folds, start=1):
        a, b, s = A[rows], B[rows], OBSERVED[rows]
        own = result.per_fold.sel(fold=number, pair="a vs b")
        mi = [fw.info.mi(x, s, bias_correction=False) for x in (a, b)]
        assert_allclose([own.redundancy, *own.unique, own.synergy], fw.info.pid(a, b, s))
        assert_allclose(own.mi, mi)
        assert_allclose(own.normalized_redundancy, own.redundancy / mi[1])
        assert_allclose(own.cmi[0], fw.info.cmi(a, s, b, bias_correction=False))
        assert_allclose(own.coinformation, fw.info.coinformation(a, b, s, bias_correction=False))
        parts = fw.info.commonality(plain_correlations(a, b, s))
        assert_allclose(own.commonality, parts.sel(part=["1&2", "1", "2"]))


def test_the_estimate_decomposes_the_mean_correlations_whatever_the_folds_levels():
    fold = np.arange(600) // 200
    shifted = {name: own + 50 * fold for name, own in MODELS.items()}
    result = fw.compare(shifted, OBSERVED + 50 * fold, cv=fold)
    each = [plain_correlations(A[fold == k], B[fold == k], OBSERVED[fold == k]) for k in range(3)]
    assert_allclose(result.atoms[0], fw.info.pid_gaussian(np.mean(each, axis=0)))


def test_the_jackknife_leaves_out_whole_trials():
    trial = np.arange(600) // 50
    result = fw.compare(MODELS, OBSERVED, groups=trial, cv=1, copula=False, cross_validated=False)
    x, y = A - A.mean(), OBSERVED - OBSERVED.mean()
    rests = [(x[trial != k], y[trial != k]) for k in range(12)]
    without = np.array([u @ v / np.sqrt((u @ u) * (v @ v)) for u, v in rests])
    pseudo_values = 12 * np.corrcoef(x, y)[0, 1] - 11 * without
    assert_allclose(result.standard_error.correlation[0], stats.sem(pseudo_values))
    assert_allclose(result.debiased.correlation[0], pseudo_values.mean())


def test_intervals_cover_the_truth_under_autocorrelation():
    result = fw.compare(*simulate((3000, 300), slowness=0.9))
    truth = fw.info.pid_gaussian([[2, 1, 2], [1, 2, 1.5], [2, 1.5, 6.25]])
    for name, place, value in [("redundancy", (0,), truth[0]), ("unique", (0, 0), truth[1])]:
        low, high = result.interval(name)[(slice(None), *place)].to_numpy()
        assert 0.9 < np.mean((low < float(value)) & (float(value) < high)) < 0.99


def test_the_null_holds_its_level_under_autocorrelation():
    models, observed = simulate((500, 150), slowness=0.9, strength=0)
    result = fw.compare(models, observed, n_permutations=39, cross_validated=False, measure="mmi")
    assert 0.01 < (result.p_value.correlation <= 0.05).mean() < 0.1
    assert (result.p_value.unique <= 0.05).mean() < 0.08
    assert (result.p_corrected.correlation <= 0.05).sum() <= 1


def test_the_null_and_the_debiased_values_allow_for_cross_validation():
    rng = np.random.default_rng(0)
    features = {name: rng.normal(size=(400, 20)) for name in "ab"}
    noise = fw.encode(features, rng.normal(size=(400, 600)), cv=10, alphas=1e3)
    options = {"n_permutations": 39, "measure": "mmi"}
    allowed, naive = (fw.compare(noise, cross_validated=flag, **options) for flag in (True, False))
    assert (allowed.p_value.mi <= 0.05).mean() < 0.07 < (naive.p_value.mi <= 0.05).mean()
    assert allowed.debiased.mi.mean() < 0.15 * allowed.mi.mean() < naive.debiased.mi.mean()


def test_a_model_that_adds_but_has_a_negative_unique_atom_is_not_found_to_have_one():
    cov = [[1, 0.5, 0.4], [0.5, 1, 0.7], [0.4, 0.7, 1]]
    assert fw.info.pid_gaussian(cov)[1] < 0
    a, b, observed = np.random.default_rng(0).multivariate_normal([0] * 3, cov, 20_000).T
    p_value = fw.compare({"a": a, "b": b}, observed, n_permutations=39).p_value
    assert p_value.cmi[0, 0] < 0.05 < p_value.unique[0, 0]


def test_a_noisy_copy_is_not_found_to_have_unique_information():
    models, observed = simulate((500, 60), slowness=0.7)
    copy = models["a"] + simulate((500, 60), seed=1, slowness=0.7)[1] / 3
    result = fw.compare({"copy": copy, "a": models["a"]}, observed, n_permutations=39)
    found = (result.p_value <= 0.05).mean("target").isel(pair=0)
    assert found.cmi[0] < 0.15
    assert found.unique[0] < 0.08
    assert min(found.unique[1], found.redundancy) > 0.8


def test_results_are_the_same_on_any_number_of_threads():
    models, observed = simulate((100, 40))
    one, three = (fw.compare(models, observed, n_permutations=5, n_jobs=n) for n in (1, 3))
    for name, array in one.arrays.items():
        assert_array_equal(array, three.arrays[name])


def test_a_model_of_the_wrong_sign_earns_nothing():
    models = {"flipped": -A, "b": B}
    result = fw.compare(models, OBSERVED)
    assert "wrong-sign" in codes(result)
    assert_allclose(result.atoms[0], [0, 0, result.mi.sel(model="b"), 0], atol=1e-12)
    assert result.mi.sel(model="flipped") == 0
    assert result.p_value.mi.sel(model="flipped") > 0.9
    kept = fw.compare(models, OBSERVED, wrong_sign="keep")
    assert_allclose(kept.atoms, fw.compare(MODELS, OBSERVED).atoms)


def test_identical_predictions_are_wholly_redundant():
    result = fw.compare({"a": A, "cubed": A**3}, OBSERVED, cv=3)
    assert codes(result) == {"identical-predictions"}
    assert_allclose(result.atoms[0], [result.mi[0], 0, 0, 0], atol=1e-12)
    assert_allclose(result.per_fold.normalized_redundancy, 1)


@pytest.mark.parametrize(
    ("model", "benchmark", "code", "undefined"),
    [
        (OBSERVED, B, "perfect-prediction", "redundancy"),
        (A, simulate(seed=5)[1], "weak-benchmark", "normalized_redundancy"),
        (A, np.full(600, 14.62), "constant", "normalized_redundancy"),
    ],
)
def test_what_is_undefined_is_nan_with_a_finding(model, benchmark, code, undefined):
    result = fw.compare({"a": model, "b": benchmark}, OBSERVED, n_permutations=10)
    assert code in codes(result)
    assert getattr(result, undefined).isnull().all()
    assert result.per_fold[undefined].isnull().all()
    assert any((own == "undefined").any(axis=None) for own in result.tables().values())


def test_nearly_identical_predictions_are_flagged():
    result = fw.compare({"a": A, "b": A + 0.01 * B}, OBSERVED, n_permutations=0)
    assert "nearly-singular" in codes(result)


def test_folds_of_one_sample_are_pooled():
    result = fw.compare(MODELS, OBSERVED, cv=600, n_permutations=0)
    assert "folds-pooled" in codes(result)
    assert_allclose(result.atoms[0], fw.info.pid(A, B, OBSERVED))


def test_rows_without_predictions_are_left_out_and_counted():
    result = fw.compare({"a": np.r_[[np.nan] * 100, A[100:]], "b": B}, OBSERVED, n_permutations=0)
    assert result.settings["n_dropped"] == 100
    assert_allclose(result.atoms[0], fw.info.pid(A[100:], B[100:], OBSERVED[100:]))


def test_labelled_rows_and_targets_are_matched():
    models, observed = simulate((80, 3))
    labels = [f"trial {k}" for k in range(80)], ["x", "y", "z"]
    frames = {name: pd.DataFrame(own, *labels) for name, own in models.items()}
    frames["a"] = frames["a"].iloc[::-1, ::-1]
    result = fw.compare(frames, pd.DataFrame(observed, *labels))
    assert_array_equal(result.atoms, fw.compare(models, observed).atoms)
    assert list(result.redundancy["target"]) == ["x", "y", "z"]


def test_many_models_are_set_against_a_benchmark_or_each_other():
    models = MODELS | {"c": A + B}
    assert list(fw.compare(models, OBSERVED, n_permutations=0).pairs.index) == [
        "a vs b",
        "a vs c",
        "b vs c",
    ]
    result = fw.compare(models, OBSERVED, benchmark="a", n_permutations=0)
    assert_allclose(result.atoms.sel(pair="b vs a"), fw.info.pid(B, A, OBSERVED))


@pytest.fixture(scope="module")
def encoding():
    models, observed = simulate((300,))
    volumes = np.random.default_rng(1).normal(size=(3, 4, 2, 300)) + observed
    mask = nibabel.Nifti1Image((np.arange(24) % 3 > 0).reshape(3, 4, 2).astype("u1"), np.eye(4))
    features = {name: own[:, None] for name, own in models.items()}
    image = nibabel.Nifti1Image(volumes, np.eye(4))
    return fw.encode(features, image, mask=mask, groups=np.arange(300) // 60, joint=True)


def test_variance_is_partitioned_from_the_joint_fit(encoding):
    result = fw.compare(encoding, models=["a", "b"])
    data, fold = encoding.observed.to_numpy(), encoding.fold.to_numpy()
    baseline = np.array([data[fold != k].mean(axis=0) for k in fold])
    errors = ((encoding.predictions - data) ** 2).sum("sample").to_numpy()
    a, b, both = 1 - errors / ((data - baseline) ** 2).sum(axis=0)
    parts = result.variance_partition[0].to_numpy()
    assert_allclose(parts[:, encoding.cells], [a + b - both, both - b, both - a])
    assert np.isnan(parts[:, ~encoding.cells]).all()


def test_the_command_writes_maps_from_a_saved_encoding(encoding, tmp_path):
    encoding.save(tmp_path / "result.nc")
    out = tmp_path / "out"
    assert main(["compare", str(tmp_path), "--models", "a", "b", "--out", str(out)]) == 0
    expected = fw.compare(encoding, models=["a", "b"]).redundancy[0]
    image = nibabel.load(out / "redundancy.nii.gz").get_fdata()
    assert_allclose(image.squeeze(), expected, rtol=1e-6)
    assert_array_equal(fw.load(out / "result.nc").redundancy[0], expected)


def test_the_command_reads_a_table_and_keeps_names_as_text(tmp_path):
    table = pd.DataFrame({"=a<b>": A, "$b^$": B, "eeg": OBSERVED, "run": np.arange(600) // 200})
    table.to_csv(tmp_path / "table.csv", index=False)
    arguments = ["--observed", "eeg", "--groups", "run", "--out", str(tmp_path)]
    assert main(["compare", str(tmp_path / "table.csv"), *arguments]) == 0
    summary = json.loads((tmp_path / "summary.json").read_text())
    expected = fw.compare(MODELS, OBSERVED, cv=3, n_permutations=0)
    assert summary["score"] == pytest.approx(expected.redundancy.item())
    assert summary["p_value"] == 1 / 1001
    assert "a<b>" not in (tmp_path / "report.html").read_text()
    assert pd.read_csv(tmp_path / "pairs.csv")["pair"][0].startswith("'=")


def test_the_command_reads_named_arrays_and_writes_each_targets_atoms(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    models, observed = simulate((60, 3))
    for name, values in (models | {"data": observed}).items():
        np.save(name, values)
    assert main(["compare", "first=a.npy", "b.npy", "--observed", "data.npy", "--out", "."]) == 0
    written = pd.read_csv("synergy.csv")
    assert set(written["pair"]) == {"first vs b"}
    assert_allclose(written["synergy"], fw.compare(models, observed).synergy[0])


def test_a_group_finds_unique_information_only_where_there_is_some():
    results = []
    for seed in range(10):
        models, observed = simulate((400, 30), seed, slowness=0.5)
        observed[:, 3:] = simulate((400, 27), seed + 100, slowness=0.5)[1]
        results.append(fw.compare(models, observed, measure="mmi", n_blocks=10))
    for metric in ("unique", "redundancy", "mi_difference"):
        group = fw.group(results, metric=metric)
        assert_array_equal(group.p_corrected <= 0.05, np.arange(30) < 3)
        assert (group.p_value[3:] <= 0.05).sum() <= 4
    with pytest.raises(fw.InputError, match="same result"):
        fw.group([results[0], *results])


def test_a_groups_clusters_stay_inside_each_pair():
    results = []
    for seed in range(6):
        models, observed = simulate((200, 4), seed)
        results.append(fw.compare(models | {"c": models["a"] ** 3}, observed, benchmark="b"))
    clusters = fw.group(results, metric="redundancy", correction="cluster").arrays["cluster"]
    assert sorted(clusters.to_numpy().tolist()) == [[1] * 4, [2] * 4]


def geometries(seed, n=24, strength=1.0, n_targets=None):
    rng = np.random.default_rng(seed)
    first, second = rng.normal(size=(2, n, 2))
    observed = [
        squareform(pdist(np.c_[strength * first, rng.normal(size=(n, 3))]))
        for _ in range(n_targets or 1)
    ]
    models = {"a": squareform(pdist(first)), "b": squareform(pdist(second))}
    return models, np.array(observed) if n_targets else observed[0]


def test_rdms_are_compared_over_their_upper_triangles():
    models, observed = geometries(0)
    result = fw.compare(models, observed)
    plain = plain_correlations(*map(squareform, (*models.values(), observed)))
    assert_allclose(result.correlation, plain[2, :2])
    assert result.p_value.unique[0, 0] < 0.01 < result.p_value.unique[0, 1]


def test_permuting_conditions_holds_the_level_where_a_test_of_entries_does_not():
    models, observed = geometries(1, strength=0, n_targets=200)
    result = fw.compare(models, observed, n_permutations=39, measure="mmi")
    assert 0.02 < (result.p_value.correlation <= 0.05).mean() < 0.09
    assert (result.correlation > 1.645 / np.sqrt(276)).mean() > 0.12
    spread = result.correlation.std("target")
    assert_allclose(result.standard_error.correlation.mean("target") / spread, 1.15, atol=0.25)


def test_rdms_over_time_are_matched_by_their_conditions():
    rng = np.random.default_rng(0)
    labels = np.tile(list("abcdefgh"), 4)
    observed = fw.rdm(rng.normal(size=(32, 6, 5)), labels, over="time")
    models = {name: fw.rdm(rng.normal(size=(32, 4)), labels) for name in "ab"}
    result = fw.compare(models, observed)
    models["a"] = models["a"][::-1, ::-1]
    assert result.redundancy.dims == ("pair", "time")
    assert_array_equal(fw.compare(models, observed).atoms, result.atoms)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fw.compare(MODELS), "then the observed data"),
        (lambda: fw.compare({"a": A}, OBSERVED), "at least two models"),
        (lambda: fw.compare(MODELS, OBSERVED[:50]), "600 samples, but the observed data have 50"),
        (lambda: fw.compare(MODELS, OBSERVED, benchmark="c"), "one of 'a', 'b'"),
        (lambda: fw.compare(MODELS, OBSERVED, measure="imin"), "not defined for Gaussian"),
        (lambda: fw.compare(MODELS, np.r_[np.inf, OBSERVED[1:]]), "infinity in the observed"),
        (lambda: fw.compare(MODELS, OBSERVED, cv=[([], [0, 1]), ([], [1])]), "twice"),
        (lambda: fw.compare(MODELS, OBSERVED, n_permutations=10**12), "GB of memory"),
        (lambda: fw.compare(*simulate((5,))), "at least 10"),
        (lambda: fw.compare(simulate((50, 2))[0], np.ones((50, 3))), "targets of a"),
        (lambda: fw.compare(geometries(0)[0], geometries(0, 9)[1]), "other conditions"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(fw.InputError, match=message):
        call()
