"""The corrections of one map, against NumPy, SciPy and MNE."""

from itertools import pairwise

import mne
import numpy as np
import pytest
from scipy import ndimage, stats

import foldwise as fw
from foldwise import _core
from foldwise.over.corrections import (
    cell_edges,
    inference_arrays,
    inference_settings,
    read_correction,
)

CORRECTIONS = ["max", "cluster", "tfce", fw.TFCE(step=0.025), "fdr"]
SHAPE = (9, 11)


def smooth_maps(count, shape=SHAPE):
    """Scores around 0.5. The first has an effect."""
    noise = np.random.default_rng(0).normal(size=(count, *shape))
    maps = 0.5 + 0.2 * ndimage.gaussian_filter(noise, (0, *[1] * len(shape)))
    maps[0, 2:5] += 0.12
    return maps


def infer(maps, correction, chance=0.5, direction=1):
    """Test the first map against the others."""
    edges = cell_edges(dict(zip("xyz", maps.shape[1:], strict=False)), None, None)
    flat = maps.reshape(len(maps), -1)
    return _core.test_map(
        flat[0], flat[1:], chance, direction, edges, read_correction(correction), 2
    )


def share_reaching(observed, null):
    return (1 + (null >= observed).sum(axis=0)) / (1 + len(null))


def mne_clusters(heights, threshold):
    """MNE's statistic and clusters of one given map."""
    return mne.stats.permutation_cluster_1samp_test(
        np.stack([heights, heights]),
        stat_fun=lambda _: heights.ravel(),
        threshold=threshold,
        n_permutations=2,
        tail=1,
        out_type="mask",
        verbose="error",
    )[:2]


def test_p_values_and_maximum_statistic_are_counts_over_the_null():
    maps = smooth_maps(200)
    result, flat = infer(maps, "max"), maps.reshape(200, -1)
    assert np.array_equal(result.p_value, share_reaching(flat[0], flat[1:]))
    assert np.array_equal(result.p_worse, share_reaching(-flat[0], -flat[1:]))
    maxima = flat[1:].max(axis=1, keepdims=True)
    assert np.array_equal(result.p_corrected, share_reaching(flat[0], maxima))
    assert result.null_mean == pytest.approx(flat[1:].mean(axis=0), rel=1e-12)


@pytest.mark.parametrize(("count", "every"), [(19, 1), (1000, 1), (3000, 3)])
def test_null_band_is_the_central_95_percent(count, every):
    maps = smooth_maps(count + 1, (70,))
    result, used = infer(maps, "max"), maps[1::every]
    assert np.array_equal(result.null_low, np.quantile(used, 0.025, 0, method="inverted_cdf"))
    assert np.array_equal(result.null_high, -np.quantile(-used, 0.025, 0, method="inverted_cdf"))


def test_fdr_equals_scipy():
    result = infer(smooth_maps(500), "fdr")
    assert result.p_corrected == pytest.approx(stats.false_discovery_control(result.p_value))


@pytest.mark.parametrize("shape", [SHAPE, (6, 5, 7)])
def test_clusters_equal_mne(shape):
    maps = smooth_maps(30, shape)
    maps[0, :, 2] = 0.4  # cuts the effect in two
    result = infer(maps, fw.Cluster(0.53))
    heights = maps - 0.5
    masses = [[own[c].sum() for c in mne_clusters(own, 0.03)[1]] for own in heights]
    maxima = np.array([max(own, default=0) for own in masses[1:]])
    assert result.null_maxima == pytest.approx(maxima, rel=1e-12)
    clusters = mne_clusters(heights[0], 0.03)[1]
    assert result.cluster.max() == len(clusters) > 1
    for number, k in enumerate(np.argsort(masses[0])[::-1], start=1):
        inside = clusters[k].ravel()
        assert np.array_equal(result.cluster == number, inside)
        assert (result.p_corrected[inside] == share_reaching(masses[0][k], maxima)).all()
    assert (result.p_corrected[result.cluster == 0] == 1).all()


def test_default_threshold_is_the_pooled_quantile_but_never_worse_than_chance():
    maps = smooth_maps(300)
    expected = np.quantile(maps[:100], 0.95, method="inverted_cdf")
    assert infer(maps, "cluster").threshold == pytest.approx(expected, rel=1e-14)
    assert infer(maps - 0.3, "cluster").threshold == 0.5


@pytest.mark.parametrize("shape", [SHAPE, (6, 5, 7)])
@pytest.mark.parametrize(("extent", "height"), [(0.5, 2), (1, 1.5)])
def test_stepped_tfce_equals_mne(shape, extent, height):
    pytest.importorskip("mne", "1.13", reason="earlier ones raise the step to the height's power")
    maps = smooth_maps(4, shape)
    result = infer(maps, fw.TFCE(step=0.01, extent_power=extent, height_power=height))
    levels = {"start": 0, "step": 0.01, "e_power": extent, "h_power": height}
    expected = np.array([mne_clusters(own - 0.5, levels)[0].ravel() for own in maps])
    assert result.enhanced == pytest.approx(expected[0], rel=1e-10)
    assert result.null_maxima == pytest.approx(expected[1:].max(axis=1), rel=1e-10)


