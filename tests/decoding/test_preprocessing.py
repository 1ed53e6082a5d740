from functools import partial

import numpy as np
import pandas as pd
import pytest
import twins
from scipy.signal import detrend
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_selection import SelectKBest, f_classif, f_regression
from twins import assert_close, held_out, make_study, outputs

import foldwise as fw

decode = partial(fw.decode, n_permutations=0)
MODELS = ["lda", "logistic", "svm", "naive-bayes", fw.SVM(kernel="rbf")]


@pytest.mark.parametrize("n_features", [6, 300])
def test_splines_are_natural_and_have_their_knots_in_the_training_rows(n_features):
    X, y, confounds = make_study(100, n_features)
    result = decode(X, y, confounds=confounds, confound_model="spline")
    for train, test in result.folds:
        design = np.hstack([twins.natural_splines(column, train) for column in confounds.T])
        assert_close(outputs(result)[test], held_out(twins.lda, X, y, [(train, test)], design))


@pytest.mark.parametrize("with_trials", [False, True])
@pytest.mark.parametrize("curved", [None, "age", "trials"])
def test_participants_own_levels_are_not_taken_for_curvature(with_trials, curved):
    rng = np.random.default_rng(0)
    people = np.repeat(np.arange(30), 6)
    y, traits, speed = people % 2, rng.normal(size=(30, 5))[people], rng.normal(size=180)
    X = rng.normal(size=(180, 40)) + rng.normal(size=(30, 40))[people]
    X += np.outer(y, 2 * rng.normal(size=40))
    driver = {None: 0 * speed, "age": 5 * traits[:, 0] ** 2, "trials": speed**2 * with_trials}
    X += np.outer(driver[curved], rng.normal(size=40))
    confounds = np.column_stack([traits[:, : 1 if curved else 5], *[speed] * with_trials])
    result = fw.decode(X, y, confounds=confounds, groups=people, n_permutations=0)
    is_curved = driver[curved].any()
    assert result.settings["n_spline_folds"] == len(result.folds) * is_curved
    assert result.score > 0.8


def test_each_fold_chooses_splines_by_the_stated_rule():
    X, y, confounds = make_study(100, 10)
    confound, counts = confounds[:, 0], set()
    for curvature in np.linspace(0, 0.9, 25):
        curved = X + curvature * confound[:, None] ** 2
        result = decode(curved, y, confounds=confound)

        def criterion(design, n_columns, train, curved=curved):
            left = twins.regress_out(curved, design, train)[train]
            return np.log(np.sum(left**2, 0)).mean() - 2 * np.log(len(train) - n_columns)

        expected = sum(
            criterion(twins.natural_splines(confound, train), 5, train)
            < criterion(confound, 2, train)
            for train, _ in result.folds
        )
        assert result.settings["n_spline_folds"] == expected
        counts.add(expected)
    assert counts > {0, 5}


@pytest.mark.parametrize(
    "as_type", [lambda codes: codes * 7, lambda codes: np.array(list("xyz"))[codes]]
)
def test_text_and_a_few_whole_numbers_get_a_column_each(as_type):
    X, y, _ = make_study(90, 10)
    site = np.random.default_rng(1).integers(3, size=90)
    result = decode(X, y, confounds={"site": as_type(site)})
    assert_close(outputs(result), held_out(twins.lda, X, y, result.folds, np.eye(3)[site]))
    assert "one column for each value of site" in str(result)


def test_categorical_overrides_the_rule():
    X, y, _ = make_study(90, 10)
    score, dose = np.arange(90) % 4, np.arange(90) % 3 / 2
    options = {"categorical": ["dose"], "confound_model": "linear"}
    result = decode(X, y, confounds={"score": score, "dose": dose}, **options)
    design = np.column_stack([score, dose == 0, dose == 1])
    assert_close(outputs(result), held_out(twins.lda, X, y, result.folds, design))


def test_a_rank_deficient_design_gives_the_result_of_its_span():
    X, y, confounds = make_study(90, 10)
    redundant = np.column_stack(
        [confounds, confounds @ [2, -1] + 1e6, np.full(90, 0.1), confounds * 1e-12]
    )
    result = decode(X, y, confounds=redundant, confound_model="linear")
    assert_close(outputs(result), held_out(twins.lda, X, y, result.folds, confounds))


def test_a_category_that_training_lacks_is_reported_and_its_name_does_not_matter():
    X, y, _ = make_study(60, 5)
    site = np.array(["rare", *["b", "c"] * 29, "b"])
    first, second = (
        decode(X, y, confounds=names) for names in (site, np.char.replace(site, "b", "z"))
    )
    assert [finding.code for finding in first.findings] == ["unseen-category"]
    assert_close(outputs(first), outputs(second))


def test_confounds_can_be_removed_from_the_target_too():
    X, y, confounds = make_study(80, 10, 0)
    options = {"model": fw.Ridge(5), "regress_target": True, "confound_model": "linear"}
    result = decode(X, y, confounds=confounds, **options)
    for fold, (train, test) in enumerate(result.folds):
        left = twins.regress_out(y, confounds, train)
        expected = held_out(partial(twins.ridge, alpha=5), X, left, [(train, test)], confounds)
        assert_close(outputs(result)[test], expected)
        assert_close(result.fold_scores[fold], np.corrcoef(expected, left[test])[0, 1])


