"""Times every feature beside its fastest peer, and prints the tables of docs/performance.md.

python benchmarks/run.py                     # everything
python benchmarks/run.py decoding maps       # some tables
python benchmarks/run.py decoding -k Logistic SVM    # the rows whose name has one of the words
"""

import argparse
import os
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from types import ModuleType

from harness import Race, cost, one_core, ratio_cell, seconds, time_cell

TABLES = (
    "decoding",
    "maps",
    "group",
    "audit",
    "posthoc",
    "encoding",
    "information",
    "reading",
    "interfaces",
    "kernels",
    "checksums",
)
HEADER = (
    "| Work | foldwise | On one core | Memory | Fastest peer | Its time | Ratio |\n"
    "|---|--:|--:|--:|---|--:|--:|"
)


def row(name: str, build: Callable[[], Race]) -> str:
    race = build()
    ours = cost(race.ours)
    with one_core():
        alone = cost(race.ours, budget=0.5)
    times = {peer: seconds(work) for peer, work in race.peers.items()} | race.estimates
    theirs, peer = min((time, peer) for peer, time in times.items())
    return (
        f"| {name} | {time_cell(ours.seconds)} | {time_cell(alone.seconds)} "
        f"| {ours.megabytes:,.0f} MB | {peer} | {time_cell(theirs)} "
        f"| {ratio_cell(theirs / ours.seconds, race.target)} |"
    )


def rows_of(module: ModuleType) -> Iterator[tuple[str, Callable[[], str]]]:
    """A module has `races`, or else `rows` under a `HEADER` of its own."""
    if hasattr(module, "rows"):
        return module.rows()
    return ((name, partial(row, name, build)) for name, build in module.races())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=TABLES)
    parser.add_argument("-k", dest="words", nargs="+", default=[""])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    os.environ.update(MNE_LOGGING_LEVEL="error", PYTHONWARNINGS="ignore")  # also in peers' workers
    for table in arguments.tables:
        module = import_module(table)
        print(f"\n## {table}\n\n{getattr(module, 'HEADER', HEADER)}")
        for name, measure in rows_of(module):
            if any(word in name for word in arguments.words):
                print(measure(), flush=True)


if __name__ == "__main__":
    main()
