"""What a fold learned shows in its outputs for some test rows, while all its others are changed."""

import numpy as np
import pytest
from drawn import (
    ENCODING_SHAPES,
    ROUNDING,
    SHAPES,
    assert_close,
    draw_decoding,
    draw_encoding,
    generators,
    pick,
)
from hypothesis import given, note

import foldwise as fw


def spoil(rng, values, rows):
    """Other values, or a common shift, from the data's own size to that of a broken sensor."""
    size, shape = pick(rng, 3, 1e3, 1e6, 1e12), pick(rng, values[rows].shape, values.shape[1:])
    note(f"{size} × {shape}")
    spoiled = values.copy()
    spoiled[rows] += size * rng.normal(size=shape)
    return spoiled


def spoil_confounds(rng, table, rows):
    spoiled = {name: column.copy() for name, column in (table or {}).items()}
    if "age" in spoiled:
        spoiled["age"] = spoil(rng, table["age"], rows)
    if "site" in spoiled:
        spoiled["site"][rows] = rng.integers(-1, 4, len(rows))
    return spoiled or None


def draw_folds(rng, y, groups, may_be_uneven):
    """Five folds. The first tests the rows at both ends, at one end, or anywhere."""
    if groups is not None:
        parts = groups
    else:
        parts = np.empty(len(y), int)
        parts[np.lexsort([rng.random(len(y)), y])] = np.arange(len(y)) % 5
        parts[pick(rng, [], [0, 1, -2, -1] * may_be_uneven)] = 0
    return [(np.flatnonzero(parts != k), np.flatnonzero(parts == k)) for k in range(5)]


@pytest.mark.parametrize("confounds", [(None,), ("number", "number", "category", "both")], ids=len)
@pytest.mark.parametrize("shape", SHAPES)
@given(rng=generators)
def test_a_decodings_fold_learns_nothing_from_its_test_rows(shape, confounds, rng):
    case = draw_decoding(rng, shape, confounds)
    note(case)
    arguments = case.arguments()
    y = arguments["y"]
    count = arguments.get("pseudo_trials", 1)
    classes = y if case.n_classes else np.zeros(len(y))
    folds = draw_folds(rng, classes, arguments.get("groups"), may_be_uneven=count == 1)
    train, test = folds[0]
    inner = rng.permutation(test)
    of_each_class = [inner[y[inner] == k][:count] for k in range(case.n_classes)]
    kept = np.sort(np.concatenate(of_each_class or [inner[:3]]))
    changed = np.setdiff1d(test, kept)
    by_score = case.over in ("time-by-time", "pairs of times")
    # Where rows have no outputs of their own, the changed ones only train the other folds.
    if by_score or count > 1:
        folds[0] = train, kept
    # Whether rows are serial is part of the design, which is settled before there are folds.
    arguments |= {"cv": folds, "n_repeats": 1, "blocks": False}
    changes = {
        "X": spoil(rng, arguments["X"], changed),
        "y": y.copy(),
        "confounds": spoil_confounds(rng, arguments["confounds"], changed),
    }
    if case.n_classes:
        changes["y"][changed] = rng.integers(case.n_classes, size=len(changed))
    else:  # A shift in common with a confound would be refused, since that determines the target.
        changes["y"][changed] = pick(rng, 3, 1e6, 1e12) * rng.normal(size=y[changed].shape)

    def learned(result):
        if by_score:
            return result.fold_scores[0]
        return (result.decision_values if case.n_classes else result.predictions).sel(sample=kept)

    expected, found = (learned(fw.decode(**arguments | own)) for own in ({}, changes))
    assert_close(case.with_votes_of(expected, found), expected, case.tolerance)


@pytest.mark.parametrize("confounds", [(None,), ("number", "number", "category", "both")], ids=len)
@pytest.mark.parametrize("shape", ENCODING_SHAPES)
@given(rng=generators)
def test_an_encodings_fold_learns_nothing_from_its_test_rows(shape, confounds, rng):
    case = draw_encoding(rng, shape, confounds)
    note(case)
    arguments, trial = case.arguments(), pick(rng, 0, 3, 4, 7)
    changed, kept = (np.flatnonzero(arguments["trials"] == own) for own in (trial, trial ^ 1))
    changes = {
        "features": {name: spoil(rng, X, changed) for name, X in arguments["features"].items()},
        "responses": spoil(rng, arguments["responses"], changed),
        "confounds": spoil_confounds(rng, arguments["confounds"], changed),
    }
    expected, found = fw.encode(**arguments), fw.encode(**arguments | changes)
    assert_close(found.predictions[:, kept], expected.predictions[:, kept], ROUNDING)
    penalties = (result.arrays["fold_alphas"][trial // 2] for result in (found, expected))
    np.testing.assert_allclose(*penalties, rtol=ROUNDING)
