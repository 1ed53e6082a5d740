import mne
import nibabel as nib
import numpy as np
import pandas as pd
import pytest
import xarray as xr

from foldwise.design.dataset import load_dataset
from foldwise.errors import InputError
from foldwise.io import to_image

Y = [0, 1] * 3
AFFINE = np.array([[2.0, 0, 0, -10], [0, 2, 0, 4], [0, 0, 3, 7], [0, 0, 0, 1]])
VOXELS = np.arange(4 * 3 * 2 * 6, dtype=np.int16).reshape(4, 3, 2, 6)
INSIDE = VOXELS[..., 0] % 5 == 1
IMAGE = nib.Nifti1Image(VOXELS, AFFINE)


@pytest.fixture
def epochs():
    info = mne.create_info(["Fz", "Cz", "Pz", "EOG", "STI"], 10, ["eeg"] * 3 + ["eog", "stim"])
    info["bads"] = ["Fz"]
    events = np.column_stack([np.arange(6) * 10, np.zeros(6, int), [1, 2] * 3])
    return mne.EpochsArray(
        np.random.default_rng(0).normal(size=(6, 5, 4)),
        info,
        events,
        event_id={"face": 1, "house": 2},
        metadata=pd.DataFrame({"rt": np.linspace(0.3, 0.8, 6)}),
        verbose="error",
    )


def through_netcdf(array, folder):
    array.to_netcdf(folder / "map.nc", engine="h5netcdf")
    return xr.load_dataarray(folder / "map.nc", engine="h5netcdf")


def test_epochs_give_their_good_data_channels_without_a_copy(epochs):
    dataset = load_dataset(epochs, "rt")
    np.testing.assert_array_equal(dataset.values, epochs.get_data(["Cz", "Pz"]).reshape(6, -1))
    assert np.shares_memory(dataset.values, epochs.get_data(copy=False))
    assert dataset.layout.describe(1) == "channel Cz at 0.1 s"


def test_epoch_files_are_stacked_as_runs_with_their_event_names(epochs, tmp_path):
    paths = [tmp_path / "a-epo.fif", tmp_path / "b-epo.fif"]
    for path in paths:
        epochs.save(path, verbose="error")
    dataset = load_dataset(paths, "event", groups="run", confounds="rt")
    assert dataset.target["event"].tolist() == ["face", "house"] * 6
    assert dataset.groups.tolist() == [1] * 6 + [2] * 6


def test_runs_with_other_channels_are_not_stacked(epochs):
    with pytest.raises(InputError, match="channel Pz where the other has channel Oz"):
        load_dataset([epochs, epochs.copy().rename_channels({"Pz": "Oz"})], "event")


def test_time_frequency_epochs_have_three_labelled_axes(epochs):
    power = mne.time_frequency.EpochsTFRArray(
        epochs.info, np.ones((6, 5, 2, 4)), epochs.times, np.array([8.0, 12.0])
    )
    assert load_dataset(power, Y).layout.describe(5) == "channel Cz at 12 Hz, 0.1 s"


def test_labelled_epoch_values_survive_netcdf(epochs, tmp_path):
    dataset = load_dataset(epochs, "event")
    labelled = dataset.layout.label(dataset.values[:2], leading={"class": ["face", "house"]})
    loaded = through_netcdf(labelled, tmp_path)
    assert (
        loaded.sel({"class": "house", "channel": "Pz", "time": 0.2}) == epochs.get_data()[1, 2, 2]
    )


def test_masked_voxels_return_to_their_places(tmp_path):
    dataset = load_dataset(IMAGE, Y, mask=INSIDE)
    labelled = dataset.layout.label(dataset.values, leading={"sample": range(6)})
    image = to_image(through_netcdf(labelled, tmp_path))
    assert dataset.values.dtype == np.float32
    np.testing.assert_array_equal(image.get_fdata(), np.where(INSIDE[..., None], VOXELS, np.nan))
    np.testing.assert_array_equal(image.affine, AFFINE)
    assert dataset.layout.describe(0) == "voxel (0, 0, 1)"


def test_a_list_of_volumes_equals_the_series():
    volumes = load_dataset(nib.four_to_three(IMAGE), Y)
    np.testing.assert_array_equal(volumes.values, VOXELS.reshape(-1, 6).T)


def test_a_mask_that_is_off_by_rounding_passes(tmp_path):
    nib.Nifti1Image(INSIDE.astype(np.uint8), AFFINE * 1.00001).to_filename(tmp_path / "mask.nii")
    assert load_dataset(IMAGE, Y, mask=tmp_path / "mask.nii").layout.n_features == INSIDE.sum()


def test_a_mask_on_another_grid_is_refused_with_both_grids():
    mask = nib.Nifti1Image(INSIDE.astype(np.uint8), np.diag([2.0, 2, 3, 1]))
    with pytest.raises(InputError, match=r"\[2 0 0 0;.*\[2 0 0 -10;"):
        load_dataset(IMAGE, Y, mask=mask)


def test_different_masks_are_a_mismatch():
    layouts = [load_dataset(IMAGE, Y, mask=mask).layout for mask in (INSIDE, np.roll(INSIDE, 1))]
    assert layouts[0].mismatch(layouts[0]) is None
    assert "masks differ" in layouts[0].mismatch(layouts[1])


def test_a_truncated_image_is_named(tmp_path):
    path = tmp_path / "bold.nii"
    IMAGE.to_filename(path)
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(InputError, match=r"Cannot read .*bold\.nii"):
        load_dataset(path, Y)


def test_a_gifti_file_has_one_array_per_sample(tmp_path):
    values = np.arange(30, dtype=np.float32).reshape(6, 5)
    image = nib.GiftiImage(darrays=[nib.gifti.GiftiDataArray(row) for row in values])
    image.to_filename(tmp_path / "lh.func.gii")
    dataset = load_dataset(tmp_path / "lh.func.gii", Y)
    np.testing.assert_array_equal(dataset.values, values)
    assert dataset.layout.describe(3) == "vertex 3"


def test_a_surface_image_has_the_left_hemisphere_first():
    surface = pytest.importorskip("nilearn.surface")
    mesh = surface.InMemoryMesh(np.eye(3), np.array([[0, 1, 2]]))
    parts = {"right": np.ones((3, 6)), "left": np.zeros((3, 6))}
    image = surface.SurfaceImage({"left": mesh, "right": mesh}, parts)
    assert load_dataset(image, Y).values[0].tolist() == [0, 0, 0, 1, 1, 1]


def test_a_pickled_array_is_not_loaded(tmp_path):
    np.save(tmp_path / "objects.npy", np.ones((6, 2), dtype=object))
    with pytest.raises(InputError, match="holds a pickle"):
        load_dataset(tmp_path / "objects.npy", Y)


def test_haxby_is_labelled_by_a_table_without_a_header(data):
    folder = data / "haxby2001" / "slice"
    dataset = load_dataset(
        folder / "bold.nii.gz",
        "column_1",
        groups="column_2",
        table=folder / "attributes_literal.txt",
        mask=folder / "mask.nii.gz",
    )
    assert dataset.values.shape == (1452, 530)
    assert (dataset.target["column_1"] == "face").sum() == 108
