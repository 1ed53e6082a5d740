import json
from functools import partial

import matplotlib
import numpy as np
import pandas as pd
import pytest
import twins
from twins import assert_close, make_study

import foldwise as fw

matplotlib.use("Agg")
decode = partial(fw.decode, n_permutations=20)


def results_of_each_kind():
    X, y, confounds = make_study(60, 12, 3)
    frame = pd.DataFrame(X, index=[f"sub-{i}" for i in range(60)]).add_prefix("région ")
    amounts = pd.DataFrame({"a": X[:, 0], "b": X[:, 1]})
    return [
        decode(frame, np.array(["é", "b", "c"])[y], confounds=confounds, model=fw.SVM([0.1, 1])),
        decode(X.reshape(60, 3, 4), y == 1, metric=["roc_auc", "f1"]),
        decode(X[:, 2:], amounts, n_permutations=0),
        decode(X, y, model="naive-bayes", cv="loo", keep_null=False),
        decode(X[:, 1:], X[:, 0], cv="loo"),
    ]


@pytest.mark.parametrize("n_features", [8, 100])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_weights_and_patterns_are_in_the_inputs_units(n_features, n_classes):
    X, y, confounds = make_study(60, n_features, n_classes)
    result = decode(X, y, confounds=confounds, confound_model="linear")
    left = twins.regress_out(X, confounds, slice(None))
    weights = twins.lda_weights(left / left.std(0), y)[0] / left.std(0)
    patterns = np.linalg.lstsq(left @ weights.T, left, rcond=1e-8)[0]
    assert_close(np.atleast_2d(result.weights), weights)
    assert_close(np.atleast_2d(result.patterns), patterns)


def test_patterns_of_targets_in_very_different_units_are_right():
    X, y, _ = make_study(60, 8, 0)
    targets = np.column_stack([y, np.sin(y)])
    plain, scaled = (decode(X, targets * units, model=fw.Ridge(3)) for units in (1, [1, 1e-13]))
    assert_close(scaled.patterns * [[1], [1e-13]], plain.patterns)


def test_weights_have_the_shape_of_one_sample():
    X, y, _ = make_study(60, 12)
    result = decode(X.reshape(60, 3, 4), y)
    assert result.weights.dims == result.patterns.dims == ("channel", "time")
    assert_close(result.weights, decode(X, y).weights.to_numpy().reshape(3, 4))


@pytest.mark.parametrize("kind", range(5))
def test_a_saved_result_loads_whole(kind, tmp_path):
    result = results_of_each_kind()[kind]
    result.save(tmp_path / "result.nc")
    loaded = fw.load(tmp_path / "result.nc")
    assert loaded.arrays.keys() == result.arrays.keys()
    assert all(loaded.arrays[name].identical(array) for name, array in result.arrays.items())
    assert str(loaded) == str(result)
    assert json.dumps(loaded.summary(), allow_nan=False) == json.dumps(result.summary())


def test_the_summary_gives_the_answer_and_the_method():
    X, y, confounds = make_study(60, 8)
    result = fw.decode(X, y, confounds={"age": confounds[:, 0]})
    for words in (
        f"Balanced accuracy {result.score:.3f} (chance 0.500, null mean {result.null_mean:.3f})",
        "age, regressed out in each fold",
        "5 stratified folds",
        "1000 permutations inside each fold; drawn given the confounds",
    ):
        assert words in str(result)


@pytest.mark.parametrize("kind", range(5))
def test_the_figure_marks_the_score(kind):
    result = results_of_each_kind()[kind]
    figure = result.plot()
    figure.canvas.draw()
    (line,) = (line for line in figure.axes[0].lines if line.get_label() == "Score")
    assert np.ravel(result.score)[0] in line.get_xydata()
    matplotlib.pyplot.close(figure)
