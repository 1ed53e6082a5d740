import numpy as np
import pandas as pd
import pytest
from audit_detection import CLEAN, FAULTS, MOVED, run_clean, run_fault
from scipy.stats import binom

import foldwise as fw


def codes(result):
    return [finding.code for finding in result.findings]


def finding(result, code):
    return next(own for own in result.findings if own.code == code)


@pytest.mark.parametrize("name", FAULTS)
def test_a_planted_fault_is_named_and_its_remedy_removes_the_bias(name):
    n_studies = {"confound-leakage": 3, "precleaned-confounds, not in it": 40}.get(name, 10)
    error, named, after = np.array([run_fault(name, index) for index in range(n_studies)]).T
    moved = np.abs(error) >= MOVED
    assert moved.sum() >= 3
    # The hardest fault is named nine times in ten, which so few studies show to within their error.
    allowed = binom.ppf(0.9, moved.sum(), 0.1) if n_studies > 10 else 1
    assert (1 - named[moved]).sum() <= allowed
    assert abs(after.mean()) < 0.08


def test_clean_studies_seldom_get_a_fault():
    found = [
        run_clean(name, effect, index)
        for name in CLEAN
        if "SVM" not in name
        for effect in (False, True)
        for index in range(6)
    ]
    assert sum(map(bool, found)) <= 0.1 * len(found)


def test_a_planned_design_of_alternating_runs_is_flagged_without_data():
    table = pd.DataFrame({"run": np.repeat([1, 2, 3, 4], 2), "task": list("ABBAABBA")})
    audit = fw.audit(None, "task", table=table, groups="run")
    assert "alone scores 0.00" in finding(audit, "order-effect").evidence
    assert "below 0.125" in finding(audit, "few-permutations").evidence  # 16, and their mirrors
    assert audit.decoding is None
    assert audit.summary()["score"] is None
    assert ("mean-amplitude", "It needs the features.") in audit.unchecked


def test_a_planned_design_names_its_confound_and_its_subclasses():
    study, items = fw.simulate.confounded(100), fw.simulate.nested()
    assert codes(fw.audit(None, study.y, table=pd.DataFrame({"age": study.confound}))) == [
        "confounded"
    ]
    assert codes(fw.audit(None, items.y, table=items.table)) == ["nested-subclasses"]
    assert codes(fw.audit(None, study.y)) == []


def test_a_remedy_can_be_pasted_whatever_the_column_is_called():
    study = fw.simulate.confounded(100)
    table = pd.DataFrame({'head "size"\\': study.confound, "age": np.arange(100) / 7})
    remedy = finding(fw.audit(study.X, study.y, table=table, confounds="age"), "confounded").remedy
    pasted = eval(f"dict({remedy.removeprefix('Use ').split(', unless')[0]})")
    assert pasted == {"confounds": ["age", 'head "size"\\']}
    assert fw.audit(study.X, study.y, table=table, **pasted).faults == []


def test_another_coding_of_the_target_is_listed_and_not_called_a_confound():
    study = fw.simulate.confounded(100, effect=0.3, strength=0)
    table = pd.DataFrame(
        {"name": np.where(study.y, "cat", "dog"), "code": study.y + 0.1 * study.X[:, 0]}
    )
    audit = fw.audit(study.X, study.y, table=table.assign(gaps=np.nan, words=[[1]] * 100))
    assert audit.faults == []
    assert sum("determines the target" in why for _, why in audit.unchecked) == 2


def test_a_confound_with_gaps_is_found_for_a_continuous_target():
    rng = np.random.default_rng(0)
    age = rng.normal(size=120)
    X, y = (
        np.outer(age, rng.normal(size=30)) + rng.normal(size=(120, 30)),
        age + rng.normal(size=120),
    )
    age[:5] = np.nan
    for metric in ("correlation", "r2", "neg_mean_absolute_error"):
        audit = fw.audit(X, y, table=pd.DataFrame({"age": age}), metric=metric)
        assert codes(audit) == ["confounded"]
        assert audit.controls.sel(control="none") == audit.decoding.score


def test_a_constant_confound_changes_nothing():
    study = fw.simulate.confounded(60, 10, strength=0)
    audit = fw.audit(study.X, study.y, confounds=np.ones(60))
    assert audit.faults == []
    assert audit.controls.sel(control="foldwise") == audit.controls.sel(control="none")


def test_a_reversed_effect_in_cross_decoding_is_named():
    study = fw.simulate.confounded(200, 20, effect=0.6, strength=0)
    test = np.arange(200) >= 100
    result = fw.decode(study.X, np.where(test, 1 - study.y, study.y), test=test)
    assert "reversed" in finding(result, "cross-decoding-shift").evidence


def test_the_quick_checks_run_in_every_decoding():
    study = fw.simulate.confounded(60, 20, strength=0)
    twice = np.tile(np.arange(60), 2)
    assert codes(fw.decode(study.X, study.y)) == []
    assert codes(fw.decode(study.X, study.y, cv="loo")) == ["fold-imbalance"]
    assert codes(fw.decode(study.X[:14], study.y[:14], cv=2)) == ["small-sample"]
    assert codes(fw.decode(study.X[twice], study.y[twice])) == ["duplicate-samples"]
    assert "duplicate-samples" in repr(
        fw.decode(study.X[twice, :, None], study.y[twice], over="time")
    )


def test_equal_answers_to_a_few_questions_are_no_duplicates():
    rng = np.random.default_rng(0)
    audit = fw.audit(rng.integers(3, size=(200, 4)), np.arange(200) % 2)
    assert "duplicate-samples" not in codes(audit)


def test_the_audit_does_not_depend_on_threads_or_units():
    study = fw.simulate.confounded(80, 120)
    table = pd.DataFrame({"c": study.confound})
    one = fw.audit(study.X, study.y, table=table, n_jobs=1)
    other = fw.audit(1e-13 * study.X, study.y, table=1000 * table, n_jobs=2)
    assert one.findings == other.findings
    np.testing.assert_allclose(one.controls, other.controls, atol=1e-12)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"over": "time"}, "one score"),
        ({"X": None, "y": "task"}, "needs a table"),
        ({"cv": 1}, "at least 2"),
    ],
)
def test_bad_requests_are_refused_with_their_cause(options, cause):
    with pytest.raises(fw.InputError, match=cause):
        fw.audit(**{"X": np.eye(20), "y": np.arange(20) % 2} | options)
