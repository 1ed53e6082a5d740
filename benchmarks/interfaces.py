"""Each analysis through C++, Python and the command line, at three sizes."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from harness import agree, ratio_cell, run_program, seconds, time_cell
from peer_scripts import N_RUNS, PEERS, runs_of

import foldwise as fw

HEADER = (
    "| Work | C++ | Python | Peer | Its time | Ratio | Command | Peer's script | Ratio |\n"
    "|---|--:|--:|---|--:|--:|--:|--:|--:|"
)
SCRIPT = Path(__file__).resolve().with_name("peer_scripts.py")
TABLE = "X.npy --table table.tsv --target y --groups run"
Arrays = tuple[Any, Any, Any]


def classes(*shape: int) -> Arrays:
    rng = np.random.default_rng(0)
    y = np.concatenate([rng.permutation(shape[0] // N_RUNS) % 2 for _ in range(N_RUNS)])
    X = rng.normal(size=shape)
    X.T[0] += 0.5 * y
    return X, y, rng.normal(size=(len(y), 2))


def conditions(*shape: int) -> Arrays:
    X, y, confounds = classes(*shape)
    return X, np.arange(len(y)) % 20, confounds


def numbers(*shape: int) -> Arrays:
    X, _, confounds = classes(*shape)
    return X, X[:, :, 10].mean(axis=1) + confounds[:, 0], confounds


def responses(n_samples: int, n_features: int, n_targets: int) -> Arrays:
    X, _, confounds = classes(n_samples, n_features)
    noise = np.random.default_rng(1).normal(size=(n_samples, n_targets))
    return X, noise + 0.3 * X[:, :1], confounds


def predictions(*shape: int) -> Arrays:
    first, second, observed = np.random.default_rng(0).normal(size=(3, *shape))
    return first + 0.3 * observed, observed, second + 0.3 * observed


@dataclass(frozen=True)
class Analysis:
    key: str  # of the C++ program and of the peers
    name: str
    simulate: Callable[..., Arrays]
    shapes: list[tuple[int, ...]]  # small, usual and ten times that
    python: Callable[[Any, Any, Any], Any]  # gives the figure that the C++ program prints
    command: str


POSTHOC = fw.PostHoc(covariance=fw.Kronecker(0.9, 0.5), pattern=fw.TimeWindow(10, 5))
ANALYSES = [
    Analysis(
        "decode",
        "LDA, 2 confounds, 1000 permutations",
        classes,
        [(100, 50), (200, 20_000), (200, 200_000)],
        lambda X, y, c: fw.decode(X, y, confounds=c, groups=runs_of(y)).score,
        f"decode {TABLE} --confounds a b",
    ),
    Analysis(
        "time",
        "LDA over time",
        classes,
        [(100, 16, 50), (400, 64, 50), (4000, 64, 50)],
        lambda X, y, _: fw.decode(X, y, groups=runs_of(y), over="time").score.max(),
        f"decode {TABLE} --over time",
    ),
    Analysis(
        "posthoc",
        "Post-hoc model",
        numbers,
        [(100, 8, 50), (200, 32, 50), (2000, 32, 50)],
        lambda X, y, _: fw.decode(X, y, groups=runs_of(y), model=POSTHOC, n_permutations=0).score,
        f"decode {TABLE} --covariance kronecker 0.9 0.5 --time-window 10 5 --n-permutations 0",
    ),
    Analysis(
        "audit",
        "Audit",
        classes,
        [(100, 50), (200, 5000), (200, 50_000)],
        lambda X, y, c: fw.audit(X, y, confounds=c, groups=runs_of(y)).summary()["score"],
        f"audit {TABLE} --confounds a b",
    ),
    Analysis(
        "group",
        "Group, 1000 sign flips",
        classes,
        [(20, 200), (20, 30_000), (20, 300_000)],
        lambda X, *_: fw.group(X, chance=0, n_permutations=1000).score.max(),
        "group X.npy --chance 0 --n-permutations 1000",
    ),
    Analysis(
        "encode",
        "Nested ridge",
        responses,
        [(300, 20, 50), (1000, 200, 1000), (1000, 200, 10_000)],
        lambda X, y, _: fw.encode({"a": X}, y, groups=runs_of(y), cv=5).score.mean(),
        "encode y.npy --features a=X.npy --table table.tsv --groups run --cv 5",
    ),
    Analysis(
        "compare",
        "Comparison",
        predictions,
        [(300, 10), (2000, 128), (2000, 1280)],
        lambda X, y, c: fw.compare({"a": X, "b": c}, y).mi[0].mean(),
        "compare a=X.npy b=c.npy --observed y.npy",
    ),
    Analysis(
        "rdm",
        "Crossnobis, 20 conditions",
        conditions,
        [(200, 30), (400, 300), (4000, 300)],
        lambda X, y, _: fw.rdm(X, y, groups=runs_of(y))[0, 1],
        f"rdm {TABLE}",
    ),
]


def save(folder: Path, arrays: Arrays) -> None:
    for name, values in zip("Xyc", arrays, strict=True):
        np.save(folder / f"{name}.npy", values)
        rows = values.reshape(len(values), -1)
        np.concatenate([rows.shape, rows.ravel()], dtype=float).tofile(folder / f"{name}.bin")
    _, y, c = arrays
    columns = {"run": runs_of(y)} | ({"y": y, "a": c[:, 0], "b": c[:, 1]} if y.ndim == 1 else {})
    pd.DataFrame(columns).to_csv(folder / "table.tsv", sep="\t", index=False)


def row(name: str, analysis: Analysis, shape: tuple[int, ...]) -> str:
    arrays = analysis.simulate(*shape)
    with tempfile.TemporaryDirectory() as folder:
        save(Path(folder), arrays)
        run = partial(subprocess.check_output, cwd=folder, text=True)
        cpp, figure = map(float, run_program("time_analyses", analysis.key, folder).split())
        agree(analysis.python(*arrays), figure, 1e-8)
        python = seconds(partial(analysis.python, *arrays))
        words = [*analysis.command.split(), "--out", "out", "--overwrite"]
        command = seconds(partial(run, [sys.executable, "-m", "foldwise", *words]))
        ours = [name, time_cell(cpp), time_cell(python)]
        if analysis.key not in PEERS:
            cells = [*ours, "none", "", "", time_cell(command), "", ""]
        else:
            peer, work = PEERS[analysis.key]
            theirs = seconds(partial(work, *arrays))
            words = [sys.executable, SCRIPT, analysis.key, "."]
            script = seconds(partial(run, words))
            cells = [*ours, peer, time_cell(theirs), ratio_cell(theirs / python)]
            cells += [time_cell(command), time_cell(script), ratio_cell(script / command)]
    return f"| {' | '.join(cells)} |"


def rows() -> Iterator[tuple[str, Callable[[], str]]]:
    for analysis in ANALYSES:
        for shape in analysis.shapes:
            name = f"{analysis.name}, {' × '.join(f'{n:,}' for n in shape)}"
            yield name, partial(row, name, analysis, shape)
