"""What `compare` returns."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from foldwise import _core
from foldwise.arguments import as_list, choose
from foldwise.comparison import wording
from foldwise.errors import InputError
from foldwise.results.base import Drawing, Exported, Mapped, on_cells
from foldwise.results.words import Words

ROLES = ("model", "benchmark")
PARTS = ("common", "model", "benchmark")
# Single figures of a pair or a model: their array, and any role.
_SINGLE: dict[str, tuple[str, str | None]] = {
    "redundancy": ("redundancy", None),
    "unique": ("unique", "model"),
    "unique_benchmark": ("unique", "benchmark"),
    "synergy": ("synergy", None),
    "normalized_redundancy": ("normalized_redundancy", None),
    "mi_difference": ("mi_difference", None),
    "cmi": ("cmi", "model"),
    "cmi_benchmark": ("cmi", "benchmark"),
    "coinformation": ("coinformation", None),
    "partial_correlation": ("partial_correlation", "model"),
    "partial_correlation_benchmark": ("partial_correlation", "benchmark"),
    "similarity": ("similarity", None),
    "mi": ("mi", None),
    "correlation": ("correlation", None),
}
FIGURES = tuple(_SINGLE)
ATOMS = FIGURES[:4]


def _table(table: str) -> cached_property[Any]:
    def gather(result: ComparisonResult) -> xr.Dataset | None:
        found = {
            name.removeprefix(f"{table}_"): result.spread(array)
            for name, array in result.arrays.items()
            if name.startswith(f"{table}_")
        }
        return xr.Dataset(found) if found else None

    return cached_property(gather)


class ComparisonResult(Mapped):
    """What pairs of models predict of the same data, in bits. Print it for a summary.

    Every array ends in the axes of the targets. A pair is named "model vs benchmark", and the axis
    "role" has those two words. Estimates come from the folds' mean correlations.

    Attributes
    ----------
    redundancy, synergy : DataArray (pair, ...)
    unique : DataArray (pair, role, ...)
    atoms : DataArray (pair, atom, ...)
        The four together. They sum to `joint_mi`.
    normalized_redundancy : DataArray (pair, ...)
        As a share of the benchmark's information. NaN unless that model's correlation is above
        two standard errors.
    mi, correlation : DataArray (model, ...)
    cmi, partial_correlation : DataArray (pair, role, ...)
        Of each with the data, given the other.
    joint_mi, mi_difference, coinformation, similarity : DataArray (pair, ...)
        The last is the correlation of the two predictions.
    commonality : DataArray (pair, part, ...)
        The variance that is "common", or explained only by the "model" or the "benchmark".
    variance_partition, r2 : DataArray (pair, part, ...) and (model, ...)
        The same from the held-out R² of joint fits, for the pairs that have one.
    per_fold, standard_error, debiased : Dataset
        All of those in each fold, their jackknife errors, and their values less the jackknife's
        estimate of their bias.
    p_value, p_corrected : Dataset
        Of correlations, information and atoms. The correction is by the maximum over the targets.

    An attribute that does not apply is None.
    """

    kind = "comparison"
    exported = ("pairs", "redundancy", "unique", "synergy", "normalized_redundancy")
    _MAIN_ARRAY = "redundancy"

    redundancy = on_cells("redundancy")
    unique = on_cells("unique")
    synergy = on_cells("synergy")
    normalized_redundancy = on_cells("normalized_redundancy")
    mi = on_cells("mi")
    correlation = on_cells("correlation")
    cmi = on_cells("cmi")
    partial_correlation = on_cells("partial_correlation")
    joint_mi = on_cells("joint_mi")
    mi_difference = on_cells("mi_difference")
    coinformation = on_cells("coinformation")
    similarity = on_cells("similarity")
    commonality = on_cells("commonality")
    variance_partition = on_cells("variance_partition")
    r2 = on_cells("r2")
    per_fold = _table("per_fold")
    standard_error = _table("standard_error")
    debiased = _table("debiased")
    p_value = _table("p_value")
    p_corrected = _table("p_corrected")

    @property
    def atoms(self) -> xr.DataArray:
        atoms = xr.concat(list(map(self.figure, ATOMS)), pd.Index(ATOMS, name="atom"))
        return self.spread(atoms.transpose("pair", "atom", ...).rename("atoms"))

    def figure(self, name: str, table: str = "") -> Any:
        """One of `FIGURES`, from the estimates or such a table as "per_fold". None if absent."""
        array, role = choose("The figure", name, _SINGLE)
        found = self.arrays.get(f"{table}_{array}" if table else array)
        return found if found is None or role is None else found.sel(role=role, drop=True)

    def interval(self, name: str, level: float = 0.95) -> xr.DataArray:
        """The jackknife's confidence interval of an attribute, on a first axis "bound"."""
        if self.standard_error is None:
            raise InputError("This comparison has no standard errors. Leave out n_blocks=0.")
        if not 0 < level < 1:
            raise InputError(f"level must be between 0 and 1, not {level}.")
        error = choose("name", name, dict(self.standard_error))
        reach = _core.student_threshold((1 - level) / 2, self.settings["n_blocks"] - 1)
        signs = xr.DataArray([-1, 1], coords={"bound": ["low", "high"]})
        bounds: xr.DataArray = signs * reach * error + self.debiased[name]
        return bounds

    def select(self, pairs: str | list[str]) -> ComparisonResult:
        """The result for some of the pairs."""
        kept = {name: choose("pair", name, self.settings["pairs"]) for name in as_list(pairs)}
        arrays = {
            name: own.sel(pair=list(kept)) if "pair" in own.dims else own
            for name, own in self.arrays.items()
        }
        selected = ComparisonResult(arrays, self.findings, self.settings | {"pairs": kept})
        selected.provenance = self.provenance
        return selected

    def overall(self, name: str, table: str = "") -> Any:
        """`figure`, averaged over the targets that have it. Ratios take their median."""
        array = self.figure(name, table)
        if array is None:
            return None
        own = [axis for axis in array.dims if axis in ("fold", "pair", "model")]
        frame = pd.DataFrame(array.to_numpy().reshape(np.prod(array.shape[: len(own)]), -1).T)
        values = frame.median() if name == "normalized_redundancy" else frame.mean()
        coords = {axis: array[axis].to_numpy() for axis in own}
        return xr.DataArray(values.to_numpy().reshape(array.shape[: len(own)]), coords, own)

    @property
    def pairs(self) -> pd.DataFrame:
        """A row of `overall` figures for each pair; for one target, with errors and p-values."""
        names = [*ATOMS, "normalized_redundancy", "mi_difference", "coinformation", "similarity"]
        return self._frame(names)

    def _frame(self, names: list[str]) -> pd.DataFrame:
        tables = {"": ""}
        if self.settings["n_targets"] == 1:
            tables |= {"standard_error": "_se", "p_value": "_p"}
        columns = {n + end: self.overall(n, table) for n in names for table, end in tables.items()}
        return pd.DataFrame({n: own.to_series() for n, own in columns.items() if own is not None})

    def words(self) -> Words:
        return wording.describe(self.pairs, self._frame(["correlation", "mi"]), self.settings)

    def headline(self) -> dict[str, Any]:
        pairs, settings = self.pairs, self.settings
        first = pairs.iloc[0].to_dict()
        return {
            "metric": "redundancy",
            "score": first["redundancy"],
            "chance": 0.0,
            "p_value": first.get("redundancy_p"),
            "n_samples": settings["n_samples"],
            "n_dropped": settings["n_dropped"],
            "n_features": len(settings["models"]),
            "n_targets": settings["n_targets"],
            "pairs": pairs.to_dict("index"),
            "models": self._frame(["correlation", "mi"]).to_dict("index"),
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        over = ", over the targets" * (self.settings["n_targets"] > 1)
        pairs = wording.readable(self.pairs)
        return {
            f"Atoms in bits{over}": pairs.iloc[:, : len(ATOMS)],
            f"Other measures{over}": pairs.iloc[:, len(ATOMS) :],
            f"Models{over}": wording.readable(self._frame(["correlation", "mi"])),
        }

    def exports(self) -> dict[str, xr.DataArray | pd.DataFrame]:
        found = super().exports()
        if self.settings["n_targets"] > 1:
            found["pairs"] = self.pairs.add_prefix("overall_")
        return found

    def procedure(self) -> list[str]:
        from foldwise.methods.encoding import of_comparison

        return of_comparison(self.settings)

    def drawings(self) -> dict[str, Drawing]:
        from foldwise.plot.comparison import comparison_drawings

        return comparison_drawings(self)

    def _exported(self, what: Exported) -> xr.DataArray:
        array = super()._exported(what)
        return array.squeeze("pair", drop=True) if array.sizes.get("pair") == 1 else array
