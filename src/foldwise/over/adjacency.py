"""Which sensors, vertices or neighbourhoods are next to one another."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foldwise import _core
from foldwise.errors import InputError

_N_TOUCHING = 4
_SITE_SIZE = 0.005  # of the array's extent, so about a millimetre on a head


def read_adjacency(adjacency: Any, labels: pd.Index) -> Any:
    """The lists of a square matrix, or of MNE's (matrix, names). Each also holds its own row."""
    from scipy import sparse

    named = isinstance(adjacency, tuple) and len(adjacency) == 2 and np.ndim(adjacency[0]) == 2
    given, names = adjacency if named else (adjacency, labels)
    try:
        matrix = sparse.csr_array(given if sparse.issparse(given) else np.asarray(given)) != 0
    except (TypeError, ValueError) as error:
        raise InputError(f"adjacency must be a square matrix: {error}") from error
    if matrix.shape != (len(names), len(names)):
        raise InputError(
            f"adjacency has shape {matrix.shape}, but needs {len(names)} rows and columns. If it "
            "includes channels that are left out, such as bad ones, give (matrix, names)."
        )
    if named and not isinstance(labels, pd.RangeIndex):
        matrix = matrix[(rows := _find_names(labels, names))][:, rows]
    elif len(names) != len(labels):
        raise InputError(f"adjacency has {len(names)} names, but the data have {len(labels)}.")
    matrix = sparse.csr_array(matrix + sparse.identity(len(labels), bool))
    matrix.sort_indices()
    return _core.FeatureLists(matrix.indptr, matrix.indices)


def links_of(lists: Any) -> NDArray[np.int64]:
    """The pairs (k, j) with k < j, of which either is in the other's list."""
    count = len(lists.starts) - 1
    owners, others = np.repeat(np.arange(count), np.diff(lists.starts)), lists.features
    return distinct_links(owners, others, count)


def distinct_links(first: NDArray[Any], second: NDArray[Any], count: int) -> NDArray[np.int64]:
    codes = np.minimum(first, second).astype(np.int64) * count + np.maximum(first, second)
    codes = np.sort(codes[first != second])
    return np.column_stack(np.divmod(codes[np.diff(codes, prepend=-1) > 0], count))


def sensor_links(positions: NDArray[np.float64] | None) -> NDArray[np.int64] | None:
    """Link each site to the nearest few. MEG has several sensors at a site, which all touch."""
    if positions is None:
        return None
    site_size = _SITE_SIZE * np.ptp(positions, axis=0).max() or 1
    sites, site_of = np.unique((positions / site_size).round(), axis=0, return_inverse=True)
    nearest = _core.nearest_points(sites, min(_N_TOUCHING, len(sites) - 1))
    touch = np.zeros((len(sites), len(sites)), bool)
    np.put_along_axis(touch, np.reshape(nearest.features, (len(sites), -1)), True, axis=1)
    first, second = np.nonzero(touch[np.ix_(site_of.ravel(), site_of.ravel())])
    return distinct_links(first, second, len(positions))


def _find_names(labels: pd.Index, names: Any) -> list[int]:
    # MNE's templates write "MEG 0111" where recordings have "MEG0111", and the reverse.
    rows = {str(name).replace(" ", ""): row for row, name in enumerate(names)}
    for label in labels:
        if str(label).replace(" ", "") not in rows:
            raise InputError(f'adjacency has no row for "{label}". Add it, or leave it out of X.')
    return [rows[str(label).replace(" ", "")] for label in labels]
