from functools import partial

import numpy as np
import pandas as pd
import pytest
import twins
from scipy.signal import lfilter
from sklearn.model_selection import KFold, LeaveOneGroupOut, StratifiedKFold
from twins import assert_close, held_out, make_study, outputs

import foldwise as fw

decode = partial(fw.decode, n_permutations=0)


def held_out_rows(result):
    return [list(test) for _, test in result.folds]


def codes(result):
    return [finding.code for finding in result.findings]


def drifting(n_samples, n_features=20, seed=0):
    return lfilter(
        [1], [1, -0.8], np.random.default_rng(seed).normal(size=(n_samples, n_features)), axis=0
    )


def test_default_folds_are_five_stratified_and_follow_the_seed():
    X, y, _ = make_study(93, 4, 3)
    result = decode(X, y)
    counts = np.array([np.bincount(y[test]) for test in held_out_rows(result)])
    assert counts.shape == (5, 3)
    assert np.ptp(counts, axis=0).max() <= 1
    assert sorted(np.concatenate(held_out_rows(result))) == list(range(93))
    assert (
        held_out_rows(decode(X, y))
        == held_out_rows(result)
        != held_out_rows(decode(X, y, random_state=1))
    )


@pytest.mark.parametrize(
    ("n_groups", "cv", "n_folds"), [(6, None, 6), (6, 3, 3), (6, 10, 6), (30, None, 5)]
)
def test_groups_are_held_out_whole_whatever_the_count(n_groups, cv, n_folds):
    X, y, _ = make_study(240, 4)
    groups = np.arange(240) % n_groups
    result = decode(X, y, groups=groups, cv=cv)
    assert len(result.folds) == n_folds
    assert all(not set(groups[train]) & set(groups[test]) for train, test in result.folds)


def test_groups_of_one_label_are_held_out_in_stratified_sets():
    groups = np.repeat(np.arange(10), 6)
    result = decode(make_study(60, 4)[0], groups % 2, groups=groups)
    assert [list(np.bincount(groups[test] % 2)) for test in held_out_rows(result)] == [[6, 6]] * 5


def test_groups_of_one_row_are_independent_rows():
    X, y, _ = make_study(40, 4)
    assert fw.decode(X, y, groups=np.arange(40)).null.equals(fw.decode(X, y).null)


def test_repeats_are_different_partitions_whose_scores_are_averaged():
    X, y, _ = make_study(60, 4)
    result = decode(X, y, cv=4, n_repeats=3)
    rounds = [decode(X, y, cv=result.folds[first : first + 4]) for first in (0, 4, 8)]
    assert held_out_rows(rounds[0]) != held_out_rows(rounds[1])
    assert_close(result.score, np.mean([one.score for one in rounds]))
    assert_close(outputs(result), np.mean([outputs(one) for one in rounds], axis=0))


def test_leave_one_out_and_leave_one_per_class():
    X, y = make_study(24, 4)[0], np.arange(24) % 3
    assert held_out_rows(decode(X, y, cv="loo")) == [[row] for row in range(24)]
    per_class = held_out_rows(decode(X, y, cv="leave-one-per-class"))
    assert [sorted(y[test]) for test in per_class] == [[0, 1, 2]] * 8


def test_a_splitter_gets_the_targets_and_groups_of_the_rows_in_use():
    X, y, _ = make_study(90, 4, 3)
    groups, kept = np.arange(90) % 3, np.flatnonzero(y < 2)
    splitter = StratifiedKFold(4, shuffle=True, random_state=1)
    expected = [list(kept[test]) for _, test in splitter.split(kept, y[kept])]
    assert held_out_rows(decode(X, y, classes=[0, 1], cv=splitter)) == expected
    by_group = decode(X, y, groups=groups, cv=LeaveOneGroupOut())
    assert held_out_rows(by_group) == held_out_rows(decode(X, y, groups=groups))


def test_serial_rows_get_contiguous_folds_unless_declared_independent():
    X, y = drifting(100), np.arange(100) // 10 % 2
    result = decode(X, y)
    assert codes(result) == ["serial-rows"]
    assert held_out_rows(result) == np.arange(100).reshape(5, 20).tolist()
    assert decode(X, y, blocks=False).settings["folds"] == "stratified"


def test_independent_rows_sorted_by_class_are_not_serial():
    X, y, _ = make_study(100, 20)
    order = np.argsort(y)
    assert codes(decode(X[order] + 5 * y[order, None], y[order])) == []


def test_serial_rows_sorted_by_class_get_a_span_of_each_class():
    result = decode(drifting(100), np.arange(100) // 50)
    assert held_out_rows(result)[0] == [*range(10), *range(50, 60)]


def test_named_blocks_are_never_cut():
    blocks = np.arange(98) // 7
    result = decode(drifting(98), blocks % 2, blocks=blocks)
    assert all(not set(blocks[train]) & set(blocks[test]) for train, test in result.folds)


@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
@pytest.mark.parametrize("groups", [None, np.arange(120) // 30])
def test_shuffled_folds_on_serial_rows_are_reported(groups):
    cv = KFold(5, shuffle=True, random_state=0)
    assert "temporal-leakage" in codes(
        decode(drifting(120), np.arange(120) // 10 % 2, groups=groups, cv=cv)
    )


def test_runs_with_one_block_order_are_detrended_or_reported():
    X, runs = drifting(240), np.arange(240) // 60
    assert "detrended" in codes(decode(X, np.arange(240) // 10 % 2, groups=runs))
    assert "order-effect" in codes(decode(X, np.arange(240) // 30 % 2, groups=runs))
    assert "order-effect" in codes(decode(X, np.arange(240) // 10 % 2, groups=runs, clean=False))


def test_cross_decoding_trains_on_one_condition_and_tests_on_the_other():
    X, y, confounds = make_study(80, 10)
    table = pd.DataFrame({"task": ["seen", "imagined"] * 40})
    train, test = np.arange(0, 80, 2), np.arange(1, 80, 2)
    expected = held_out(twins.lda, X, y, [(train, test)], confounds)
    options = {"confound_model": "linear", "table": table, "confounds": confounds}
    for ways in (
        {"train": "task=seen"},
        {"train": train, "test": test},
        {"test": table["task"] == "imagined"},
    ):
        result = decode(X, y, **ways, **options)
        assert list(result.predictions["sample"]) == list(test)
        assert_close(outputs(result), expected)


def test_cross_decoding_tests_on_another_data_set():
    X, y, confounds = make_study(80, 10)
    folds = [(np.arange(50), np.arange(50, 80))]
    assert_close(
        outputs(decode(X[:50], y[:50], test=(X[50:], y[50:]))), held_out(twins.lda, X, y, folds)
    )
    other = fw.Data(X[50:], y[50:], confounds=confounds[50:])
    result = decode(X[:50], y[:50], confounds=confounds[:50], test=other, confound_model="linear")
    assert_close(outputs(result), held_out(twins.lda, X, y, folds, confounds))


def test_cross_decoding_holds_out_the_groups_that_both_conditions_share():
    X, y, _ = make_study(120, 4)
    runs, seen = np.arange(120) // 40, np.arange(120) % 2 == 0
    result = decode(X, y, groups=runs, train=seen)
    for run, (train, test) in enumerate(result.folds):
        assert list(train) == list(np.flatnonzero(seen & (runs != run)))
        assert list(test) == list(np.flatnonzero(~seen & (runs == run)))
