import numpy as np
import pandas as pd
import pytest
from scipy.stats import pearsonr
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_score
from whole_data_regression import simulate

import foldwise as fw


@pytest.fixture(scope="module")
def study():
    return fw.simulate.confounded(160, 60, effect=0.15)


def test_each_control_equals_the_decoding_that_it_stands_for(study):
    audit = fw.audit(study.X, study.y, confounds=study.confound)
    c = study.confound[:, None]
    cleaned = study.X - LinearRegression().fit(c, study.X).predict(c)
    expected = {
        "none": fw.decode(study.X, study.y),
        "confound-only": fw.decode(c, study.y),
        "whole-data": fw.decode(cleaned, study.y),
        "counterbalanced": fw.decode(study.X[audit.kept], study.y[audit.kept]),
        "foldwise": fw.decode(study.X, study.y, confounds=c),
    }
    assert audit.controls.to_series().to_dict() == pytest.approx(
        {name: own.score for name, own in expected.items()}
    )
    assert audit.decoding.null.equals(expected["foldwise"].null)
    assert audit.decoding.patterns.equals(expected["foldwise"].patterns)


def test_counterbalancing_a_number_stops_when_its_correlation_is_no_longer_significant(study):
    kept = fw.audit(None, study.y, confounds=study.confound).kept
    assert 0.045 < pearsonr(study.y[kept], study.confound[kept]).pvalue < 0.2
    assert study.y[kept].mean() == 0.5


def test_counterbalancing_categories_keeps_the_rarer_count_of_each(study):
    site = pd.cut(study.confound, [-9, -0.5, 0.5, 9], labels=list("abc"))
    kept = fw.audit(None, study.y, confounds=pd.Series(site)).kept
    counts = pd.crosstab(site[kept], study.y[kept])
    assert (pd.crosstab(site, study.y).min(axis=1) == counts.T).all(axis=None)


def test_whole_data_regression_sinks_with_features_and_correlation_and_foldwise_does_not():
    scores = simulate(8, (5, 300), (0.3, 0.9))
    whole = scores["whole-data"]
    assert whole[300, 0.9] < whole[5, 0.9] - 0.1 < whole[5, 0.3] - 0.15
    assert whole[300, 0.9] < whole[300, 0.3] - 0.2
    np.testing.assert_allclose(scores["foldwise"], 0.5, atol=0.06)


@pytest.mark.parametrize("classes", [False, True])
def test_output_control_equals_three_plain_regressions(classes):
    rng = np.random.default_rng(0)
    site = rng.integers(3, size=300)
    y = site + rng.normal(size=300)
    said = y + site + 2 * rng.normal(size=300)
    y = np.digitize(y, [0.5, 1.5]) if classes else y

    def explained(*columns):
        X = np.column_stack(columns)
        if not classes:
            return LinearRegression().fit(X, y).score(X, y)
        chances = LogisticRegression(C=1e6, tol=1e-10, max_iter=999).fit(X, y).predict_proba(X)
        return 1 - log_loss(y, chances) / log_loss(y, np.tile(np.bincount(y) / 300, (300, 1)))

    dummies = np.eye(3)[site]
    confound, model, both = explained(dummies), explained(said), explained(dummies, said)
    expected = [
        both - confound,
        both - model,
        confound + model - both,
        (both - confound) / (1 - confound),
    ]
    np.testing.assert_allclose(
        fw.check_predictions(y, said, site).output_control, expected, atol=1e-6
    )


def rejections(n_studies, follows):
    rates = []
    for seed in range(n_studies):
        study = fw.simulate.confounded(100, 1, random_state=seed)
        source = study.confound**3 / 3 + study.confound if follows == "confound" else 2.0 * study.y
        said = source + np.random.default_rng([1, seed]).normal(size=100)
        tests = fw.check_predictions(
            study.y, said, {"c": study.confound}, n_permutations=39
        ).confounder_tests
        rates.append(tests.sel(quantity="p_value") <= 0.05)
    return dict(zip(tests["test"].to_numpy(), np.mean(rates, axis=0), strict=True))


@pytest.mark.parametrize(
    ("follows", "true", "false"),
    [("confound", "partial: c", "full"), ("target", "full", "partial: c")],
)
def test_the_confounder_tests_tell_what_the_predictions_follow(follows, true, false):
    rates = rejections(60, follows)
    assert rates[true] >= 0.9
    assert rates[false] <= 0.12


def test_predictions_may_be_labels_in_another_order_or_lack_rows(study):
    index = pd.Index([f"sub-{k}" for k in range(160)], name="participant_id")
    table = pd.DataFrame({"y": study.y, "c": study.confound}, index)
    said = pd.Series(np.where(study.confound > 0, "yes", "no"), index).mask(np.arange(160) < 5)
    checks = fw.check_predictions("y", said.iloc[::-1], "c", table=table)
    r2 = pearsonr(study.y[5:], study.confound[5:] > 0).statistic ** 2
    assert checks.confounder_tests.sel(test="full", quantity="r2") == pytest.approx(r2)


@pytest.mark.parametrize("continuous", [False, True])
def test_isolating_folds_take_the_confound_out_of_the_test_rows(continuous):
    study = fw.simulate.confounded(400, 20)
    y = study.confound + np.random.default_rng(1).normal(size=400) if continuous else study.y
    folds = fw.ConfoundIsolating(study.confound)
    result = fw.decode(study.X, y, cv=folds, n_permutations=0)
    left = [pearsonr(y[test], study.confound[test]).statistic for _, test in result.folds]
    np.testing.assert_allclose(folds.dependence_, np.abs(left))
    assert abs(np.mean(left)) < 0.12
    assert abs(result.score - result.chance) < 0.4 * (fw.decode(study.X, y).score - result.chance)
    assert all(len(test) == 40 and len(train) == 360 for train, test in result.folds)


def test_isolating_folds_are_the_same_by_name_by_column_and_in_scikit_learn(study):
    table = pd.DataFrame({"c": study.confound})
    own = fw.ConfoundIsolating(study.confound)
    by_name = fw.decode(study.X, study.y, confounds=study.confound, cv="confound-isolating")
    by_column = fw.decode(study.X, study.y, table=table, cv=fw.ConfoundIsolating("c"))
    for result in (by_name, by_column):
        for (_, test), (_, expected) in zip(result.folds, own.split(study.X, study.y), strict=True):
            np.testing.assert_array_equal(test, expected)
    assert len(cross_val_score(fw.LDA(), study.X, study.y, cv=own)) == 10
    with pytest.raises(fw.InputError, match="need confounds"):
        fw.decode(study.X, study.y, cv="confound-isolating")
