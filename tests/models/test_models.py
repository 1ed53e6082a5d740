from functools import partial

import numpy as np
import pytest
import twins
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge, RidgeCV
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from twins import assert_close, held_out, make_study, outputs

import foldwise as fw
from foldwise import _core

SHAPES = [(120, 7), (90, 60), (60, 500)]
CLASSIFIERS = {
    "lda": ("lda", twins.lda, 1e-8),
    "lda-0.02": (fw.LDA(0.02), partial(twins.lda, shrinkage=0.02), 1e-8),
    "lda-1": (fw.LDA(1.0), partial(twins.lda, shrinkage=1.0), 1e-8),
    "naive-bayes": ("naive-bayes", twins.naive_bayes, 1e-8),
    "logistic": ("logistic", twins.logistic, 1e-5),
    "logistic-100": (fw.Logistic(C=100), partial(twins.logistic, C=100), 1e-5),
    "svm": ("svm", twins.svm, 1e-3),
    "svm-0.01": (
        fw.SVM(0.01, class_weight=None),
        partial(twins.svm, C=0.01, class_weight=None),
        1e-3,
    ),
    "rbf": (fw.SVM(kernel="rbf"), partial(twins.svm, kernel="rbf"), 1e-3),
}
decode = partial(fw.decode, n_permutations=0, confound_model="linear")


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("name", CLASSIFIERS)
@pytest.mark.parametrize("preprocessed", [True, False])
def test_classifiers_equal_a_plain_refit_in_every_fold(name, n_classes, shape, preprocessed):
    model, twin, tolerance = CLASSIFIERS[name]
    X, y, confounds = make_study(*shape, n_classes)
    confounds = confounds if preprocessed else None
    result = decode(X, y, confounds=confounds, model=model, standardize=preprocessed)
    expected = held_out(twin, X, y, result.folds, confounds, preprocessed)
    assert_close(outputs(result), expected, tolerance)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("alpha", [0, 0.5, 300])
@pytest.mark.parametrize("n_targets", [1, 3])
def test_ridge_equals_a_plain_refit_in_every_fold(shape, alpha, n_targets):
    X, y, confounds = make_study(*shape, n_classes=0)
    y = y if n_targets == 1 else np.column_stack([y, y**2, np.sin(y)])
    result = decode(X, y, confounds=confounds, model=fw.Ridge(alpha))

    def least_norm(Z, y, test):
        return test @ np.linalg.pinv(Z, 1e-10) @ (y - y.mean(0)) + y.mean(0)

    twin = partial(twins.ridge, alpha=alpha) if alpha else least_norm
    assert_close(outputs(result), held_out(twin, X, y, result.folds, confounds))


@pytest.mark.parametrize("shape", SHAPES)
def test_the_default_ridge_is_tuned_by_leaving_one_out(shape):
    X, y, _ = make_study(*shape, n_classes=0)
    result = decode(X, y)

    def twin(Z, y, test):
        alphas = np.logspace(3, -5, 17) * np.sum(Z**2) / min(Z.shape)
        return RidgeCV(alphas).fit(Z, y).predict(test)

    assert_close(outputs(result), held_out(twin, X, y, result.folds))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("n_classes", [0, 3])
def test_lists_are_tuned_in_inner_folds_with_their_own_confound_fits(shape, n_classes):
    X, y, confounds = make_study(*shape, n_classes)
    settings = [0.01, 0.3, 0.95] if n_classes else [0.1, 10, 1000]
    model, twin = (fw.LDA, twins.lda) if n_classes else (fw.Ridge, twins.ridge)
    result = decode(X, y, confounds=confounds, model=model(settings))

    def predict(setting, train, test):
        Z = twins.preprocess(X, train, confounds)
        return twin(Z[train], y[train], Z[test], setting)

    def merit(setting, train, test):
        predicted = predict(setting, train, test)
        if n_classes:
            return round(balanced_accuracy_score(y[test], predicted.argmax(1)), 12)
        return -np.sum((predicted - y[test]) ** 2)

    for fold, (train, test) in enumerate(result.folds):
        inner = [(np.setdiff1d(train, rows), rows) for _, rows in result.folds if rows[0] in train]
        merits = [round(sum(merit(setting, *split) for split in inner), 9) for setting in settings]
        best = settings[np.argmax(merits)]
        assert result.tuned[fold] == best
        assert_close(outputs(result)[test], predict(best, train, test))


