"""What predictions and confounds explain of a target."""

import xarray as xr
from matplotlib.figure import Figure

from foldwise.plot.style import CHANCE, NULL, SCORE
from foldwise.results.words import number

_TITLES = {
    "unique_to_predictions": "Only the predictions",
    "shared": "Both",
    "unique_to_confounds": "Only the confounds",
}


def draw_shares(shares: xr.DataArray, figure: Figure) -> None:
    figure.set_size_inches(5.6, 2)
    axes = figure.subplots()
    values = shares.sel(share=list(_TITLES)).to_numpy()
    bars = axes.barh(list(_TITLES.values()), values, color=[SCORE, NULL, NULL], height=0.6)
    axes.bar_label(bars, [number(value) for value in values], padding=4)
    axes.axvline(0, color=CHANCE, linewidth=0.8)
    axes.margins(x=0.25)
    axes.invert_yaxis()
    axes.set_xlabel("Share of the target")
