"""What the mathematics ignores, the results ignore: to rounding, or to the solver's tolerance."""

import numpy as np
import pytest
from drawn import (
    ENCODING_SHAPES,
    ROUNDING,
    SCALE_FREE,
    SHAPES,
    assert_close,
    draw_comparison,
    draw_decoding,
    draw_encoding,
    draw_group,
    draw_offsets,
    draw_rdm,
    draw_units,
    generators,
    pick,
)
from hypothesis import given, note

import foldwise as fw

each_shape = pytest.mark.parametrize("shape", SHAPES)
each_encoding_shape = pytest.mark.parametrize("shape", ENCODING_SHAPES)
WITH_CONFOUNDS = ("number", "category", "both")


def decoding(rng, shape, *confounds):
    case = draw_decoding(rng, shape, *confounds)
    note(case)
    return case, case.arguments() | {"n_permutations": 3 * (case.tolerance == ROUNDING)}


def encoding(rng, shape, *confounds):
    case = draw_encoding(rng, shape, *confounds)
    note(case)
    return case.arguments()


def assert_same_decoding(case, arguments, changes, tolerance=0, **undo):
    """`undo` has functions that take the changed result's arrays back to the first's terms."""
    expected, found = fw.decode(**arguments), fw.decode(**arguments | changes)
    names = [
        "fold_roles",
        "weights",
        "patterns",
        "decision_values" if case.n_classes else "predictions",
    ]
    # A solver's tolerance may move a row across the boundary, and a score by a whole step.
    if case.tolerance == ROUNDING:
        names += ["fold_scores", "score", "null_mean"]
    for name in filter(expected.arrays.__contains__, names):
        values = undo.get(name, np.asarray)(found.arrays[name].to_numpy())
        if name == "decision_values":
            values = case.with_votes_of(expected.arrays[name].to_numpy(), values)
        assert_close(values, expected.arrays[name], max(case.tolerance, tolerance), name)


def assert_same_encoding(arguments, changes, tolerance=ROUNDING, predictions=np.asarray):
    expected, found = fw.encode(**arguments), fw.encode(**arguments | changes)
    assert_close(predictions(found.predictions.to_numpy()), expected.predictions, tolerance)
    assert_close(found.fold_scores, expected.fold_scores, tolerance)


def with_age(arguments, change):
    table = arguments["confounds"]
    return {"confounds": table | {"age": change(table["age"])}} if "age" in (table or ()) else {}


def confound_multiples(rng, table, size, shape):
    """Whole multiples, which are added exactly."""
    columns = [table["age"][:, None]] if "age" in table else []
    columns += [np.eye(3)[table["site"]]] if "site" in table else []
    design = np.hstack(columns)
    return np.tensordot(design, np.round(size * rng.normal(size=(design.shape[1], *shape))), 1)


def after_cancelling(size):
    """Removing what is `size` times larger than the rest costs digits, of which four are spare."""
    return ROUNDING * max(1, size / 1e4)


@each_shape
@given(rng=generators)
def test_decoding_ignores_units(shape, rng):
    case, arguments = decoding(rng, shape)
    X, y = arguments["X"], arguments["y"]
    units = draw_units(rng) if case.model in SCALE_FREE else 1
    if arguments["standardize"]:
        units = draw_units(rng, case.feature_shape)
    unit = 1 if case.n_classes else draw_units(rng)
    changes = {"X": X * units, "y": y * unit, "model": case.estimator(units / unit)}
    assert_same_decoding(
        case,
        arguments,
        changes | with_age(arguments, lambda age: age * draw_units(rng)),
        predictions=lambda values: values / unit,
        weights=lambda values: values * units / unit,
        patterns=lambda values: values / units * unit,
    )


@each_shape
@given(rng=generators)
def test_decoding_ignores_offsets(shape, rng):
    case, arguments = decoding(rng, shape)
    X, y = arguments["X"], arguments["y"]
    level = 0 if case.n_classes else pick(rng, 0, 1000)
    # Unscaled, gamma="scale" is scikit-learn's, whose variance is of all features together.
    one = case.model == "rbf" and not arguments["standardize"]
    changes = {"X": X + draw_offsets(rng, () if one else case.feature_shape), "y": y + level}
    assert_same_decoding(
        case,
        arguments,
        changes | with_age(arguments, lambda age: age + pick(rng, 50, 1e4)),
        predictions=lambda values: values - level * (not arguments.get("regress_target")),
    )


@each_shape
@given(rng=generators)
def test_decoding_ignores_the_order_of_features(shape, rng):
    case, arguments = decoding(rng, shape)
    order = rng.permutation(case.n_channels)

    def back(values):
        return values[..., np.argsort(order), :]

    changes = {"X": arguments["X"][:, order]}
    assert_same_decoding(case, arguments, changes, weights=back, patterns=back)