@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize(("select", "count"), [(20, 20), (0.25, 125)])
def test_features_are_selected_from_the_training_rows(n_classes, select, count):
    X, y, confounds = make_study(60, 500, n_classes)
    model = fw.LDA() if n_classes else fw.Ridge(3)
    result = decode(X, y, confounds=confounds, confound_model="linear", model=model, select=select)

    def twin(Z, y, test):
        kept = (
            SelectKBest(f_classif if n_classes else f_regression, k=count).fit(Z, y).get_support()
        )
        fit = twins.lda if n_classes else partial(twins.ridge, alpha=3)
        return fit(Z[:, kept], y, test[:, kept])

    assert_close(outputs(result), held_out(twin, X, y, result.folds, confounds))
    assert np.count_nonzero(np.atleast_2d(result.weights)[0]) == count


def test_pseudo_trials_average_one_class_and_never_mix_training_with_test_rows():
    calls = []

    class Spy(ClassifierMixin, BaseEstimator):
        def fit(self, X, y):
            calls.append([X, y])
            return self

        def predict(self, X):
            calls[-1].append(X)
            return np.zeros(len(X), int)

    y = np.arange(60) % 2
    result = decode(np.eye(60), y, model=Spy(), pseudo_trials=3, standardize=False)
    tested = {tuple(np.flatnonzero(call[2].sum(0))): call for call in calls if len(call) == 3}
    for train, test in result.folds:
        means, labels, test_means = tested[tuple(test)]
        for rows, averages in ((train, means), (test, test_means)):
            assert list(np.flatnonzero(averages.sum(0))) == list(rows)
            assert_close(averages[averages > 0], np.full(len(rows), 1 / 3))
            assert set(np.round(averages @ y, 9)) == {0, 1}
        assert_close(means @ y, labels)


@pytest.mark.parametrize("n_features", [4, 200])
@pytest.mark.parametrize("name", ["lda", "rbf"])
def test_built_in_models_see_the_same_pseudo_trials_as_any_other(n_features, name):
    own = fw.LDA() if name == "lda" else fw.SVM(kernel="rbf")
    foreign = type("Foreign", (type(own),), {})(**own.get_params())
    X, y, confounds = make_study(120, n_features)
    first, second = (
        decode(X, y, confounds=confounds, model=m, pseudo_trials=4) for m in (own, foreign)
    )
    assert_close(outputs(first), outputs(second), 1e-8 if name == "lda" else 1e-3)


@pytest.mark.parametrize("clean", [True, "detrend", "scale"])
def test_runs_are_cleaned_whole_before_classes_are_picked(clean):
    X, y, _ = make_study(120, 300, 3)
    runs = np.repeat(np.arange(4), 30)
    X += np.arange(120)[:, None] * 0.2
    cleaned = np.empty_like(X)
    for run in range(4):
        part = detrend(X[runs == run], axis=0, type="constant" if clean == "scale" else "linear")
        cleaned[runs == run] = part if clean == "detrend" else part / part.std(0)
    result = decode(X, y, groups=runs, classes=[0, 1], clean=clean)
    assert_close(outputs(result), held_out(twins.lda, cleaned, y, result.folds))


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("n_features", [5, 100])
def test_a_feature_constant_in_the_training_rows_gets_no_weight_in_that_fold(model, n_features):
    X, y, confounds = make_study(60, n_features)
    folds = [(np.arange(45), np.arange(45, 60))]
    constant = np.where(np.arange(60) < 45, 14.62, 1e3 * y)
    options = {"confounds": confounds, "model": model, "cv": folds}
    assert_close(
        outputs(decode(np.column_stack([X, constant]), y, **options)),
        outputs(decode(X, y, **options)),
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_feature_that_the_confounds_explain_entirely_gets_no_weight(dtype):
    X, y, confounds = make_study(60, 5)
    X = np.column_stack([X, confounds @ [3.3, 1.7] + 11]).astype(dtype)
    assert decode(X, y, confounds=confounds).weights[-1] == 0


@pytest.mark.parametrize("model", [*MODELS, "ridge"])
def test_scores_are_the_same_in_tesla(model):
    X, y, confounds = make_study(60, 20, 0 if model == "ridge" else 2)
    plain, tesla = (
        fw.decode(X * unit, y, confounds=confounds * unit, model=model, n_permutations=20)
        for unit in (1, 1e-13)
    )
    assert_close(tesla.score, plain.score)
    assert tesla.p_value == plain.p_value


def test_missing_features_are_left_out_and_counted():
    X, y, _ = make_study(60, 5)
    result = decode(np.insert(X, [1, 3], [np.nan, 0], axis=1), y)
    assert_close(outputs(result), outputs(decode(X, y)))
    assert list(result.weights[[1, 4]]) == [0, 0]
    assert (result.settings["n_missing_features"], result.settings["n_constant_features"]) == (1, 1)


def test_rows_without_a_target_confound_or_group_are_left_out_and_counted():
    X, y, confounds = make_study(80, 5)
    table = pd.DataFrame({"y": y, "c": confounds[:, 0], "run": np.arange(80) % 4}, dtype=float)
    table.loc[3, "y"] = table.loc[10, "c"] = table.loc[50, "run"] = X[3, 0] = np.nan
    kept = table.notna().all(axis=1).to_numpy()
    result = decode(X, "y", confounds="c", groups="run", table=table)
    clean = decode(
        X[kept], y[kept], confounds=confounds[kept, 0], groups=table["run"].to_numpy()[kept]
    )
    assert (result.n_samples, result.n_dropped) == (77, 3)
    assert list(result.predictions["sample"]) == list(np.flatnonzero(kept))
    assert_close(outputs(result), outputs(clean))
