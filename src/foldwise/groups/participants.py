"""Each participant's scores, from a result, a saved result or a row of an array."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from foldwise.comparison.result import ComparisonResult
from foldwise.decoding.result import Decoded
from foldwise.errors import InputError
from foldwise.layout import Layout, layout_of
from foldwise.provenance.paths import shareable
from foldwise.results.base import Result
from foldwise.results.storage import load

Values = NDArray[np.float64]

_GEOMETRY = ("regions", "mesh_points", "mesh_triangles")


@dataclass(frozen=True, eq=False)
class Participant:
    """The arrays end in an axis of the cells at `places`. A single score is one cell."""

    name: str
    layout: Layout  # without a mask
    places: NDArray[np.intp]
    metric: str | None
    chance: float
    score: Values
    p_value: Values | None = None
    p_corrected: Values | None = None
    null: Values | None = None
    links: NDArray[Any] | None = None
    geometry: Mapping[str, xr.DataArray] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    identity: object = None  # equal for the same result given twice


def gathered(given: Any) -> Any:
    """Results as a list or a dict, whatever they came in."""
    if isinstance(given, Result | str | PathLike):
        raise InputError("A group needs a list of results or paths, one for each participant.")
    if isinstance(given, Mapping):
        return dict(given) if holds_results(list(given.values())) else pd.Series(given)
    array = np.asarray(given) if hasattr(given, "__array__") else None
    is_array = array is not None and (array.ndim != 1 or array.dtype.kind not in "OU")
    return list(given) if np.iterable(given) and not is_array else given


def holds_results(given: Any) -> bool:
    if isinstance(given, list):
        return any(
            hasattr(entry, "settings") or isinstance(entry, str | PathLike) for entry in given
        )
    return isinstance(given, dict)


def from_results(results: Any, metric: str | None, *, keep_null: bool) -> list[Participant]:
    """Files are read one at a time, and only what the test needs is kept."""
    participants: list[Participant] = []
    named = results.items() if isinstance(results, Mapping) else ((None, r) for r in results)
    for number, (key, entry) in enumerate(named, start=1):
        is_path = isinstance(entry, str | PathLike)
        name = shareable(str(key if key is not None else entry if is_path else number))
        result = load(entry) if is_path else entry
        if isinstance(result, ComparisonResult):
            if keep_null:
                raise InputError("Comparisons keep no null. For their prevalence, use 'bayesian'.")
            metric = "unique" if metric is None else metric
            participants.append(_from_comparison(result, name, metric))
            continue
        if not isinstance(result, Decoded):
            raise InputError(
                f"Participant {name} is a {type(result).__name__}. Give what decode or compare "
                "returned, or the path where it was saved."
            )
        metric = result.settings["metrics"][0] if metric is None else metric
        if metric not in result.settings["metrics"]:
            raise InputError(
                f"Participant {name} was scored by {', '.join(result.settings['metrics'])}, not by "
                f"{metric}. Decode all with one metric, or pick one that all have with metric=."
            )
        identity = _digest(result) or (name if is_path else id(result))
        participants.append(_from_result(result, name, metric, identity, keep_null))
    return participants


def _from_result(
    result: Decoded, name: str, metric: str, identity: object, keep_null: bool
) -> Participant:
    arrays = result.arrays
    cells = arrays.get("cells", xr.DataArray(True))
    places = np.flatnonzero(cells.to_numpy())

    def values(array: str, *shape: int) -> Values:
        own = arrays[array]
        own = own.sel(metric=metric) if "metric" in own.dims else own
        return np.asarray(own, float).reshape(shape)

    has_null = bool(result.settings["n_permutations"])
    return Participant(
        name=name,
        layout=_layout_of(cells),
        places=places,
        metric=metric,
        chance=float(values("chance")),
        score=values("score", -1),
        p_value=values("p_value", -1) if has_null else None,
        p_corrected=values("p_corrected", -1) if has_null and "cells" in arrays else None,
        null=values("null", -1, len(places))
        if keep_null and has_null and "null" in arrays
        else None,
        links=arrays["links"].to_numpy() if "links" in arrays else None,
        geometry={name: arrays[name] for name in _GEOMETRY if name in arrays},
        settings=result.settings,
        identity=identity,
    )


def _from_comparison(result: ComparisonResult, name: str, metric: str) -> Participant:
    # Information is above 0 even in noise, so only values without that bias can be tested.
    effect = result.figure(metric, "debiased")
    if effect is None:
        raise InputError(f"Participant {name} was compared with n_blocks=0. Leave that option out.")
    effect = result.spread(effect)
    effect = effect.squeeze(drop=True) if effect.size == 1 else effect
    effect = effect.squeeze("pair", drop=True) if effect.sizes.get("pair") == 1 else effect
    places = np.flatnonzero(effect.notnull().to_numpy())

    def values(table: str) -> Values | None:
        own = result.figure(metric, table)
        return None if own is None else result.spread(own).to_numpy().ravel()[places]

    return Participant(
        name=name,
        layout=_layout_of(effect),
        places=places,
        metric=metric,
        chance=0.0,
        score=effect.to_numpy().ravel()[places],
        p_value=values("p_value"),
        # Those of several pairs are not corrected for each other.
        p_corrected=values("p_corrected") if effect.dims == result.cells.dims != () else None,
        settings=result.settings,
        identity=hashlib.blake2b(result.arrays["correlation"].to_numpy().tobytes()).digest(),
    )


def _digest(result: Decoded) -> bytes | None:
    """None for perfect scores throughout, which two participants could well share."""
    if (result.arrays["score"].to_numpy() == 1).all():
        return None
    digest = hashlib.blake2b()
    for name in ("score", "fold_scores", "decision_values"):
        if name in result.arrays:
            digest.update(np.ascontiguousarray(result.arrays[name], float).data)
    return digest.digest()


def _layout_of(array: xr.DataArray) -> Layout:
    if "participant" in array.dims:
        raise InputError('The axis "participant" must come first. Transpose the scores.')
    return layout_of(array)


def from_array(
    scores: Any, metric: str | None, *, chance: Any, null: Any, p_values: Any
) -> list[Participant]:
    values = _numbers("results", scores)
    if values.ndim == 0 or values.size == 0:
        raise InputError("results must be a list of results, or scores with participants first.")
    n, shape = len(values), values.shape[1:]
    array = xr.DataArray(
        scores if isinstance(scores, xr.DataArray | pd.DataFrame | pd.Series) else values
    )
    first = array.dims[0]
    names = array[first].to_numpy() if first in array.coords else np.arange(n) + 1
    chances = _numbers("chance", np.nan if chance is None else chance)
    if chances.shape not in ((), (n,)):
        raise InputError(f"chance must be one number, or one for each of the {n} participants.")
    if p_values is not None:
        p_values = _numbers("p_values", p_values)
        if p_values.shape != values.shape:
            raise InputError(
                f"p_values must have the scores' shape, {values.shape}, not {p_values.shape}."
            )
    if null is not None:
        null = [_numbers("null", own) for own in null] if np.iterable(null) else []
        if len(null) != n or any(not own.ndim or own.shape[1:] != shape for own in null):
            axes = ", ".join(map(str, (n, "permutations", *shape)))
            raise InputError(f"null must have the shape ({axes}), without the observed scores.")
    layout, places = _layout_of(array[0]), np.arange(values[0].size)
    rows = scores if isinstance(scores, list) else values
    return [
        Participant(
            name=shareable(str(names[k])),
            layout=_layout_of(rows[k]) if isinstance(rows[k], xr.DataArray) else layout,
            places=places,
            metric=metric,
            chance=float(np.broadcast_to(chances, n)[k]),
            score=values[k].ravel(),
            p_value=None if p_values is None else p_values[k].ravel(),
            null=None if null is None else null[k].reshape(-1, len(places)),
            identity=object(),
        )
        for k in range(n)
    ]


def _numbers(name: str, given: Any) -> Values:
    try:
        values = np.asarray(given, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be numbers of one shape: {error}") from error
    if isinstance(given, np.ma.MaskedArray):
        values = np.where(given.mask, np.nan, values)
    if np.isinf(values).any():
        raise InputError(f"{name} holds infinity. Mark what is undefined with NaN.")
    return values
