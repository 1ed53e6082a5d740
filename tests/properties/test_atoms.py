"""Atoms sum to the joint information, which is worked out here from its definition."""

import numpy as np
import pytest
from drawn import ROUNDING, draw_comparison, draw_units, generators, pick
from hypothesis import given
from scipy.stats import entropy

import foldwise as fw


@pytest.mark.parametrize("sizes", [(1, 1, 1), (2, 3, 2), (1, 1, 1, 1), (2, 1, 2, 1)], ids=str)
@given(rng=generators)
def test_gaussian_atoms_sum_to_the_joint_information_in_any_units(sizes, rng):
    d, k = sum(sizes), sizes[-1]
    samples = rng.normal(size=(d, d + 3)) + pick(rng, 0, 1, 10) * rng.normal(size=d + 3)
    cov, units = np.cov(samples), draw_units(rng, d)
    measures = ["iccs", "iccs-2019", "mmi"] + ["iccs-independent", "idep"] * (len(sizes) == 3)
    atoms = fw.info.pid_gaussian(
        cov * np.outer(units, units), sizes=sizes, measure=pick(rng, *measures), n_points=1024
    )
    sources, target, both = (
        np.linalg.slogdet(part)[1] for part in (cov[:-k, :-k], cov[-k:, -k:], cov)
    )
    joint = (sources + target - both) / np.log(4)
    assert atoms.to_numpy().sum() == pytest.approx(joint, abs=ROUNDING)


@pytest.mark.parametrize("n_sources", [2, 3])
@given(rng=generators)
def test_discrete_atoms_sum_to_the_joint_information(n_sources, rng):
    shape = rng.integers(2, 5, n_sources + 1)
    counts = rng.integers(1, 50, shape) * (rng.random(shape) < pick(rng, 0.2, 0.6, 1))
    counts.flat[0] += 1
    atoms = fw.info.pid_discrete(counts, measure=pick(rng, "iccs", "imin", "mmi"))
    table = counts.reshape(-1, shape[-1])
    sources, target, both = (
        entropy(part, base=2) for part in (table.sum(1), table.sum(0), table.ravel())
    )
    assert atoms.to_numpy().sum() == pytest.approx(sources + target - both, abs=ROUNDING)


@given(rng=generators)
def test_a_comparisons_atoms_sum_to_the_joint_information_in_each_fold_and_overall(rng):
    arrays = fw.compare(**draw_comparison(rng) | {"wrong_sign": "keep"}).arrays
    for table in ("", "per_fold_"):
        redundancy, unique, synergy, r, similarity = (
            arrays[table + name]
            for name in ("redundancy", "unique", "synergy", "correlation", "similarity")
        )
        explained = ((r**2).sum("model") - 2 * r.prod("model") * similarity) / (1 - similarity**2)
        total = redundancy + unique.sum("role") + synergy
        assert abs(total + np.log2(1 - explained) / 2).max(skipna=False) < ROUNDING
