import numpy as np
import pandas as pd
import pytest
import xarray as xr

from foldwise.design.dataset import load_dataset
from foldwise.errors import InputError

N = 12
X = np.random.default_rng(0).normal(size=(N, 3))
Y = np.arange(N) % 2
AGE = np.arange(N) + 20.5
IDS = [f"sub-{i:02d}" for i in range(N)]
ORDER = np.random.default_rng(1).permutation(N)


@pytest.fixture
def features():
    return pd.DataFrame(X, columns=["a", "b", "c"])


@pytest.fixture
def people():
    return pd.DataFrame({"participant_id": IDS, "sex": ["F", "M"] * (N // 2), "age": AGE})


@pytest.fixture
def save(tmp_path):
    def save(frame, name, first=None):
        frame = pd.concat([pd.DataFrame(first), frame], axis=1) if first else frame
        frame.to_csv(tmp_path / name, sep="\t", index=False)
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "array", [X, X.astype(np.float32), np.asfortranarray(X), X[::-1, ::2], np.ones((N, 2, 3))]
)
def test_a_float_array_is_not_copied(array):
    assert np.shares_memory(load_dataset(array, Y).values, array)


def test_a_float_frame_is_not_copied(features):
    assert np.shares_memory(load_dataset(features, Y).values, features.to_numpy())


@pytest.mark.parametrize("dtype", [int, bool, ">f8", np.float16])
def test_other_types_become_native_doubles(dtype):
    values = load_dataset(X.astype(dtype), Y).values
    assert values.dtype == np.dtype(float)
    np.testing.assert_array_equal(values, X.astype(dtype))


def test_an_xarray_keeps_its_axes_and_offers_its_coordinates():
    coords = {"region": ["a", "b", "c"], "age": ("person", AGE)}
    dataset = load_dataset(xr.DataArray(X, coords, ("person", "region")), "age")
    assert dataset.layout.label(X[0]).sel(region="b") == X[0, 1]
    np.testing.assert_array_equal(dataset.target["age"], AGE)


def test_a_missing_label_in_a_list_stays_missing():
    target = load_dataset(X, [np.nan, *"ab" * 5, None]).target
    assert np.flatnonzero(target["target"].isna()).tolist() == [0, N - 1]


def test_confounds_in_a_dict_keep_their_names_and_types():
    confounds = load_dataset(X, Y, confounds={"site": list("ab" * 6), "age": AGE}).confounds
    assert confounds.to_dict("list") == {"site": list("ab" * 6), "age": list(AGE)}


@pytest.mark.parametrize("y", [Y[1:], ["a", "b"] * 5 + ["a"], pd.Series(Y[1:])])
def test_lengths_that_differ_are_both_named(y):
    with pytest.raises(InputError, match=r"12 samples .* 11 rows in y"):
        load_dataset(X, y)


def test_named_columns_are_not_features(features):
    frame = features.assign(sex=Y, age=AGE, site="x", task="y", notes="z")
    dataset = load_dataset(
        frame, "Sex", confounds=["age"], groups="site", exclude=["notes"], reserve=["task", "other"]
    )
    np.testing.assert_array_equal(dataset.values, X)
    assert dataset.column("task").tolist() == ["y"] * N


def test_a_target_taken_from_the_frame_is_not_a_feature(features):
    frame = features.assign(sex=Y)
    np.testing.assert_array_equal(load_dataset(frame, frame["sex"]).values, X)


@pytest.mark.parametrize("options", [{"confounds": "agee"}, {"exclude": ["agee"]}])
def test_a_misspelt_column_gets_a_suggestion(features, options):
    with pytest.raises(InputError, match='Did you mean "age"'):
        load_dataset(features.assign(age=AGE), Y, **options)


def test_a_text_feature_is_refused(features):
    with pytest.raises(InputError, match=r'"site".*exclude'):
        load_dataset(features.assign(site="x"), Y)


def test_a_series_is_matched_by_its_labels(features):
    y = pd.Series(AGE, IDS).iloc[ORDER]
    np.testing.assert_array_equal(load_dataset(features.set_axis(IDS), y).target["target"], AGE)


def test_two_shuffled_indexes_are_matched(features):
    dataset = load_dataset(features.iloc[ORDER], pd.Series(AGE).iloc[::-1])
    np.testing.assert_array_equal(dataset.target["target"], AGE[ORDER])


def test_a_shuffled_series_is_matched_with_a_warning(features):
    with pytest.warns(UserWarning, match="matched by index"):
        dataset = load_dataset(features, pd.Series(AGE).iloc[ORDER])
    np.testing.assert_array_equal(dataset.target["target"], AGE)


def test_a_shuffled_frame_with_a_freshly_numbered_series_is_ambiguous(features):
    with pytest.raises(InputError, match="unclear which rows"):
        load_dataset(features.iloc[ORDER], pd.Series(AGE))


def test_a_filtered_frame_finds_its_rows_in_the_whole_table(features, people):
    dataset = load_dataset(features.iloc[3:], "age", table=people)
    np.testing.assert_array_equal(dataset.target["age"], AGE[3:])


def test_confounds_follow_the_target_when_the_array_has_no_labels(people):
    people = people.set_index("participant_id")
    dataset = load_dataset(X, people["sex"], confounds=people["age"].iloc[ORDER])
    np.testing.assert_array_equal(dataset.confounds["age"], AGE)


def test_confounds_follow_the_table_when_the_frame_has_no_labels(features, people):
    confounds = people[["participant_id", "age"]].iloc[ORDER].reset_index(drop=True)
    dataset = load_dataset(features, "sex", table=people, confounds=confounds)
    assert dataset.confounds.to_dict("list") == {"age": list(AGE)}


def test_files_are_joined_on_identifiers_under_any_heading(features, people, save):
    left = save(features[["a", "b"]], "lh.tsv", {"lh.volume": IDS})
    right = save(features[["b", "c"]].assign(x=IDS).iloc[ORDER][["x", "b", "c"]], "rh.tsv")
    dataset = load_dataset([left, right], "age", table=save(people.iloc[::-1], "people.tsv"))
    np.testing.assert_array_equal(dataset.values, X)
    assert dataset.target["age"].to_dict() == dict(zip(IDS, AGE, strict=True))


def test_rows_missing_from_a_data_file_are_left_out_and_counted(features, save):
    left = save(features.assign(c=Y), "lh.tsv", {"id": IDS})
    right = save(pd.DataFrame({"id": [*IDS[1:], "other"], "d": AGE}), "rh.tsv")
    dataset = load_dataset([left, right], "c")
    assert (dataset.index.tolist(), dataset.n_unmatched) == (IDS[1:], 2)


def test_a_sample_without_a_partner_has_a_missing_target(features, people):
    people.loc[0, "participant_id"] = "other"
    dataset = load_dataset(features.set_axis(IDS), "sex", table=people)
    assert (dataset.target["sex"].isna().tolist(), dataset.n_unmatched) == ([1] + [0] * 11, 1)


def test_repeated_samples_share_their_participants_row(features, people):
    dataset = load_dataset(features.assign(subject=IDS[:3] * 4), "age", table=people)
    assert dataset.target["age"].tolist() == list(AGE[:3]) * 4


def test_a_column_that_differs_between_files_is_named(features, save):
    paths = [save(features * k, f"{k}.tsv", {"id": IDS}) for k in (1, 2)]
    with pytest.raises(InputError, match='Column "a" differs'):
        load_dataset(paths, Y)


def test_conflicting_rows_of_one_participant_are_named(features, people):
    people.loc[1, "participant_id"] = "sub-00"
    with pytest.raises(InputError, match='"sub-00" identifies data rows 1 and 2'):
        load_dataset(features.set_axis(IDS), "age", table=people)


def test_identifiers_that_never_match_are_not_paired_in_order(features, people):
    with pytest.raises(InputError, match="No identifier is shared"):
        load_dataset(features.set_axis([f"p{i}" for i in range(N)]), "age", table=people)


def test_numeric_identifiers_are_matched_and_are_not_features(features, people, save):
    people["participant_id"] = [f"{i:04d}" for i in ORDER + 100]
    path = save(features, "lh.tsv", {"lh.volume": ORDER + 100})
    dataset = load_dataset(path, "age", table=people.iloc[::-1])
    np.testing.assert_array_equal(dataset.values, X)
    np.testing.assert_array_equal(dataset.target["age"], AGE)


@pytest.mark.parametrize("first", [{"code": ORDER + 100}, {"run": Y + 1}])
def test_a_column_that_may_number_the_samples_is_refused(features, save, first):
    with pytest.raises(InputError, match="exclude"):
        load_dataset(save(features, "data.tsv", first), Y)


def test_saved_row_numbers_are_not_taken_for_participant_numbers(features, people, tmp_path):
    features.to_csv(tmp_path / "data.csv")
    people["participant_id"] = np.arange(1, N + 1)
    dataset = load_dataset(tmp_path / "data.csv", "age", table=people)
    np.testing.assert_array_equal(dataset.values, X)
    np.testing.assert_array_equal(dataset.target["age"], AGE)


def test_columns_in_another_order_are_a_mismatch(features):
    layouts = [load_dataset(frame, Y).layout for frame in (features, features[["b", "a", "c"]], X)]
    assert layouts[0].mismatch(layouts[1]) == 'one has column "a" where the other has column "b"'
    assert layouts[0].mismatch(layouts[2]) is None


def test_freesurfer_tables_give_their_regions(data):
    folder = data / "aomic_piop2"
    dataset = load_dataset(
        sorted(folder.glob("*a2009s_measure-volume*")),
        "sex",
        table=folder / "participants.tsv",
        confounds=["eTIV"],
        exclude=["BrainSegVolNotVent"],
    )
    assert dataset.values.shape == (226, 148)
    assert dataset.target["sex"].value_counts().to_dict() == {"F": 129, "M": 96}
