"""What `decode` returns when it is given `over=`."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from foldwise.decoding import map_wording, wording
from foldwise.decoding.result import Decoded
from foldwise.io.exports import is_volume_map
from foldwise.layout import storable
from foldwise.results.base import Drawing, Exported, Mapped, on_cells
from foldwise.results.words import Words

_BY_FEATURE = ("weights", "patterns", "covariance_patterns")


def _column(name: str) -> tuple[bool, bool, str]:
    """Sorts the score first, then the p-values."""
    return name != "score", not name.startswith("p_"), name


class MapResult(Decoded, Mapped):
    """A decoding in each cell of a map. Print it for a summary.

    Arrays end in the map's axes, such as (time) or (x, y, z), and are NaN where there is no cell
    or nothing to decode. If `metric` was a list, those from `score` to `null` start with a
    "metric" axis.

    Attributes
    ----------
    score : DataArray
    chance : float
    p_value, p_worse : DataArray
        The two tails of each cell's own null, uncorrected. NaN without permutations.
    p_corrected : DataArray
        Corrected for all cells. With clusters, that of the cell's cluster, and 1 outside them.
    null_mean, null_low, null_high : DataArray
        The mean of each cell's null, and the band that holds 95% of it.
    cluster, cluster_mass, tfce : DataArray
        With that correction: the number (0 for none) and mass of each cell's cluster, or each
        cell's enhanced score.
    fold_scores : DataArray (fold, ...)
    null : DataArray (permutation, ...)
        With `keep_null=True`.
    tuned : DataArray (fold, ...)
        The setting that each fold chose in each neighbourhood.
    predictions, decision_values : DataArray (sample, ...)
    weights, patterns, covariance_patterns : DataArray, shaped as in a single decoding
        These five exist if no feature is in two neighbourhoods, and not time by time. Each
        feature has its value in the model of its own neighbourhood. To compare cells, use
        `covariance_patterns`: the features' covariance with their model's output, as in MNE.
        `patterns` are per unit of that output, and so are greatest where there is only noise.
    clusters, cell_table : DataFrame
    cells : DataArray of Booleans
        The places that are cells. In a masked map, `null`, `predictions` and `decision_values`
        have just those, on one "cell" axis; see `spread`.
    links : array (n, 2)
        The sensors, vertices, regions or neighbourhoods that touch.
    mesh : (coordinates, triangles)
        Of a surface.
    findings : list of Finding
    settings : dict

    An attribute that does not apply is None.
    """

    kind = "map"
    exported = (
        "score",
        "p_value",
        "p_corrected",
        "cluster",
        "covariance_patterns",
        "weights",
        "clusters",
        "cell_table",
    )

    score = on_cells("score")
    p_value = on_cells("p_value")
    p_worse = on_cells("p_worse")
    p_corrected = on_cells("p_corrected")
    null_mean = on_cells("null_mean")
    null_low = on_cells("null_low")
    null_high = on_cells("null_high")
    cluster = on_cells("cluster")
    cluster_mass = on_cells("cluster_mass")
    tfce = on_cells("tfce")
    fold_scores = on_cells("fold_scores")
    tuned = on_cells("tuned")

    @property
    def links(self) -> NDArray[np.int64] | None:
        return self.arrays["links"].to_numpy() if "links" in self.arrays else None

    @property
    def covariance_patterns(self) -> xr.DataArray | None:
        return self.arrays.get("covariance_patterns")

    @property
    def mesh(self) -> tuple[NDArray[np.float32], NDArray[np.int32]] | None:
        if "mesh_points" not in self.arrays:
            return None
        return self.arrays["mesh_points"].to_numpy(), self.arrays["mesh_triangles"].to_numpy()

    @cached_property
    def predictions(self) -> xr.DataArray | None:
        if "predicted_classes" not in self.arrays:
            return self.arrays.get("predictions")
        codes, labels = self.arrays["predicted_classes"], storable(self.classes)
        if codes.min() < 0:  # undefined, which picks the last label
            labels = np.array([*labels.tolist(), np.nan], object)
        return codes.copy(data=labels[codes.to_numpy()]).rename("predictions")

    @cached_property
    def clusters(self) -> pd.DataFrame | None:
        """A row for each cluster of the first metric: its cells, mass, p-value and peak."""
        if "cluster" not in self.arrays:
            return None
        rows = map_wording.clusters(self, 0)
        columns = ["cluster", "n_cells", "mass", "p_corrected", "score", *self.cells.dims]
        return pd.DataFrame(rows, columns=columns).set_index("cluster")

    @cached_property
    def cell_table(self) -> pd.DataFrame | None:
        """A row for each cell and metric, unless the cells are voxels or vertices."""
        if (
            is_volume_map(self.cells)
            or {"vertex", "grayordinate"} & set(self.cells.dims)
            or not self.cells.ndim
        ):
            return None
        axes = self.arrays["score"].dims
        columns = {
            name: self.spread(array).to_series()
            for name, array in sorted(self.arrays.items(), key=lambda entry: _column(entry[0]))
            if array.dims == axes
            and array.dtype.kind == "f"
            and name not in _BY_FEATURE
            and array.notnull().any()
        }
        return pd.DataFrame(columns) if columns else None

    def to_evoked(self, what: Exported = None) -> Any:
        """An `mne.Evoked`, by default of `covariance_patterns`, or without those of the scores."""
        return super().to_evoked(self.covariance_patterns if what is None else what)

    def placed(self, array: xr.DataArray) -> xr.DataArray:
        """As `spread`, and an atlas's regions are painted with their values."""
        if "region" not in array.dims or "regions" not in self.arrays:
            return self.spread(array)
        regions = self.arrays["regions"]
        whole = array.reindex(region=self.cells["region"]).drop_vars("region")
        painted: xr.DataArray = whole.isel(region=regions).where(regions >= 0)
        return painted.assign_attrs(regions.attrs)

    def figures(self) -> dict[str, dict[str, Any]]:
        """Under each metric's name: the peak, the least corrected p-value, and counts of cells."""
        return {
            metric: map_wording.figures(self, k)
            for k, metric in enumerate(self.settings["metrics"])
        }

    def words(self) -> Words:
        answers, methods = map_wording.answers(self), map_wording.methods(self)
        return Words(wording.title(self), map_wording.verdict(self), answers, methods)

    def procedure(self) -> list[str]:
        from foldwise.methods.decoding import of_map

        return of_map(self)

    def drawings(self) -> dict[str, Drawing]:
        from foldwise.plot.maps import map_drawings

        return map_drawings(self)

    def tables(self) -> dict[str, pd.DataFrame]:
        return map_wording.tables(self)
