"""How often `decode`, with its defaults, finds an effect where there is none, and where there is.

python benchmarks/calibration.py [--studies 1000] [NAME ...]
"""

import argparse
import zlib
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.signal import lfilter
from scipy.special import expit
from scipy.stats import binom

import foldwise as fw

Array = NDArray[Any]
LEVEL = 0.05


@dataclass(frozen=True)
class Scenario:
    """A kind of study. Features are noise, plus a function of the confound, plus any effect."""

    target: str = "classes"  # or "unbalanced", "three", "number", "skewed"
    # How the target depends on the confounds: on the first ("linear", "u"), on the "product"
    # of two, on their sum ("weak", "strong") or not at all ("unrelated").
    link: str | None = None
    shape: str = "linear"  # how the features depend on them: or "saturating", "u", "product"
    n_confounds: int = 1
    n_groups: int = 0
    per_group: bool = False  # one target and confound for each group
    serial: bool = False  # blocks or a slow target, in autocorrelated noise
    named_blocks: bool = False
    like_fmri: bool = False  # each run has both classes equally often, and confounds drift
    same_order: bool = False  # in every run, with drift
    n_samples: int = 100
    n_features: int = 50
    effect: float = 0.2
    n_repeats: int = 1
    cv: Any = None
    select: int | None = None


_RUNS = {"serial": True, "n_groups": 4, "n_samples": 240}
_PEOPLE = {"per_group": True, "n_groups": 20, "effect": 0.5}
_SATURATING = {"link": "linear", "shape": "saturating", "n_features": 200}
_PRODUCT = {"link": "product", "n_confounds": 2, "shape": "product", "effect": 0.5}
_FEW_ROWS = {"n_samples": 60, "shape": "saturating", "effect": 0.5}
_FMRI = _RUNS | {"n_groups": 12, "named_blocks": True, "like_fmri": True}
_FMRI |= {"shape": "saturating", "effect": 0.5}
SCENARIOS = {
    "plain noise": Scenario(),
    "unbalanced classes": Scenario("unbalanced"),
    "three classes, selection": Scenario("three", select=10, effect=0.3),
    "leave-one-out": Scenario(cv="loo", n_samples=40, effect=0.3),
    "continuous target": Scenario("number"),
    "linear confound": Scenario(link="linear"),
    "saturating confound": Scenario(**_SATURATING),
    "class in a U of the confound": Scenario(link="u", shape="u", effect=0.3),
    "class from a product of two confounds": Scenario(**_PRODUCT),
    "ten confounds": Scenario(
        link="strong", n_confounds=10, shape="saturating", n_samples=150, effect=0.4
    ),
    "continuous target, saturating confound": Scenario("number", **_SATURATING),
    "skewed target in a U of the confound": Scenario("skewed", link="u", shape="u", effect=0.3),
    "runs": Scenario(n_groups=5),
    "one label per group": Scenario(**_PEOPLE),
    "one value per group": Scenario("number", **_PEOPLE),
    "repeated folds": Scenario(n_repeats=3, n_samples=60, effect=0.3),
    "blocks, no groups": Scenario(serial=True, n_samples=200),
    "blocks in runs": Scenario(**_RUNS),
    "named blocks in runs": Scenario(**_RUNS, named_blocks=True),
    "one block order, drift": Scenario(**_RUNS, same_order=True),
    "slow target, no groups": Scenario("number", serial=True, n_samples=200),
    "slow target, 3 runs": Scenario("number", **_RUNS | {"n_groups": 3}),
    "slow target, 8 runs": Scenario("number", **_RUNS | {"n_groups": 8}),
    "unbalanced, saturating confound, runs": Scenario("unbalanced", **_SATURATING, n_groups=4),
    "three classes, U confound, runs": Scenario("three", "u", "u", n_groups=4, effect=0.4),
    "repeated folds, saturating confound": Scenario(
        **_SATURATING | {"n_features": 50}, n_repeats=2, effect=0.3
    ),
    "one label per group, saturating confound": Scenario(
        **_PEOPLE | _SATURATING | {"n_groups": 25}
    ),
    "blocks, no groups, saturating confound": Scenario(**_SATURATING, serial=True, n_samples=200),
    "blocks in runs, linear confound": Scenario(**_RUNS, link="linear"),
    "blocks in runs, saturating confound": Scenario(**_RUNS, **_SATURATING),
    "blocks in runs, U confound": Scenario(**_RUNS, link="u", shape="u"),
    "blocks in runs, product of two confounds": Scenario(**_RUNS, **_PRODUCT),
    "named blocks, saturating confound": Scenario(**_RUNS, **_SATURATING, named_blocks=True),
    "slow target, named blocks, saturating confound": Scenario(
        "number", **_RUNS, **_SATURATING, named_blocks=True
    ),
    "slow target, saturating confound, runs": Scenario("number", **_RUNS, **_SATURATING),
    "12 pairs of blocks, 6 unrelated confounds": Scenario(**_FMRI, link="unrelated", n_confounds=6),
    "12 pairs of blocks, 12 weak confounds": Scenario(**_FMRI, link="weak", n_confounds=12),
    "12 pairs of blocks, 24 strong confounds": Scenario(**_FMRI, link="strong", n_confounds=24),
    "24 blocks, a product of two among 6 confounds": Scenario(
        **_RUNS | _PRODUCT | {"n_confounds": 6}, named_blocks=True
    ),
    "60 rows, a product of two among 8 confounds": Scenario(
        **_PRODUCT | {"n_confounds": 8, "n_samples": 60}
    ),
    "60 rows, one strong confound among 24": Scenario(**_FEW_ROWS, link="linear", n_confounds=24),
    "60 rows, continuous target, 12 weak confounds": Scenario(
        "number", **_FEW_ROWS, link="weak", n_confounds=12
    ),
    "one label per group, 12 unrelated confounds": Scenario(
        **_PEOPLE | {"n_groups": 25, "effect": 1.0}, link="unrelated", n_confounds=12
    ),
}


