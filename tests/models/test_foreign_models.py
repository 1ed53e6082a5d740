"""Other libraries' estimators as the model."""

import numpy as np
import pytest
from mne.decoding import CSP, Vectorizer
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from twins import assert_close, make_study

import foldwise as fw


@pytest.fixture
def epochs():
    y = np.arange(40) % 2
    X = np.random.default_rng(0).normal(size=(40, 4, 30))
    X[y == 1, 0] *= 2
    return X, y


@pytest.mark.parametrize("first", [CSP(2), Vectorizer()], ids=["csp", "vectorizer"])
def test_mnes_transformers_get_the_epochs_as_in_scikit_learn(epochs, first):
    model = make_pipeline(first, LogisticRegression())
    result = fw.decode(*epochs, model=model, standardize=False)
    expected = cross_val_predict(model, *epochs, cv=result.folds, method="decision_function")
    assert_close(result.decision_values, expected, 1e-6)


@pytest.mark.parametrize("options", [{"over": "time"}, {"select": 10}])
def test_a_model_of_whole_epochs_refuses_parts_of_them(epochs, options):
    model = GridSearchCV(make_pipeline(CSP(), LogisticRegression()), {"csp__n_components": [2]})
    with pytest.raises(fw.InputError, match="takes whole epochs"):
        fw.decode(*epochs, model=model, **options)


def test_scores_of_pairs_inside_a_pipeline_are_not_taken_for_scores_of_classes():
    X, y, _ = make_study(48, 5, 4)
    model = make_pipeline(SVC(decision_function_shape="ovo"))
    result = fw.decode(X, y, model=model, standardize=False)
    assert list(result.predictions.values) == list(cross_val_predict(model, X, y, cv=result.folds))


def test_a_precomputed_kernel_is_refused():
    X, y, _ = make_study(30, 5)
    with pytest.raises(fw.InputError, match="precomputed kernel"):
        fw.decode(X @ X.T, y, model=SVC(kernel="precomputed"))


def test_a_splitter_inside_the_model_follows_the_seed():
    X, y, _ = make_study(30, 20, 0)
    model = RidgeCV(np.logspace(0, 3, 8), cv=KFold(2, shuffle=True))
    first, second = (fw.decode(X, y, model=model, cv=3) for _ in range(2))
    assert first.predictions.equals(second.predictions)
    assert model.cv.random_state is None
