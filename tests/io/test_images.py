import gzip

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from nibabel import cifti2

import foldwise as fw
from foldwise.cli import main
from foldwise.design.dataset import load_dataset
from foldwise.errors import InputError

N = 24
Y = np.arange(N) % 2
VALUES = (np.random.default_rng(0).normal(size=(N, 12)) + Y[:, None]).astype(np.float32)
VOLUMES = VALUES.T.reshape(3, 2, 2, N)
BRAIN = (
    cifti2.BrainModelAxis.from_surface([0, 2, 3, 5], 6, "CortexLeft")
    + cifti2.BrainModelAxis.from_surface([1, 2, 3, 4], 6, "CortexRight")
    + cifti2.BrainModelAxis.from_mask(np.ones((2, 2, 1)), "ThalamusLeft", np.eye(4))
)
PARCELS = cifti2.ParcelsAxis.from_brain_models([(f"p{i}", BRAIN[i : i + 1]) for i in range(12)])


def cifti(path, values=VALUES, brain=BRAIN):
    nib.Cifti2Image(values, (cifti2.SeriesAxis(0, 2, len(values)), brain)).to_filename(path)
    return path


def gifti(path, values):
    nib.GiftiImage(darrays=[nib.gifti.GiftiDataArray(row) for row in values]).to_filename(path)
    return path


@pytest.fixture(autouse=True)
def without_figures(monkeypatch):
    monkeypatch.setattr(fw.DecodingResult, "drawings", lambda self: {})


def command(folder, *words):
    pd.DataFrame({"y": Y}).to_csv(folder / "y.csv", index=False)
    words = (*words, "--table", folder / "y.csv", "--target", "y", "--out", folder / "out")
    assert main(["decode", *map(str, words), "--n-permutations", "0"]) == 0
    return folder / "out"


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz"])
@pytest.mark.parametrize("shape", [(3, 2, 2, N), (3, 2, 2, 1, N)])
def test_four_and_five_axes_give_the_same_samples(tmp_path, monkeypatch, name, shape):
    monkeypatch.setattr("foldwise.io.voxels._BATCH", 60)
    nib.Nifti1Image(VOLUMES.reshape(shape), np.eye(4)).to_filename(tmp_path / name)
    np.testing.assert_array_equal(load_dataset(tmp_path / name, Y).values, VALUES)


def test_scaled_integers_are_read_as_nibabel_reads_them(tmp_path):
    nib.Nifti1Image(VOLUMES, np.eye(4), dtype=np.int16).to_filename(tmp_path / "a.nii.gz")
    expected = nib.load(tmp_path / "a.nii.gz").get_fdata().reshape(12, N).T
    np.testing.assert_allclose(load_dataset(tmp_path / "a.nii.gz", Y).values, expected, rtol=1e-6)


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz"])
@pytest.mark.parametrize("as_mask", [False, True])
def test_a_header_that_claims_terabytes_is_refused_with_the_estimate(tmp_path, name, as_mask):
    header = nib.Nifti1Header()
    header.set_data_shape((1000,) * 4)
    content = header.binaryblock + bytes(100)
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith("gz") else content)
    X = nib.Nifti1Image(VOLUMES, np.eye(4)) if as_mask else tmp_path / name
    with pytest.raises(InputError, match=r"a\.nii.*4,000\.0 GB"):
        load_dataset(X, Y, mask=tmp_path / name if as_mask else None)


@pytest.mark.parametrize("damage", ["cut", "cut at the end", "changed"])
def test_a_damaged_compressed_image_is_named(tmp_path, damage):
    content = gzip.compress(nib.Nifti1Image(VOLUMES, np.eye(4)).to_bytes(), compresslevel=0)
    changed = content[:-100] + bytes(4) + content[-96:]
    damaged = {"cut": content[:-100], "cut at the end": content[:-4], "changed": changed}
    (tmp_path / "a.nii.gz").write_bytes(damaged[damage])
    with pytest.raises(InputError, match=r"Cannot read .*a\.nii\.gz"):
        load_dataset(tmp_path / "a.nii.gz", Y)


@pytest.mark.parametrize(("write", "name"), [(cifti, "a.dtseries.nii"), (gifti, "a.func.gii")])
def test_a_truncated_surface_file_is_named(tmp_path, write, name):
    path = write(tmp_path / name, VALUES)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match=f"Cannot read .*{name}"):
        load_dataset(path, Y)