def test_tfce_of_a_time_course_equals_the_integral_by_hand():
    course = np.array([1.0, 3, 2, -1, 2])
    low, middle, top = 3**0.5 * 1 / 3, 2**0.5 * (8 - 1) / 3, (27 - 8) / 3
    expected = [low, low + middle + top, low + middle, 0, 8 / 3]
    assert infer(np.stack([course, course]), "tfce", 0).enhanced == pytest.approx(expected)


def test_exact_tfce_equals_labelling_at_every_height():
    maps = smooth_maps(2, (7, 8, 9))
    heights, expected = maps[0] - 0.5, 0
    levels = np.unique(heights.clip(0))
    for below, level in pairwise(levels):
        labels, _ = ndimage.label(heights >= level)
        extents = np.bincount(labels.ravel())[labels] * (labels > 0)
        expected += extents**0.5 * (level**3 - below**3) / 3
    assert infer(maps, "tfce").enhanced == pytest.approx(expected.ravel(), rel=1e-10)


@pytest.mark.parametrize("correction", [*CORRECTIONS, fw.Cluster(0.55)])
def test_rounding_errors_do_not_break_ties(correction):
    maps = np.round(smooth_maps(200, (12,)) * 20) / 20
    jitter = 1 + 4e-16 * np.random.default_rng(1).integers(-2, 3, maps.shape)
    clean, rounded = infer(maps, correction), infer(maps * jitter, correction)
    assert np.array_equal(rounded.p_value, share_reaching(maps[0], maps[1:]))
    assert np.array_equal(rounded.p_corrected, clean.p_corrected)


@pytest.mark.parametrize("correction", ["max", "cluster", "tfce", "fdr"])
def test_an_error_in_any_unit_is_tested_downwards(correction):
    maps = smooth_maps(100)
    errors = infer(1e-13 * (2 - maps), correction, chance=1.5e-13, direction=-1)
    assert np.array_equal(errors.p_corrected, infer(maps, correction).p_corrected)


@pytest.mark.parametrize("correction", CORRECTIONS)
def test_undefined_cells_and_relabellings_take_no_part(correction):
    maps = smooth_maps(60)
    padded = np.pad(maps, [(0, 3), (0, 1), (0, 0)], constant_values=np.nan)
    padded[1:60, -1] = 9
    result, expected = infer(padded, correction), infer(maps, correction)
    for name in ("p_value", "p_corrected", "null_mean", "null_high"):
        assert np.array_equal(getattr(result, name)[:99], getattr(expected, name))
        assert np.isnan(getattr(result, name)[99:]).all()


def test_without_relabellings_all_is_undefined():
    result = infer(smooth_maps(1), "cluster")
    arrays = inference_arrays(result, lambda values: values)
    assert {"p_value", "p_corrected", "null_low"} <= set(arrays)
    assert np.isnan(list(arrays.values())).all()
    assert inference_settings(read_correction("cluster"), result)["cluster_threshold"] is None


def test_edges_join_linked_channels_and_successive_times_inside_the_mask():
    cells = np.array([[1, 1], [0, 1], [1, 1]], bool)
    edges = cell_edges({"channel": 3, "time": 2}, cells, np.array([[0, 2], [1, 2]]))
    assert sorted(edges.tolist()) == [[0, 1], [0, 3], [1, 4], [2, 4], [3, 4]]


@pytest.mark.parametrize(
    ("work", "cause"),
    [
        (lambda: read_correction("bonferroni"), "must be one of 'max'"),
        (lambda: read_correction(fw.Cluster("high")), "threshold must be a number"),
        (lambda: read_correction(fw.Cluster(np.nan)), "must be finite"),
        (lambda: read_correction(fw.TFCE(step=-1)), "must be positive"),
        (lambda: read_correction(fw.TFCE(height_power=-2)), "powers of TFCE"),
        (lambda: infer(smooth_maps(3), fw.TFCE(step=1e-12)), "million levels"),
        (lambda: infer(smooth_maps(3), fw.Cluster(0.05)), "worse than chance"),
        (lambda: cell_edges({"channel": 3}, None, None), "neighbours on the channel axis"),
        (lambda: cell_edges({"vertex": 3}, None, np.array([[0, 3]])), "from 0 to 2"),
    ],
)
def test_bad_options_are_named(work, cause):
    with pytest.raises(fw.InputError, match=cause):
        work()
