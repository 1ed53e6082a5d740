import os

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, ShuffleSplit

import foldwise as fw

CLASSIFIERS = ["lda", "logistic", "svm", "naive-bayes", fw.LDA([0, 0.5]), fw.SVM([0.1, 10], "rbf")]
REGRESSORS = ["ridge", fw.Ridge(0), fw.Ridge([1, 100])]
CLASS_METRICS = ["balanced_accuracy", "accuracy", "roc_auc", "f1", "pairwise_accuracy"]


def random_arguments(rng):
    """A small study of awkward shape, under any mix of options."""

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    def sometimes(*choices):
        return pick(*choices) if rng.random() < 0.3 else None

    n, p, n_classes = pick(6, 13, 30, 48), pick(1, 2, 9, 70, 300), pick(0, 0, 2, 2, 3)
    span = pick(1, 1, 3, 6)
    y = rng.integers(n_classes, size=n) if n_classes else rng.normal(size=(n, pick(1, 1, 3)))
    y = y[np.arange(n) // span]
    X = pick(np.asarray, np.round, np.cumsum)(rng.normal(size=(n, p))).reshape(n, p)
    X[:, -1] *= pick(1, 1, 1, 0, np.nan, 1e-9)
    confounds = np.column_stack([rng.normal(size=(n, 2)), rng.integers(3, size=n)])
    confounds[0] *= pick(1, 1, np.nan)
    models = [*CLASSIFIERS, LogisticRegression()] if n_classes else [*REGRESSORS, Ridge()]
    metrics = CLASS_METRICS if n_classes else ["correlation", "r2", "mae"]
    return {
        "X": X.astype(pick(np.float32, np.float64)),
        "y": y,
        "model": pick(*models),
        "metric": list(rng.choice(metrics, 2, replace=False)),
        "confounds": pick(None, confounds[:, :1], confounds),
        "groups": sometimes(np.arange(n) // span, np.arange(n) % 3, np.arange(n) * 2 // n),
        "blocks": sometimes(False, np.arange(n) // span, np.arange(n) // 4),
        "cv": sometimes(
            2, 3, "loo", "leave-one-per-class", KFold(3), ShuffleSplit(2, random_state=0)
        ),
        "n_repeats": pick(1, 1, 1, 2),
        "train": sometimes(np.arange(n) % 2 == 0, np.arange(n) < n // 2),
        "select": sometimes(1, 0.5),
        "pseudo_trials": pick(*[None] * 6, 2),
        "clean": pick(*[None] * 8, True),
        "regress_target": not n_classes and rng.random() < 0.2,
        "standardize": pick(True, False),
        "confound_model": pick("auto", "spline"),
        "n_permutations": pick(0, 3, 12),
    }


@pytest.mark.filterwarnings("ignore")
def test_any_mix_of_options_gives_a_repeatable_result_or_a_clear_error():
    n_studies, n_results = int(os.environ.get("FOLDWISE_COMBINATIONS", "400")), 0
    for seed in range(n_studies):
        arguments = random_arguments(np.random.default_rng(seed))
        try:
            result = fw.decode(**arguments, n_jobs=1)
        except fw.InputError:
            continue
        n_results += 1
        outputs = result.predictions if result.classes is None else result.decision_values
        assert np.isfinite(outputs).all(), seed
        assert result.weights is None or np.isfinite(result.patterns + result.weights).all(), seed
        again = fw.decode(**arguments, n_jobs=3)
        assert all(again.arrays[name].equals(array) for name, array in result.arrays.items()), seed
        assert str(again) == str(result)
    assert n_results > n_studies / 3
