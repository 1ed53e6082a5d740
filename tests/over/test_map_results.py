"""Maps in words, in files, and in their fields' own formats."""

import json

import h5py
import mne
import nibabel as nib
import numpy as np
import pytest
from mne.decoding import LinearModel
from sklearn.linear_model import LogisticRegression
from twins import assert_close, make_study

import foldwise as fw


@pytest.fixture
def reloaded(tmp_path):
    def through_a_file(result):
        result.save(tmp_path / "result.nc")
        return fw.load(tmp_path / "result.nc")

    return through_a_file


@pytest.mark.parametrize(
    "kind", ["windows", "square", "sensors", "spheres", "voxels", "atlas", "numbers"]
)
def test_a_saved_map_loads_whole(kind, epochs, volume, reloaded):
    image, mask, y = volume
    trials, brain = {"X": epochs, "y": "event"}, {"X": image, "y": y, "mask": mask}
    options = {
        "windows": trials | {"over": fw.Windows(0.04, 0.04), "metric": ["roc_auc", "f1"]},
        "square": trials | {"over": "time-by-time", "model": fw.LDA([0.1, 0.9])},
        "sensors": trials | {"over": [fw.Searchlight(70), "time"], "correction": "tfce"},
        "spheres": brain | {"over": fw.Searchlight(3), "metric": ["f1"], "correction": "cluster"},
        "voxels": brain | {"over": fw.Searchlight(0), "y": np.array(["é", "b"])[y]},
        "atlas": brain | {"over": fw.Atlas(np.indices(mask.shape)[0]), "correction": "cluster"},
        "numbers": trials | {"over": "channel", "y": make_study(60, 1, 0)[1], "correction": "fdr"},
    }[kind]
    result = fw.decode(**options, n_permutations=20, keep_null=True)
    loaded = reloaded(result)
    assert loaded.arrays.keys() == result.arrays.keys()
    assert all(loaded.arrays[name].identical(array) for name, array in result.arrays.items())
    assert loaded.score.identical(result.score)
    assert str(loaded) == str(result)
    assert json.dumps(loaded.summary(), allow_nan=False) == json.dumps(result.summary())


def test_a_kind_of_result_from_a_later_release_is_named(epochs, tmp_path):
    fw.decode(epochs, "event", over="time").save(tmp_path / "result.nc")
    with h5py.File(tmp_path / "result.nc", "r+") as file:
        file.attrs["foldwise"] = json.dumps({"kind": "novel"})
    with pytest.raises(fw.InputError, match=r'kind "novel".*Upgrade'):
        fw.load(tmp_path / "result.nc")


def test_a_map_has_no_null_unless_asked_and_says_how_to_ask(epochs):
    result = fw.decode(epochs, "event", over="time")
    assert result.p_corrected.isnull().all()
    assert result.summary()["p_value"] is result.null is result.clusters is None
    assert "ask for a p-value with n_permutations=1000" in str(result)
    assert fw.decode(epochs, "event", over="time", n_permutations=5).null is None


def test_the_summary_gives_the_peak_and_the_significant_span_first(epochs):
    result = fw.decode(epochs, "event", over="time", n_permutations=199)
    peak, time = float(result.score.max()), float(result.score.idxmax())
    assert str(result).splitlines()[2:4] == [
        f"  Balanced accuracy is best at time {time:g} s: {peak:.3f} (chance 0.500)",
        "  Significant at corrected p ≤ 0.05: 4 of 16 cells; least p = 0.005; time 0.04 to 0.1 s",
    ]
    expected = {"score": peak, "chance": 0.5, "p_value": 0.005, "peak": {"time": time}}
    expected |= {"n_samples": 60, "n_features": 192, "findings": []}
    assert {name: result.summary()[name] for name in expected} == expected


def test_separate_spans_are_listed_apart():
    X, y, _ = make_study(60, 8)
    X = np.random.default_rng(0).normal(size=X.shape) + 9 * np.outer(y, [1, 1, 0, 0, 1, 0, 1, 1])
    result = fw.decode(X[:, None], y, over="time", n_permutations=99)
    assert "5 of 8 cells; least p = 0.01; time 0 to 1, 4, 6 to 7" in str(result)


def test_clusters_are_listed_with_their_extent(epochs):
    over, correction = ["channel", "time"], fw.Cluster(0.75)
    result = fw.decode(epochs, "event", over=over, n_permutations=99, correction=correction)
    assert "Cluster 1: size 8, p = 0.01; channel Pz, P4; time 0.04 to 0.1 s" in str(result)
    first, planted = result.clusters.loc[1], result.score[9:11, 7:11]
    assert_close(first["mass"], (planted - 0.5).sum())
    assert result.score.sel(channel=first["channel"], time=first["time"]) == planted.max()


