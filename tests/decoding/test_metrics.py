import itertools
from functools import partial

import numpy as np
import pytest
from sklearn import metrics
from twins import assert_close, make_study, outputs

import foldwise as fw

decode = partial(fw.decode, n_permutations=0)


def by_fold(result, score):
    return [score(test) for _, test in result.folds]


@pytest.mark.parametrize("n_classes", [2, 4])
def test_class_metrics_equal_scikit_learns_in_each_fold(n_classes):
    X, y, _ = make_study(120, 5, n_classes)
    peers = {
        "balanced_accuracy": metrics.balanced_accuracy_score,
        "accuracy": metrics.accuracy_score,
        "f1": partial(metrics.f1_score, average="binary" if n_classes == 2 else "macro"),
    }
    result = decode(X, y, metric=[*peers, "confusion_matrix"])
    predicted = result.predictions.to_numpy()
    for name, peer in peers.items():
        expected = by_fold(result, lambda test, peer=peer: peer(y[test], predicted[test]))
        assert_close(result.fold_scores.sel(metric=name), expected)
        assert_close(result.score.sel(metric=name), np.mean(expected))
    assert_close(result.confusion, metrics.confusion_matrix(y, predicted))


def test_auc_takes_text_labels_and_names_the_positive_class():
    X, y, _ = make_study(80, 5)
    result = decode(X, np.array(["face", "house"])[y], metric="roc_auc")
    expected = by_fold(result, lambda test: metrics.roc_auc_score(y[test], outputs(result)[test]))
    assert_close(result.score, np.mean(expected))
    assert result.positive_class == "house"


def test_auc_and_pairwise_accuracy_of_many_classes_are_means_over_pairs():
    X, y, _ = make_study(120, 5, 4)
    result = decode(X, y, metric=["roc_auc", "pairwise_accuracy"])

    def both(test):
        scores = []
        for a, b in itertools.combinations(range(4), 2):
            rows = test[np.isin(y[test], [a, b])]
            truth, margin = y[rows] == b, outputs(result)[rows, b] - outputs(result)[rows, a]
            scores.append(
                [
                    metrics.roc_auc_score(truth, margin),
                    metrics.balanced_accuracy_score(truth, margin > 0),
                ]
            )
        return np.mean(scores, axis=0)

    assert_close(result.score, np.mean(by_fold(result, both), axis=0))


def test_number_metrics_equal_scikit_learns_for_each_target():
    X, y, _ = make_study(80, 5, 0)
    y = np.column_stack([y, 100 + y**2])
    peers = {
        "correlation": lambda a, b: np.corrcoef(a, b)[0, 1],
        "r2": metrics.r2_score,
        "mean_absolute_error": metrics.mean_absolute_error,
        "neg_mean_absolute_error": lambda a, b: -metrics.mean_absolute_error(a, b),
    }
    result = decode(X, y, metric=list(peers))
    for name, peer in peers.items():
        scores = [[peer(y[t, k], outputs(result)[t, k]) for k in (0, 1)] for _, t in result.folds]
        assert_close(result.target_scores.sel(metric=name), np.mean(scores, axis=0))
        assert_close(result.score.sel(metric=name), np.mean(scores))


def test_leave_one_out_is_pooled_against_the_training_means():
    X, y, _ = make_study(30, 5, 0)
    result = decode(X, y, cv="loo", metric=["r2", "correlation"])
    means = (y.sum() - y) / 29
    r2 = 1 - np.sum((y - outputs(result)) ** 2) / np.sum((y - means) ** 2)
    assert_close(result.score, [r2, np.corrcoef(y - means, outputs(result) - means)[0, 1]])
    assert result.fold_scores.isnull().all()


def test_leave_one_out_pools_balanced_accuracy():
    X, y, _ = make_study(30, 5)
    result = decode(X, y, cv="loo")
    assert_close(result.score, metrics.balanced_accuracy_score(y, result.predictions))


@pytest.mark.parametrize("model", ["lda", "logistic", "naive-bayes"])
def test_a_tie_earns_its_share(model):
    y = np.arange(36) % 3
    X = np.where(np.arange(36) < 24, 1.0, y)[:, None]
    result = decode(X, y, cv=[(np.arange(24), np.arange(24, 36))], model=model)
    assert_close(result.confusion, np.full((3, 3), 4 / 3))
    assert_close(result.score, 1 / 3)


def test_four_classes_of_noise_score_a_quarter():
    rng = np.random.default_rng(0)
    results = [decode(rng.normal(size=(80, 20)), np.arange(80) % 4) for _ in range(400)]
    assert abs(np.mean([result.score for result in results]) - 0.25) < 0.01
    assert results[0].chance == 0.25
