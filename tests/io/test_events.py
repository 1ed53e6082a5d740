import json

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats

import foldwise as fw
from foldwise.design.dataset import load_dataset
from foldwise.errors import InputError

N = 10
FACE_HOUSE = [(2, 4, "face"), (10, 4, "house")]


def bold(path=None, tr=2.0, unit="sec", n=N, seed=0):
    image = nib.Nifti1Image(np.random.default_rng(seed).normal(size=(2, 2, 1, n)), np.eye(4))
    image.header["pixdim"][4] = tr
    image.header.set_xyzt_units("mm", unit)
    if path is None:
        return image
    path.parent.mkdir(parents=True, exist_ok=True)
    image.to_filename(path)
    return path


def events(rows, path=None):
    return saved(pd.DataFrame(rows, columns=["onset", "duration", "trial_type"]), path)


def saved(frame, path):
    if path is not None:
        frame.to_csv(path, sep="\t", index=False, na_rep="n/a")
    return frame if path is None else path


def labels(X, table, **options):
    """The first letter of each volume's label."""
    target = load_dataset(X, "trial_type", table=table, **options).target["trial_type"]
    return "".join(label[0] for label in target.fillna("."))


@pytest.mark.parametrize(
    ("rows", "options", "expected"),
    [
        (FACE_HOUSE, {}, ".ff..hh..."),
        (FACE_HOUSE, {"delay": 4}, "...ff..hh."),
        (FACE_HOUSE, {"delay": 7}, ".....ff..h"),
        (FACE_HOUSE, {"tr": 4}, ".f.h......"),
        (FACE_HOUSE, {"classes": ["face", "rest"]}, "rffrrhhrrr"),
        ([(2, 0, "face"), (4.5, 0.5, "house"), (12, None, "cat")], {}, ".f.h..c..."),
        ([(-3, 6, "face"), (None, 2, "cat"), (8, 2, None), (12, 2, "house")], {}, "ff....h..."),
        ([(0, 6, "face"), (4, 6, "house"), (8, 4, "house")], {}, "ff.hhh...."),
        ([(0, 6, "face"), (2, 1, None), (8, 2, "house")], {}, "fff.h....."),
        ([*FACE_HOUSE, (4, 4, "press")], {"classes": ["face", "house"]}, "rffprhhrrr"),
        ([(0, 4, "face"), (2, 4, "Face"), (8, 2, "face"), (12, 2, "house")], {}, "fff.f.h..."),
    ],
)
def test_a_volume_takes_the_label_of_its_event(rows, options, expected):
    assert labels(bold(), events(rows), **options) == expected


def test_rest_can_be_a_class_beside_numeric_codes():
    table = events([(0, 4, 1), (8, 4, 2), (12, 4, 1)])
    options = {"table": [table] * 2, "classes": ["1", "rest"], "n_permutations": 0}
    result = fw.decode([bold(), bold(seed=1)], "trial_type", **options)
    assert result.confusion.sum("predicted").to_numpy().tolist() == [8, 8]


def test_an_onset_on_a_volume_is_not_lost_to_rounding():
    rows = [(0.72 * 3, 0.72 * 2, "face"), (0.72 * 7, 0.72, "house")]
    assert labels(bold(tr=0.72), events(rows)) == "...ff..h.."


def test_the_repetition_time_may_be_in_milliseconds():
    assert labels(bold(tr=2000, unit="msec"), events(FACE_HOUSE)) == ".ff..hh..."


def test_a_sidecar_is_inherited_and_gives_the_start_time(tmp_path):
    path = bold(tmp_path / "sub-1/func/sub-1_task-a_bold.nii.gz", tr=1)
    (tmp_path / "dataset_description.json").write_text("{}")
    (tmp_path / "task-a_bold.json").write_text(json.dumps({"RepetitionTime": 2}))
    (tmp_path / "task-b_bold.json").write_text(json.dumps({"RepetitionTime": 3}))
    table = events([(3, 4, "face"), (11, 4, "house")])
    assert labels(path, table) == "..ff..hh.."
    path.with_name("sub-1_task-a_bold.json").write_text(json.dumps({"StartTime": 1}))
    assert labels(path, table) == ".ff..hh..."


def test_a_sidecar_that_contradicts_the_header_is_refused(tmp_path):
    (tmp_path / "bold.json").write_text(json.dumps({"RepetitionTime": 3}))
    with pytest.raises(InputError, match="of 2 s, but its sidecar has 3 s"):
        labels(bold(tmp_path / "bold.nii"), events(FACE_HOUSE))


