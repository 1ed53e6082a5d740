"""Corrections for the many cells of a map: their options, which cells touch, and their results."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from foldwise import _core
from foldwise.arguments import choose
from foldwise.errors import InputError
from foldwise.memory import require_memory

_METHODS = {
    "max": _core.Correction.max_statistic,
    "cluster": _core.Correction.cluster_mass,
    "tfce": _core.Correction.tfce,
    "fdr": _core.Correction.fdr,
}
_BYTES_OF_EDGES = 48  # for a cell and an axis, while they are made
LINKED_AXES = ("channel", "vertex", "grayordinate", "parcel", "region", "neighborhood")
SEPARATE_AXES = ("pair", "model")  # whose entries never touch
# The result's name for each of the core's arrays over cells.
_ARRAYS = {
    **{name: name for name in ("p_value", "p_worse", "p_corrected", "cluster", "cluster_mass")},
    **{name: name for name in ("null_mean", "null_low", "null_high")},
    "tfce": "enhanced",
}


@dataclass(frozen=True)
class Cluster:
    """Correct by cluster mass: the summed distance from chance of cells that touch.

    Parameters
    ----------
    threshold : float, optional
        Cells that score better than this form clusters. By default it is the 95% quantile of the
        observed map pooled with the first null maps. In `group` it is a t value, by default that
        of one-sided p = 0.05.
    """

    threshold: float | None = None


@dataclass(frozen=True, kw_only=True)
class TFCE:
    """Correct by threshold-free cluster enhancement: ∫ extent(h)^E · h^H dh, with h from chance.

    Parameters
    ----------
    extent_power, height_power : float
        E and H.
    step : float, optional
        Sum over levels this far apart, as MNE does. By default the integral is exact.
    """

    extent_power: float = 0.5
    height_power: float = 2.0
    step: float | None = None


def read_correction(correction: str | Cluster | TFCE | None) -> Any:
    """The core's options for `correction=`."""
    options = _core.CorrectionOptions()
    if isinstance(correction, Cluster):
        options.method = _METHODS["cluster"]
        if correction.threshold is not None:
            options.threshold = _number("threshold", correction.threshold)
    elif isinstance(correction, TFCE):
        options.method = _METHODS["tfce"]
        options.tfce.extent_power = _number("extent_power", correction.extent_power)
        options.tfce.height_power = _number("height_power", correction.height_power)
        if correction.step is not None:
            options.tfce.step = _number("step", correction.step)
    elif correction is not None:
        options.method = choose("correction", correction, _METHODS, "fw.Cluster() or fw.TFCE()")
    _core.check_correction(options)
    return options


def _number(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise InputError(f"{name} must be a number, not {value!r}.")
    return float(value)


def needs_edges(options: Any) -> bool:
    return bool(_core.needs_edges(options.method))


def cell_edges(
    axes: Mapping[str, int],
    cells: NDArray[np.bool_] | None,
    links: NDArray[Any] | None,
    linked: Collection[str] = LINKED_AXES,
) -> NDArray[np.int64]:
    """The (n, 2) pairs of cells that are neighbours on one axis and in the same place on the rest.

    `cells` says which places are cells, numbered in C order; None is all. An axis that is
    `linked` takes its neighbours from `links`, pairs of positions on it. Any other is a chain.
    """
    n_cells = math.prod(axes.values())
    require_memory(
        _BYTES_OF_EDGES * len(axes) * n_cells,
        f"The links among {n_cells} cells",
        "Use fewer cells.",
    )
    present = np.ones(tuple(axes.values()), bool) if cells is None else np.asarray(cells)
    numbers = np.where(present, np.cumsum(present).reshape(present.shape) - 1, -1)
    edges = [np.empty((0, 2), np.int64)]
    for axis, (name, length) in enumerate(axes.items()):
        if name in SEPARATE_AXES:
            continue
        if name in linked:
            pairs = _checked_links(links, name, length)
        else:
            pairs = np.arange(length - 1)[:, None] + np.array([0, 1])
        first, second = (numbers.take(ends, axis).ravel() for ends in pairs.T)
        edges.append(np.column_stack([first, second])[(first >= 0) & (second >= 0)])
    return np.concatenate(edges).astype(np.int64, copy=False)


def _checked_links(links: NDArray[Any] | None, axis: str, length: int) -> NDArray[Any]:
    if links is None:
        raise InputError(
            f"Clusters and TFCE need to know the neighbours on the {axis} axis, and this map has "
            "none. Give their positions or links, or use correction='max' or 'fdr'."
        )
    try:
        pairs = np.asarray(links)
    except ValueError as error:
        raise InputError(f"links must be pairs of positions on the {axis} axis.") from error
    if pairs.size == 0:
        return np.empty((0, 2), np.int64)
    is_pairs = pairs.shape[1:] == (2,) and pairs.dtype.kind in "iu"
    if not is_pairs or pairs.min() < 0 or pairs.max() >= length:
        raise InputError(
            f"links must be (n, 2) positions on the {axis} axis, from 0 to {length - 1}."
        )
    return pairs


def inference_arrays(
    inference: Any, label: Callable[[NDArray[np.float64]], xr.DataArray]
) -> dict[str, xr.DataArray]:
    """The arrays that apply, each with a value for every cell. `label` gives them their axes."""
    values = {name: np.array(getattr(inference, field)) for name, field in _ARRAYS.items()}
    return {name: label(own) for name, own in values.items() if own.size}


def inference_settings(options: Any, inference: Any) -> dict[str, Any]:
    """The correction and all that it decided, ready for JSON."""
    name = next(name for name, method in _METHODS.items() if method == options.method)
    settings: dict[str, Any] = {"correction": name}
    if name == "cluster":
        threshold = inference.threshold
        settings["cluster_threshold"] = None if math.isnan(threshold) else threshold
    if name == "tfce":
        settings["tfce_extent_power"] = options.tfce.extent_power
        settings["tfce_height_power"] = options.tfce.height_power
        settings["tfce_step"] = options.tfce.step or None
    return settings
