import re

import numpy as np
import pytest
from kinds import KINDS, noise, result_of, trials
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsClassifier

import foldwise as fw
from foldwise.models.choice import _NAMED

X, AGE, Y = noise(60, 6), noise(60, seed=1), np.random.default_rng(2).permutation(60) % 2
AMOUNT, RUN = noise(60, seed=3), np.arange(60) % 3
EPOCHS = dict(zip(["X", "y"], trials(str), strict=True))
ALWAYS = {"Haufe", "Ledoit", "Phipson"}


def decode(**options):
    return fw.decode(**{"X": X, "y": Y, "n_permutations": 9} | options)


def first_authors(result):
    return {line.split(",")[0] for line in result.methods().splitlines()[2:]}


@pytest.mark.parametrize("kind", KINDS)
def test_the_references_are_the_works_that_the_text_cites(kind):
    text, _, *references = result_of(kind).methods().splitlines()
    cited = re.findall(r"[(;] ?((?:van )?[A-Z][\w-]+)(?: & \w+| et al\.)?, (\d{4})", text)
    listed = [re.match(r"([^,]+),.*?\((\d{4})\)", line).groups() for line in references]
    assert set(cited) == set(listed) != set()


@pytest.mark.parametrize(
    ("options", "said", "cited"),
    [
        ({}, "No confounds were controlled", ALWAYS),
        ({"n_permutations": 0}, "No significance test", ALWAYS - {"Phipson"}),
        ({"confounds": {"age": AGE}}, "on the confound age in", ALWAYS | {"Snoek", "Berrett"}),
        ({"model": fw.LDA(0.3)}, "(shrinkage = 0.3)", ALWAYS - {"Ledoit"}),
        ({"model": KNeighborsClassifier(3)}, "KNeighborsClassifier(n_neighbors=3)", {"Phipson"}),
        (EPOCHS | {"over": "time"}, "null distribution of the maximum", ALWAYS | {"Nichols"}),
        (EPOCHS | {"over": "time", "correction": "fdr"}, "discovery", ALWAYS | {"Benjamini"}),
        (
            EPOCHS | {"over": "time-by-time", "correction": fw.TFCE(step=0.1)},
            "E = 0.5, H = 2, steps of 0.1",
            {"Ledoit", "Phipson", "King", "Smith"},
        ),
    ],
)
def test_only_what_was_used_is_cited(options, said, cited):
    result = decode(**options)
    assert said in result.methods()
    assert first_authors(result) == cited


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"y": np.where(np.arange(60) < 2, np.nan, Y)}, "2 samples without a target"),
        ({"y": RUN, "classes": [0, 2]}, "20 samples of other classes or conditions were left out"),
        ({"groups": RUN}, "in 3 groups. Performance was estimated by cross-validation that held"),
        ({"groups": RUN}, "permuted within each group"),
        ({"cv": "loo"}, "pooled predictions"),
        ({"cv": KFold(3)}, "3 splits into training and test samples, made by KFold(n_splits=3"),
        ({"cv": 3, "n_repeats": 2}, "stratified by class, repeated 2 times"),
        ({"train": np.arange(40)}, "chosen by the user and tested on the remaining samples"),
        ({"test": (noise(60, 6, seed=5), Y)}, "tested on a second data set"),
        ({"select": 0.5, "standardize": False}, "Features were reduced to the 50% with"),
        ({"confounds": {"site": RUN}}, "site entered as categories."),
        ({"confounds": {"age": AGE}, "confound_model": "spline"}, "as natural cubic splines."),
        ({"model": fw.SVM([0.1, 1]), "metric": "roc_auc"}, "among 0.1 and 1 by AUC in up to five"),
        ({"y": AMOUNT}, "by the leave-one-out squared error"),
        ({"y": AMOUNT}, "among 17 values, from 10⁻⁵ to 10³ times"),
        ({"model": fw.PostHoc(covariance=fw.Shrinkage())}, "tuned by leave-one-out"),
        ({"model": fw.PostHoc(covariance=fw.Shrinkage()), "groups": RUN}, "tuned in up to five"),
        ({"y": AMOUNT, "groups": RUN}, "by squared error in up to five inner folds"),
        ({"y": AMOUNT, "confounds": AGE, "regress_target": True}, "each feature and the target"),
        ({"model": fw.PostHoc(fw.Ridge(2), covariance=fw.L2(1))}, "ridge regression (alpha = 2)"),
        ({"confounds": Y + 0.01 * AGE, "n_permutations": 99}, "No p-value was computed"),
    ],
)
def test_the_text_says_what_this_run_did(options, said):
    assert said in decode(**options).methods()


@pytest.mark.parametrize("name", _NAMED)
def test_a_models_name_is_described_as_its_estimator_is(name):
    y, estimator = AMOUNT if name == "ridge" else Y, getattr(fw, _NAMED[name][0])()
    assert decode(y=y, model=name).methods() == decode(y=y, model=estimator).methods()


@pytest.mark.parametrize(
    ("method", "cited", "verdict"),
    [
        ("sign-flip", "Nichols", "At least some people have an effect"),
        ("prevalence", "Allefeld", "The effect is present in more than 50% of people"),
        ("bayesian", "Ince", "would detect a true effect in about 100% of people"),
    ],
)
def test_a_group_cites_its_own_method_and_claims_what_that_shows(method, cited, verdict):
    each = [decode(X=noise(60, 6, seed=k) + Y[:, None], n_permutations=39) for k in range(8)]
    result = fw.group(each, method=method)
    assert first_authors(result) == {cited}
    assert verdict in result.words().verdict


@pytest.mark.parametrize(
    ("options", "verdict"),
    [
        ({"X": X + Y[:, None]}, "These data predict the target better than luck"),
        ({"X": X + Y[:, None], "n_permutations": 9}, "too few relabellings"),
        ({"confounds": {"age": AGE}}, "no evidence that these data predict the target, after"),
        ({"n_permutations": 0}, "was not tested"),
        (
            {"X": X + Y[:, None], "test": (noise(60, 6, seed=5) + 1 - Y[:, None], Y)},
            "worse than luck",
        ),
    ],
)
def test_the_answer_claims_no_more_than_the_test_shows(options, verdict):
    assert verdict in decode(**{"n_permutations": 99} | options).words().verdict


@pytest.mark.parametrize(
    ("metric", "grid"),
    [("correlation", "13 values, from 10⁻⁴ to 10²"), ("r2", "17 values, from 10⁻⁴ to 10⁴")],
)
def test_an_encoding_names_the_default_penalties_of_its_metric(metric, grid):
    assert grid in fw.encode(X, AMOUNT, metric=metric).methods()