@pytest.mark.parametrize(("sform_code", "qform_code"), [(4, 1), (0, 1), (2, 0), (0, 0)])
def test_an_image_has_the_inputs_geometry(volume, sform_code, qform_code, reloaded, tmp_path):
    image, mask, y = volume
    image.set_qform(image.affine + np.eye(4, k=3), qform_code)
    image.set_sform(image.affine - np.eye(4, k=3), sform_code)
    image.to_filename(tmp_path / "bold.nii")
    result = reloaded(fw.decode(tmp_path / "bold.nii", y, mask=mask, over=fw.Searchlight(3)))
    result.to_image().to_filename(tmp_path / "score.nii")
    before, after = (nib.load(tmp_path / name) for name in ("bold.nii", "score.nii"))
    assert (after.header["sform_code"], after.header["qform_code"]) == (sform_code, qform_code)
    assert_close(after.affine, before.affine, 1e-6)
    if qform_code:
        assert_close(after.get_qform(), before.get_qform(), 1e-6)
    np.testing.assert_array_equal(after.get_fdata(), result.score.astype(np.float32))
    np.testing.assert_array_equal(np.isfinite(after.get_fdata()), mask)


def test_a_masked_null_is_compact_and_can_be_spread(volume):
    image, mask, y = volume
    over = fw.Searchlight(3)
    result = fw.decode(image, y, mask=mask, over=over, n_permutations=6, keep_null=True)
    assert result.null.sizes == {"permutation": 6, "cell": mask.sum()}
    assert_close(
        result.spread(result.null).mean("permutation").fillna(0), result.null_mean.fillna(0)
    )
    assert_close(result.to_image("null").get_fdata()[mask].T, result.null, 1e-6)


def test_atlas_scores_are_painted_into_their_regions(volume, reloaded):
    image, mask, y = volume
    labels = 3 * np.indices(mask.shape)[0]
    result = reloaded(fw.decode(image, y, mask=mask, over=fw.Atlas(labels)))
    expected = np.full(mask.shape, np.nan, np.float32)
    for label in (3, 6, 9, 12):
        expected[mask & (labels == label)] = result.score.sel(region=label)
    np.testing.assert_array_equal(result.to_image().get_fdata(), expected)
    some = result.to_image(result.score.sel(region=[9, 3])).get_fdata()
    np.testing.assert_array_equal(some, np.where(np.isin(labels, [3, 9]), expected, np.nan))
    assert result.to_image("fold_scores").shape == (*mask.shape, 5)
    assert_close(result.to_image().affine, image.affine)


def test_a_gifti_map_names_its_hemisphere(sheet, reloaded, tmp_path):
    X, y, _ = make_study(40, 48)
    image = nib.GiftiImage(darrays=[nib.gifti.GiftiDataArray(row) for row in X.astype(np.float32)])
    image.meta["AnatomicalStructurePrimary"] = "CortexRight"
    over = fw.Searchlight(3, mesh=sheet, centers=np.arange(48) > 9)
    result = reloaded(fw.decode(image, y, over=over))
    result.to_gifti().to_filename(tmp_path / "score.func.gii")
    written = nib.load(tmp_path / "score.func.gii")
    np.testing.assert_array_equal(written.agg_data(), result.score.astype(np.float32))
    assert written.meta["AnatomicalStructurePrimary"] == "CortexRight"
    assert np.isnan(written.agg_data()).sum() == 10


