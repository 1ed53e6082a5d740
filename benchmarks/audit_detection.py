"""How often `audit` names a planted fault, what its remedy does, and how often it cries wolf.

python benchmarks/audit_detection.py [--studies 200] [NAME ...]
"""

import argparse
import zlib
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold

import foldwise as fw

Random = np.random.Generator
Arguments = dict[str, Any]
MOVED = 0.1 - 1e-9


@dataclass(frozen=True)
class Planted:
    """A study without any true effect, unless `truth` is the same without its fault."""

    arguments: Arguments
    remedy: Callable[[Any], Arguments]  # from the audit, the arguments that change
    truth: Arguments | None = None


def seed(rng: Random) -> int:
    return int(rng.integers(2**31))


def size(rng: Random, low: int, high: int) -> int:
    """An even number, uniform in its logarithm."""
    return 2 * round(np.exp(rng.uniform(np.log(low), np.log(high))) / 2)


def bystanders(rng: Random, n: int) -> pd.DataFrame:
    """Columns that have nothing to do with anything."""
    return pd.DataFrame(
        {"age": rng.normal(40, 9, n), "site": rng.choice(list("abc"), n), "iq": rng.normal(size=n)}
    )


def plain(
    rng: Random, n: int | None = None, p: int | None = None, *, effect: bool = False
) -> Arguments:
    n, p = n or size(rng, 60, 240), p or size(rng, 10, 400)
    distance = rng.uniform(1, 3) * (1 + p / n) ** 0.25 * effect
    study = fw.simulate.confounded(
        n, p, effect=distance / p**0.5, strength=0, random_state=seed(rng)
    )
    return {"X": study.X, "y": study.y, "table": bystanders(rng, n)}


def confounded(rng: Random, p: int | None = None, **options: Any) -> tuple[Arguments, Any]:
    n, p = size(rng, 60, 240), p or size(rng, 20, 400)
    options = {"correlation": rng.uniform(0.45, 0.85), "strength": rng.uniform(0.15, 1)} | options
    study = fw.simulate.confounded(n, p, **options, random_state=seed(rng))
    return {"X": study.X, "y": study.y, "table": bystanders(rng, n).assign(c=study.confound)}, study


def blocks(rng: Random, effect: float = 0) -> Arguments:
    study = fw.simulate.ordered_runs(
        size(rng, 6, 10), size(rng, 4, 8), size(rng, 20, 200), effect=effect, drift=0, n_blocks=6,
        autocorrelation=rng.uniform(0.4, 0.8), shuffled=True, random_state=seed(rng),
    )  # fmt: skip
    return {"X": study.X, "y": study.y, "table": study.table, "groups": "run"}


def order_effect(rng: Random) -> Planted:
    n_runs, length = size(rng, 4, 10), int(rng.choice([1, 4, 10]))
    drift = rng.uniform(0.5, 2)
    study = fw.simulate.ordered_runs(
        n_runs, length, size(rng, 20, 200), drift=drift, random_state=seed(rng)
    )
    arguments = {"X": study.X, "y": study.y, "table": study.table, "groups": "run"}
    return Planted(arguments, lambda audit: {"confounds": audit.design["position"]})


def fold_imbalance(rng: Random) -> Planted:
    arguments = plain(rng, size(rng, 12, 60), size(rng, 2, 10))
    cv = "loo" if rng.random() < 0.5 else KFold(10, shuffle=True, random_state=seed(rng))
    model = fw.SVM(C=10 ** rng.uniform(-2, 0), class_weight=None)
    arguments |= {"cv": cv, "model": model, "metric": "accuracy", "n_permutations": 19}
    return Planted(arguments, lambda _: {"cv": "leave-one-per-class"})


def uncontrolled(rng: Random) -> Planted:
    return Planted(confounded(rng)[0], lambda _: {"confounds": "c"})


def precleaned(rng: Random, in_table: bool) -> Planted:
    arguments, study = confounded(rng)
    design = np.column_stack([np.ones(len(study.y)), study.confound])
    arguments["X"] = study.X - design @ np.linalg.lstsq(design, study.X)[0]
    if not in_table:
        arguments["table"] = arguments["table"].drop(columns="c")
    return Planted(arguments, lambda _: {"X": study.X, "confounds": study.confound})


def small_sample(rng: Random) -> Planted:
    p = size(rng, 2, 100)
    return Planted(plain(rng, size(rng, 10, 24), p), lambda _: plain(rng, 400, p))


