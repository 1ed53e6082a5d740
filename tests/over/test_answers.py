"""What maps must find, and what they must not."""

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from twins import assert_close, make_study

import foldwise as fw

CORRECTIONS = ["max", "cluster", "tfce", "fdr"]


def assert_found(result, core, reach):
    """All of `core` is significant, and next to nothing beyond the effect's `reach`."""
    found = (result.p_corrected <= 0.05).to_numpy()
    assert found[core].all()
    assert reach.flat[np.nanargmax(result.score)]
    if result.cluster is not None:  # the test is of whole clusters, not of their borders
        assert set(result.cluster.values[found]) <= set(result.cluster.values[reach])
    else:
        allowed = 0 if result.settings["correction"] == "max" else 0.25 * found.sum()
        assert (found & ~reach).sum() <= allowed


@pytest.mark.parametrize("correction", CORRECTIONS)
@pytest.mark.parametrize("over", ["time", "time-by-time", ["channel", "time"]], ids=str)
def test_an_effect_is_found_at_its_times_and_sensors(epochs, over, correction):
    result = fw.decode(epochs, "event", over=over, correction=correction, n_permutations=999)
    planted = np.zeros(result.score.shape, bool)
    rows = {"time": ..., "time-by-time": slice(7, 11)}.get(str(over), slice(9, 11))
    planted[rows, 7:11] = True
    # A model of noise may happen to weigh the sensors that later hold the effect.
    reach = planted | planted.any(axis=0) if over == "time-by-time" else planted
    assert_found(result, planted, reach)


@pytest.mark.parametrize("correction", CORRECTIONS)
def test_an_effect_is_found_in_its_voxels_and_a_confound_is_not(correction):
    rng = np.random.default_rng(0)
    y = rng.permutation(80) % 2
    size = y + rng.normal(size=80)
    voxels = rng.normal(size=(8, 7, 6, 80))
    voxels[1:3, 1:3, 1:3] += 2 * y
    voxels[5:, 4:, 3:] += 2 * size
    mask = np.ones((8, 7, 6), bool)
    mask[:, 6, 0] = False
    result = fw.decode(
        nib.Nifti1Image(voxels, np.diag([2, 2, 2, 1])),
        y,
        confounds=size,
        mask=mask,
        over=fw.Searchlight(2),
        n_permutations=499,
        correction=correction,
    )
    core, reach = np.zeros((2, *mask.shape), bool)
    core[1:3, 1:3, 1:3] = reach[:4, :4, :4] = True
    assert_found(result, core, reach)
    assert (result.p_corrected[5:, 4:, 3:] > 0.05).mean() > 0.9


def test_a_cluster_on_a_surface_does_not_jump_the_fold(sheet):
    y = np.random.default_rng(0).permutation(60) % 2
    X = np.random.default_rng(1).normal(size=(60, 48))
    X[:, 0::8] += 3 * y[:, None]
    X[:, 7::8] += 3 * y[:, None]
    over = fw.Searchlight(0, mesh=sheet)
    result = fw.decode(X, y, over=over, n_permutations=99, correction=fw.Cluster(0.8))
    ends = result.cluster.to_numpy().reshape(6, 8)[:, [0, 7]]
    assert np.sort(ends).tolist() == 6 * [[1, 2]]
    assert result.clusters["n_cells"].tolist() == [6, 6]


def test_given_neighbourhoods_cluster_by_their_adjacency():
    X, y, _ = make_study(60, 3)
    over = fw.Neighborhoods([[0], [1], [2]], adjacency=[[0, 0, 1], [0, 0, 0], [0, 0, 0]])
    result = fw.decode(
        X + 50 * y[:, None], y, over=over, n_permutations=9, correction=fw.Cluster(0.9)
    )
    assert result.cluster.values.tolist() == [1, 2, 1]


def test_the_default_correction_compares_with_each_null_maps_maximum(epochs):
    result = fw.decode(epochs, "event", over="time", n_permutations=50, keep_null=True)
    as_good = result.null.max("time") >= result.score - 1e-12
    assert_close(result.p_corrected, (1 + as_good.sum("permutation")) / 51)


def test_an_error_is_best_where_it_is_least_under_either_sign():
    X, y, _ = make_study(60, 24, 0)
    plain, negated = (
        fw.decode(
            X.reshape(60, 3, 8),
            y,
            over="time",
            metric=metric,
            n_permutations=40,
            correction=fw.Cluster(threshold),
        )
        for metric, threshold in [("mae", 1.4), ("neg_mean_absolute_error", -1.4)]
    )
    assert plain.summary()["score"] == plain.score.min() == -negated.summary()["score"]
    np.testing.assert_array_equal(negated.cluster > 0, plain.score < 1.4)
    assert_close(negated.null_low, -plain.null_high)
    assert negated.settings["cluster_threshold"] == pytest.approx(-1.4)