@pytest.mark.parametrize(
    ("image", "rows", "cause"),
    [
        (bold(tr=1, unit="unknown"), FACE_HOUSE, "states no repetition time"),
        (bold(tr=2000), FACE_HOUSE, "2000 s apart"),
        (bold(), [(2000, 4000, "face"), (10000, 4000, "house")], "in seconds"),
        (bold(), [(2, -4, "face"), (10, 4, "house")], 'duration "-4"'),
        (bold(), [("0:02", 4, "face"), ("0:10", 4, "house")], 'onset "0:02"'),
    ],
)
def test_times_that_cannot_be_right_are_refused(image, rows, cause):
    with pytest.raises(InputError, match=cause):
        labels(image, events(rows))


def test_a_delay_without_events_is_refused():
    with pytest.raises(InputError, match="no table has the columns onset and duration"):
        load_dataset(bold(), np.arange(N), delay=4)


def test_volumes_in_a_list_and_arrays_are_labelled_with_a_given_time():
    for X in (nib.four_to_three(bold()), np.ones((N, 3))):
        assert labels(X, events(FACE_HOUSE), tr=2) == ".ff..hh..."


def test_one_map_for_each_event_is_paired_with_its_row():
    assert labels(bold(n=2), events(FACE_HOUSE)) == "fh"


def test_runs_are_the_groups_and_events_the_blocks():
    rows = [(0, 4, "a"), (4, 4, "a"), (8, 4, "b"), (16, 4, "a")]
    data = load_dataset([bold(), bold()], "trial_type", table=[events(rows)] * 2)
    assert data.groups.tolist() == [1] * N + [2] * N
    assert data.blocks.tolist() == np.repeat(np.arange(10) + 1, 2).tolist()