def nested(rng: Random) -> Planted:
    spread = rng.uniform(0.2, 0.8)
    study = fw.simulate.nested(
        size(rng, 8, 24),
        size(rng, 4, 12),
        size(rng, 20, 200),
        spread=spread,
        random_state=seed(rng),
    )
    table = study.table.join(bystanders(rng, len(study.y)))
    return Planted({"X": study.X, "y": study.y, "table": table}, lambda _: {"groups": "item"})


def variance_difference(rng: Random) -> Planted:
    arguments = plain(rng, p=size(rng, 20, 200))
    arguments["X"] *= 1 + rng.uniform(0.1, 0.6) * arguments["y"][:, None]
    arguments["model"] = "naive-bayes" if rng.random() < 0.5 else fw.SVM(kernel="rbf")
    return Planted(arguments, lambda _: {"model": "lda"})


def mean_amplitude(rng: Random) -> Planted:
    arguments = plain(rng)
    X, y = arguments["X"], arguments["y"]
    pattern = np.ones(X.shape[1]) if rng.random() < 0.5 else rng.normal(size=X.shape[1])
    X += np.outer(30 + rng.uniform(1.2, 3) * y, pattern / np.linalg.norm(pattern))
    m = X.mean(axis=0)

    def remedy(audit: Any) -> Arguments:
        uniform = any("axis=1" in finding.remedy for finding in audit.findings)
        return {
            "X": X - X.mean(axis=1, keepdims=True) if uniform else X - np.outer(X @ m, m) / (m @ m)
        }

    return Planted(arguments, remedy)


def cross_decoding(rng: Random, *, effect: bool = True) -> Arguments:
    arguments = plain(rng, size(rng, 120, 300), size(rng, 10, 100), effect=effect)
    return arguments | {"test": np.arange(len(arguments["y"])) % 2 == 1}


def cross_decoding_shift(rng: Random) -> Planted:
    truth = cross_decoding(rng)
    X, y = truth["X"], truth["y"]
    offset = rng.uniform(0.7, 2) * (X[y == 1].mean(0) - X[y == 0].mean(0))
    return Planted(
        truth | {"X": X + np.outer(truth["test"], offset)}, lambda _: {"metric": "roc_auc"}, truth
    )


def duplicates(rng: Random) -> Planted:
    arguments = plain(rng, size(rng, 40, 120), size(rng, 40, 400))
    n = len(arguments["y"])
    rows = rng.permutation(
        np.append(np.arange(n), rng.choice(n, int(n * rng.uniform(0.3, 1)), replace=False))
    )
    X = arguments["X"][rows]
    X += rng.choice([0, 0.1]) * rng.normal(size=X.shape)
    return Planted({"X": X, "y": arguments["y"][rows]}, lambda _: {"groups": rows})


def temporal_leakage(rng: Random) -> Planted:
    arguments = blocks(rng)
    splitter = KFold(5, shuffle=True, random_state=seed(rng))
    arguments["cv"] = list(splitter.split(arguments["y"]))
    if rng.random() < 0.5:
        del arguments["groups"]
    return Planted(arguments, lambda _: {"cv": None})


def few_permutations(rng: Random) -> Planted:
    p = size(rng, 10, 200)

    def betas(n_runs: int) -> Arguments:
        study = fw.simulate.ordered_runs(
            n_runs, 1, p, drift=0, shuffled=True, random_state=seed(rng)
        )
        return {"X": study.X, "y": study.y, "table": study.table, "groups": "run"}

    return Planted(betas(int(rng.integers(3, 6))), lambda _: betas(20))


def nonlinear_confound(rng: Random) -> Planted:
    options = {"correlation": rng.uniform(0.7, 0.9), "strength": rng.uniform(0.7, 2)}
    arguments = confounded(rng, shape="saturating", **options)[0]
    return Planted(
        arguments | {"confounds": "c", "confound_model": "linear"},
        lambda _: {"confound_model": "spline"},
    )


def confound_leakage(rng: Random) -> Planted:
    from sklearn.tree import DecisionTreeClassifier

    arguments = confounded(rng, size(rng, 10, 40), strength=0, correlation=rng.uniform(0.7, 0.9))[0]
    X = arguments["X"]
    arguments["X"] = (X > 0).astype(float) if rng.random() < 0.5 else np.exp(1.5 * X)
    arguments |= {"confounds": "c", "model": DecisionTreeClassifier(), "n_permutations": None}
    return Planted(arguments, lambda _: {"model": "lda"})