def test_a_surface_image_comes_back_in_its_hemispheres(sheet, reloaded):
    surface = pytest.importorskip("nilearn.surface")
    X, y, _ = make_study(40, 96)
    meshes = dict.fromkeys(["left", "right"], surface.InMemoryMesh(*sheet))
    image = surface.SurfaceImage(meshes, {"right": X.T[48:], "left": X.T[:48]})
    result = reloaded(fw.decode(image, y, over=fw.Atlas(np.arange(96) // 24 + 1)))
    right = np.repeat(result.score[2:].to_numpy(), 24)
    assert_close(result.to_surface_image(mesh=meshes).data.parts["right"], right, 1e-6)
    assert_close(result.to_gifti(part="right").agg_data(), right, 1e-6)
    assert result.links.tolist() == [[0, 1], [2, 3]]
    with pytest.raises(fw.InputError, match="part must be one of 'left', 'right'"):
        result.to_gifti()


@pytest.mark.parametrize("over", [None, "time"])
def test_patterns_come_back_as_an_evoked_of_the_good_sensors(epochs, over, reloaded):
    epochs.info["bads"] = ["Fz"]
    result = reloaded(fw.decode(epochs, "event", over=over))
    evoked, average = result.to_evoked("patterns"), epochs.average().drop_channels("Fz")
    assert evoked.ch_names == average.ch_names
    assert_close(evoked.times, average.times)
    assert_close(evoked.data, result.patterns)
    assert evoked.get_montage().get_positions()["ch_pos"].keys() == set(average.ch_names)
    assert_close(
        [c["loc"][:3] for c in evoked.info["chs"]], [c["loc"][:3] for c in average.info["chs"]]
    )
    assert result.to_evoked().get_peak()[0] in ("Pz", "P4")


@pytest.mark.parametrize("model", ["lda", "logistic", "svm", "ridge"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_covariance_patterns_are_the_features_covariance_with_the_outputs(epochs, model, n_classes):
    X, y = epochs.get_data(), np.random.default_rng(0).permutation(60) % n_classes
    result = fw.decode(X, y, over="time", model=model)
    for time in (0, 8):
        outputs = X[..., time] @ result.weights[..., time].to_numpy().T
        expected = np.cov(X[..., time], outputs, rowvar=False, bias=True)[12:, :12]
        assert_close(1e6 * result.covariance_patterns[..., time], 1e6 * expected.squeeze(), 1e-6)


def test_a_maps_evoked_has_the_patterns_of_mne_which_peak_with_the_effect(epochs):
    y = epochs.events[:, 2] - 1
    evoked = fw.decode(epochs, y, over="time", model="logistic", standardize=False).to_evoked()
    assert 0.03 < evoked.get_peak()[1] < 0.11
    X = 1e6 * epochs.get_data()
    ours = fw.decode(X, y, over="time", model="logistic", standardize=False).covariance_patterns
    for time in (0, 8):
        theirs = LinearModel(LogisticRegression(tol=1e-10, max_iter=1000)).fit(X[..., time], y)
        assert_close(ours[:, time] * 60 / 59, theirs.patterns_, 1e-3)


def test_positions_that_a_file_has_in_millimetres_give_the_same_neighbours(epochs):
    expected = fw.decode(epochs, "event", over=fw.Searchlight(70))
    for channel in epochs.info["chs"]:
        channel["loc"][:3] *= 1000
    assert_close(fw.decode(epochs, "event", over=fw.Searchlight(70)).score, expected.score)


def test_a_radius_is_refused_for_positions_on_a_unit_sphere(epochs):
    for channel in epochs.info["chs"]:
        channel["loc"][:3] /= np.linalg.norm(channel["loc"][:3])
    with pytest.raises(fw.InputError, match="another unit"):
        fw.decode(epochs, "event", over=fw.Searchlight(70))
    assert fw.decode(epochs, "event", over=fw.Searchlight(n_neighbors=3)).score.size == 12


def test_a_sensor_map_is_an_evoked_at_the_middles_of_its_windows(epochs):
    result = fw.decode(epochs, "event", over=["channel", fw.Windows(0.04, 0.06)])
    evoked = result.to_evoked(result.score.sel(channel=["Pz", "Fz"]))
    assert_close(evoked.times, [-0.09, -0.03, 0.03, 0.09, 0.15])
    assert_close(evoked.data, result.score[[9, 3]])
    assert_close(evoked.info["chs"][1]["loc"][:3], epochs.info["chs"][3]["loc"][:3])


def test_meg_sensors_keep_their_types_and_are_placed_on_the_head():
    X, y, _ = make_study(40, 3)
    info = mne.create_info(["M1", "G1", "E1"], 100, ["mag", "grad", "eeg"])
    info["dev_head_t"] = mne.Transform("meg", "head", np.eye(4) + 0.1 * np.eye(4, k=3))
    for channel, x in zip(info["chs"], [0.01, 0.05, 0.11], strict=True):
        channel["loc"][:] = [x, 0, 0, *np.eye(3).ravel()]
    epochs = mne.EpochsArray(X[..., None], info, verbose="error")
    result = fw.decode(epochs, y, over=fw.Searchlight(10))
    assert result.settings["neighborhood_sizes"] == [1, 2]
    evoked = result.to_evoked()
    assert evoked.get_channel_types() == ["mag", "grad", "eeg"]
    assert evoked.info["dev_head_t"] == info["dev_head_t"]
