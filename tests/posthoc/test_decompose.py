import tracemalloc

import numpy as np
import pandas as pd
import pytest
from posthoc_twins import N_CHANNELS, N_TIMES, kronecker, make_epochs, window
from sklearn import linear_model, svm
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, QuantileTransformer, StandardScaler
from twins import assert_close

import foldwise as fw

REGRESSORS = {
    "ours": lambda: fw.Ridge(),
    "least squares": linear_model.LinearRegression,
    "lasso": lambda: linear_model.Lasso(0.05),
    "no intercept": lambda: linear_model.Ridge(fit_intercept=False),
    "scaled": lambda: make_pipeline(StandardScaler(), linear_model.ElasticNet(0.1)),
    "reduced": lambda: make_pipeline(MinMaxScaler(), PCA(5), linear_model.Ridge()),
    "pls": PLSRegression,
    "searched": lambda: GridSearchCV(linear_model.Ridge(), {"alpha": [1, 9]}, cv=2),
}
CLASSIFIERS = {
    "our lda": fw.LDA,
    "our svm": fw.SVM,
    "post-hoc": lambda: fw.PostHoc(covariance=fw.Shrinkage(0.5)),
    "lda": LinearDiscriminantAnalysis,
    "svc": lambda: svm.SVC(kernel="linear"),
    "logistic": lambda: make_pipeline(StandardScaler(), linear_model.LogisticRegression()),
    "selected": lambda: make_pipeline(SelectKBest(k=7), linear_model.RidgeClassifier()),
}


def flat(n_samples, n_classes=0, seed=0):
    X, y = make_epochs(n_samples, n_classes, seed=seed)
    return X.reshape(n_samples, -1), y


def round_trips(parts):
    """Untouched, and through the whole arithmetic with parts that only look new."""
    return parts.reassemble(), parts.reassemble(pattern=lambda p: p, normalizer="unit-gain")


@pytest.mark.parametrize("n_samples", [15, 60])
@pytest.mark.parametrize("n_targets", [1, 2])
@pytest.mark.parametrize("name", REGRESSORS)
def test_a_regressors_predictions_for_new_rows_come_back(name, n_targets, n_samples):
    (X, y), (new, _) = flat(n_samples), flat(9, seed=1)
    model = REGRESSORS[name]().fit(X, y if n_targets == 1 else np.column_stack([y, X[:, 3] + y]))
    for again in round_trips(fw.decompose(model, X)):
        assert_close(again.predict(new), model.predict(new))


@pytest.mark.parametrize("n_samples", [20, 80])
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_classifiers_predictions_come_back_under_unequal_classes(name, n_classes, n_samples):
    (X, y), (new, _) = flat(n_samples, 5), flat(200, 5, seed=1)
    model = CLASSIFIERS[name]().fit(X, np.array(list("cab"))[np.minimum(y, n_classes - 1)])
    for again in round_trips(fw.decompose(model, X)):
        assert_close(again.decision_function(new), model.decision_function(new), 1e-7)
        assert list(again.predict(new)) == list(model.predict(new))


def test_the_parts_are_the_scatter_and_the_regression_on_the_outputs():
    X, _ = make_epochs(40)
    weights = np.random.default_rng(0).normal(size=(2, N_CHANNELS, N_TIMES))
    parts, rows = fw.decompose(weights, X), (X - X.mean(axis=0)).reshape(40, -1)
    outputs = rows @ weights.reshape(2, -1).T
    assert parts.pattern.dims == ("target", "channel", "time")
    assert_close(parts.pattern.to_numpy().reshape(2, -1), np.linalg.lstsq(outputs, rows)[0])
    assert_close(parts.normalizer, outputs.T @ outputs)
    assert_close(parts.covariance, rows.T @ rows)
    assert_close(parts.covariance_matrix(fw.Kronecker(0.2, 0.7)), kronecker(rows, 0.2, 0.7))


def test_a_scalers_pattern_is_in_the_inputs_units_and_has_no_offset():
    X, y = flat(50)
    patterns = [
        fw.decompose(make_pipeline(StandardScaler(), linear_model.Ridge()).fit(own, y), own).pattern
        for own in (X, (X + 100) * 1e-13)
    ]
    assert_close(patterns[1] * 1e13, patterns[0])


def test_parts_can_be_edited_in_place():
    X, y = flat(50)
    parts = fw.decompose(linear_model.LinearRegression().fit(X, y), X)
    parts.covariance[np.diag_indices(24)] += 30
    assert_close(parts.reassemble().coef_, linear_model.Ridge(30).fit(X, y).coef_)
    parts.pattern[:6] = 0
    parts.normalizer *= 2
    expected = np.linalg.solve(parts.covariance, parts.pattern.to_numpy()) * parts.normalizer[0]
    assert_close(parts.reassemble().coef_, expected)


