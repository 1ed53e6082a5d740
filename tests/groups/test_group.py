"""What `group` reads, refuses, says and saves."""

import json
from functools import cache

import nibabel as nib
import numpy as np
import pytest
import xarray as xr

import foldwise as fw

METHODS = ["sign-flip", "prevalence", "bayesian"]
Y = np.arange(40) % 2


def recording(seed, *shape, effect=1.0):
    """Two classes that differ in the first two places of the last axis."""
    X = np.random.default_rng(seed).normal(size=(40, *shape))
    X[..., :2] += effect * Y.reshape(-1, *[1] * len(shape))
    return X


@cache
def single(seed, effect=1.5, **options):
    return fw.decode(recording(seed, 4, effect=effect), Y, **{"n_permutations": 99} | options)


@cache
def course(seed, n_times=6, **options):
    options = {"n_permutations": 39, "keep_null": True} | options
    return fw.decode(recording(seed, 5, n_times, effect=1.5), Y, over="time", **options)


def searchlight(seed, hole, voxel=2.0):
    affine, mask = np.diag([voxel, 2, 2, 1]), np.ones((3, 3, 4), np.uint8)
    mask[hole] = 0
    image = nib.Nifti1Image(np.moveaxis(recording(seed, 3, 3, 4), 0, -1), affine)
    options = {"n_permutations": 19, "keep_null": True, "over": fw.Searchlight(radius=2)}
    return fw.decode(image, Y, mask=nib.Nifti1Image(mask, affine), **options)


def small(method):
    return {"method": method} | ({} if method == "bayesian" else {"n_permutations": 2000})


def as_arrays(results, method):
    """The arguments that stand for these results."""
    given = {"results": np.array([r.score for r in results]), "chance": 0.5}
    if method == "prevalence":
        given["null"] = [r.spread(r.null) if r.kind == "map" else r.null for r in results]
    if method == "bayesian":
        given["p_values"] = [r.p_value for r in results]
    return given


def assert_same_figures(result, expected):
    for name in set(expected.arrays) - {"cells"}:
        np.testing.assert_array_equal(getattr(result, name), getattr(expected, name), name)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("decoded", [single, course])
def test_results_give_what_their_arrays_give(method, decoded):
    results = [decoded(seed) for seed in range(6)]
    expected = fw.group(**as_arrays(results, method), **small(method))
    assert_same_figures(fw.group(results, **small(method)), expected)


@pytest.mark.parametrize("method", METHODS)
def test_different_masks_leave_the_cells_that_all_have(method):
    results = [searchlight(seed, (0, 0, seed % 3)) for seed in range(5)]
    result = fw.group(results, **small(method))
    assert_same_figures(result, fw.group(**as_arrays(results, method), **small(method)))
    assert np.argwhere(result.score.isnull().data).tolist() == [[0, 0, 0], [0, 0, 1], [0, 0, 2]]
    assert (result.settings["n_cells"], result.settings["n_cells_left_out"]) == (33, 3)
    assert result.findings[0].code == "cells-left-out"
    assert np.array_equal(result.to_image().affine, np.diag([2, 2, 2, 1]))


def test_a_planted_effect_is_found_in_its_place():
    result = fw.group([course(seed) for seed in range(8)], correction=fw.Cluster(5))
    assert np.flatnonzero(result.p_corrected <= 0.05).tolist() == [0, 1]
    assert result.clusters.loc[1, ["n_cells", "p_corrected"]].tolist() == [2, 1 / 256]
    assert "Cluster 1: size 2, p = 0.00391" in repr(result)


def test_an_effect_anywhere_is_counted_from_the_corrected_p_values():
    results = [course(seed, 30) for seed in range(3)]
    results += [
        fw.decode(recording(s, 5, 30, effect=0), Y, over="time", n_permutations=39)
        for s in range(8)
    ]
    corrected = sum(float(r.p_corrected.min()) <= 0.05 for r in results)
    assert corrected < sum(float(r.p_value.min()) <= 0.05 for r in results)
    anywhere = fw.group(results, method="bayesian").anywhere
    assert anywhere.sel(figure="n_significant") == corrected


def test_two_groups_are_compared_by_their_own_counts():
    patients = [single(seed, 0) for seed in range(10, 15)]
    result = fw.group([single(seed) for seed in range(6)], method="bayesian", against=patients)
    count = sum(r.p_value <= 0.05 for r in patients)
    assert (result.n_significant, result.n_significant_against) == (6, count)
    assert result.probability_greater > 0.95
    assert f"Against {count} of 5" in repr(result)


def test_errors_and_negated_errors_give_the_same_test():
    metrics = ("r2", "mae", "neg_mean_absolute_error")
    data = [recording(seed, 4) for seed in range(6)]
    results = [fw.decode(X, X[:, 0] + X[::-1, 1], metric=metrics, n_permutations=19) for X in data]
    for method in METHODS[:2]:
        error, negated = (fw.group(results, metric=name, method=method) for name in metrics[1:])
        assert error.p_value == negated.p_value < 0.05
        assert (
            error.score == -negated.score == pytest.approx(np.mean([r.score[1] for r in results]))
        )


