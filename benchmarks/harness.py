"""How a race between foldwise and its peers is measured. It needs Linux."""

import ctypes
import os
import re
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

Work = Callable[[], Any]


@dataclass(frozen=True)
class Race:
    ours: Work
    peers: dict[str, Work] = field(default_factory=dict)  # the fastest counts
    estimates: dict[str, float] = field(default_factory=dict)  # seconds of peers, scaled from parts
    target: float | None = 2  # the least ratio, or None if the peer is only a unit of time


# A module's `races()` yields these. The data are made only if the name is asked for.
Entry = tuple[str, Callable[[], Race]]


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def cost(work: Work, most_runs: int = 9, budget: float = 1.5) -> Cost:
    """The least time of the runs that start within the budget, and the first one's peak memory.

    The first may import modules or start workers, so it is charged only if it is long.
    """
    time.sleep(0.2)  # the BLAS threads of the work before spin for a while
    ctypes.CDLL(None).malloc_trim(0)
    costs: list[Cost] = []
    spent = 0.0
    while len(costs) < most_runs and spent < budget:
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        before, start = _peak_megabytes(), time.perf_counter()
        work()
        costs.append(Cost(time.perf_counter() - start, _peak_megabytes() - before))
        spent += costs[-1].seconds * (len(costs) > 1 or costs[0].seconds > 4)
    return Cost(min(own.seconds for own in costs), costs[0].megabytes)


def seconds(work: Work, most_runs: int = 9) -> float:
    return cost(work, most_runs).seconds


def from_parts(run: Callable[[int], Any], few: int, more: int, count: int) -> float:
    """The time of run(count), on the line through two smaller runs."""
    short, long = (seconds(partial(run, n), 1) for n in (few, more))
    return short + (long - short) * (count - few) / (more - few)


def agree(ours: Any, theirs: Any, tolerance: float) -> None:
    if not np.abs(np.asarray(ours) - theirs).max() <= tolerance:
        raise AssertionError("The peer computes something else.")


@contextmanager
def one_core() -> Iterator[None]:
    """foldwise starts a thread for each core that it may use."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def run_program(name: str, *arguments: str) -> str:
    """One of those in cpp/, which `make benchmark` builds. It needs a fast system BLAS."""
    program = Path(__file__).parents[1] / "build/dev/benchmarks/cpp" / name
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    return subprocess.check_output([program, *arguments], env=environment, text=True)


def time_cell(time: float) -> str:
    return f"{float(f'{time:.3g}'):,g} s"


def ratio_cell(ratio: float, target: float | None = 2) -> str:
    """A ratio under its target is bold."""
    shown = f"{ratio:,.{0 if ratio >= 10 else 1 if ratio >= 1 else 2}f}×"
    return f"**{shown}**" if target is not None and ratio < target else shown


def _peak_megabytes() -> float:
    (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kilobytes) / 1000
