"""How often a map of smooth, confounded noise has any significant cell, and an effect is found.

python benchmarks/map_calibration.py [--studies 1000] [NAME ...]
"""

import argparse
import zlib
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import nibabel
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter
from scipy.special import expit

import foldwise as fw

LEVEL = 0.05
CORRECTIONS = ("max", "cluster", "tfce", "fdr")
N_SAMPLES = 96


@dataclass(frozen=True)
class Scenario:
    """The target depends on a confound, and so do the features, in a smooth pattern."""

    over: str
    continuous: bool = False
    saturating: bool = False
    n_runs: int = 0


SCENARIOS = {
    "time": Scenario("time"),
    "time, saturating confound": Scenario("time", saturating=True),
    "time, continuous target": Scenario("time", continuous=True),
    "time by time": Scenario("time-by-time"),
    "searchlight, 6 runs": Scenario("searchlight", n_runs=6),
    "searchlight, saturating confound": Scenario("searchlight", saturating=True),
}


def draw_study(scenario: Scenario, rng: np.random.Generator, effect: float) -> dict[str, Any]:
    """Any effect is in the first third of the last axis."""
    volume = scenario.over == "searchlight"
    shape = (4, 4, 12) if volume else (8, 15)

    def smooth(count: int) -> NDArray[Any]:
        field = gaussian_filter(rng.normal(size=(count, *shape)), (0, *[1] * len(shape)))
        return field / field.std()  # type: ignore[no-any-return]

    confound = rng.normal(size=N_SAMPLES)
    if scenario.continuous:
        y = 0.6 * confound + 0.8 * rng.normal(size=N_SAMPLES)
    else:
        y = (rng.random(N_SAMPLES) < expit(1.5 * confound)).astype(int)
    X = smooth(N_SAMPLES)
    X += np.multiply.outer(np.tanh(2 * confound) if scenario.saturating else confound, smooth(1)[0])
    X += effect * np.multiply.outer(
        y / y.std(), np.ones(shape) * (np.arange(shape[-1]) < shape[-1] // 3)
    )
    study = {"X": X, "y": y, "confounds": confound, "over": scenario.over}
    if volume:
        study["X"] = nibabel.Nifti1Image(np.moveaxis(X, 0, -1), np.eye(4))
        study["over"] = fw.Searchlight(1)
    if scenario.n_runs:
        study["groups"] = np.arange(N_SAMPLES) % scenario.n_runs
    return study


def _run_study(name: str, n_permutations: int, has_effect: bool, index: int) -> list[bool]:
    """For each correction: whether a cell is significant; given an effect, one in its place."""
    rng = np.random.default_rng([zlib.crc32(name.encode()), has_effect, index])
    study = draw_study(SCENARIOS[name], rng, 0.5 * has_effect)
    found = []
    for correction in CORRECTIONS:
        p_values = fw.decode(
            **study,
            correction=correction,
            n_permutations=n_permutations,
            random_state=index,
            n_jobs=1,
        ).p_corrected.to_numpy()
        inside = p_values[..., : p_values.shape[-1] // 3] if has_effect else p_values
        found.append(bool(np.any(inside <= LEVEL)))
    return found


def rates(
    name: str, n_studies: int, n_permutations: int, has_effect: bool, map_: Callable[..., Any] = map
) -> NDArray[np.float64]:
    run = partial(_run_study, name, n_permutations, has_effect)
    return np.asarray(np.mean(list(map_(run, range(n_studies))), axis=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(SCENARIOS))
    parser.add_argument("--studies", type=int, default=1000)
    arguments = parser.parse_args()
    print(
        f"False positives (and power)\n\n| Map | {' | '.join(CORRECTIONS)} |\n|---|--:|--:|--:|--:|"
    )
    with ProcessPoolExecutor() as pool:
        map_ = partial(pool.map, chunksize=10)
        for name in arguments.names:
            false = rates(name, arguments.studies, 99, False, map_)
            power = rates(name, arguments.studies // 10, 99, True, map_)
            cells = [f"{a:.1%} ({b:.0%})" for a, b in zip(false, power, strict=True)]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