def test_named_channels_cluster_along_the_links():
    scores = 0.5 + np.random.default_rng(0).normal([0.1, -0.1, 0.1], 0.01, (6, 3))
    array = xr.DataArray(scores, coords={"who": list("abcdef"), "sensor": ["Fz", "Cz", "Pz"]})
    result = fw.group(array, chance=0.5, correction="cluster", links=[[0, 2]])
    assert result.cluster.to_series().to_dict() == {"Fz": 1, "Cz": 0, "Pz": 1}
    assert result.scores.sel(participant="c", sensor="Pz") == scores[2, 2]
    with pytest.raises(fw.InputError, match="neighbours on the sensor axis"):
        fw.group(array, chance=0.5, correction="cluster")


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("decoded", [single, course])
def test_saved_results_go_in_and_come_out_unchanged(method, decoded, tmp_path):
    results = {str(tmp_path / f"{seed}.nc"): decoded(seed) for seed in range(2)}
    for path, result in results.items():
        result.save(path)
    fw.group(list(results), **small(method)).save(tmp_path / "group.nc")
    loaded, expected = fw.load(tmp_path / "group.nc"), fw.group(results, **small(method))
    assert_same_figures(loaded, expected)
    assert repr(loaded) == repr(expected)
    assert json.loads(json.dumps(loaded.summary(), allow_nan=False)) == expected.summary()


def test_findings_say_what_the_group_cannot_show():
    few = [single(0), single(1), single(2, model="svm")]
    assert [f.code for f in fw.group(few).findings] == ["different-analyses", "few-participants"]
    result = fw.group(few[:2], method="prevalence")
    assert [f.code for f in result.findings] == ["prevalence-out-of-reach"]
    assert "that the effect is typical" in fw.group(few).summary()["does_not_establish"]


SCORES = np.linspace(0.4, 0.9, 12).reshape(4, 3)


@pytest.mark.parametrize(
    ("results", "options", "cause"),
    [
        (lambda: single(0), {}, "needs a list"),
        (list, {}, "must be a list of results"),
        (lambda: [single(0)], {}, "at least 2 participants"),
        (lambda: [single(0), 0.7], {}, "Participant 2 is a float"),
        (lambda: [single(0), "absent.nc"], {}, "no file absent.nc"),
        (lambda: [single(0), single(1), single.__wrapped__(0)], {}, "1 and 3 are the same"),
        (lambda: [single(0), single(1, metric="roc_auc")], {}, "scored by roc_auc, not by"),
        (lambda: [single(0), course(1)], {}, "do not match"),
        (lambda: [course(0), course(1, 7)], {}, r"time: 6.*time: 7"),
        (lambda: [searchlight(0, 0), searchlight(1, 0, voxel=3)], {}, "voxels with affine"),
        (
            lambda: [course(0), course(1, keep_null=False)],
            {"method": "prevalence"},
            "keep_null=True",
        ),
        (
            lambda: [single(0), single(1, n_permutations=0)],
            {"method": "bayesian"},
            "n_permutations=",
        ),
        (
            lambda: [single(0), single(1)],
            {"method": "bayesian", "alpha": 0.001},
            "too few to reach",
        ),
        (lambda: [single(0), single(1)], {"chance": 0.5}, "bring their own"),
        (lambda: [single(0), single(1)], {"correction": "tfce"}, "is for maps"),
        (lambda: [single(0), single(1)], {"against": [single(2)]}, "for method='bayesian'"),
        (SCORES.copy, {}, "needs chance="),
        (SCORES.copy, {"chance": [0.5, 0.5]}, "each of the 4"),
        (SCORES.copy, {"chance": np.nan}, "finite number"),
        (SCORES.copy, {"chance": 0.5, "method": "t-test"}, "must be one of"),
        (SCORES.copy, {"chance": 0.5, "n_permutations": 10**12}, "between 1 and"),
        (SCORES.copy, {"chance": 0.5, "alpha": 5}, "alpha must be above 0 and below 1"),
        (SCORES.copy, {"chance": 0.5, "method": "prevalence", "null": SCORES}, "shape"),
        (SCORES.copy, {"chance": 0.5, "method": "bayesian", "p_values": 5 * SCORES}, "0 to 1"),
        (lambda: [course(0).score, course(1).score[::-1]], {"chance": 0.5}, "time 0 where"),
        (lambda: xr.DataArray(SCORES, dims=["time", "participant"]), {"chance": 0.5}, "come first"),
        (lambda: SCORES * np.inf, {"chance": 0.5}, "infinity"),
        (lambda: [[0.6, np.nan], [np.nan, 0.7]], {"chance": 0.5}, "No cell has a score"),
        (lambda: [0.6, np.nan, 0.7], {"chance": 0.5}, "Participant 2 has no score"),
    ],
)
def test_bad_input_is_named(results, options, cause):
    given = results()
    with pytest.raises(fw.InputError, match=cause):
        fw.group(given, **options)
