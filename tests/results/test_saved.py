import json
import pickle

import h5py
import numpy as np
import pytest
import xarray as xr
from kinds import GOLDEN, KINDS, result_of

import foldwise as fw
from foldwise.results.storage import _CLASSES


@pytest.mark.parametrize("kind", KINDS)
def test_a_file_of_format_1_opens_whole_and_gives_its_report(kind, tmp_path):
    old, new = fw.load(GOLDEN / f"{kind}_format_1.nc"), result_of(kind)
    assert type(old) is type(new)
    assert old.arrays.keys() <= new.arrays.keys()
    with h5py.File(GOLDEN / f"{kind}_format_1.nc") as file:
        stored = json.loads(file.attrs["foldwise"])
        for name, array in old.arrays.items():
            own = file.get(name, file["features"].get(name))
            np.testing.assert_array_equal(array, (own.asstr() if own.dtype == object else own)[()])
    assert (list(old.arrays), old.settings) == (stored["arrays"], stored["settings"])
    json.dumps(old.summary(), allow_nan=False)
    old.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.count("<figure>") == len(new.drawings()) > 0
    assert f"fw.{new.provenance['function']}(" in page
    assert "was run with foldwise" in page


def test_every_kind_of_result_has_a_fixture():
    assert set(_CLASSES) <= set(KINDS)


@pytest.fixture
def saved(tmp_path):
    result_of("decoding").save(tmp_path / "result.nc")
    return tmp_path / "result.nc"


def test_a_loaded_result_has_the_same_methods_and_provenance(saved):
    loaded, result = fw.load(saved), result_of("decoding")
    assert (loaded.methods(), loaded.provenance) == (result.methods(), result.provenance)


@pytest.mark.parametrize("share", [0.001, 0.3, 0.999])
def test_a_truncated_file_is_called_cut_short(saved, share):
    whole = saved.read_bytes()
    saved.write_bytes(whole[: max(int(share * len(whole)), 200)])
    with pytest.raises(fw.InputError, match=r"damaged \(it is cut short"):
        fw.load(saved)


def test_a_newer_format_asks_for_an_upgrade(saved):
    with h5py.File(saved, "r+") as file:
        file.attrs["foldwise_format"] = 2
    with pytest.raises(fw.InputError, match=r"has format 2.*Upgrade"):
        fw.load(saved)


def test_foreign_files_are_refused_and_a_pickle_is_not_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    (tmp_path / "pickle.nc").write_bytes(pickle.dumps(Trap()))
    (tmp_path / "empty.nc").touch()
    xr.Dataset({"rain": ("day", [1.0])}).to_netcdf(tmp_path / "other.nc", engine="h5netcdf")
    for name in ("pickle.nc", "empty.nc", "other.nc"):
        with pytest.raises(fw.InputError, match="is not a foldwise result"):
            fw.load(tmp_path / name)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("shape", "message"), [((10**6, 10**6), "8,000 GB"), ((10**7,), "fewer values than its header")]
)
def test_a_header_that_claims_more_than_the_file_holds_is_refused(saved, shape, message):
    with h5py.File(saved, "r+") as file:
        file["features"].create_dataset("claimed", shape, float, chunks=True)
    with pytest.raises(fw.InputError, match=message):
        fw.load(saved)


@pytest.mark.parametrize("how", ["link", "storage"])
def test_a_file_that_points_into_another_is_refused(saved, how):
    other = saved.with_name("other.bin")
    np.zeros(4).tofile(other)
    with h5py.File(saved, "r+") as file:
        if how == "link":
            file["outside"] = h5py.ExternalLink(other, "/")
        else:
            file.create_dataset("outside", (4,), float, external=[(other, 0, 32)])
    with pytest.raises(fw.InputError, match="points outside"):
        fw.load(saved)


@pytest.mark.parametrize("description", ["[1]", "{", '{"kind": "decoding"}', None])
def test_a_file_that_lacks_a_part_is_called_damaged(saved, description):
    with h5py.File(saved, "r+") as file:
        if description is None:
            del file["confusion"]
        else:
            file.attrs["foldwise"] = description
    with pytest.raises(fw.InputError, match="is damaged"):
        fw.load(saved)
