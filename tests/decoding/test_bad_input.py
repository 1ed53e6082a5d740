import numpy as np
import pytest
from twins import make_study

import foldwise as fw

X, y, confounds = make_study(40, 6)
runs = np.arange(40) // 10


def with_value(row, column, value):
    changed = X.copy()
    changed[row, column] = value
    return changed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": y[:-1]}, "39.*40|40.*39"),
        ({"confounds": confounds[:-1]}, "39.*40|40.*39"),
        ({"y": np.zeros(40)}, "only one class"),
        ({"y": np.full(40, 0.5)}, "0.5 in every row"),
        ({"y": np.full(40, np.nan)}, "Only 0 of the 40 rows"),
        ({"y": np.arange(40)}, 'more than 10 distinct whole numbers.*model="ridge"'),
        ({"y": X[:, 0], "model": "lda"}, "40 classes in 40 samples"),
        ({"y": np.array(["a", "b"])[y], "model": "ridge"}, "not numeric"),
        ({"y": np.where(y, np.inf, 0.5)}, "infinite value in the target"),
        ({"confounds": {"copy": 2.5 * y}}, r'confounds \("copy"\) determine the target'),
        ({"y": confounds @ [1, 2], "confounds": confounds}, "determine the target"),
        ({"confounds": np.random.default_rng(0).normal(size=(40, 35))}, "leave nothing"),
        ({"X": with_value(7, 2, np.nan)}, "NaN at row 7, feature 2"),
        ({"X": with_value(0, 5, -np.inf)}, "infinity at row 0, feature 5"),
        ({"X": X * 1e200}, "out of range"),
        ({"X": np.ones((40, 3))}, "None of the 3 features varies"),
        (
            {
                "y": np.where(np.arange(40) // 3 == 7, "house", np.array(["a", "b"])[y]),
                "groups": runs,
            },
            'Fold . has no training samples of class "house", which occurs only in group "2"',
        ),
        ({"groups": np.zeros(40)}, "All rows are in one group"),
        ({"cv": "loo", "metric": "roc_auc"}, "leave-one-per-class"),
        ({"cv": 1}, "at least 2"),
        ({"cv": 41}, "between 2 and the number of samples"),
        ({"cv": "lou"}, 'cv must be .* Did you mean "loo"'),
        ({"cv": [([0, 1, 2, 3, 4], [4, 5])]}, "also trains on"),
        ({"cv": [(range(30), [40])]}, "names row 40"),
        ({"cv": []}, "No fold"),
        ({"metric": "r2"}, "is for numbers"),
        ({"metric": "auc"}, "metric must be one of"),
        ({"model": "forest"}, "model must be one of"),
        ({"model": fw.SVM(C=-1)}, "C must be a positive number, not -1"),
        ({"model": fw.LDA(shrinkage=[0.1, 2])}, "between 0 and 1, not 2"),
        ({"classes": [0, 7]}, 'no value "7"'),
        ({"clean": True}, "groups="),
        ({"select": 2.5}, "select must be"),
        ({"pseudo_trials": 10}, "too few for pseudo-trials of 10"),
        ({"regress_target": True}, "needs confounds and a continuous target"),
        ({"n_permutations": 10**12}, "between 0 and 10000000"),
        ({"n_repeats": 10**9}, "fewer folds or repeats"),
        ({"train": np.ones(40, bool)}, "test= matches no sample"),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    with pytest.raises(fw.InputError, match=message):
        fw.decode(**{"X": X, "y": y} | arguments)
