"""Maps and groups from the command line are those of Python, in the input's own format."""

import json
import shutil
from pathlib import Path

import mne
import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from twins import assert_close, make_study

import foldwise as fw
from foldwise.cli import main
from foldwise.results.base import Result


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # Drawing is most of a command's time, and has its own tests.
    monkeypatch.setattr(Result, "report", lambda _, path: path.touch())
    pd.DataFrame({"label": make_study(40, 1)[1]}).to_csv("y.csv", index=False)


def run(command):
    assert main([*command.split(), "--out", "out"]) == 0
    return fw.load("out/result.nc")


def assert_same(found, expected):
    for name in expected.arrays.keys() - {"scores"}:
        np.testing.assert_array_equal(found.arrays[name], expected.arrays[name], name)


def save_gifti(path, rows, intents=None):
    intents = intents or ["none"] * len(rows)
    arrays = [nib.gifti.GiftiDataArray(*own) for own in zip(rows, intents, strict=True)]
    nib.GiftiImage(darrays=arrays).to_filename(path)


@pytest.mark.parametrize(
    ("options", "over"),
    [
        ("time", "time"),
        ("channel time", ["channel", "time"]),
        ("windows --window 0.04", fw.Windows(0.04)),
        ("time-by-time --window 0.04 --step 0.06", fw.Windows(0.04, 0.06, generalize=True)),
        ("searchlight --radius 70", fw.Searchlight(70)),
        ("searchlight time --n-neighbors 2", [fw.Searchlight(n_neighbors=2), "time"]),
    ],
)
def test_a_map_of_epochs_is_that_of_python(epochs, options, over):
    epochs.save("x-epo.fif", fmt="double", verbose="error")
    found = run(
        f"decode x-epo.fif --target event --over {options} --n-permutations 20 "
        "--cluster-threshold 0.7 --keep-null"
    )
    expected = fw.decode(
        "x-epo.fif",
        "event",
        over=over,
        n_permutations=20,
        correction=fw.Cluster(0.7),
        keep_null=True,
    )
    assert_same(found, expected)
    table = pd.read_csv("out/cell_table.csv")
    for name in ("score", "p_corrected"):
        assert_close(table[name], getattr(expected, name).to_numpy().ravel())
    summary = json.loads(Path("out/summary.json").read_text(encoding="utf-8"))
    assert set(summary.pop("files")) == {path.name for path in Path("out").iterdir()}
    assert summary == expected.summary()


def test_each_class_has_an_evoked_of_its_patterns(epochs):
    epochs.metadata = pd.DataFrame({"kind": np.random.default_rng(0).permutation(list("abc") * 20)})
    epochs.save("x-epo.fif", verbose="error")
    found = run("decode x-epo.fif --target kind --over time")
    evokeds = mne.read_evokeds("out/covariance_patterns-ave.fif", verbose="error")
    assert [own.comment for own in evokeds] == ["class a", "class b", "class c"]
    np.testing.assert_allclose([own.data for own in evokeds], found.covariance_patterns, 1e-6)


def test_windows_can_be_crossed_with_frequencies():
    X, y, _ = make_study(40, 24)
    np.save("x.npy", X := X.reshape(40, 2, 3, 4))
    found = run("decode x.npy --table y.csv --target label --over time-frequency --window 2")
    assert_close(found.score, fw.decode(X, y, over=["frequency", fw.Windows(2)]).score)
    assert not Path("out/p_corrected.csv").exists()


def test_a_searchlight_gives_images_of_its_centres(volume):
    image, mask, y = volume
    pd.DataFrame({"label": y}).to_csv("y.csv", index=False)
    image.to_filename("bold.nii")
    nib.Nifti1Image(mask.astype(np.uint8), image.affine).to_filename("centers.nii")
    run(
        "decode bold.nii --table y.csv --target label --over searchlight --radius 3.2 "
        "--centers centers.nii --n-permutations 20 --correction tfce"
    )
    expected = fw.decode(
        image, y, over=fw.Searchlight(3.2, centers=mask), n_permutations=20, correction="tfce"
    )
    for name in ("score", "p_corrected"):
        written = nib.load(f"out/{name}.nii.gz")
        np.testing.assert_allclose(written.get_fdata(), getattr(expected, name), 1e-6)
        assert_close(written.affine, image.affine, 1e-6)


def test_an_atlas_gives_a_painted_image_and_a_table_whose_names_stay_text(volume):
    image, mask, _ = volume
    image.to_filename("bold.nii")
    labels = np.indices(mask.shape, np.int16)[0] // 2
    nib.Nifti1Image(labels, image.affine).to_filename("atlas.nii")
    Path("names.tsv").write_text("index\tname\n1\t=1+1\n2\tback\n", encoding="utf-8")
    run(
        "decode bold.nii --table y.csv --target label --over atlas --atlas atlas.nii "
        "--atlas-names names.tsv"
    )
    table = pd.read_csv("out/cell_table.csv")
    assert table["region"].tolist() == ["'=1+1", "back"]
    painted = np.append(np.nan, table["score"])[labels]
    np.testing.assert_allclose(nib.load("out/score.nii.gz").get_fdata(), painted, 1e-6)


def test_a_surface_searchlight_gives_a_gifti_file(sheet):
    X = make_study(40, 48)[0].astype(np.float32)
    save_gifti("x.func.gii", X)
    save_gifti("mesh.gii", sheet, ["pointset", "triangle"])
    run(
        "decode x.func.gii --table y.csv --target label --over searchlight --radius 3 "
        "--mesh mesh.gii"
    )
    expected = fw.decode(X, "label", table="y.csv", over=fw.Searchlight(3, mesh=sheet))
    assert_close(nib.load("out/score.func.gii").agg_data(), expected.score, 1e-6)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder, results, y = tmp_path_factory.mktemp("people"), [], np.arange(40) % 2
    for k in range(6):
        X = (
            np.random.default_rng(k).normal(size=(40, 3, 6))
            + np.outer(y, np.arange(6) > 2)[:, None]
        )
        results.append(fw.decode(X, y, over="time", n_permutations=30, keep_null=True))
        (folder / str(k)).mkdir()
        results[-1].save(folder / str(k) / "result.nc")
    return folder, results