def test_the_stimuli_of_a_block_design_make_one_block():
    rows = [(2 * i, 0.5, "ab"[i // 10]) for i in range(20)]
    data = load_dataset(bold(n=21), "trial_type", table=events(rows))
    assert data.blocks.tolist() == [1] * 10 + [2] * 10 + [3]


def test_a_column_that_names_the_run_covers_its_rest():
    tables = [events(FACE_HOUSE).assign(day=day) for day in "xy"]
    data = load_dataset([bold(), bold()], "trial_type", table=tables, groups="day")
    assert "".join(data.groups) == "x" * N + "y" * N


@pytest.mark.parametrize(
    ("image", "table"),
    [
        ("sub-1_task-a_run-{}_space-T1w_bold.nii", "sub-1_task-a_run-{:02}_events.tsv"),
        ("scan{}.nii", "log{}_events.tsv"),
        ("s{}x/bold_25mm.nii", "s{}x/events.tsv"),
    ],
)
def test_files_are_paired_by_their_names_in_any_order(tmp_path, image, table):
    images = [bold(tmp_path / image.format(run)) for run in (1, 10, 2)]
    tables = [events([(0, 20, f"r{run}")] * 2, tmp_path / table.format(run)) for run in (10, 2, 1)]
    data = load_dataset(images, "trial_type", table=tables)
    assert data.target["trial_type"][::N].tolist() == ["r1", "r10", "r2"]


def test_runs_keep_the_numbers_in_their_names(tmp_path):
    images = [bold(tmp_path / f"task-a_run-{run}_bold.nii") for run in (10, 2)]
    shared = events(FACE_HOUSE, tmp_path / "task-a_events.tsv")
    assert load_dataset(images, "trial_type", table=shared).column("run")[::N].tolist() == [10, 2]


def test_a_run_without_its_own_events_is_named(tmp_path):
    images = [bold(tmp_path / f"run-{run}_bold.nii") for run in (1, 2)]
    tables = [events(FACE_HOUSE, tmp_path / f"run-{run}_events.tsv") for run in (1, 3)]
    with pytest.raises(InputError, match=r"run-2_bold\.nii has no partner"):
        labels(images, tables)


def test_a_shells_order_is_not_paired_with_the_rows_of_a_table(tmp_path):
    images = [bold(tmp_path / f"beta{i}.nii", n=1) for i in (1, 10, 2)]
    frame = pd.DataFrame({"trial_type": list("abc")})
    with pytest.raises(InputError, match=r"beta10\.nii is listed before .*beta2\.nii"):
        labels(images, saved(frame, tmp_path / "trials.tsv"))
    frame["image"] = ["beta1.nii", "beta2.nii", "beta10.nii"]
    assert labels(images, saved(frame, tmp_path / "trials.tsv")) == "acb"


def test_participants_images_find_their_rows(tmp_path):
    images = [bold(tmp_path / f"sub-{i}_gm.nii", n=1) for i in ("03", "01", "02")]
    people = pd.DataFrame({"participant_id": [1, 2, 3, 4], "trial_type": list("abcd")})
    assert labels(images, saved(people, tmp_path / "participants.tsv")) == "cab"


def test_participants_are_the_groups_when_the_target_is_theirs(tmp_path):
    names = [f"sub-{i}_run-{run}" for i in (1, 2) for run in (1, 2)]
    tables = [saved(fmriprep(), tmp_path / f"{name}_confounds.tsv") for name in names]
    people = pd.DataFrame({"participant_id": ["sub-2", "sub-1"], "sex": ["F", "M"]})
    images = [bold(tmp_path / f"{name}_bold.nii") for name in names]
    data = load_dataset(images, "sex", table=people, confounds=[*tables, "trans_x"])
    assert data.target["sex"][::N].tolist() == ["M", "M", "F", "F"]
    assert data.groups[::N].tolist() == ["sub-1", "sub-1", "sub-2", "sub-2"]


def fmriprep(**more):
    shift = np.arange(N) ** 2 / 10
    columns = {
        "csf": shift + 5,
        "trans_x": shift,
        "trans_x_derivative1": np.diff(shift, prepend=np.nan),
    }
    return pd.DataFrame(columns | more)


@pytest.fixture
def with_confounds(tmp_path):
    first = fmriprep(cosine00=0.5, motion_outlier00=np.eye(N)[5], rmsd=0.1)
    files = [saved(first, tmp_path / "a.tsv"), saved(fmriprep(), tmp_path / "b.tsv")]
    return lambda *names: load_dataset(
        [bold(), bold()], "trial_type", table=[events(FACE_HOUSE)] * 2 + files, confounds=names
    )


def test_a_runs_first_derivative_is_its_second(with_confounds):
    confounds = with_confounds("trans_*").confounds
    assert list(confounds) == ["trans_x", "trans_x_derivative1"]
    expected = [0.1, *np.arange(1, 2 * N - 1, 2) / 10] * 2
    np.testing.assert_allclose(confounds["trans_x_derivative1"], expected)


def test_a_numbered_regressor_is_zero_in_a_run_without_it(with_confounds):
    assert with_confounds("cosine*").confounds["cosine00"].tolist() == [0.5] * N + [0] * N


def test_outlier_columns_leave_their_volumes_out(with_confounds):
    data = with_confounds("csf", "motion_outlier*")
    assert list(data.confounds) == ["csf"]
    assert np.flatnonzero(data.target.notna()).tolist() == [1, 2, 6, 11, 12, 15, 16]


def test_a_file_that_lacks_a_named_confound_is_named(with_confounds):
    with pytest.raises(InputError, match=r'b\.tsv lacks the column "rmsd"'):
        with_confounds("rmsd")


def test_motion_files_without_a_header_give_all_their_columns(tmp_path):
    motion = np.random.default_rng(0).normal(size=(2, N, 6))
    images = [bold(tmp_path / f"run{run}.nii") for run in (1, 2)]
    for run, own in enumerate(motion, 1):
        np.savetxt(tmp_path / f"rp_run{run}.txt", own, delimiter="  ")
    files = [tmp_path / "rp_run2.txt", tmp_path / "rp_run1.txt"]
    data = load_dataset(images, np.arange(2 * N), confounds=files)
    np.testing.assert_allclose(data.confounds, motion.reshape(-1, 6), rtol=1e-14)


def test_runs_are_cleaned_over_all_their_volumes():
    rows = [(4, 8, "face"), (20, 8, "house"), (36, 8, "cat")]
    images = [bold(n=24, seed=seed) for seed in range(3)]
    options = {"classes": ["face", "house"], "n_permutations": 0}
    result = fw.decode(images, "trial_type", table=[events(rows)] * 3, clean=True, **options)
    X = np.vstack([stats.zscore(signal.detrend(i.dataobj.reshape(4, -1).T, 0)) for i in images])
    y = np.tile(np.repeat(["", "face", "", "house", "", "cat", ""], [2, 4, 4, 4, 4, 4, 2]), 3)
    plain = fw.decode(X, y, groups=np.repeat(range(3), 24), clean=False, **options)
    np.testing.assert_allclose(result.decision_values, plain.decision_values, atol=1e-8)
    assert "36 volumes were at rest" in result.findings[0].evidence
