"""The participants side by side, in the cells that all have."""

from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from foldwise import _core
from foldwise.comparison.result import FIGURES
from foldwise.design.options import NEGATED, read_metrics
from foldwise.errors import InputError
from foldwise.findings import Finding
from foldwise.groups.participants import Participant, Values
from foldwise.layout import storable
from foldwise.over.corrections import LINKED_AXES, SEPARATE_AXES, cell_edges
from foldwise.results.labels import CellLabeler

_SHOULD_AGREE = ("target", "classes", "model", "confounds", "over", "pairs", "measure")


class Cohort:
    """Checks that the participants are distinct and comparable."""

    def __init__(self, participants: list[Participant]) -> None:
        _check_comparable(participants)
        self.participants = participants
        self.metric = participants[0].metric
        whole = participants[0].layout
        counts = np.zeros(whole.n_features, np.intp)
        for own in participants:
            defined = own.places[~np.isnan(own.score)]
            if not len(defined):
                raise InputError(f"Participant {own.name} has no score. Leave that one out.")
            counts[defined] += 1
        common = counts == len(participants)
        if not common.any():
            raise InputError("No cell has a score in all participants. Use masks that overlap.")
        self.n_left_out = int(np.count_nonzero((counts > 0) & ~common))
        self.cells = whole.label(common)
        self.is_map = bool(whole.axes)
        self._places = np.flatnonzero(common)
        self._layout = replace(whole, mask=None if common.all() else common.reshape(whole.shape))

    def each(self, field: str, remedy: str = "") -> list[Values]:
        """One of the participants' arrays in the common cells, copied only if they have more."""
        arrays = []
        for own in self.participants:
            values = getattr(own, field)
            if values is None:
                raise InputError(f"Participant {own.name} has no {field}. {remedy}")
            if len(own.places) > len(self._places):
                values = values.take(np.searchsorted(own.places, self._places), axis=-1)
            arrays.append(np.ascontiguousarray(values))
        return arrays

    def scores(self, members: slice = slice(None)) -> Any:
        """The core's `GroupScores`."""
        metrics = read_metrics(None if self.metric in (NEGATED, *FIGURES) else self.metric)
        direction = _core.direction_of(*metrics.values()) if metrics else 1
        chance = np.array([own.chance for own in self.participants[members]])
        return _core.GroupScores(np.array(self.each("score")[members]), chance, direction)

    def edges(self, links: Any) -> NDArray[np.int64]:
        """Cells touch if they do in any participant's map."""
        known = [own.links for own in self.participants if own.links is not None]
        if links is None and known:
            links = np.unique(np.concatenate(known), axis=0)
        axes = {a: own for a, own in self._layout.axes.items() if a not in SEPARATE_AXES}
        unordered = [a for a in axes if a in LINKED_AXES or storable(axes[a]).dtype.kind == "U"]
        if len(unordered) > 1:
            raise InputError(
                f"Clusters and TFCE can follow links on one axis, not on {' and '.join(unordered)}."
            )
        linked = unordered or ([] if links is None else list(axes)[:1])
        return cell_edges(self._layout.sizes, self._layout.mask, links, linked)

    def label(self, values: Any, leading: dict[str, Any] | None = None) -> xr.DataArray:
        """As in a `MapResult`, a masked map keeps its cells on one axis."""
        return CellLabeler(self._layout)(np.array(values), leading or {})

    def findings(self) -> list[Finding]:
        found = []
        if self.n_left_out:
            evidence = (
                "Cells with a score in only some participants were left out: "
                f"{self.n_left_out} of {self.n_left_out + len(self._places)}."
            )
            remedy = "Use one mask for all, or leave out participants who cover little."
            found.append(Finding("cells-left-out", evidence, remedy))
        first = self.participants[0]
        for key in _SHOULD_AGREE:
            ours = first.settings.get(key)
            if other := next((p for p in self.participants if p.settings.get(key) != ours), None):
                evidence = (
                    f"Participant {first.name} has {key} {ours}, but participant {other.name} has "
                    f"{other.settings.get(key)}."
                )
                remedy = "Check that all results answer the same question."
                found.append(Finding("different-analyses", evidence, remedy))
        return found


def _check_comparable(participants: list[Participant]) -> None:
    first = participants[0]
    seen: dict[object, Participant] = {}
    for own in participants:
        if (earlier := seen.setdefault(own.identity, own)) is not own:
            raise InputError(
                f"Participants {earlier.name} and {own.name} are the same result. Give each once."
            )
        if own.layout is not first.layout and (reason := first.layout.mismatch(own.layout)):
            raise InputError(
                f"The maps of participants {first.name} and {own.name} do not match: {reason}. "
                "Bring the data to one grid, or to the same channels and times, before decoding."
            )
