"""Which features each cell holds, and which cells touch."""

import mne
import nibabel as nib
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import sparse
from scipy.spatial.distance import cdist
from twins import assert_close, make_study

import foldwise as fw
from foldwise.io.sources import read_data
from foldwise.over.reading import read_over


def cover_of(X, over, mask=None):
    return read_over(over, read_data(X, mask, []).layout)


def lists_of(X, over, mask=None):
    lists = cover_of(X, over, mask).lists
    return [part.tolist() for part in np.split(lists.features, lists.starts[1:-1])]


def rows_of(marks):
    return [np.flatnonzero(row).tolist() for row in marks]


def mesh_distances(points, triangles):
    lengths = np.zeros((len(points), len(points)))
    for first, second in (triangles[:, :2].T, triangles[:, 1:].T, triangles[:, ::2].T):
        lengths[first, second] = np.linalg.norm(points[first] - points[second], axis=1)
    return sparse.csgraph.shortest_path(lengths, directed=False), lengths + lengths.T > 0


@pytest.mark.parametrize("radius", [0, 2.7, 4.2, 7.3, 1e6])
def test_spheres_on_an_oblique_grid_hold_the_voxels_within_the_radius(volume, radius):
    image, mask, _ = volume
    centers = np.roll(mask, 1, axis=0)
    places = [nib.affines.apply_affine(image.affine, np.argwhere(m)) for m in (centers, mask)]
    found = lists_of(image, fw.Searchlight(radius, centers=centers), mask)
    assert found == rows_of(cdist(*places) <= radius)


@pytest.mark.parametrize("size", [1.1, 2, 2.4, 3.3])
def test_a_radius_of_two_voxels_gives_33_despite_the_headers_rounding(size, tmp_path):
    affine = np.diag([-size, size, size, 1])
    nib.Nifti1Image(np.ones((5, 5, 5, 2)), affine).to_filename(tmp_path / "bold.nii")
    sizes = list(map(len, lists_of(tmp_path / "bold.nii", fw.Searchlight(2 * size))))
    assert (sizes[62], sizes[0], sizes[-1]) == (33, 11, 11)


@pytest.mark.parametrize(
    "arrange", [np.ascontiguousarray, np.asfortranarray, lambda v: np.repeat(v, 2, 1)[:, ::2]]
)
@pytest.mark.parametrize("masked", [True, False])
def test_voxels_are_read_alike_from_any_order_in_memory(volume, arrange, masked):
    image, mask, _ = volume
    voxels = image.get_fdata()
    samples = read_data(nib.Nifti1Image(arrange(voxels), image.affine), mask | (not masked), [])
    np.testing.assert_array_equal(samples.values, voxels[mask | (not masked)].T)


@pytest.mark.parametrize("radius", [0, 3, 6.5, 100])
def test_discs_follow_the_shortest_paths_along_the_mesh(sheet, radius):
    mask = np.arange(48) % 5 != 0
    image = nib.GiftiImage(darrays=[nib.gifti.GiftiDataArray(np.ones(48, np.float32))])
    distances, _ = mesh_distances(*sheet)
    found = lists_of(image, fw.Searchlight(radius, mesh=sheet), mask)
    assert found == rows_of(distances[mask][:, mask] <= radius)


def test_a_mesh_is_read_from_gifti_and_freesurfer_files(sheet, tmp_path):
    parts = map(nib.gifti.GiftiDataArray, sheet, ["pointset", "triangle"])
    nib.GiftiImage(darrays=list(parts)).to_filename(tmp_path / "lh.surf.gii")
    nib.freesurfer.write_geometry(tmp_path / "lh.white", *sheet)
    distances, touching = mesh_distances(*sheet)
    for name in ("lh.surf.gii", "lh.white"):
        over = fw.Searchlight(3, mesh=tmp_path / name)
        assert lists_of(np.ones((2, 48)), over) == rows_of(distances <= 3)
    assert (
        cover_of(np.ones((2, 48)), over).links.tolist() == np.argwhere(np.triu(touching)).tolist()
    )


def test_hemispheres_stay_apart_even_in_the_same_place(sheet):
    surface = pytest.importorskip("nilearn.surface")
    meshes = dict.fromkeys(["right", "left"], surface.InMemoryMesh(*sheet))
    image = surface.SurfaceImage(meshes, dict.fromkeys(meshes, np.ones((48, 2))))
    assert lists_of(image, fw.Searchlight(500)) == 48 * [[*range(48)]] + 48 * [[*range(48, 96)]]


def test_sensors_are_joined_by_radius_count_or_adjacency(epochs):
    epochs.crop(0, 0)
    positions = 1000 * np.array([channel["loc"][:3] for channel in epochs.info["chs"]])
    distances = cdist(positions, positions)
    assert lists_of(epochs, fw.Searchlight(70)) == rows_of(distances <= 70)
    scattered = np.random.default_rng(0).random((12, 2))
    nearest = np.sort(cdist(scattered, scattered).argsort()[:, :4])
    assert lists_of(epochs, fw.Searchlight(n_neighbors=3, positions=scattered)) == nearest.tolist()
    one_way = np.triu(distances < 90, 1)
    assert lists_of(epochs, fw.Searchlight(adjacency=one_way)) == rows_of(one_way + np.eye(12))


