"""What saving chunks and a local cluster of two workers cost, against two threads.

Give the start of a name to time only that run.
"""

import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
from distributed import Client, LocalCluster
from harness import cost

import foldwise as fw

Run = Callable[..., Any]
LABELS = np.arange(200) % 2


def noise(*shape: int, seed: int = 0) -> Any:
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def searchlight() -> Run:
    image = nib.Nifti1Image(noise(20, 20, 20, 200), np.diag([3.0, 3, 3, 1]))
    mask = nib.Nifti1Image(np.ones(image.shape[:3], np.uint8), image.affine)
    over = fw.Searchlight(radius=6)
    return partial(fw.decode, image, LABELS, mask=mask, over=over, n_permutations=500)


def encoding() -> Run:
    features = noise(1500, 200, seed=1)
    return partial(fw.encode, features, noise(1500, 40_000), keep_weights=False)


RUNS: dict[str, Callable[[], Run]] = {
    "Searchlight, 8000 spheres, 500 permutations": searchlight,
    "Time by time, 100 times, 1000 permutations": lambda: partial(
        fw.decode, noise(200, 32, 100), LABELS, over="time-by-time", n_permutations=1000
    ),
    "SVM, 200 × 500, 5000 permutations": lambda: partial(
        fw.decode, noise(200, 500), LABELS, model="svm", n_permutations=5000
    ),
    "Encoding, 1500 × 200, 40,000 targets": encoding,
    "Study, 8 time courses, 1000 permutations": lambda: partial(
        fw.decode_study,
        [noise(200, 64, 200, seed=k) for k in range(8)],
        LABELS,
        over="time",
        n_permutations=1000,
    ),
}


def measure(run: Run, client: Client) -> str:
    counts = []

    def saving() -> None:
        with tempfile.TemporaryDirectory() as folder:
            run(n_jobs=2, checkpoint=folder)
            counts.append(len(list(Path(folder).iterdir())))

    ways = partial(run, n_jobs=2), saving, partial(run, n_jobs=2, client=client)
    threads, *others = np.min([[cost(way, 1).seconds for way in ways] for _ in range(2)], axis=0)
    times = " | ".join(f"{own:.2f} s ({own / threads - 1:+.0%})" for own in others)
    return f"{counts[0]} | {threads:.2f} s | {times}"


def main() -> None:
    local = {"host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as own, Client(own) as client:
        fw.decode(noise(200, 5), LABELS, client=client)  # the workers import the library
        print("| Run | Chunks | Two threads | Saving chunks | Two workers |\n|---|---|---|---|---|")
        for name, build in RUNS.items():
            if name.startswith(tuple(sys.argv[1:]) or ""):
                print(f"| {name} | {measure(build(), client)} |", flush=True)


if __name__ == "__main__":
    main()
