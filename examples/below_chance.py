"""Noise decoded below chance: the three simulations of "Below-chance accuracy in MVPA".

Two standard normal features, random labels, and a linear SVM with C = 1 and no class weights. The
last row has foldwise's default folds and class weights.

python examples/below_chance.py [--datasets 200] [--out below_chance.png]
"""

import argparse
from typing import Any

import pandas as pd

import foldwise as fw

SIZES = (10, 60, 110, 160, 210)
_AS_IN_THE_NOTE = {"model": fw.SVM(class_weight=None), "metric": "accuracy", "standardize": False}
ANALYSES: dict[str, dict[str, Any]] = {
    "balanced, leave-one-out": {**_AS_IN_THE_NOTE, "cv": "loo"},
    "drawn with replacement, leave-one-out": {**_AS_IN_THE_NOTE, "cv": "loo", "labels": "random"},
    "balanced, 10 random folds": {**_AS_IN_THE_NOTE, "cv": 10, "stratify": False},
    "balanced, the defaults": {"model": "svm"},
}


def simulate(n_datasets: int, sizes: tuple[int, ...] = SIZES) -> pd.DataFrame:
    """The mean and standard deviation of the accuracy, in percent."""
    rows = {}
    for name, options in ANALYSES.items():
        for n in sizes:
            result = fw.simulate_null(n, 2, n_datasets=n_datasets, random_state=n, **options)
            rows[name, n] = {"mean": 100 * result.mean, "sd": 100 * result.sd}
    return pd.DataFrame(rows).T.rename_axis(["analysis", "n"])


def draw(table: pd.DataFrame, path: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure((11, 3), layout="constrained")
    panels = figure.subplots(1, len(ANALYSES), sharey=True)
    for axes, name in zip(panels, ANALYSES, strict=True):
        own = table.loc[name]
        axes.axhline(50, color="gray", linestyle=":")
        axes.errorbar(own.index, own["mean"], own["sd"], fmt="o-", capsize=3)
        axes.set_title(name.capitalize(), size=10)
        axes.set(xlabel="Samples", xticks=own.index)
    panels[0].set_ylabel("Accuracy on noise (%), ± SD")
    figure.savefig(path, dpi=130)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=int, default=200)
    parser.add_argument("--out", default="below_chance.png")
    arguments = parser.parse_args()
    scores = simulate(arguments.datasets)
    print(
        scores.apply("{0[mean]:.1f} ({0[sd]:.1f})".format, axis=1)
        .unstack()
        .loc[list(ANALYSES)]
        .to_string()
    )
    draw(scores, arguments.out)
