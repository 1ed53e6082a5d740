"""Times every feature beside its fastest peer, and prints the tables of docs/performance.md.

python benchmarks/run.py                     # everything
python benchmarks/run.py decoding maps       # some tables
python benchmarks/run.py decoding -k Logistic SVM    # the rows whose name has one of the words
"""

import argparse
import os
import warnings
from importlib import import_module

from harness import Race, cost, one_core, seconds

TABLES = ("decoding", "maps", "group", "audit", "posthoc", "encoding", "information", "reading")
HEADER = (
    "| Work | foldwise | On one core | Memory | Fastest peer | Its time | Ratio |\n"
    "|---|--:|--:|--:|---|--:|--:|"
)


def row(name: str, race: Race) -> str:
    """A ratio under its target is bold."""
    ours = cost(race.ours)
    with one_core():
        alone = cost(race.ours, budget=0.5)
    times = {peer: seconds(work) for peer, work in race.peers.items()} | race.estimates
    theirs, peer = min((time, peer) for peer, time in times.items())
    ratio = theirs / ours.seconds
    shown = f"{ratio:,.{0 if ratio >= 10 else 1 if ratio >= 1 else 2}f}×"
    if race.target is not None and ratio < race.target:
        shown = f"**{shown}**"
    return (
        f"| {name} | {ours.seconds:.3g} s | {alone.seconds:.3g} s | {ours.megabytes:,.0f} MB "
        f"| {peer} | {float(f'{theirs:.3g}'):,g} s | {shown} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=TABLES)
    parser.add_argument("-k", dest="words", nargs="+", default=[""])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    os.environ.update(MNE_LOGGING_LEVEL="error", PYTHONWARNINGS="ignore")  # also in peers' workers
    for table in arguments.tables:
        print(f"\n## {table}\n\n{HEADER}")
        for name, build in import_module(table).races():
            if any(word in name for word in arguments.words):
                print(row(name, build()), flush=True)


if __name__ == "__main__":
    main()
