"""What the objects and headers of MNE, nibabel, pandas and xarray mean."""

import mne
import nibabel as nib
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import foldwise as fw
from foldwise.design.dataset import load_dataset

Y = np.arange(24) % 2
VOLUMES = np.random.default_rng(0).normal(size=(4, 4, 3, 24))


@pytest.fixture
def raw():
    values = 1e-6 * np.random.default_rng(0).normal(size=(4, 2600))
    info = mne.create_info(list("abcd"), 100, "eeg")
    info["bads"] = ["b"]
    return mne.io.RawArray(values, info, first_samp=500, verbose="error")


def cut(raw, **options):
    events = np.column_stack([600 + 100 * np.arange(24), 0 * Y, Y + 1])
    metadata = pd.DataFrame({"y": Y})
    return mne.Epochs(raw, events, None, 0, 0.5, None, metadata=metadata, **options)


def test_lazy_epochs_lose_the_labels_of_those_that_they_reject(raw):
    raw[0, 410] = 1
    dataset = load_dataset(cut(raw, reject={"eeg": 1e-3}), pd.Series(Y, name="own"))
    assert_array_equal(dataset.target["own"], np.delete(Y, 3))


def test_a_recording_is_cut_as_mne_does_with_a_projector_and_a_late_first_sample(raw):
    raw.set_eeg_reference(projection=True)
    raw.set_annotations(mne.Annotations(1 + np.arange(24), 0, Y.astype(str)))
    dataset = load_dataset(fw.Recording(raw, epoch=(0, 0.5)), "event")
    assert_allclose(dataset.values, cut(raw).get_data(list("acd")).reshape(24, -1))


def test_spectra_of_epochs_have_their_good_channels_frequencies_and_metadata(raw):
    spectra = cut(raw, preload=True).compute_psd(picks="all", exclude=())
    dataset = load_dataset(spectra, "y")
    assert_array_equal(dataset.values, spectra.get_data(list("acd")).reshape(24, -1))
    assert list(dataset.layout.axes["channel"]) == list("acd")
    assert_array_equal(dataset.layout.axes["frequency"], spectra.freqs)


def test_an_axis_of_tapers_is_refused(raw):
    phases = cut(raw).compute_tfr("multitaper", [20, 30], n_cycles=2, output="phase")
    with pytest.raises(fw.InputError, match="axis of tapers"):
        load_dataset(phases, "y")


def searchlight(unit, step):
    image = nib.Nifti1Image(VOLUMES, np.diag([step, step, step, 1]))
    image.header.set_xyzt_units(unit)
    return fw.decode(image, Y, over=fw.Searchlight(radius=2.5))


@pytest.mark.parametrize(("unit", "step"), [("meter", 0.002), ("micron", 2000)])
def test_a_radius_is_in_millimeters_whatever_the_headers_unit(unit, step):
    result, expected = searchlight(unit, step), searchlight("mm", 2)
    assert_array_equal(result.score, expected.score)
    assert str(result) == str(expected)
    image = result.to_image()
    assert (image.header.get_xyzt_units()[0], image.affine[0, 0]) == (unit, pytest.approx(step))


def test_a_unit_that_cannot_be_right_is_named():
    with pytest.raises(fw.InputError, match=r'"meter".*8e\+03 mm wide'):
        searchlight("meter", 2)


def test_an_image_in_memory_is_not_rounded_for_the_type_in_its_header():
    image = nib.Nifti1Image(1e9 + VOLUMES, np.eye(4), dtype="int16")
    assert_array_equal(load_dataset(image, Y).values, 1e9 + VOLUMES.reshape(-1, 24).T)


def test_leading_zeros_in_a_table_cost_no_digits(tmp_path):
    tesla = [f"0.000000000000{k + 1}23456789" for k in range(8)]
    (tmp_path / "a.csv").write_text("y,x\n" + "".join(f"a,{own}\n" for own in tesla))
    assert list(load_dataset(tmp_path / "a.csv", "y").values[:, 0]) == list(map(float, tesla))


@pytest.mark.parametrize(
    "times",
    [
        ("time", [0, 0.1, 0.2], {"units": "seconds"}),
        ("time", [0, 0.5, 1], {"units": "days since 2020-01-01"}),
        pd.to_timedelta([0, 1, 2], unit="ms"),
    ],
    ids=["seconds", "days", "timedelta"],
)
def test_the_times_of_a_saved_result_keep_their_type(times, tmp_path):
    X = xr.DataArray(VOLUMES[0].transpose(2, 0, 1), {"time": times}, ("trial", "channel", "time"))
    result = fw.decode(X, Y, n_permutations=0)
    result.save(tmp_path / "result.nc")
    xr.testing.assert_identical(fw.load(tmp_path / "result.nc").weights, result.weights)
