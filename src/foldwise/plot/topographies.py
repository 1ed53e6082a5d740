"""Values over the scalp, which MNE draws."""

import json
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase
from numpy.typing import NDArray

from foldwise.io.sensors import positions_of
from foldwise.plot.field import Field, Size, add_colorbar
from foldwise.plot.style import plain
from foldwise.runtime import single_threaded_blas

_TYPES = {"eeg": "EEG", "csd": "CSD", "mag": "Magnetometers", "grad": "Gradiometers"}
_HEAD_RADIUS = 0.095  # MNE's, in metres
_MARK = {"marker": "o", "markerfacecolor": "white", "markeredgecolor": "black", "markersize": 5}

Sites = dict[tuple[float, ...], list[int]]


def scalp_sites(array: xr.DataArray) -> dict[str, Sites]:
    """For each type of sensor, the channels at each site. Empty unless all are on the scalp."""
    positions = positions_of(array.attrs) if "channel" in array.dims else None
    if positions is None:
        return {}
    found: dict[str, Sites] = {}
    defined = array.notnull().any([axis for axis in array.dims if axis != "channel"]).to_numpy()
    for k, kind in enumerate(json.loads(array.attrs["sensors"])["types"]):
        if defined[k]:
            found.setdefault(kind, {}).setdefault(tuple(positions[k].round()), []).append(k)
    usable = all(kind in _TYPES and _spread_out(sites) for kind, sites in found.items())
    return found if usable else {}


def _spread_out(sites: Sites) -> bool:
    """Sensors on one line or ring say nothing of the rest of the scalp."""
    places = np.array(list(sites))
    return bool(np.linalg.matrix_rank(places - places.mean(axis=0), 0.01 * np.ptp(places)) == 3)


def draw_topographies(columns: dict[str, Field], figure: FigureBase) -> Size:
    """Fields over the channels under their titles, with a row and a scale for each sensor type."""
    first = next(iter(columns.values()))
    values = np.stack([own.values.to_numpy() for own in columns.values()])
    kinds = scalp_sites(first.values)
    panels = figure.subplots(len(kinds), len(columns), squeeze=False)
    for (kind, sites), row in zip(kinds.items(), panels, strict=True):
        merged = np.column_stack([_merge(values[:, own], first) for own in sites.values()])
        shown = replace(first, values=xr.DataArray(merged))
        for (title, field), own, axes in zip(columns.items(), merged, row, strict=True):
            marks = np.array([field.marks[channels].any() for channels in sites.values()])
            with single_threaded_blas:  # the interpolation makes many tiny solves
                _draw_scalp(axes, np.array(list(sites)), own, marks, shown.colors())
            axes.set_title(plain(title))
        if len(kinds) > 1:
            paired = any(len(channels) > 1 for channels in sites.values())
            how = ("\n(mean of each pair)" if first.direction else "\n(RMS of each pair)") * paired
            row[0].set_ylabel(_TYPES[kind] + how)
        add_colorbar(shown, figure, row, shrink=0.75, aspect=15, pad=0.03)
    marked = next((own for own in columns.values() if own.marks.any()), first)
    if note := marked.note("White dots"):
        figure.supxlabel(note, size="small")
    side = 3.2 if len(columns) == 1 else 1.9
    return 1.4 + side * len(columns), 0.2 + (side + 0.2) * len(kinds)


def _merge(values: NDArray[np.float64], field: Field) -> Any:
    """One value for the sensors of a site. Gradients in two directions have no common sign."""
    if field.direction or values.shape[1] == 1:
        return values.mean(axis=1)
    return np.sqrt(np.square(values).mean(axis=1))


def _draw_scalp(
    axes: Axes, places: NDArray[Any], values: NDArray[Any], marks: NDArray[Any], colors: Any
) -> None:
    import mne

    # As electrodes, so that MNE does not merge them in its own way.
    known = ~np.isnan(values)
    radius = np.median(np.linalg.norm(places, axis=1))
    scale = 1e-3 if 60 < radius < 160 else _HEAD_RADIUS / radius  # some files have a unit sphere
    positions = {str(k): scale * place for k, place in enumerate(places[known])}
    montage = mne.channels.make_dig_montage(positions, coord_frame="head")
    info = mne.create_info(list(positions), 1, "eeg").set_montage(montage, verbose="error")
    mne.viz.plot_topomap(
        values[known],
        info,
        mask=marks[known],
        mask_params=_MARK,
        cmap=colors.cmap,
        vlim=(colors.norm.vmin, colors.norm.vmax),
        contours=0,
        res=128,
        axes=axes,
        show=False,
    )