def test_a_grid_of_penalties_stays_at_chance_on_noise():
    rng = np.random.default_rng(0)
    model = fw.Logistic(C=np.logspace(-4, 4, 9))
    scores = [
        decode(rng.normal(size=(40, 30)), np.arange(40) % 2, model=model, metric="roc_auc").score
        for _ in range(100)
    ]
    assert abs(np.mean(scores) - 0.5) < 0.035  # three standard errors


def test_the_gaussian_kernel_of_many_rows_is_computed_on_demand():
    X, y, _ = make_study(4400, 3)
    folds = [(np.arange(4200), np.arange(4200, 4400))]
    result = decode(X, y, model=fw.SVM(kernel="rbf"), cv=folds)
    assert_close(outputs(result), held_out(partial(twins.svm, kernel="rbf"), X, y, folds), 1e-3)


@pytest.mark.parametrize("name", _core.instruction_sets())
@pytest.mark.parametrize("model", ["lda", "logistic", "svm", "rbf"])
def test_every_instruction_set_gives_the_plain_answer(name, model):
    model, twin, tolerance = CLASSIFIERS[model]
    X, y, confounds = make_study(61, 311)
    X = X.astype(np.float32)
    _core.use_instruction_set(name)
    try:
        result = decode(X, y, confounds=confounds, model=model)
    finally:
        _core.use_instruction_set(_core.instruction_sets()[-1])
    expected = held_out(twin, X.astype(float), y, result.folds, confounds)
    assert_close(outputs(result), expected, tolerance)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_another_estimator_gets_the_same_folds_preprocessing_and_null(n_classes):
    X, y, confounds = make_study(60, 8, n_classes)
    theirs = LogisticRegression(class_weight="balanced", tol=1e-12, solver="newton-cg")
    foreign, own = (
        fw.decode(X, y, confounds=confounds, model=model, n_permutations=9, metric="roc_auc")
        for model in (theirs, "logistic")
    )
    assert_close(outputs(foreign), outputs(own), 1e-5)
    assert_close(foreign.null, own.null)
    assert_close(foreign.weights, own.weights, 1e-5)
    assert_close(foreign.patterns, own.patterns, 1e-5)


def test_another_regressor_takes_several_targets():
    X, y, _ = make_study(60, 8, 0)
    y = np.column_stack([y, y**2])
    assert_close(outputs(decode(X, y, model=Ridge(3))), outputs(decode(X, y, model=fw.Ridge(3))))


@pytest.mark.parametrize("model", [MultinomialNB(), KNeighborsClassifier(4)])
def test_without_preprocessing_an_estimator_predicts_as_it_does_in_scikit_learn(model):
    rng = np.random.default_rng(0)
    X, y = rng.poisson(1, size=(60, 20)).astype(float), rng.choice(["c", "a", "b"], 60)
    result = decode(X, y, model=model, standardize=False, classes=["c", "b", "a"])
    assert list(result.predictions) == list(cross_val_predict(model, X, y, cv=result.folds))


def test_a_random_estimator_repeats_and_has_no_null_unless_asked():
    X, y, _ = make_study(40, 5)
    first, second = (fw.decode(X, y, model=RandomForestClassifier(5)) for _ in range(2))
    assert np.array_equal(outputs(first), outputs(second))
    assert np.isnan(first.p_value)
    assert "n_permutations=1000" in str(first)


def test_an_estimators_own_exception_is_passed_on():
    class Broken(LogisticRegression):
        def fit(self, X, y):
            raise ZeroDivisionError("mine")

    with pytest.raises(ZeroDivisionError, match="mine"):
        fw.decode(*make_study(40, 5)[:2], model=Broken())
