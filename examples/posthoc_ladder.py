"""Adds what is known about an ERP to a linear model, one step at a time.

python examples/posthoc_ladder.py [--quick] [--muse FOLDER] [--figure FILE]

It follows van Vliet and Salmelin (2020) on 22 simulated participants who read 200 word pairs.
FOLDER has subject*/ with the P300 runs of NeuroTechX's eeg-notebooks (Alexandre Barachant and
contributors), on which the same steps are then tried.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy.ndimage import gaussian_filter, gaussian_filter1d
from scipy.signal import butter, sosfiltfilt

import foldwise as fw


def ladder(first: str) -> dict[str, Any]:
    return {
        first: first,
        "+ Kronecker": fw.PostHoc(covariance=fw.Kronecker()),
        "+ window": fw.PostHoc(covariance=fw.Kronecker(), pattern=fw.TimeWindow()),
        "+ grand average": fw.PostHoc(
            covariance=fw.Kronecker(), pattern=[fw.GrandAverage(), fw.TimeWindow()]
        ),
    }


def climb(models: dict[str, Any], X: Any, y: Any, **options: Any) -> pd.DataFrame:
    """Each participant's held-out score under each model."""
    scores = {}
    for name, model in models.items():
        results = fw.decode_study(X, y, model=model, n_permutations=0, **options)
        scores[name] = {participant: result.score for participant, result in results.items()}
    return pd.DataFrame(scores)


def simulate(seed: int, n_trials: int, size: float) -> tuple[xr.DataArray, Any]:
    """An N400 that grows as words are less related, on a cap of 4 × 4 channels."""
    rng = np.random.default_rng(seed)
    times, (across, along) = np.arange(24) / 25, np.indices((4, 4))
    relatedness = rng.uniform(size=n_trials)
    place, latency = rng.normal([1.5, 2], 0.4), rng.normal(0.4, 0.03)
    scalp = np.exp(-((across - place[0]) ** 2 + (along - place[1]) ** 2) / 3).ravel()
    n400 = -np.outer(scalp, np.exp(-(((times - latency) / 0.08) ** 2) / 2))
    sources = gaussian_filter(rng.normal(size=(4, 4, 8)), (1, 1, 0)).reshape(16, 8)
    background = sources @ gaussian_filter1d(rng.normal(size=(n_trials, 8, 24)), 1)
    noise = background / background.std() + 0.5 * rng.normal(size=background.shape)
    X = noise + size * (1 - relatedness)[:, None, None] * n400
    return xr.DataArray(X, dims=["trial", "channel", "time"], coords={"time": times}), relatedness


def simulated_study(n_participants: int, n_trials: int, size: float) -> tuple[Any, Any]:
    people = {seed: simulate(seed, n_trials, size) for seed in range(n_participants)}
    return {k: X for k, (X, _) in people.items()}, {k: y for k, (_, y) in people.items()}


def read_muse(folder: Path) -> xr.DataArray:
    """Epochs of 0.8 s at 64 Hz, band-passed, without those that span 100 µV."""
    channels, epochs, targets, runs = ["TP9", "AF7", "AF8", "TP10"], [], [], []
    band = butter(4, [1, 30], "bandpass", fs=256, output="sos")
    for run, path in enumerate(sorted(folder.glob("*.csv*"))):
        table = pd.read_csv(path)
        signal, markers = sosfiltfilt(band, table[channels].T), table.iloc[:, -1].to_numpy()
        for onset in np.flatnonzero(markers[:-203]):
            if np.ptp(epoch := signal[:, onset : onset + 204], axis=1).max() < 100:
                epochs.append(epoch[:, ::4])
                targets.append(markers[onset] == 2)
                runs.append(run)
    coords = {"target": ("trial", targets), "run": ("trial", runs)}
    axes = {"channel": channels, "time": np.arange(51) / 64}
    return xr.DataArray(epochs, dims=["trial", *axes], coords=coords | axes)


def draw(scores: pd.DataFrame, path: Path) -> None:
    from matplotlib.figure import Figure

    axes = Figure(figsize=(6, 4), layout="constrained").subplots()
    axes.plot(scores.T, color="#94a3b8", linewidth=0.7)
    axes.plot(scores.mean(), "o-", color="#c2410c", linewidth=2.5)
    axes.set(ylabel="Held-out correlation", title="Each participant, and their mean")
    axes.spines[["top", "right"]].set_visible(False)
    axes.figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true", help="fewer participants and trials")
    parser.add_argument("--muse", type=Path, metavar="FOLDER")
    parser.add_argument("--figure", type=Path, metavar="FILE")
    arguments = parser.parse_args()
    shape, size = ((5, 60), 1.2) if arguments.quick else ((22, 200), 0.8)

    models = ladder("ridge")
    scores = climb(models, *simulated_study(*shape, size), cv=4)
    last = {"on noise alone": models["+ grand average"]}
    noise = climb(last, *simulated_study(*shape, 0), cv=4)
    print(f"Correlation, over {shape[0]} simulated participants")
    for name, own in (scores.join(noise)).items():
        print(f"  {name:<16}{own.mean():7.3f} ± {own.sem():.3f}")
    if arguments.figure:
        draw(scores, arguments.figure)
    if arguments.muse:
        people = {path.name: read_muse(path) for path in sorted(arguments.muse.glob("subject*"))}
        found = climb(ladder("lda"), people, "target", groups="run", metric="roc_auc")
        found.loc["mean"] = found.mean()
        print(f"\nAUC for the P300, leaving out one run at a time\n{found.round(3)}")


if __name__ == "__main__":
    main()
