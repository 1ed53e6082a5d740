"""What `decode` returns."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from foldwise import io
from foldwise.arguments import choose
from foldwise.summary import describe

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Figures = Any  # a float, or a DataArray with a "metric" axis if `metric` was a list
Exported: TypeAlias = str | xr.DataArray | None


@dataclass(frozen=True)
class Finding:
    """Something about an analysis that its reader should know."""

    code: str
    evidence: str
    remedy: str


class Result(ABC):
    """What a single decoding and a map have in common."""

    kind: ClassVar[str]
    _MAIN_ARRAY: ClassVar[str]  # what the `to_...` methods convert by default

    def __init__(
        self, arrays: dict[str, xr.DataArray], findings: list[Finding], settings: dict[str, Any]
    ) -> None:
        self.arrays = {name: array.rename(name) for name, array in arrays.items()}
        self.findings = findings
        self.settings = settings
        self.chance: Figures = self._figure("chance")
        self.null = self.arrays.get("null")
        self.decision_values = self.arrays.get("decision_values")
        self.weights = self.arrays.get("weights")
        self.patterns = self.arrays.get("patterns")
        self.n_samples: int = settings["n_samples"]
        self.n_dropped: int = settings["n_dropped"]
        self.n_features: int = settings["n_features"]
        self.classes: list[Any] | None = settings["classes"]
        self.positive_class = self.classes[1] if self.classes and len(self.classes) == 2 else None

    def _figure(self, name: str) -> Figures:
        array = self.arrays[name]
        return array if array.ndim else float(array)

    @property
    def folds(self) -> list[tuple[NDArray[np.intp], NDArray[np.intp]]]:
        """The (train, test) row numbers of each fold, as `cv=` takes them."""
        roles = self.arrays["fold_roles"].to_numpy()
        return [(np.flatnonzero(role == 1), np.flatnonzero(role == 2)) for role in roles]

    @abstractmethod
    def figures(self) -> dict[str, dict[str, Any]]:
        """The score, chance, p-value and more under each metric's name."""

    def summary(self) -> dict[str, Any]:
        """The first metric's figures, then all metrics, findings and settings, ready for JSON."""
        metrics = {
            metric: {field: _for_json(value) for field, value in own.items()}
            for metric, own in self.figures().items()
        }
        first = self.settings["metrics"][0]
        return {
            "metric": first,
            **metrics[first],
            "n_samples": self.n_samples,
            "n_dropped": self.n_dropped,
            "n_features": self.n_features,
            "positive_class": self.positive_class,
            "findings": [asdict(finding) for finding in self.findings],
            "metrics": metrics,
            "settings": self.settings,
        }

    def save(self, path: str | PathLike[str]) -> None:
        """Write a netCDF file, which `foldwise.load` reads."""
        from foldwise.storage import save

        save(self, path)

    def to_image(self, what: Exported = None) -> Any:
        """A NIfTI image with the input's geometry.

        `what` is an attribute's name, or an array made from one. By default it is a map's scores,
        or a single decoding's patterns. The regions of an atlas are painted with their values.
        """
        return io.to_image(self._exported(what))

    def to_gifti(self, what: Exported = None, *, part: str | None = None) -> Any:
        """As `to_image`, for surface data. Of two hemispheres, `part` is "left" or "right"."""
        return io.to_gifti(self._exported(what), part)

    def to_surface_image(self, what: Exported = None, *, mesh: Any) -> Any:
        """As `to_image`, for data from a nilearn SurfaceImage. Any `mesh` of theirs will do."""
        return io.to_surface_image(self._exported(what), mesh)

    def to_evoked(self, what: Exported = None) -> Any:
        """As `to_image`, but an `mne.Evoked` with the epochs' sensors."""
        return io.to_evoked(self._exported(what))

    def _exported(self, what: Exported) -> xr.DataArray:
        if not isinstance(what, xr.DataArray):
            what = choose("what", self._MAIN_ARRAY if what is None else what, self.arrays)
        return self._placed(what)

    def _placed(self, array: xr.DataArray) -> xr.DataArray:
        """The array on the input's own axes."""
        return array


def _for_json(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value


class DecodingResult(Result):
    """The scores, predictions and weights of one decoding. Print it for a summary.

    Attributes
    ----------
    score, chance, null_mean : float
        The held-out score; that of a guess, or of the training mean; the mean of the null.
    p_value, p_worse : float
        How often the null does as well or better, and as badly or worse. NaN without a null.
    null : DataArray (permutation)
    fold_scores : DataArray (fold)
        If `metric` was a list, all of the above have a leading "metric" axis.
    target_scores : DataArray (target)
        In regression.
    predictions : DataArray (sample[, target])
        For the rows that were held out, in their original order and with their labels. A row that
        was held out several times gets the prediction of its mean output.
    decision_values : DataArray (sample[, class])
        For two classes, positive for `positive_class`.
    confusion : DataArray (true, predicted)
        Counts, summed over the folds. A tie is shared.
    weights, patterns : DataArray in the shape of one sample, after any axis of outputs
        Of a linear model fitted to all training rows, in the input's units. Only patterns show
        where the signal is (Haufe et al. 2014).
    tuned : DataArray (fold)
        The setting that each fold chose.
    findings : list of Finding
    settings : dict
        What was done, including all that was decided automatically.

    An attribute that does not apply is None.
    """

    kind = "decoding"
    _MAIN_ARRAY = "patterns"

    def __init__(
        self, arrays: dict[str, xr.DataArray], findings: list[Finding], settings: dict[str, Any]
    ) -> None:
        super().__init__(arrays, findings, settings)
        self.score: Figures = self._figure("score")
        self.null_mean: Figures = self._figure("null_mean")
        self.p_value: Figures = self._figure("p_value")
        self.p_worse: Figures = self._figure("p_worse")
        self.fold_scores = self.arrays["fold_scores"]
        self.target_scores = self.arrays.get("target_scores")
        self.predictions = self.arrays["predictions"]
        self.confusion = self.arrays.get("confusion")
        self.tuned = self.arrays.get("tuned")

    def figures(self) -> dict[str, dict[str, float]]:
        """The score, chance, null mean and p-values under each metric's name."""
        fields = ("score", "chance", "null_mean", "p_value", "p_worse")
        return {
            metric: {field: float(self.arrays[field].to_numpy().flat[k]) for field in fields}
            for k, metric in enumerate(self.settings["metrics"])
        }

    def __repr__(self) -> str:
        return describe(self)

    def plot(self) -> Figure:
        """Draw the score in its null, the folds' scores, and any confusion matrix."""
        from matplotlib import pyplot

        from foldwise.plot import draw_result

        return draw_result(self, pyplot.figure())

    def report(self, path: str | PathLike[str]) -> None:
        """Write a page that needs no other file."""
        from foldwise.report import write_report

        write_report(self, path)