def slow_noise(
    rng: np.random.Generator, shape: tuple[int, ...], memory: float, n_runs: int = 1
) -> Array:
    """Unit variance, with a correlation of `memory` between neighbouring rows of a run."""
    if not memory:
        return rng.normal(size=shape)
    noise = rng.normal(size=(n_runs, shape[0] // n_runs + 50, *shape[1:]))
    runs = lfilter([np.sqrt(1 - memory**2)], [1, -memory], noise, axis=1)[:, 50:]
    return np.asarray(runs).reshape(shape)


def draw_target(scenario: Scenario, rng: np.random.Generator, push: Array) -> Array:
    """`push` is what the confounds contribute."""
    n = len(push)
    if scenario.target in ("number", "skewed"):
        noise = slow_noise(rng, (n,), 0.9 * scenario.serial, scenario.n_groups or 1)
        if scenario.target == "skewed":
            return np.exp(0.3 * push + noise * expit(push))
        return 0.6 * push + noise
    latent = push + rng.logistic(size=n)
    if scenario.like_fmri:
        runs = latent.reshape(scenario.n_groups, -1)
        return (runs > np.median(runs, axis=1, keepdims=True)).ravel().astype(int)
    cuts = {"classes": [0.5], "unbalanced": [0.8], "three": [1 / 3, 2 / 3]}[scenario.target]
    return np.digitize(latent, np.quantile(latent, cuts))


def draw_study(scenario: Scenario, rng: np.random.Generator, effect: float) -> dict[str, Any]:
    n, p = scenario.n_samples, scenario.n_features
    groups = np.arange(n) * scenario.n_groups // n
    blocked = scenario.serial and scenario.target == "classes"
    # The confounds and the target are drawn for each block, group or row.
    units = np.arange(n) // 10 if blocked else groups if scenario.per_group else np.arange(n)
    k = scenario.n_confounds
    if scenario.like_fmri:
        drifting = slow_noise(rng, (n, k), 0.95, scenario.n_groups)
        c = drifting.reshape(-1, 10, k).mean(axis=1)
    else:
        c = slow_noise(rng, (units[-1] + 1, k), 0.8 * (scenario.serial and not blocked))
    push = {
        None: 0 * c[:, 0],
        "linear": 2 * c[:, 0],
        "u": 2 * (c[:, 0] ** 2 - 1),
        "product": 3 * c[:, :2].prod(axis=1),
        "unrelated": 0 * c[:, 0],
        "weak": 0.8 * c.sum(axis=1) / np.sqrt(k),
        "strong": 0.8 * c.sum(axis=1) / np.sqrt(k / 10),
    }[scenario.link]
    y, c = draw_target(scenario, rng, push)[units], c[units]
    if scenario.same_order:
        y = units % 2
    if scenario.like_fmri:
        c = drifting
    elif blocked:
        c = c + 0.5 * slow_noise(rng, c.shape, 0.5)
    driven = {
        "linear": c,
        "saturating": np.tanh(2 * c),
        "u": c**2,
        "product": c[:, :2].prod(axis=1, keepdims=True),
    }[scenario.shape]
    X = slow_noise(rng, (n, p), 0.6 * scenario.serial, scenario.n_groups or 1)
    X += rng.normal(size=(scenario.n_groups or 1, p))[groups] * (scenario.n_groups > 0)
    if scenario.link:
        X += driven @ rng.normal(size=(driven.shape[1], p))
    if scenario.same_order:
        X += np.outer(np.arange(n) % (n // scenario.n_groups) / 30, rng.normal(size=p))
    X += effect * np.outer((y - y.mean()) / y.std(), rng.normal(size=p))
    return {
        "X": X,
        "y": y,
        "confounds": c if scenario.link else None,
        "groups": groups if scenario.n_groups else None,
        "blocks": np.arange(n) // 10 if scenario.named_blocks else None,
        "cv": scenario.cv,
        "n_repeats": scenario.n_repeats,
        "select": scenario.select,
    }


@dataclass(frozen=True)
class Rates:
    false_positives: float  # among the studies that got a p-value
    mean_score: float
    no_p_value: float
    power: float  # among all studies


def _run_study(name: str, n_permutations: int, has_effect: bool, index: int) -> tuple[float, float]:
    scenario = SCENARIOS[name]
    rng = np.random.default_rng([zlib.crc32(name.encode()), has_effect, index])
    study = draw_study(scenario, rng, scenario.effect * has_effect)
    result = fw.decode(**study, n_permutations=n_permutations, random_state=index, n_jobs=1)
    return result.p_value, result.score


def run_scenario(
    name: str, n_null: int, n_effect: int, n_permutations: int, map_: Callable[..., Any] = map
) -> Rates:
    run = partial(_run_study, name, n_permutations)
    p_values, scores = np.array(list(map_(partial(run, False), range(n_null)))).T
    with_effect = np.array(list(map_(partial(run, True), range(n_effect))))[:, 0]
    given = ~np.isnan(p_values)
    return Rates(
        np.mean(p_values[given] <= LEVEL),
        scores.mean(),
        1 - given.mean(),
        np.mean(with_effect <= LEVEL),
    )


def rejection_limit(n_studies: int) -> float:
    """What a valid test exceeds in any of the scenarios less than once in twenty runs."""
    return float(binom.ppf(1 - 0.05 / len(SCENARIOS), n_studies, LEVEL) / n_studies)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(SCENARIOS))
    parser.add_argument("--studies", type=int, default=1000)
    arguments = parser.parse_args()
    n_studies = arguments.studies
    print(f"Sampling error allows up to {rejection_limit(n_studies):.1%}.\n")
    print("| Study | False positives | Mean score | No p-value | Power |\n|---|--:|--:|--:|--:|")
    with ProcessPoolExecutor() as pool:
        for name in arguments.names:
            rates = run_scenario(
                name, n_studies, n_studies // 10, 99, partial(pool.map, chunksize=10)
            )
            print(
                f"| {name} | {rates.false_positives:.1%} | {rates.mean_score:z.3f} "
                f"| {rates.no_p_value:.0%} | {rates.power:.0%} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