@pytest.mark.parametrize("n_samples", [15, 60])
def test_a_separable_covariance_is_the_product_of_two_shrunk_ones(n_samples):
    X, y = make_epochs(n_samples)
    parts, epochs = fw.decompose(fw.PostHoc().fit(X, y), X), X - X.mean(axis=0)
    factors = []
    for axes, shrinkage in {"ict,idt->cd": 0.2, "ict,icu->tu": 0.6}.items():
        own = np.einsum(axes, epochs, epochs)
        factors.append((1 - shrinkage) * own / np.diag(own).mean() + shrinkage * np.eye(len(own)))
    expected = np.kron(*factors) * (epochs**2).sum() / 24
    assert_close(parts.covariance_matrix(fw.Separable(0.2, 0.6)), expected)
    assert_close(
        parts.reassemble(covariance=fw.Separable(0.2, 0.6)).coef_,
        np.linalg.solve(expected, parts.pattern.to_numpy().ravel()) * parts.normalizer[0],
    )


@pytest.mark.parametrize("n_samples", [12, 200])
def test_the_kronecker_matrix_is_its_formula(n_samples):
    X = np.random.default_rng(0).normal(size=(n_samples, 3, 7)).cumsum(axis=1)
    centered = X - X.mean(axis=0)
    whole = np.tensordot(centered, centered, (0, 0)).reshape(21, 21)
    spatial = np.kron(np.tensordot(centered, centered, ((0, 2), (0, 2))), np.eye(7)) / 7
    expected = 0.2 * np.trace(whole) / 21 * np.eye(21) + 0.8 * (0.3 * spatial + 0.7 * whole)
    assert_close(fw.decompose(X[0], X).covariance_matrix(fw.Kronecker(0.2, 0.3)), expected)


def test_modifiers_compose_in_order_for_several_outputs():
    X, y = make_epochs(30)
    targets, template = np.column_stack([y, X[:, 0, 0]]), np.ones((2, N_CHANNELS, N_TIMES))
    parts = fw.decompose(fw.PostHoc().fit(X, targets), X, targets)
    steps = [fw.TimeWindow(2, 1), fw.GrandAverage(template, 0.25), fw.ChannelWeights({1: 0}), abs]
    model = parts.reassemble(pattern=steps, normalizer="least-squares")
    expected = (0.75 * parts.pattern.to_numpy() * window(2, 1) + 0.25) * [[1], [0], [1], [1]]
    assert_close(model.pattern, abs(expected))
    outputs = model.predict(X) - targets.mean(axis=0)
    assert_close(outputs.T @ outputs, outputs.T @ targets)


def test_others_patterns_have_the_same_say_whatever_their_size():
    X, y = flat(30)
    first, second = np.eye(24)[:2]
    template = fw.GrandAverage([first, 99 * second], 1)
    pattern = fw.decompose(fw.Ridge().fit(X, y), X).reassemble(pattern=template).pattern
    assert_close(pattern, 25 * (first + second))


def test_a_rare_class_keeps_its_threshold_when_the_output_scale_changes():
    X, y = flat(300, 10)
    model = linear_model.LogisticRegression(max_iter=999).fit(X, y == 0)
    again = fw.decompose(model, X).reassemble(normalizer=0.01)
    assert list(again.predict(X)) == list(model.predict(X))


def test_a_table_gives_its_names_to_the_pattern():
    X, y = flat(30)
    table = pd.DataFrame(X).add_prefix("x")
    model = make_pipeline(StandardScaler(), linear_model.Ridge()).fit(table, y)
    assert list(fw.decompose(model, table).pattern["feature"]) == list(table.columns)


def test_no_square_matrix_is_made_unless_it_is_asked_for():
    X = np.random.default_rng(0).normal(size=(12, 100, 1000))
    tracemalloc.start()
    parts = fw.decompose(X[0], X)
    model = parts.reassemble(covariance=fw.Kronecker(0.5, 0.5), normalizer="unit-gain")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * X.nbytes
    assert_close(model.coef_ @ parts.pattern.to_numpy().ravel(), 1)
    with pytest.raises(fw.InputError, match="80 GB"):
        _ = parts.covariance


@pytest.mark.parametrize(
    "model",
    [svm.SVR(), fw.NaiveBayes(), make_pipeline(QuantileTransformer(n_quantiles=9), fw.Ridge())],
)
def test_a_model_that_is_not_linear_is_refused(model):
    X, y = flat(20, 2)
    with pytest.raises(fw.InputError, match="not a linear function"):
        fw.decompose(model.fit(X, y), X)


def test_parameters_are_not_tuned_on_rows_that_the_model_has_seen():
    X, y = flat(20)
    with pytest.raises(fw.InputError, match="already seen"):
        fw.decompose(fw.Ridge().fit(X, y), X).reassemble(covariance=fw.Shrinkage())


@pytest.mark.parametrize(
    ("what", "changes", "titles"),
    [
        ("pattern", {"pattern": fw.TimeWindow(2, 1)}, ["Pattern before", "Pattern after"]),
        ("covariance", {}, ["Covariance", "Spatial ⊗ temporal"]),
        ("normalizer", {"normalizer": 2}, ["Normalizer", "Modified"]),
    ],
)
def test_each_part_is_drawn_beside_its_modification(what, changes, titles):
    from matplotlib import pyplot

    X, y = make_epochs(20)
    figure = fw.decompose(fw.PostHoc().fit(X, y), X).plot(what, **changes)
    assert [axes.get_title() for axes in figure.axes if axes.get_title()] == titles
    pyplot.close(figure)
