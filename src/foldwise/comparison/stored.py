"""Predictions and RDMs from MATLAB and NumPy files."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from foldwise.io.arrays import Stored
from foldwise.io.files import is_data_path, is_path
from foldwise.io.orientation import is_unsure, orient


def take_variable(given: Any, paths: dict[str, str]) -> Any:
    """The variable that has another use than as a model."""
    if isinstance(given, str) and not is_data_path(given):
        return paths.pop(given, given)
    for name in [name for name, path in paths.items() if is_path(given) and path == str(given)]:
        del paths[name]
    return given


def with_samples_first(inputs: list[Any]) -> list[Any]:
    """Stored arrays with their samples first. Cells of RDMs are stacked, and others are trials."""
    plain = [own for own in inputs if isinstance(own, Stored) and not is_unsure(own)]
    counts = {sum(map(len, orient([own]))) for own in plain}
    counts |= {len(own) for own in inputs if isinstance(own, np.ndarray | pd.Series) and own.ndim}

    def convert(stored: Stored) -> Any:
        if stored.axes is None and all(is_symmetric(part) for part in stored.parts):
            return np.asarray(stored)
        parts = [own.reset_coords(drop=True) for own in orient([stored], counts)]
        array = parts[0] if len(parts) == 1 else xr.concat(parts, parts[0].dims[0])
        return array if stored.axes else array.to_numpy()

    return [convert(own) if isinstance(own, Stored) else own for own in inputs]


def is_symmetric(array: NDArray[Any]) -> bool:
    is_square = array.ndim > 1 and array.shape[-1] == array.shape[-2] and array.size > 0
    if not is_square or array.dtype.kind not in "biuf":
        return False
    stack = array.reshape(-1, *array.shape[-2:])
    probes = np.nan_to_num(stack[:: 1 + len(stack) // 64].astype(float))
    return bool(np.allclose(probes, probes.swapaxes(1, 2), 1e-4, 1e-6 * np.abs(probes).max()))
