"""Sex can be decoded from cortical volumes, but that is head size: the README's figure.

python examples/head_size.py FOLDER [--splits 20] [--out head_size.png]

FOLDER holds AOMIC PIOP2 (OpenNeuro ds002790, doi:10.18112/openneuro.ds002790.v2.0.0, CC0), by
Snoek, van der Miesen, van der Leij, Beemsterboer, Eigenhuis and Scholte. Only participants.tsv and
the tables of derivatives/fs_stats are read.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import foldwise as fw

VOLUMES = "data-cortical_type-aparc.a2009s_measure-volume_hemi-?h.tsv"
TOTALS = ["BrainSegVolNotVent", "eTIV"]
GRAY, ORANGE, BLUE = "#64748b", "#c2410c", "#1d4ed8"


def read(folder: Path) -> tuple[pd.DataFrame, pd.Series, pd.Series]:
    """The regions' volumes, sex, and head size as the estimated intracranial volume."""
    sex = pd.read_csv(folder / "participants.tsv", sep="\t", index_col=0)["sex"].dropna()
    left, right = (
        pd.read_csv(path, sep="\t", index_col=0).loc[sex.index]
        for path in sorted(folder.rglob(VOLUMES))
    )
    return left.drop(columns=TOTALS).join(right.drop(columns=TOTALS)), sex, left["eTIV"]


def decode(volumes: pd.DataFrame, sex: pd.Series, size: pd.Series, n_splits: int) -> pd.DataFrame:
    """The balanced accuracy under each control, for each random split into folds."""
    regressor = fw.ConfoundRegressor(columns=[0], confound_model="linear")
    cleaned = regressor.fit_transform(np.column_stack([size, volumes]))
    controls = {
        "Ignored": (volumes, None),
        "Regressed out of\nthe whole data set": (cleaned, None),
        "Regressed out\ninside each fold": (volumes, size),
    }
    return pd.DataFrame(
        {
            name: fw.decode(X, sex, confounds=confounds, n_permutations=0, random_state=seed).score
            for name, (X, confounds) in controls.items()
        }
        for seed in range(n_splits)
    )


def draw(sex: pd.Series, size: pd.Series, scores: pd.DataFrame, path: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure((8.4, 2.9), layout="constrained")
    heads, decoded = figure.subplots(1, 2, width_ratios=[2, 3])
    litres = size / 1e6
    bins = np.histogram_bin_edges(litres, 18)
    for code, name, color in [("F", "Women", "#0f766e"), ("M", "Men", "#a855f7")]:
        heads.hist(litres[sex == code], bins, color=color, alpha=0.55, label=name)
    heads.legend(frameon=False, loc="upper right", handlelength=1)
    heads.set(xlabel="Head size (litres)", ylabel="Participants")
    heads.set_title("Head size differs by sex", loc="left", size=11)

    decoded.axvline(0.5, color="black", linestyle=":", linewidth=1)
    spread = np.linspace(-0.13, 0.13, len(scores))
    for row, (name, color) in enumerate(zip(scores, [GRAY, ORANGE, BLUE], strict=True)):
        own = scores[name]
        decoded.scatter(own, row + spread, 14, color, alpha=0.6, linewidths=0)
        label = f"{own.mean():.2f}"
        decoded.text(own.max() + 0.01, row, label, color=color, weight="bold", va="center")
    decoded.set_yticks(range(3), list(scores))
    decoded.set(xlim=(0.28, 0.78), ylim=(2.5, -0.5), xlabel="Balanced accuracy (chance is 0.5)")
    decoded.set_title("Decoding sex, with head size", loc="left", size=11)
    for axes in (heads, decoded):
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--splits", type=int, default=20)
    parser.add_argument("--out", default="head_size.png")
    arguments = parser.parse_args()
    volumes, sex, size = read(arguments.folder)
    scores = decode(volumes, sex, size, arguments.splits)
    print(scores.mean().rename(lambda name: name.replace("\n", " ")).round(3).to_string())
    draw(sex, size, scores, arguments.out)