@pytest.fixture
def people(saved, tmp_path):
    """Six maps over time, in the folders 0 to 5."""
    shutil.copytree(saved[0], tmp_path, dirs_exist_ok=True)
    return saved[1]


@pytest.mark.parametrize(
    ("options", "arguments"),
    [
        ("--correction tfce", {"correction": "tfce"}),
        ("--cluster-threshold 3", {"correction": fw.Cluster(3)}),
        (
            "--method prevalence --n-permutations 500 --prevalence-threshold 0.3 --random-state 2",
            {
                "method": "prevalence",
                "n_permutations": 500,
                "prevalence_threshold": 0.3,
                "random_state": 2,
            },
        ),
        (
            "--method bayesian --alpha 0.1 --sensitivity 0.9 --credibility 0.8",
            {"method": "bayesian", "alpha": 0.1, "sensitivity": 0.9, "credibility": 0.8},
        ),
    ],
)
def test_a_group_of_folders_and_files_is_that_of_python(people, options, arguments):
    assert_same(run(f"group 0 1 2 3/result.nc 4 5 {options}"), fw.group(people, **arguments))


def test_a_second_group_is_subtracted(people):
    found = run("group 0 1 2 --method bayesian --against 3 4 5")
    assert_same(found, fw.group(people[:3], method="bayesian", against=people[3:]))


def test_images_of_scores_are_tested_where_they_are_not_all_zero(volume):
    image, mask, _ = volume
    scores = np.random.default_rng(0).normal(0.55, 0.05, (5, *mask.shape)) * mask
    for k, own in enumerate(scores):
        nib.Nifti1Image(own, image.affine).to_filename(f"{k}.nii")
    run("group 0.nii 1.nii 2.nii 3.nii 4.nii --chance 0.5 --correction cluster")
    expected = fw.group(np.where(mask, scores, np.nan), chance=0.5, correction="cluster")
    written = nib.load("out/p_corrected.nii.gz")
    np.testing.assert_allclose(written.get_fdata(), expected.p_corrected, 1e-6)
    assert_close(written.affine, image.affine, 1e-6)


def test_clusters_of_surface_scores_follow_the_mesh(sheet):
    scores = np.random.default_rng(0).normal(0.53, 0.05, (6, 48)).astype(np.float32)
    save_gifti("all.func.gii", scores)
    save_gifti("mesh.gii", sheet, ["pointset", "triangle"])
    found = run("group all.func.gii --chance 0.5 --correction tfce --mesh mesh.gii")
    links = np.unique(np.sort(sheet[1][:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)), axis=0)
    assert_close(found.tfce, fw.group(scores, chance=0.5, correction="tfce", links=links).tfce)


@pytest.fixture
def table():
    frame = pd.DataFrame(
        np.random.default_rng(0).uniform(0.45, 0.7, (8, 2)).round(3), columns=["V1", "IT"]
    )
    frame = frame.assign(p=np.linspace(0.01, 0.08, 8).round(2), participant_id=list("abcdefgh"))
    frame.to_csv("scores.csv", index=False)
    return frame


def test_a_tables_columns_are_corrected_together(table):
    found = run("group scores.csv --chance 0.5 --columns V1 IT")
    assert_close(found.p_corrected, fw.group(table[["V1", "IT"]], chance=0.5).p_corrected)
    assert found.scores["participant"].to_numpy().tolist() == list("abcdefgh")


def test_a_tables_p_values_give_the_bayesian_prevalence(table):
    found = run("group scores.csv --chance 0.5 --columns V1 --p-values p --method bayesian")
    assert_same(found, fw.group(table["V1"], chance=0.5, p_values=table["p"], method="bayesian"))


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("0 1 0/result.nc", 1, "given twice"),
        ("0 1 9", 1, "no file 9"),
        ("0 1 --chance 0.5", 2, "not for results"),
        ("0 1 --method prevalence --correction fdr", 1, "--correction is for --method sign-flip"),
        ("scores.csv", 2, "need --chance"),
        ("scores.csv --chance 50", 1, "percentages"),
        ("scores.csv --chance 0.5 --columns V2", 1, 'no column "V2"'),
        ("scores.csv --chance 0.5 --method prevalence", 2, "needs the results"),
        ("scores.csv --chance 0.5 --method bayesian", 2, "--p-values"),
        ("scores.csv y.csv --chance 0.5", 1, "one table"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(
    people, table, capsys, arguments, status, message
):
    assert main(["group", *arguments.split(), "--out", "out"]) == status
    assert message in capsys.readouterr().err
    assert not Path("out").exists()


def test_a_group_never_replaces_a_participant(people):
    assert main(["group", "0", "1", "--out", "1", "--overwrite"]) == 1
    assert isinstance(fw.load("1/result.nc"), fw.MapResult)


def test_the_n400_is_a_negative_pattern_over_the_back_of_the_head(data):
    Path("n400-epo.fif").symlink_to(data / "n400_priming" / "subject04-epo.fif")
    run("decode n400-epo.fif --target event --classes related unrelated --over time")
    (evoked,) = mne.read_evokeds("out/covariance_patterns-ave.fif", verbose="error")
    channel, time = evoked.get_peak(mode="neg")
    assert channel.startswith(("P", "CP"))
    assert 0.3 < time < 0.5