@pytest.mark.parametrize(("brain", "kind"), [(BRAIN, "d"), (PARCELS, "p")])
def test_cifti_patterns_come_back_on_the_same_brain(tmp_path, brain, kind):
    out = command(tmp_path, cifti(tmp_path / f"a.{kind}tseries.nii", brain=brain))
    expected = fw.decode(VALUES, Y, n_permutations=0).patterns
    for image in (
        nib.load(out / f"patterns.{kind}scalar.nii"),
        fw.load(out / "result.nc").to_image(),
    ):
        assert image.header.get_axis(1) == brain
        np.testing.assert_allclose(image.get_fdata()[0], expected, rtol=1e-5)


def test_a_cifti_atlas_of_the_cortex_alone_finds_its_grayordinates(tmp_path):
    left, right = (
        cifti2.BrainModelAxis.from_mask(np.ones(6), f"Cortex{side}") for side in ("Left", "Right")
    )
    cortex = left + right
    atlas = cifti(tmp_path / "atlas.dscalar.nii", np.repeat([[1.0, 2]], 6, axis=1), cortex)
    out = command(tmp_path, cifti(tmp_path / "a.dtseries.nii"), "--over", "atlas", "--atlas", atlas)
    scores = [fw.decode(VALUES[:, i : i + 4], Y, n_permutations=0).score for i in (0, 4)]
    painted = nib.load(next(out.glob("score*.dscalar.nii"))).get_fdata()[0]
    np.testing.assert_allclose(painted, np.repeat([*scores, np.nan], 4), rtol=1e-6)


def test_a_cifti_searchlight_follows_each_mesh_and_stays_inside_structures(tmp_path):
    strip = np.array([[0, 1, 2], [1, 2, 3], [2, 3, 4], [3, 4, 5]], np.int32)
    meshes = [tmp_path / f"{side}.surf.gii" for side in "RL"]
    for path, step in zip(meshes, (2, 1), strict=True):
        points = np.outer(np.arange(6), [step, 0, 0]).astype(np.float32)
        arrays = map(nib.gifti.GiftiDataArray, (points, strip), ("pointset", "triangle"))
        nib.GiftiImage(darrays=list(arrays)).to_filename(path)
    words = ("--over", "searchlight", "--radius", 1, "--mesh", *meshes)
    out = command(tmp_path, cifti(tmp_path / "a.dtseries.nii"), *words)
    lists = [[0], [1, 2], [1, 2], [3], [4], [5], [6], [7]]
    lists += [[8, 9, 10], [8, 9, 11], [8, 10, 11], [9, 10, 11]]
    expected = fw.decode(VALUES, Y, over=fw.Neighborhoods(lists)).score
    np.testing.assert_allclose(nib.load(out / "score.dscalar.nii").get_fdata()[0], expected, 1e-6)
    layout = load_dataset(tmp_path / "a.dtseries.nii", Y).layout
    links = fw.Searchlight(1, mesh=meshes)._cover(layout).links.tolist()
    cortex = [[0, 1], [1, 2], [2, 3], [4, 5], [4, 6], [5, 6], [5, 7], [6, 7]]
    assert links == [*cortex, [8, 9], [8, 10], [9, 11], [10, 11]]


def test_a_cifti_series_is_masked_and_labelled_by_events(tmp_path):
    mask = cifti(tmp_path / "mask.dscalar.nii", np.array([[1.0, 0] * 6]))
    events = pd.DataFrame({"onset": [0, 24], "duration": 24, "y": ["a", "b"]})
    data = load_dataset(cifti(tmp_path / "a.dtseries.nii"), "y", table=events, mask=mask)
    np.testing.assert_array_equal(data.values, VALUES[:, ::2])
    assert "".join(data.target["y"]) == "a" * 12 + "b" * 12


def test_cifti_runs_on_other_grayordinates_are_not_stacked(tmp_path):
    other = cifti(tmp_path / "b.dtseries.nii", brain=BRAIN[4:] + BRAIN[:4])
    with pytest.raises(InputError, match="different parts of the brain"):
        load_dataset([cifti(tmp_path / "a.dtseries.nii"), other], np.tile(Y, 2))


@pytest.mark.parametrize(("name", "sides"), [("run-{}_hemi-{}_bold", "LR"), ("{1}h.run{0}", "lr")])
def test_hemispheres_go_side_by_side_and_runs_one_after_another(tmp_path, name, sides):
    files = [
        gifti(tmp_path / f"{name.format(run + 1, sides[side])}.func.gii", values)
        for side in (1, 0)
        for run, values in enumerate(np.split(np.split(VALUES, 2, axis=1)[side], 2))
    ]
    np.testing.assert_array_equal(load_dataset(files, Y).values, VALUES)
    with pytest.raises(InputError, match="no partner for the other hemisphere"):
        load_dataset(files[1:], Y)
    out = command(tmp_path, *files)
    assert nib.load(out / "patterns.right.func.gii").agg_data().shape == (6,)