FAULTS: dict[str, Callable[[Random], Planted]] = {
    "order-effect": order_effect,
    "fold-imbalance": fold_imbalance,
    "confounded": uncontrolled,
    "precleaned-confounds, in the table": partial(precleaned, in_table=True),
    "precleaned-confounds, not in it": partial(precleaned, in_table=False),
    "small-sample": small_sample,
    "nested-subclasses": nested,
    "variance-difference": variance_difference,
    "mean-amplitude": mean_amplitude,
    "cross-decoding-shift": cross_decoding_shift,
    "duplicate-samples": duplicates,
    "temporal-leakage": temporal_leakage,
    "few-permutations": few_permutations,
    "nonlinear-confound": nonlinear_confound,
    "confound-leakage": confound_leakage,
}


def continuous(rng: Random, effect: bool) -> Arguments:
    arguments = plain(rng)
    X = arguments["X"]
    y = rng.normal(size=len(X))
    return arguments | {
        "y": y,
        "X": X + effect * np.outer(y, rng.normal(size=X.shape[1])) / X.shape[1] ** 0.4,
    }


def controlled(rng: Random, effect: bool) -> Arguments:
    return confounded(rng, effect=0.25 * effect, correlation=rng.uniform(0.3, 0.7))[0] | {
        "confounds": "c"
    }


CLEAN: dict[str, Callable[[Random, bool], Arguments]] = {
    "independent samples": lambda rng, effect: plain(rng, effect=effect),
    "a continuous target": continuous,
    "a controlled confound": controlled,
    "a controlled confound, RBF SVM": lambda rng, effect: (
        controlled(rng, effect) | {"model": fw.SVM(kernel="rbf")}
    ),
    "blocks in runs": lambda rng, effect: blocks(rng, 0.25 * effect),
    "cross-decoding": lambda rng, effect: cross_decoding(rng, effect=effect),
}


def generator(name: str, index: int) -> Random:
    return np.random.default_rng([zlib.crc32(name.encode()), index])


def audited(arguments: Arguments, index: int) -> Any:
    return fw.audit(**{"n_permutations": 199} | arguments, random_state=index, n_jobs=1)


def run_fault(name: str, index: int) -> tuple[float, bool, float]:
    """The score's error, whether the fault is named, and the error after the remedy."""
    planted = FAULTS[name](generator(name, index))
    audit = audited(planted.arguments, index)

    def score(arguments: Arguments) -> float:
        return float(
            fw.decode(**arguments | {"n_permutations": 0}, random_state=index, n_jobs=1).score
        )

    def truth(changes: Arguments) -> float:
        return 0.5 if planted.truth is None else score(planted.truth | changes)

    changes = planted.remedy(audit)
    named = name.split(",")[0] in [finding.code for finding in audit.findings]
    return (
        audit.decoding.score - truth({}),
        named,
        score(planted.arguments | changes) - truth(changes),
    )


def run_clean(name: str, effect: bool, index: int) -> list[str]:
    arguments = CLEAN[name](generator(f"{name} {effect}", index), effect)
    return [finding.code for finding in audited(arguments, index).faults]


def print_row(*cells: Any) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[*FAULTS, *CLEAN])
    parser.add_argument("--studies", type=int, default=200)
    arguments = parser.parse_args()
    studies = range(arguments.studies)
    with ProcessPoolExecutor() as pool:
        map_ = partial(pool.map, chunksize=5)
        print_row("Fault", "Moved by 0.10", "Named in those", "Mean error", "After the remedy")
        print_row("---", *["--:"] * 4)
        for name in (name for name in arguments.names if name in FAULTS):
            error, named, after = np.array(list(map_(partial(run_fault, name), studies))).T
            moved = np.abs(error) >= MOVED
            errors = (f"{own.mean():+z.3f}" for own in (error, after))
            print_row(name, moved.sum(), f"{named[moved].mean():.0%}", *errors)
        print()
        print_row("Clean study", "Any fault, no effect", "With an effect", "Codes")
        print_row("---", "--:", "--:", "---")
        for name in (name for name in arguments.names if name in CLEAN):
            found = [
                list(map_(partial(run_clean, name, effect), studies)) for effect in (False, True)
            ]
            rates = (f"{np.mean([bool(codes) for codes in own]):.1%}" for own in found)
            counts = Counter(code for own in found for codes in own for code in codes)
            print_row(name, *rates, ", ".join(f"{code} {n}" for code, n in counts.most_common()))


if __name__ == "__main__":
    main()
