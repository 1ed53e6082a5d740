"""Regressing a confound out of all rows drives noise below chance; doing so in each fold does not.

After Snoek, Miletić and Scholte (2019): 100 samples of noise, a confound that correlates with the
class, and a linear SVM in 10 folds.

python examples/whole_data_regression.py [--studies 20] [--out whole_data_regression.png]
"""

import argparse
import itertools

import numpy as np
import pandas as pd

import foldwise as fw

FEATURES = (5, 10, 100, 1000)
CORRELATIONS = (0.0, 0.3, 0.5, 0.7, 0.9)


def simulate(
    n_studies: int,
    features: tuple[int, ...] = FEATURES,
    correlations: tuple[float, ...] = CORRELATIONS,
) -> pd.DataFrame:
    """The mean balanced accuracy of each method."""
    rows = []
    for p, r, seed in itertools.product(features, correlations, range(n_studies)):
        study = fw.simulate.confounded(100, p, correlation=r, strength=0, random_state=seed)
        regressor = fw.ConfoundRegressor(columns=[0], confound_model="linear")
        cleaned = regressor.fit_transform(np.column_stack([study.confound, study.X]))
        options = {"model": "svm", "cv": 10, "n_permutations": 0}
        whole = fw.decode(cleaned, study.y, **options)
        foldwise = fw.decode(study.X, study.y, confounds=study.confound, **options)
        rows.append({"features": p, "r": r, "whole-data": whole.score, "foldwise": foldwise.score})
    return pd.DataFrame(rows).groupby(["features", "r"]).mean()


def draw(table: pd.DataFrame, path: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure((8, 3.3), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for axes, method in zip(panels, table, strict=True):
        axes.axhline(0.5, color="gray", linestyle=":")
        table[method].unstack("features").plot(
            ax=axes, marker="o", colormap="viridis", legend=method == "foldwise"
        )
        axes.set(
            title=f"{method.capitalize()} regression", xlabel="Correlation of class and confound"
        )
    panels[0].set_ylabel("Balanced accuracy on noise")
    figure.savefig(path, dpi=130)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=20)
    parser.add_argument("--out", default="whole_data_regression.png")
    arguments = parser.parse_args()
    scores = simulate(arguments.studies)
    print(scores.unstack("r").round(2).to_string())
    draw(scores, arguments.out)
