"""Partial information decompositions, and commonality analysis beside them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from foldwise import _core
from foldwise.arguments import as_list, whole_number
from foldwise.errors import InputError
from foldwise.info.variables import Axes, as_numbers, estimate, read_options, read_variables

ATOMS = ("redundancy", "unique_1", "unique_2", "synergy")
_MOST_SPACES = 16


def pid(
    *variables: Any,
    measure: str = "iccs",
    copula: bool = True,
    ties: str = "average",
    n_bins: int | None = None,
    n_points: int | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> xr.DataArray:
    """Decompose from samples: `pid(x1, x2, target)` or `pid(x1, x2, x3, target)`.

    Variables are as in `mi`. Continuous ones go to `pid_gaussian`, and discrete ones to
    `pid_discrete`. Continuous sources with a discrete target go to `pid_mixture`, with a Gaussian
    for each class. `n_bins` instead cuts all continuous variables into bins of equal counts. No
    bias is corrected.
    """
    names = [f"source {k + 1}" for k in range(len(variables) - 1)]
    atoms = _atom_names(len(names))
    read, axes = read_variables(dict(zip([*names, "the target"], variables, strict=True)))
    options = read_options(measure=measure, ties=ties, n_points=n_points, random_state=random_state)
    options.copula = bool(copula)
    options.n_bins = 0 if n_bins is None else whole_number("n_bins", n_bins)
    return _label(estimate(_core.sample_pid, read, options, n_jobs=n_jobs), axes, atoms)


def pid_gaussian(
    cov: Any,
    *,
    sizes: Sequence[int] | None = None,
    measure: str = "iccs",
    n_points: int | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> xr.DataArray:
    """Decompose what two or three Gaussian sources say about a Gaussian target, in bits.

    Parameters
    ----------
    cov : array (..., d, d)
        Covariances or correlations of the sources and then the target.
    sizes : list of int, optional
        The components of each source and of the target. By default each has one.
    measure : "iccs", "iccs-2019", "iccs-independent", "mmi" or "idep"
        Common change in surprisal; the same with the sign rule used until September 2019; the same
        as if the sources were independent given the target; minimum mutual information; dependency
        constraints. "iccs-independent" and "idep" take two sources.
    n_points, random_state
        Iccs of two scalar sources and a scalar target is deterministic, and within 1e-4 bit.
        Otherwise it is integrated over this many quasi-random points, by default 2¹⁷, or 2¹⁹
        for each class of a discrete target.

    Returns
    -------
    DataArray (..., atom)
        Redundancy, both unique atoms and synergy; or the 18 atoms of three sources. Those of Iccs
        can be negative. After an integration, the coordinate `standard_error` gives its error.
    """
    flat, size, axes = _read_covariances(cov)
    blocks = [1] * size if sizes is None else _read_sizes(sizes)
    if sizes is None and size not in (3, 4):
        raise InputError(
            f"cov has {size} variables. Say how they form sources, as sizes=(2, 2, 1)."
        )
    atoms = _atom_names(len(blocks) - 1)
    options = read_options(measure=measure, n_points=n_points, random_state=random_state)
    estimates = estimate(_core.gaussian_pids, flat, size, blocks, options, n_jobs=n_jobs)
    return _label(estimates, axes, atoms)


def pid_discrete(
    pmf: Any, *, measure: str = "iccs", n_sources: int | None = None, n_jobs: int | None = None
) -> xr.DataArray:
    """Decompose a table of probabilities or counts, with an axis for each source and the target.

    `measure` is "iccs", "imin" or "mmi". With `n_sources`, any axes before those are a batch.
    The result is as in `pid_gaussian`.
    """
    table = as_numbers("pmf", pmf)
    count = table.ndim - 1 if n_sources is None else whole_number("n_sources", n_sources)
    atoms = _atom_names(count)
    if count >= table.ndim:
        raise InputError(f"{count} sources and a target need {count + 1} axes, not {table.ndim}.")
    batch, shape = table.shape[: -count - 1], table.shape[-count - 1 :]
    flat = table.reshape(-1, int(np.prod(shape)))
    options = read_options(measure=measure)
    estimates = estimate(_core.discrete_pids, flat, shape, options, n_jobs=n_jobs)
    return _label(estimates, Axes.of(pmf, batch, 0), atoms)


def pid_mixture(
    weights: Any,
    means: Any,
    covs: Any,
    *,
    sizes: Sequence[int] | None = None,
    measure: str = "iccs",
    n_points: int | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> xr.DataArray:
    """Decompose what sources that are Gaussian within each class say about the class.

    `weights` is (classes,), `means` (classes, d), and `covs` (classes, d, d) or one (d, d) for all.
    `sizes` gives each source's components. `measure` is "iccs", "iccs-2019", "imin" or "mmi". The
    rest is as in `pid_gaussian`.
    """
    shares, centers = as_numbers("weights", weights), as_numbers("means", means)
    if shares.ndim != 1 or centers.ndim != 2:
        raise InputError("weights must have the shape (classes,), and means (classes, variables).")
    flat, size, _ = _read_covariances(covs)
    blocks = [1] * size if sizes is None else _read_sizes(sizes)
    atoms = _atom_names(len(blocks))
    options = read_options(measure=measure, n_points=n_points, random_state=random_state)
    mixture = (shares, centers, list(flat.reshape(-1, size, size)))
    estimates = estimate(_core.mixture_pid, *mixture, blocks, options, n_jobs=n_jobs)
    return _label(estimates, Axes((), {}), atoms)


def commonality(cov: Any) -> xr.DataArray:
    """Partition the R² of the last variable on the others (Seibold and McPhee 1979).

    `cov` is (..., d, d). The result ends in an axis "part", on which "1" is the share of variance
    that only the first predictor explains, and "1&2" what exactly those two have in common. Shared
    parts are negative under suppression.
    """
    flat, size, axes = _read_covariances(cov)
    table = estimate(_core.r_squared_of_sets, flat, size, n_jobs=1).values
    return _partition(table, [str(k + 1) for k in range(size - 1)], axes)


def partition_variance(r2: Mapping[str, Any]) -> xr.DataArray:
    """Partition as `commonality` does, from the R² of models fitted to each set of spaces.

    `r2` maps names such as "a", "b" and "a+b" to numbers, or to arrays of one shape.
    """
    if not isinstance(r2, Mapping) or not r2:
        raise InputError('r2 must be a dict such as {"a": 0.2, "b": 0.1, "a+b": 0.25}.')
    by_set = {frozenset(str(name).split("+")): own for name, own in r2.items()}
    spaces = list(dict.fromkeys(space for name in r2 for space in str(name).split("+")))
    if len(spaces) > _MOST_SPACES:
        raise InputError(f"At most {_MOST_SPACES} spaces can be partitioned, not {len(spaces)}.")
    columns = []
    for members in _sets_of(spaces):
        if frozenset(members) not in by_set:
            raise InputError(f'r2 needs every set of spaces, and lacks "{"+".join(members)}".')
        columns.append(as_numbers("r2", by_set[frozenset(members)]))
    if len({own.shape for own in columns}) > 1:
        raise InputError("All values of r2 must have one shape.")
    table = np.stack(columns, axis=-1).reshape(-1, len(columns))
    return _partition(table, spaces, Axes.of(next(iter(r2.values())), columns[0].shape, 0))


def _sets_of(names: list[str]) -> list[list[str]]:
    numbers = range(1, 2 ** len(names))
    return [[name for bit, name in enumerate(names) if k >> bit & 1] for k in numbers]


def _partition(table: NDArray[np.float64], names: list[str], axes: Axes) -> xr.DataArray:
    parts = estimate(_core.partition_variance, table, n_jobs=1).values
    labeled: xr.DataArray = axes.label(parts, {"part": ["&".join(s) for s in _sets_of(names)]})
    return labeled


def _read_covariances(cov: Any) -> tuple[NDArray[np.float64], int, Axes]:
    array = as_numbers("cov", cov)
    if array.ndim < 2 or array.shape[-1] != array.shape[-2]:
        raise InputError(f"cov must end in two axes of one length, but has shape {array.shape}.")
    size = array.shape[-1]
    return array.reshape(-1, size * size), size, Axes.of(cov, array.shape[:-2], 0)


def _read_sizes(sizes: Any) -> list[int]:
    return [whole_number("sizes", size) for size in as_list(sizes)]


def _atom_names(n_sources: int) -> Sequence[str]:
    return ATOMS if n_sources == 2 else list(_core.node_names(n_sources))


def _label(estimates: Any, axes: Axes, names: Sequence[str]) -> xr.DataArray:
    atoms: xr.DataArray = axes.label(estimates.values, {"atom": list(names)})
    if estimates.standard_errors.any():
        errors = np.array(estimates.standard_errors).reshape(atoms.shape)
        atoms = atoms.assign_coords(standard_error=(atoms.dims, errors))
    return atoms
