import itertools

import nibabel
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist, squareform
from sklearn.covariance import ledoit_wolf_shrinkage

import foldwise as fw


def simulate(n_features, n_repeats=2, effect=1.0, seed=0):
    """Five conditions in four runs, with correlated noise and an offset in each run."""
    rng = np.random.default_rng(seed)
    y, runs = np.tile(np.arange(5), 4 * n_repeats), np.repeat(np.arange(4), 5 * n_repeats)
    X = rng.normal(size=(len(y), n_features)) + rng.normal(size=(len(y), 1))
    X += effect * rng.normal(size=(5, n_features))[y] + rng.normal(size=(4, n_features))[runs]
    return X * rng.uniform(0.5, 5, n_features), y, runs


def plain_crossnobis(X, y, runs, noise):
    found = np.full((4, 5, 5), np.nan)
    for run in range(4):
        train = runs != run
        means = np.array([X[train & (y == k)].mean(axis=0) for k in range(5)])
        left = (X - means[y])[train]
        for other in np.unique(runs[train]):
            left[runs[train] == other] -= left[runs[train] == other].mean(axis=0)
        freedom = train.sum() - 5 - 2
        full = left.T @ left / freedom
        estimate = ledoit_wolf_shrinkage(left / left.std(axis=0), assume_centered=True)
        share = np.clip(estimate * train.sum(), 1, freedom) / freedom if noise == "shrinkage" else 1
        covariance = (1 - share) * full + share * np.diag(np.diag(full))
        precision = np.eye(len(full)) if noise == "identity" else np.linalg.inv(covariance)
        for i, j in itertools.product(np.unique(y[~train]), repeat=2):
            tested = X[~train & (y == i)].mean(axis=0) - X[~train & (y == j)].mean(axis=0)
            found[run, i, j] = (means[i] - means[j]) @ precision @ tested
    return np.nanmean(found, axis=0) / X.shape[1]


@pytest.mark.parametrize("metric", ["correlation", "euclidean"])
def test_distances_of_means_equal_scipys(metric):
    X, y, _ = simulate(12)
    found = fw.rdm(X, np.array(list("abcde"))[y], metric=metric)
    means = [X[y == k].mean(axis=0) for k in range(5)]
    assert found.dims == ("condition", "condition_b")
    assert found["condition_b"].values.tolist() == list("abcde")
    assert_allclose(found, squareform(pdist(means, metric)), atol=1e-12)


@pytest.mark.parametrize("noise", ["shrinkage", "diagonal", "identity"])
@pytest.mark.parametrize("n_features", [8, 70])
def test_crossnobis_equals_a_plain_loop_even_if_a_run_lacks_a_condition(n_features, noise):
    X, y, runs = simulate(n_features)
    kept = ~((runs == 1) & (y == 3))
    X, y, runs = X[kept], y[kept], runs[kept]
    expected = plain_crossnobis(X, y, runs, noise)
    assert_allclose(fw.rdm(X, y, groups=runs, noise=noise), expected, atol=1e-10)


def test_crossnobis_is_zero_on_noise_with_one_sample_in_each_run():
    """A covariance from all runs would make these distances positive."""
    draws = [simulate(30, n_repeats=1, effect=0, seed=seed) for seed in range(400)]
    X, (_, y, runs) = np.stack([draw[0] for draw in draws], axis=-1), draws[0]
    means = fw.rdm(X, y, groups=runs, over="time").mean(["condition", "condition_b"])
    assert abs(means.mean()) < 3 * means.std() / 20


def test_crossnobis_ignores_units_offsets_and_empty_features():
    X, y, runs = simulate(8)
    changed = np.column_stack([1e-13 * (X * np.arange(1, 9) + 100), np.full((40, 2), [np.nan, 3])])
    assert_allclose(fw.rdm(changed, y, groups=runs), fw.rdm(X, y, groups=runs), atol=1e-10)


def test_each_time_has_the_rdm_of_its_channels():
    X, y, runs = simulate(24)
    epochs = X.reshape(-1, 6, 4)
    found = fw.rdm(epochs, y, groups=runs, over="time", n_jobs=3)
    assert found.dims == ("time", "condition", "condition_b")
    assert_array_equal(found, [fw.rdm(epochs[..., k], y, groups=runs, n_jobs=1) for k in range(4)])


def test_each_sphere_has_the_rdm_of_its_voxels():
    X, y, runs = simulate(60)
    volumes, inside = X.T.reshape(3, 4, 5, -1), np.ones((3, 4, 5), np.uint8)
    inside[0, 0, 0] = 0
    image, mask = (nibabel.Nifti1Image(values, np.eye(4)) for values in (volumes, inside))
    found = fw.rdm(image, y, groups=runs, mask=mask, over=fw.Searchlight(radius=1))
    near = ((np.indices((3, 4, 5)).T - [0, 1, 0]).T ** 2).sum(axis=0) <= 1
    assert_allclose(found[0, 1, 0], fw.rdm(volumes[near & (inside > 0)].T, y, groups=runs))
    assert found[0, 0, 0].isnull().all()
    assert fw.io.to_image(found.sel(condition=0, condition_b=1)).shape == (3, 4, 5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "crossnobis"}, "independent runs"),
        ({"over": "time-by-time"}, "one time"),
        ({"groups": np.arange(20) % 5}, "No two conditions"),
        ({"groups": np.arange(20) < 5}, "too seldom"),
        ({"metric": "cosine"}, "metric must be one of"),
    ],
)
def test_what_cannot_be_measured_is_refused(options, message):
    X, y, _ = simulate(8, n_repeats=1)
    with pytest.raises(fw.InputError, match=message):
        fw.rdm(X.reshape(20, 4, 2), y, **options)