@each_shape
@given(rng=generators)
def test_decoding_ignores_the_names_of_classes_and_categories(shape, rng):
    case, arguments = decoding(rng, shape)
    while not case.n_classes or "template" in case.model:  # A template points to one class.
        case, arguments = decoding(rng, shape)
    order = rng.permutation(case.n_classes)
    changes = {"y": np.array(list("abcdefghijk"))[order][arguments["y"]]}
    if "site" in (table := arguments["confounds"] or {}):
        changes["confounds"] = table | {"site": np.array(["z", "x", "y"])[table["site"]]}

    def back(axis):
        if case.n_classes == 2:
            return lambda values: values * (order[1] - order[0])
        return lambda values: values.take(order, axis)

    def pairs_back(values):
        first, second = np.triu_indices(case.n_classes, 1)
        square = np.zeros((case.n_classes, *order.shape, *values.shape[1:]))
        square[first, second], square[second, first] = values, -values
        return square[order[first], order[second]]

    by_feature = pairs_back if "svm" in case.model and case.n_classes > 2 else back(0)
    undo = {"decision_values": back(1), "weights": by_feature, "patterns": by_feature}
    assert_same_decoding(case, arguments, changes, **undo)


@each_shape
@given(rng=generators)
def test_decoding_ignores_any_multiple_of_the_confounds(shape, rng):
    case, arguments = decoding(rng, shape, WITH_CONFOUNDS)
    X, size = arguments["X"], pick(rng, 3, 1e2, 1e4, 1e7)
    note(size)
    added = X + confound_multiples(rng, arguments["confounds"], size, case.feature_shape)
    assert_same_decoding(case, arguments, {"X": added}, after_cancelling(size))


@each_encoding_shape
@given(rng=generators)
def test_encoding_ignores_units_and_the_order_of_features(shape, rng):
    arguments = encoding(rng, shape)
    spaces = {
        name: rng.permutation(X * draw_units(rng, X.shape[1:] * arguments["standardize"]), axis=1)
        for name, X in arguments["features"].items()
    }
    units = draw_units(rng, arguments["responses"].shape[1:])
    changes = {"features": spaces, "responses": arguments["responses"] * units}
    changes |= with_age(arguments, lambda age: age * draw_units(rng))
    assert_same_encoding(arguments, changes, predictions=lambda values: values / units)


@each_encoding_shape
@given(rng=generators)
def test_encoding_ignores_offsets(shape, rng):
    arguments = encoding(rng, shape)
    # Beyond its trial a feature is 0, unless that is far from its values. So both are far.
    far = arguments["features"] = {name: X + 100 for name, X in arguments["features"].items()}
    spaces = {name: X + abs(draw_offsets(rng, X.shape[1:])) for name, X in far.items()}
    changes = {"features": spaces, "responses": arguments["responses"] + 1000}
    changes |= with_age(arguments, lambda age: age + 1e4)
    level = 0 if arguments["confounds"] else 1000
    assert_same_encoding(arguments, changes, predictions=lambda values: values - level)


@each_encoding_shape
@given(rng=generators)
def test_encoding_ignores_any_multiple_of_the_confounds(shape, rng):
    # Encoding works from sums of products, which lose twice the digits: see docs/encoding.md.
    arguments, size = encoding(rng, shape, WITH_CONFOUNDS), pick(rng, 3, 1e2)
    note(size)

    def add(X):
        return X + confound_multiples(rng, arguments["confounds"], size, X.shape[1:])

    changes = {"responses": add(arguments["responses"])}
    if not arguments["lags"]:  # Confounds are not lagged.
        changes["features"] = {name: add(X) for name, X in arguments["features"].items()}
    assert_same_encoding(arguments, changes)


@given(rng=generators)
def test_rdms_ignore_units_offsets_feature_order_and_condition_names(rng):
    arguments = draw_rdm(rng)
    X, y = arguments["X"], arguments["y"]
    kind = arguments.get("metric") or arguments["noise"]
    units = draw_units(rng, X.shape[1:] if kind in ("shrinkage", "diagonal") else ())
    offsets = draw_offsets(rng, () if kind == "correlation" else X.shape[1:])
    order = rng.permutation(y.max() + 1)
    changes = {"X": rng.permutation((X + offsets) * units, axis=1), "y": order[y]}
    found = fw.rdm(**arguments | changes).to_numpy()[..., order, :][..., order]
    unit = {"euclidean": units, "identity": units**2}.get(kind, 1)
    assert_close(found / unit, fw.rdm(**arguments), ROUNDING)


@given(rng=generators)
def test_comparisons_ignore_units_and_offsets(rng):
    arguments = draw_comparison(rng)

    def change(values):
        return (values + draw_offsets(rng, values.shape[1:])) * draw_units(rng, values.shape[1:])

    changes = {
        "predictions": {name: change(own) for name, own in arguments["predictions"].items()},
        "observed": change(arguments["observed"]),
    }
    expected, found = fw.compare(**arguments), fw.compare(**arguments | changes)
    # R² is of the predictions as they are.
    for name in ("correlation", "mi", "cmi", "redundancy", "unique", "synergy", "commonality"):
        for own in filter(lambda key, name=name: key.endswith(name), expected.arrays):
            np.testing.assert_allclose(
                found.arrays[own], expected.arrays[own], atol=1e-6, err_msg=own
            )


@given(rng=generators)
def test_group_tests_ignore_the_unit_and_the_level_of_chance(rng):
    arguments, unit, level = draw_group(rng), draw_units(rng), pick(rng, 0, 50)
    changes = {"results": (arguments["results"] + level) * unit, "chance": level * unit}
    expected, found = fw.group(**arguments), fw.group(**arguments | changes)
    for name in ("t_value", "p_value", "p_corrected"):
        assert_close(found.arrays[name], expected.arrays[name], ROUNDING, name)
