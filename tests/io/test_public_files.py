"""Public data sets give from the command line what their arrays give in Python."""

import nibabel as nib
import numpy as np
import pandas as pd
import pytest

import foldwise as fw
from foldwise.cli import main
from foldwise.design.dataset import load_dataset

FEW = {"n_permutations": 19}


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.setattr(fw.DecodingResult, "drawings", lambda self: {})

    def command(*words):
        out = tmp_path / "out"
        assert main(["decode", *map(str, words), "--n-permutations", "19", "--out", str(out)]) == 0
        return fw.load(out / "result.nc")

    return command


def assert_same(ours, theirs):
    assert (ours.score, ours.p_value) == (theirs.score, theirs.p_value)
    np.testing.assert_array_equal(ours.null, theirs.null)
    np.testing.assert_allclose(ours.decision_values, theirs.decision_values, atol=1e-5)


def masked(image, mask):
    return nib.load(image).get_fdata()[nib.load(mask).get_fdata() > 0].T


def attributes(data):
    table = pd.read_csv(data / "haxby2001/slice/attributes_literal.txt", sep=" ", header=None)
    return table[0].to_numpy(), table[1].to_numpy()


def test_the_haxby_slice_with_its_headerless_attributes(data, command):
    image, mask = (data / f"haxby2001/slice/{name}.nii.gz" for name in ("bold", "mask"))
    ours = command(
        *(image, "--mask", mask, "--table", image.with_name("attributes_literal.txt")),
        *["--target", "column_1", "--groups", "column_2", "--classes", "face", "house", "--clean"],
    )
    y, runs = attributes(data)
    X = masked(image, mask)
    assert_same(ours, fw.decode(X, y, groups=runs, classes=["face", "house"], clean=True, **FEW))


def test_the_haxby_runs_with_their_events_and_motion(data, command):
    images, events, motion = (
        sorted(data.glob(f"haxby2001/runs/*/bold_{name}*")) for name in ("25mm", "events", "moest")
    )
    mask = data / "haxby2001/masks_25mm/brain.nii.gz"
    y, runs = attributes(data)
    labelled = load_dataset(images, "trial_type", table=events).target["trial_type"]
    assert labelled.fillna("rest").tolist() == y.tolist()
    ours = command(
        *(*images, "--mask", mask, "--table", *events[::-1], "--confounds", *motion),
        *["--target", "trial_type", "--classes", "face", "house", "--clean"],
    )
    theirs = fw.decode(
        np.vstack([masked(image, mask) for image in images]),
        y,
        groups=runs,
        blocks=np.cumsum(y != np.roll(y, 1)),
        confounds=np.vstack([np.loadtxt(file) for file in motion]),
        classes=["face", "house"],
        clean=True,
        **FEW,
    )
    assert_same(ours, theirs)


def test_the_aomic_tables(data, command):
    files = sorted(data.glob("aomic_piop2/*a2009s_measure-volume*"))
    people = data / "aomic_piop2/participants.tsv"
    ours = command(
        *(*files, "--table", people, "--target", "sex"),
        *["--confounds", "eTIV", "--exclude", "BrainSeg*"],
    )
    left, right = (pd.read_csv(file, sep="\t", index_col=0) for file in files)
    X = np.hstack([left.iloc[:, :-2], right.loc[left.index].iloc[:, :-2]])
    sex = pd.read_csv(people, sep="\t", index_col=0)["sex"][left.index].to_numpy()
    assert_same(ours, fw.decode(X, sex, confounds=left["eTIV"].to_numpy(), **FEW))


def test_every_public_table_reads_as_pandas_reads_it(data):
    files = [*data.glob("side_files/*/*.tsv"), *data.glob("aomic_piop2/*.tsv")]
    assert len(files) > 20
    for file in files:
        pd.testing.assert_frame_equal(fw.io.read_table(file), pd.read_csv(file, sep="\t"))


def test_real_events_and_fmriprep_confounds_beside_a_made_up_image(data, command, tmp_path):
    confounds, events = sorted(data.glob("side_files/ds002790/*workingmemory*.tsv"))
    X = np.random.default_rng(0).normal(size=(160, 8))
    image = tmp_path / "sub-0001_task-workingmemory_acq-seq_bold.nii"
    nib.Nifti1Image(X.T.reshape(2, 2, 2, -1), np.eye(4)).to_filename(image)
    ours = command(
        *(image, "--table", events, confounds, "--target", "trial_type", "--tr", 2, "--delay", 4),
        *["--confounds", "trans_?", "framewise_displacement"],
    )
    y, blocks, times = np.full(160, None), np.zeros(160), 2 * np.arange(160) - 4
    for row in pd.read_csv(events, sep="\t").itertuples():
        during = (row.onset <= times) & (times < row.onset + row.duration)
        y[during], blocks[during] = row.trial_type, row.Index
    names = ["trans_x", "trans_y", "trans_z", "framewise_displacement"]
    motion = pd.read_csv(confounds, sep="\t")[names].bfill().to_numpy()
    assert_same(ours, fw.decode(X, y, blocks=blocks, confounds=motion, **FEW))


@pytest.mark.parametrize(
    ("pattern", "target"),
    [("ds000117/*meg*events.tsv", "stim_type"), ("eeg_matchingpennies/*events.tsv", "hand_raised")],
)
def test_real_events_label_made_up_trials_row_by_row(data, command, tmp_path, pattern, target):
    (events,) = (data / "side_files").glob(pattern)
    y = pd.read_csv(events, sep="\t")[target].to_numpy()
    X = np.random.default_rng(0).normal(size=(len(y), 5))
    np.save(tmp_path / "trials.npy", X)
    ours = command(tmp_path / "trials.npy", "--table", events, "--target", target)
    assert_same(ours, fw.decode(X, y, **FEW))