def test_empty_and_missing_voxels_are_left_out_and_undefined_is_nan(volume):
    image, _, y = volume
    voxels = image.get_fdata()
    voxels[0], voxels[1], voxels[2] = np.nan, 0, 14.62
    image = nib.Nifti1Image(voxels, np.eye(4))
    result = fw.decode(image, y, over=fw.Searchlight(1), n_permutations=5)
    over = fw.Searchlight(1, centers=np.indices((5, 4, 6))[0] >= 2)
    expected = fw.decode(image, y, mask=np.indices((5, 4, 6))[0] >= 3, over=over)
    assert_close(result.score[2:], expected.score[2:])
    assert result.score[:2].isnull().all()
    assert result.p_corrected[:2].isnull().all()
    assert "48 of 120 cells are undefined" in str(result)
    assert "24 missing throughout" in str(result)


def test_a_time_at_which_nothing_varies_has_no_predictions(epochs):
    epochs.apply_baseline((0, 0), verbose="error")
    result = fw.decode(epochs, "event", over="time")
    assert result.predictions.isnull().all("sample").values.tolist() == list(epochs.times == 0)
    assert result.score.isnull().values.tolist() == list(epochs.times == 0)


@pytest.mark.parametrize("radius", [0, 6])
def test_a_mask_of_one_voxel_at_the_edge_is_scored(volume, radius):
    image, mask, y = volume
    mask = np.zeros_like(mask)
    mask[4, 0, 5] = True
    result = fw.decode(image, y, mask=mask, over=fw.Searchlight(radius), metric="roc_auc")
    alone = fw.decode(image.dataobj[4, 0, 5][:, None], y, metric="roc_auc")
    assert_close(result.score[4, 0, 5], alone.score)
    assert result.score.count() == 1


def test_a_feature_that_is_constant_in_one_folds_training_rows_gets_no_weight_there():
    X, y, _ = make_study(60, 30)
    X[:, :10] = 14.62
    X[0, :10] = 15
    result = fw.decode(X.reshape(60, 3, 10), y, over="time")
    alone = fw.decode(X[:, 4::10], y)
    assert_close(result.decision_values.sel(time=4), alone.decision_values)


def test_four_classes_of_noise_score_a_quarter():
    rng = np.random.default_rng(0)
    result = fw.decode(rng.normal(size=(80, 4, 200)), rng.permutation(80) % 4, over="time")
    assert abs(result.score.mean() - 0.25) < 0.015


def test_a_count_of_folds_keeps_groups_whole_in_a_searchlight(volume):
    image, mask, y = volume
    runs = np.arange(40) // 5
    result = fw.decode(image, y, mask=mask, groups=runs, cv=4, over=fw.Searchlight(3))
    assert [set(runs[train]) & set(runs[test]) for train, test in result.folds] == 4 * [set()]


def test_the_n400_is_found_around_400_ms_but_not_with_the_button_as_a_confound(data):
    (path,) = (data / "n400_priming").glob("*.fif")
    options = {"over": "time", "metric": "roc_auc", "n_permutations": 1000, "correction": "cluster"}
    plain = fw.decode(path, "event", **options)
    controlled = fw.decode(path, "event", confounds="button", **options)
    significant = plain.score["time"][plain.p_corrected <= 0.05]
    assert 0.3 <= significant.min() <= 0.4 <= significant.max() <= 0.5
    assert (controlled.score < plain.score).sel(time=significant).all()
    assert controlled.summary()["n_significant"] == 0


def test_a_searchlight_tells_faces_from_houses_in_haxbys_slice(data):
    folder = data / "haxby2001" / "slice"
    result = fw.decode(
        folder / "bold.nii.gz",
        "label",
        table=pd.read_csv(folder / "attributes_literal.txt", sep=" ", names=["label", "run"]),
        mask=folder / "mask.nii.gz",
        groups="run",
        classes=["face", "house"],
        clean=True,
        over=fw.Searchlight(8),
        n_permutations=199,
    )
    figures = result.summary()
    assert (figures["n_cells"], figures["n_undefined"]) == (530, 0)
    assert figures["score"] > 0.95
    assert 20 < figures["n_significant"] < 400
