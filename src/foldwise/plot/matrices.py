"""A matrix of dissimilarities."""

import pandas as pd
from matplotlib.figure import Figure

from foldwise.plot.style import plain

_MOST_LABELS = 24


def draw_rdm(matrix: pd.DataFrame, metric: str, figure: Figure) -> None:
    figure.set_size_inches(5.6, 4.6)
    axes = figure.subplots()
    image = axes.imshow(matrix.to_numpy(), cmap="viridis", interpolation="nearest")
    places = range(0, len(matrix), 1 + (len(matrix) - 1) // _MOST_LABELS)
    labels = [plain(matrix.index[k], 16) for k in places]
    axes.set_xticks(places, labels, rotation=90)
    axes.set_yticks(places, labels)
    figure.colorbar(image, label=f"Dissimilarity ({metric})", shrink=0.8)