def test_mnes_adjacency_is_matched_by_name_when_channels_are_bad(epochs):
    with mne.use_log_level("error"):
        matrix, names = mne.channels.find_ch_adjacency(epochs.info, "eeg")
    epochs.crop(0, 0).reorder_channels(names[::-1]).info["bads"] = [names[0]]
    expected = matrix.toarray()[:0:-1, :0:-1]
    assert lists_of(epochs, fw.Searchlight(adjacency=(matrix, names))) == rows_of(expected)


@pytest.mark.parametrize("unit", [1, 1e-3])
def test_sensors_that_share_a_site_touch_those_of_the_nearest_sites(unit):
    positions = np.repeat([[10.0 * k * k * unit, 0] for k in range(7)], 3, axis=0)
    links = cover_of(np.ones((2, 21)), fw.Searchlight(0, positions=positions)).links
    assert links[links[:, 0] == 0, 1].tolist() == [*range(1, 15)]


def test_sensors_crossed_with_windows_decode_that_patch(epochs):
    over = [fw.Windows(0.06, step=0.04), fw.Searchlight(n_neighbors=1)]
    result = fw.decode(epochs, "event", over=over, metric="roc_auc")
    patch = epochs.copy().pick(["Fp1", "Fp2"]).crop(-0.02, 0.02)
    assert result.score.dims == ("channel", "time")
    assert_close(result.score["time"], np.arange(-0.08, 0.17, 0.04))
    assert_close(
        result.score.sel(channel="Fp2").sel(time=0, method="nearest"),
        fw.decode(patch, "event", metric="roc_auc").score,
    )


def test_windows_of_a_plain_array_count_time_points():
    X = np.ones((2, 2, 7))
    assert lists_of(X, fw.Windows(3, 3)) == [[0, 1, 2, 7, 8, 9], [3, 4, 5, 10, 11, 12]]
    cells = cover_of(X, fw.Windows(6, generalize=True)).cells
    assert {axis: list(labels) for axis, labels in cells.axes.items()} == {
        "train_time": [2.5, 3.5],
        "test_time": [2.5, 3.5],
    }


@pytest.mark.parametrize(
    ("over", "place"),
    [
        ("time", {"time": 2}),
        ("channel", {"channel": 3}),
        ("frequency", {"frequency": 1}),
        ("time-frequency", {"frequency": 1, "time": 2}),
        (["time", "channel"], {"channel": 3, "time": 2}),
    ],
)
def test_time_frequency_data_are_divided_along_any_axes(epochs, over, place):
    power = epochs.get_data().reshape(60, 12, 2, 8) ** 2
    spectra = mne.time_frequency.EpochsTFRArray(
        epochs.info, power, epochs.times[:8], np.r_[8.0, 12]
    )
    y = epochs.events[:, 2]
    result = fw.decode(spectra, y, over=over)
    part = xr.DataArray(power, dims=["trial", "channel", "frequency", "time"]).isel(place)
    assert result.score.dims == tuple(place)
    assert_close(result.decision_values.isel(place), fw.decode(part, y).decision_values)


def test_a_data_array_keeps_its_times_and_units_in_any_order_of_axes():
    X, y, _ = make_study(40, 15)
    times = ("time", [0, 4, 8, 12, 16], {"units": "ms"})
    array = xr.DataArray(
        X.reshape(40, 5, 3), dims=["trial", "time", "unit"], coords={"time": times}
    )
    result = fw.decode(array, y, over=fw.Windows(8, 8))
    assert_close(result.decision_values.sel(time=10), fw.decode(X[:, 6:12], y).decision_values)
    assert result.score["time"].attrs == {"units": "ms"}


def test_neighbourhoods_may_be_names_masks_or_rows(epochs, volume):
    assert lists_of(epochs.crop(0, 0.02), fw.Neighborhoods([["Fp2", "Fz"], []])) == [
        [2, 3, 6, 7],
        [],
    ]
    assert lists_of(np.ones((2, 5)), fw.Neighborhoods(np.array([[4, 0], [1, 2]]))) == [
        [4, 0],
        [1, 2],
    ]
    image, mask, _ = volume
    assert lists_of(image, fw.Neighborhoods([mask, ~mask]), mask) == [[*range(mask.sum())], []]
    X, y, _ = make_study(40, 3)
    table = pd.DataFrame(X, columns=["a", "b", "c"])
    result = fw.decode(table, y, over=fw.Neighborhoods({"ends": ["a", "c"], "middle": ["b"]}))
    assert_close(result.score.sel(neighborhood="ends"), fw.decode(X[:, ::2], y).score)


def test_an_atlas_gives_each_regions_voxels_and_borders(volume, tmp_path):
    image, mask, y = volume
    labels = np.broadcast_to(np.array([7, 7, 2, 0, 40, 5], np.int16), mask.shape)
    nib.Nifti1Image(labels, image.affine).to_filename(tmp_path / "atlas.nii.gz")
    mask[..., 5] = False
    atlas = fw.Atlas(tmp_path / "atlas.nii.gz", names={7: "V1", 2: "V2", 40: "MT"})
    result = fw.decode(image, y, mask=mask, over=atlas, metric="roc_auc")
    assert result.score["region"].values.tolist() == ["V2", "5", "V1", "MT"]
    alone = fw.decode(image, y, mask=mask & (labels == 7), metric="roc_auc")
    assert_close(result.score.sel(region="V1"), alone.score)
    assert result.score.isnull().values.tolist() == [False, True, False, False]
    assert result.links.tolist() == [[0, 2]]
