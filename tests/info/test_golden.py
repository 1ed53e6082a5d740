"""Against tests/golden/information, within the tolerances of its README."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from foldwise import _core, info
from foldwise.info import Vector


def golden(name):
    return json.loads((Path(__file__).parents[1] / f"golden/information/{name}.json").read_text())


def triple(a, b, p):
    return np.array([[1, p, a], [p, 1, b], [a, b, 1]], float)


def close(actual, expected, tolerance):
    assert_allclose(actual, expected, atol=tolerance, rtol=0)


def mi_of(atoms):
    red, first, second, synergy = np.moveaxis(np.asarray(atoms), -1, 0)
    return np.stack([red + first, red + second, red + first + second + synergy], -1)


def commonality_of(cov):
    parts = info.commonality(cov).sel(part=["1&2", "1", "2"]).to_numpy()
    return np.column_stack([parts, parts.sum(-1)])


SCALAR = golden("gaussian_scalar")
TRIPLES = np.array([triple(case["a"], case["b"], case["p"]) for case in SCALAR])


@pytest.mark.parametrize("instruction_set", _core.instruction_sets())
def test_scalar_iccs_is_within_a_ten_thousandth_of_a_bit(instruction_set):
    _core.use_instruction_set(instruction_set)
    try:
        errors = np.abs(info.pid_gaussian(TRIPLES).to_numpy() - [case["iccs"] for case in SCALAR])
    finally:
        _core.use_instruction_set(_core.instruction_sets()[-1])
    assert errors.max() < 1e-4
    assert np.median(errors) < 1e-6


@pytest.mark.parametrize(
    ("measure", "key"), [("iccs-2019", "red_2019"), ("iccs-independent", "red_pind")]
)
def test_the_older_forms_of_iccs_match(measure, key):
    close(info.pid_gaussian(TRIPLES, measure=measure)[:, 0], [case[key] for case in SCALAR], 1e-4)


@pytest.mark.parametrize("measure", ["mmi", "idep"])
def test_scalar_closed_forms_match(measure):
    atoms = info.pid_gaussian(TRIPLES, measure=measure)
    close(atoms, [case[f"ref_{measure}"] for case in SCALAR], 1e-9)
    close(mi_of(atoms), [case["mi"] for case in SCALAR], 1e-9)


def test_commonality_matches():
    close(commonality_of(TRIPLES), [case["commonality"] for case in SCALAR], 1e-9)


def test_figure_1_matches():
    figure = golden("fig1")
    cov = np.array([triple(0.5, 0.5, p) for p in figure["p"]])
    atoms = info.pid_gaussian(cov).to_numpy()
    close(atoms, figure["iccs"], 1e-4)
    close(info.pid_gaussian(cov, measure="iccs-2019"), figure["iccs_2019"], 1e-4)
    close(mi_of(atoms), figure["mi"], 1e-9)
    close(atoms[:, 1] + atoms[:, 3], figure["cmi"], 1e-9)
    close(atoms[:, 0] - atoms[:, 3], figure["coinfo"], 1e-9)
    close(commonality_of(cov), figure["commonality"], 1e-9)


def assert_within_errors(atoms, expected, errors, slack=1e-9):
    own = atoms.coords.get("standard_error", np.zeros(1))
    assert np.max(own) < 5e-4
    assert np.all(np.abs(atoms.to_numpy() - expected) <= 4 * np.hypot(own.data, errors) + slack)


@pytest.mark.parametrize("case", golden("gaussian_multivariate"), ids=lambda c: str(c["sizes"]))
def test_blocks_match(case):
    atoms = info.pid_gaussian(case["cov"], sizes=case["sizes"])
    assert_within_errors(atoms, case["iccs"], case["iccs_se"])
    close(mi_of(atoms), case["mi"], 1e-9)
    for measure in ("mmi", "idep"):
        atoms = info.pid_gaussian(case["cov"], sizes=case["sizes"], measure=measure)
        close(atoms, case[f"ref_{measure}"], 1e-9)


def test_three_gaussian_sources_match():
    case = golden("gaussian_3source")
    atoms = info.pid_gaussian(case["cov"])
    assert list(atoms["atom"]) == case["nodes"]
    assert_within_errors(atoms, case["iccs"], case["iccs_se"])
    parts = info.commonality(case["cov"]).sel(part=["&".join(key) for key in case["commonality"]])
    close(parts, list(case["commonality"].values()), 1e-9)


@pytest.mark.parametrize("case", golden("discrete"), ids=lambda case: case["name"])
def test_discrete_atoms_match(case):
    pmf = np.reshape(case["pmf"], case["shape"])
    close(info.pid_discrete(pmf, measure="imin"), case["ref_imin"], 1e-8)
    atoms = info.pid_discrete(pmf)
    close(atoms, case["ref_iccs"], 1e-8)
    close(atoms, case.get("published_iccs") or case["iccs"], 1e-4)


@pytest.mark.parametrize("case", golden("mixed"), ids=lambda case: case["name"])
@pytest.mark.parametrize("measure", ["iccs", "imin"])
def test_mixtures_match(case, measure):
    atoms = info.pid_mixture(case["weights"], case["means"], case["covs"], measure=measure)
    assert_within_errors(atoms, case[measure], case[f"{measure}_se"], 1e-6)
    assert np.all(np.abs(mi_of(atoms) - case["mi"]) <= 4 * np.array(case["mi_se"]) + 1e-6)


def test_estimates_from_samples_match_the_authors():
    case = golden("gcmi")
    x, y, z, tied, lab = (np.array(case["data"][key]) for key in ("x", "y", "z", "tied", "lab"))
    first, both = x[:, 0], Vector(np.hstack([x, y]))
    x, y, z = Vector(x), Vector(y), Vector(z)
    coarse = {"class_model": "sigma-points"}
    ours = {
        "copnorm(x)": info.copula_normalize(x),
        "copnorm(tied)": info.copula_normalize(tied, ties="ordinal"),
        "gcmi_cc(x,y)": info.mi(x, y),
        "gcmi_cc(x(:,1),z)": info.mi(first, z),
        "gcmi_cc(y,z)": info.mi(y, z),
        "gcmi_cc(x,z)": info.mi(x, z),
        "gcmi_cc([x y],z)": info.mi(both, z),
        "gccmi_ccc(x,y,z)": info.cmi(x, y, z),
        "gccmi_ccd(x,y,lab,3)": info.cmi(x, y, lab),
        "gcmi_model_cd(x,lab,3)": info.mi(x, lab),
        "gcmi_model_cd(x(:,1),lab,3)": info.mi(first, lab),
        "mi_mixture_gd(x,lab,3)": info.mi(x, lab, copula=False, **coarse),
        "mi_mixture_gd(x(:,1),lab,3)": info.mi(first, lab, copula=False, **coarse),
        "gcmi_mixture_cd(x,lab,3)": info.mi(x, lab, **coarse),
        "gcmi_mixture_cd(x(:,1),lab,3)": info.mi(first, lab, **coarse),
    }
    for flag in ("true", "false"):
        plain = {"copula": False, "bias_correction": flag == "true"}
        ours[f"ent_g(x,{flag})"] = info.entropy(x, bias_correction=flag == "true")
        ours[f"mi_gg(x,y,{flag})"] = info.mi(x, y, **plain)
        ours[f"cmi_ggg(x,y,z,{flag})"] = info.cmi(x, y, z, **plain)
        ours[f"mi_model_gd(x,lab,3,{flag})"] = info.mi(x, lab, **plain)
    for call, expected in case["ref"].items():
        assert_allclose(ours[call], expected, atol=1e-10, rtol=0, err_msg=call)
    midranks = np.array(case["own"]["copnorm_midrank(tied)"])
    close(info.copula_normalize(tied[:, 0]), midranks - midranks.mean(), 1e-10)
    separate = ours["gcmi_cc(x,z)"] + ours["gcmi_cc(y,z)"]
    close(info.coinformation(x, y, z), separate - ours["gcmi_cc([x y],z)"], 1e-10)
