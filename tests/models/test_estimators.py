import numpy as np
import pandas as pd
import pytest
import twins
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks
from test_models import CLASSIFIERS, SHAPES
from twins import assert_close, make_study

import foldwise as fw

NAMED = {
    "lda": fw.LDA(),
    "naive-bayes": fw.NaiveBayes(),
    "logistic": fw.Logistic(),
    "svm": fw.SVM(),
}


@estimator_checks.parametrize_with_checks(
    [
        *NAMED.values(),
        fw.SVM(kernel="rbf"),
        fw.Logistic(C=[0.1, 1]),
        fw.Ridge(),
        fw.Ridge(alpha=[0.1, 1]),
        fw.ConfoundRegressor(),
    ]
)
def test_estimators_pass_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "estimator", [fw.LDA(), fw.Ridge(), fw.Encoder(), fw.PostHoc(), fw.ConfoundRegressor()], ids=str
)
def test_estimators_check_the_names_of_features(estimator):
    estimator_checks.check_dataframe_column_names_consistency(str(estimator), estimator)


@pytest.mark.filterwarnings("ignore:X .* feature names")
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform_pandas,
    ],
)
def test_the_confound_regressor_names_its_output(check):
    check("ConfoundRegressor", fw.ConfoundRegressor())


def test_a_new_fit_forgets_the_setting_that_an_earlier_one_tuned():
    X, y, _ = make_study(30, 4)
    refitted = fw.LDA([0.1, 0.2]).fit(X, y).set_params(shrinkage="auto").fit(X, y)
    assert vars(refitted).keys() == vars(fw.LDA().fit(X, y)).keys()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_fitted_classifier_gives_the_plain_outputs_for_new_rows(name, n_classes, shape):
    model, twin, tolerance = CLASSIFIERS[name]
    X, y, _ = make_study(*shape, n_classes)
    fitted = NAMED.get(name, model).fit(X[10:], y[10:])
    assert_close(fitted.decision_function(X[:10]), twin(X[10:], y[10:], X[:10]), tolerance)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_fitted_ridge_gives_scikit_learns_predictions(shape):
    X, y, _ = make_study(*shape, 0)
    predicted = fw.Ridge(7).fit(X[10:], y[10:]).predict(X[:10])
    assert_close(predicted, twins.ridge(X[10:], y[10:], X[:10], 7))


def test_an_ill_conditioned_wide_svm_reaches_the_optimum_of_its_tall_equivalent():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(80, 4)) * [1, 3, 30, 300], np.arange(80) % 2
    wide = X @ np.linalg.qr(rng.normal(size=(200, 4)))[0].T
    expected = fw.SVM(C=100).fit(X, y).decision_function(X)
    assert_close(fw.SVM(C=100).fit(wide, y).decision_function(wide), expected, 1e-4)


@pytest.mark.parametrize(
    ("categorical", "n_terms"), [(None, 5), (False, 3), ([0], 5), ({1: True}, 8), (True, 8)]
)
def test_categorical_decides_the_confound_regressors_terms(categorical, n_terms):
    X = np.column_stack([np.arange(24) % 3, np.arange(24) % 4 / 2, make_study(24, 2)[0]])
    assert len(fw.ConfoundRegressor([0, 1], "linear", categorical).fit(X).weights_) == n_terms


@pytest.mark.parametrize("fold", range(4))
def test_the_confound_regressor_meets_the_golden_values(fold, request):
    golden = np.load(request.path.parents[1] / "golden" / "confound_regressor.npz")
    both, test = np.column_stack([golden["X"], golden["c"]]), golden["fold"] == fold
    regressor = fw.ConfoundRegressor(columns=[8, 9]).fit(both[~test])
    assert_close(regressor.weights_, golden[f"f{fold}.weights"])
    assert_close(regressor.transform(both[~test]), golden[f"f{fold}.train"])
    assert_close(regressor.transform(both[test]), golden[f"f{fold}.test"])
    assert_close(regressor.fit_transform(both), golden["whole"])


@pytest.mark.parametrize("confound_model", ["linear", "spline"])
def test_a_pipeline_with_the_confound_regressor_equals_decode(confound_model):
    X, y, confounds = make_study(90, 12)
    table = pd.DataFrame(X).add_prefix("x").assign(age=confounds[:, 0], site=list("abc") * 30)
    result = fw.decode(table, y, confounds=["age", "site"], confound_model=confound_model)
    pipeline = make_pipeline(
        fw.ConfoundRegressor(["age", "site"], confound_model), StandardScaler(), fw.LDA()
    )
    expected = cross_val_predict(pipeline, table, y, cv=result.folds, method="decision_function")
    assert_close(result.decision_values, expected)
    assert list(pipeline.fit(table, y)[0].get_feature_names_out()) == list(table.columns[:12])
