"""Less common formats, and what the layout of a lab's files says."""

import nibabel
import numpy as np
import pandas as pd
import pytest
from array_files import run
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import detrend

import foldwise as fw
from foldwise.design.dataset import load_dataset

RNG = np.random.default_rng(0)
LABELS = np.tile(["a", "b"], 10)
VOLUMES = RNG.normal(size=(3, 4, 5, 20)).astype("<f4")
AFFINE = np.diag([-2.0, -2, 2, 1])


def write_afni(file):
    attributes = {
        "DATASET_RANK": [3, 20],
        "DATASET_DIMENSIONS": [3, 4, 5],
        "BRICK_TYPES": [3] * 20,
        "DELTA": [2.0] * 3,
        "IJK_TO_DICOM_REAL": (2 * np.eye(4))[:3].ravel().tolist(),
    }
    text = "".join(
        f"\ntype = {'integer' if isinstance(own[0], int) else 'float'}-attribute\nname = {name}\n"
        f"count = {len(own)}\n{' '.join(map(str, own))}\n"
        for name, own in attributes.items()
    )
    order = "\ntype = string-attribute\nname = BYTEORDER_STRING\ncount = 10\n'LSB_FIRST~\n"
    file.write_text(text + order)
    file.with_suffix(".BRIK").write_bytes(VOLUMES.tobytes("F"))


@pytest.mark.parametrize("name", ["a.img", "a.hdr", "a.mgz", "a.mgh", "a+orig.HEAD"])
def test_other_volume_formats_give_their_values_and_place(tmp_path, name):
    file = tmp_path / name
    if file.suffix == ".HEAD":
        write_afni(file)
    else:
        nibabel.save(nibabel.Nifti1Image(VOLUMES, AFFINE), file)
    inside = VOLUMES[..., 0] > 0
    mask = nibabel.Nifti1Image(inside.astype("u1"), AFFINE)
    assert_array_equal(load_dataset(file, LABELS, mask=mask).values, VOLUMES[inside].T)
    assert_allclose(fw.decode(file, LABELS, n_permutations=0).to_image().affine, AFFINE)
    data = file.with_suffix({".hdr": ".img", ".HEAD": ".BRIK"}.get(file.suffix, file.suffix))
    data.write_bytes(data.read_bytes()[:-200])
    with pytest.raises(fw.InputError, match="Cannot read"):
        load_dataset(file, LABELS)


def test_a_mask_may_have_a_file_for_each_hemisphere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, inside = VOLUMES.reshape(2, 30, 20), VOLUMES[..., 0].reshape(2, 30) > 0
    for side, values, mask in zip(("lh", "rh"), X, inside, strict=True):
        for name, rows in {"data": values.T, "mask": mask[None]}.items():
            arrays = [nibabel.gifti.GiftiDataArray(row.astype("f4")) for row in rows]
            nibabel.save(nibabel.GiftiImage(darrays=arrays), f"{side}.{name}.gii")
    pd.DataFrame({"label": LABELS}).to_csv("y.csv", index=False)
    line = "lh.data.gii rh.data.gii --mask rh.mask.gii lh.mask.gii --table y.csv --target label"
    _, summary = run(tmp_path / "out", "decode", *line.split())
    plain = fw.decode(X[inside].T, LABELS)
    assert (summary["n_features"], summary["score"]) == (inside.sum(), plain.score)


@pytest.mark.parametrize("told_by", ["files", "column"])
def test_cleaning_stays_inside_runs_when_participants_are_the_groups(tmp_path, told_by):
    runs = RNG.normal(size=(6, 20, 5)) + 10 * RNG.normal(size=(6, 1, 5))
    table = pd.DataFrame({"y": np.tile(LABELS, 6), "who": np.arange(120) // 40})
    X = runs.reshape(120, 5)
    if told_by == "files":
        X = [tmp_path / f"{k}.npy" for k in range(6)]
        for file, values in zip(X, runs, strict=True):
            np.save(file, values)
    else:
        table["Run"] = np.arange(120) // 20 % 2
    options = {"table": table, "groups": "who", "n_permutations": 0}
    result = fw.decode(X, "y", clean="detrend", **options)
    plain = fw.decode(detrend(runs, axis=1).reshape(120, 5), "y", clean=False, **options)
    assert_allclose(result.decision_values, plain.decision_values, atol=1e-8)


def test_runs_with_one_class_each_are_cleaned_together():
    table = pd.DataFrame({"y": np.arange(120) // 20 % 2, "who": np.arange(120) // 40})
    X = RNG.normal(size=(120, 5)) + 3 * table[["y"]].to_numpy()
    table["run"] = table["y"]
    assert fw.decode(X, "y", table=table, groups="who", clean="scale").score > 0.95


def test_freesurfers_totals_among_the_features_are_pointed_out():
    X = pd.DataFrame(VOLUMES[0, 0].T, columns=["a", "b", "c", "BrainSegVolNotVent", "eTIV"])

    def remedies(**options):
        found = fw.decode(X, LABELS, confounds="eTIV", n_permutations=0, **options).findings
        return [own.remedy for own in found if own.code == "whole-brain-features"]

    assert "exclude=['BrainSegVolNotVent']" in remedies()[0]
    assert not remedies(exclude="BrainSegVolNotVent")


def test_a_figure_of_cifti_data_names_the_structures():
    model = nibabel.cifti2.BrainModelAxis
    brain = model.from_mask(np.ones(30), "CortexLeft") + model.from_mask(np.ones(20), "CortexRight")
    brain += model.from_mask(np.ones((1, 2, 5)), "ThalamusLeft", AFFINE)
    series = nibabel.cifti2.SeriesAxis(0, 2, 20)
    image = nibabel.Cifti2Image(VOLUMES.reshape(60, 20).T, (series, brain))
    figure = Figure()
    fw.decode(image, LABELS, n_permutations=0).drawings()["patterns"].draw(figure)
    ticks = {own.get_text(): own.get_position()[0] for own in figure.axes[0].get_xticklabels()}
    assert ticks == {"Cortex left": 14.5, "Cortex right": 39.5, "Subcortex and\ncerebellum": 54.5}
