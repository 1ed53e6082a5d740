"""The null keeps its power under many confounds, and says so where they really take it."""

import re

import numpy as np
import pytest
from calibration import slow_noise

import foldwise as fw

DESIGNS = {
    "pairs of blocks": (24, 5, {"groups": np.arange(120) // 10, "blocks": np.arange(120) // 5}),
    "groups": (30, 3, {"groups": np.arange(90) // 3}),
    "rows": (40, 1, {}),
}


def draw_targets(rng, design, kind):
    n_units, size, _ = DESIGNS[design]
    if kind == "numbers":
        return np.repeat(rng.normal(size=n_units), size)
    return np.repeat(rng.permuted(np.tile([0, 1], (n_units // 2, 1)), axis=1), size)


def decode_effect(rng, y, confounds, **options):
    X = rng.normal(size=(len(y), 10)) + 2 * np.outer(y, rng.normal(size=10))
    options["model"] = fw.Ridge(alpha=1) if y.dtype.kind == "f" else "lda"
    return fw.decode(X, y, confounds=confounds, n_permutations=99, n_jobs=1, **options)


def evidence(result, code):
    return next((finding.evidence for finding in result.findings if finding.code == code), None)


@pytest.mark.parametrize("n_confounds", [6, 12])
@pytest.mark.parametrize("kind", ["classes", "numbers"])
@pytest.mark.parametrize("design", DESIGNS)
def test_unrelated_confounds_do_not_hide_a_strong_effect(design, kind, n_confounds):
    rng = np.random.default_rng(0)
    found = []
    for _ in range(10):
        y = draw_targets(rng, design, kind)
        confounds = slow_noise(rng, (len(y), n_confounds), 0.8)
        found.append(decode_effect(rng, y, confounds, **DESIGNS[design][2]).p_value <= 0.05)
    # In a run of two values the correlation is only 1 or -1, which leaves a coarse score.
    assert sum(found) >= (5 if (design, kind) == ("pairs of blocks", "numbers") else 8)


@pytest.mark.parametrize("design", DESIGNS)
def test_one_confound_among_many_is_still_seen_to_determine_the_classes(design):
    rng = np.random.default_rng(0)
    y = draw_targets(rng, design, "classes")
    confounds = rng.normal(size=(len(y), 12))
    confounds[:, 7] = y + 0.05 * confounds[:, 7]
    result = decode_effect(rng, y, confounds, **DESIGNS[design][2])
    assert evidence(result, "confounds-determine-target")


def test_confounds_that_are_constant_in_each_run_leave_the_null_at_chance():
    rng = np.random.default_rng(0)
    y, options = draw_targets(rng, "pairs of blocks", "classes"), DESIGNS["pairs of blocks"][2]
    result = decode_effect(rng, y, rng.normal(size=(12, 4))[options["groups"]], **options)
    assert result.null_mean == pytest.approx(0.5, abs=0.08)


def test_a_narrow_null_is_reported_with_the_share_of_labels_that_change():
    rng = np.random.default_rng(0)
    y = np.arange(400) % 2
    site = np.where(np.arange(400) < 20, 1 - y, y)
    result = decode_effect(rng, y, site, blocks=False)
    given, plain = map(float, re.findall(r"([\d.]+)%", evidence(result, "narrow-null")))
    # A label that is 5% likely to differ from its site changes in 2 * 0.05 * 0.95 of the draws.
    assert (given, plain) == pytest.approx((9.5, 50), abs=2)
    assert result.p_value == 0.01


@pytest.mark.parametrize("memory", [0, 0.8])
def test_a_narrow_null_of_numbers_is_reported_with_their_correlation(memory):
    rng = np.random.default_rng(0)
    confound, noise = slow_noise(rng, (600, 2), memory).T
    y = 3 * confound + noise
    result = fw.decode(slow_noise(rng, (600, 10), memory), y, confounds=confound, n_permutations=9)
    assert result.settings["relabeling"].startswith("surrogates" if memory else "rows")
    given = re.search(r"correlate at ([\d.]+)", evidence(result, "narrow-null"))[1]
    assert float(given) == pytest.approx(np.corrcoef(y, confound)[0, 1] ** 2, abs=0.03)


def test_head_motion_does_not_hide_faces_and_houses(data):
    images, events, motion = (
        sorted(data.glob(f"haxby2001/runs/*/bold_{name}*")) for name in ("25mm", "events", "moest")
    )
    options = {"mask": data / "haxby2001/masks_25mm/brain.nii.gz", "classes": ["face", "house"]}
    result = fw.decode(images, "trial_type", table=events, confounds=motion, clean=True, **options)
    assert result.p_value < 0.01
    assert result.null_mean < 0.55
