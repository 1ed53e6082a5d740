"""What all kinds of result share: printing, plots, reports, files and images."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

import numpy as np
import pandas as pd
import xarray as xr

from foldwise import io
from foldwise.arguments import choose
from foldwise.findings import Finding
from foldwise.layout import spread_cells
from foldwise.results.words import Words, lay_out

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Exported: TypeAlias = str | xr.DataArray | None


@dataclass(frozen=True)
class Drawing:
    """`draw(figure, **options)` sizes and fills an empty figure."""

    caption: str
    draw: Callable[..., object]
    panels: tuple[Callable[[Figure], object], ...] = ()  # the same in parts, for a page to wrap


def show(drawings: dict[str, Drawing], what: str | None, **options: Any) -> Figure:
    """A new figure of the named drawing, or of the first."""
    from matplotlib import pyplot

    from foldwise.plot.style import drawn

    drawing = choose("what", next(iter(drawings), None) if what is None else what, drawings)
    figure = pyplot.figure()
    try:
        return drawn(drawing, figure, **options)
    except BaseException:
        pyplot.close(figure)
        raise


class Result(ABC):
    """A kind of result supplies `words`, `procedure`, `headline`, `drawings` and perhaps `tables`.

    It is then printed, plotted, reported and saved like the others, and a command writes its
    folder with `cli.output.run_into`. `DecodingResult` is the shortest example.
    """

    kind: ClassVar[str]  # its name in saved files, which storage.py lists
    exported: ClassVar[tuple[str, ...]] = ()  # arrays and tables that commands write as files
    _MAIN_ARRAY: ClassVar[str] = "score"  # what the `to_...` methods convert by default

    def __init__(
        self, arrays: dict[str, xr.DataArray], findings: list[Finding], settings: dict[str, Any]
    ) -> None:
        self.arrays = {name: array.rename(name) for name, array in arrays.items()}
        self.findings = findings
        self.settings = settings
        self.provenance: dict[str, Any] = {}  # see docs/results.md

    @abstractmethod
    def words(self) -> Words:
        """What the printed summary and the report say."""

    @abstractmethod
    def procedure(self) -> list[str]:
        """The sentences of `methods`."""

    @abstractmethod
    def headline(self) -> dict[str, Any]:
        """The figures of `summary`."""

    @abstractmethod
    def drawings(self) -> dict[str, Drawing]:
        """The report's figures under the names that `plot` takes, the main one first."""

    def tables(self) -> dict[str, pd.DataFrame]:
        """The report's tables under their headings."""
        return {}

    def exports(self) -> dict[str, xr.DataArray | pd.DataFrame]:
        """Those of `exported` that are arrays or tables with a value, on the input's own axes."""
        found = {name: getattr(self, name) for name in self.exported}
        return {
            name: self.placed(own) if isinstance(own, xr.DataArray) else own
            for name, own in found.items()
            if getattr(own, "ndim", 0) and np.any(pd.notna(own.to_numpy()))
        }

    def __repr__(self) -> str:
        return lay_out(self.words(), self.findings)

    def _repr_html_(self) -> str:
        from foldwise.report import notebook_view

        return notebook_view(self)

    def methods(self) -> str:
        """What this run did, as a paragraph for a paper, followed by the works that it cites."""
        from foldwise.methods import paragraph

        text, works = paragraph(self)
        references = "\n".join(f"{own.text} {own.link}".strip() for own in works)
        return f"{text}\n\n{references}".strip()

    def summary(self) -> dict[str, Any]:
        """The main figures, the findings and the settings, ready for JSON."""
        findings = [asdict(finding) for finding in self.findings]
        return {**_for_json(self.headline()), "findings": findings, "settings": self.settings}

    def plot(self, what: str | None = None, **options: Any) -> Figure:
        """Draw the main figure, or the one of `drawings()` that `what` names."""
        return show(self.drawings(), what, **options)

    def report(self, path: str | PathLike[str]) -> None:
        """Write a page that needs no other file."""
        from foldwise.report import write_report

        write_report(self, path)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a netCDF file, which `foldwise.load` reads."""
        from foldwise.results.storage import save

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
        return self.placed(what)

    def placed(self, array: xr.DataArray) -> xr.DataArray:
        """An array of this result on the input's own axes."""
        return array


class Mapped(Result):
    """A result with values in cells. With a mask, its `arrays` have those on one "cell" axis."""

    @property
    def cells(self) -> xr.DataArray:
        """Which places are cells."""
        return self.arrays["cells"]

    def spread(self, array: xr.DataArray) -> xr.DataArray:
        """Turn a "cell" axis into the axes of `cells`. An array without one stays as it is."""
        return spread_cells(array, self.cells)

    def placed(self, array: xr.DataArray) -> xr.DataArray:
        return self.spread(array)


def on_cells(name: str) -> cached_property[Any]:
    """An array of a `Mapped`, or None. It is spread on first use, as a volume is mostly empty."""
    return cached_property(
        lambda result: result.spread(result.arrays[name]) if name in result.arrays else None
    )


def _for_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _for_json(own) for key, own in value.items()}
    if isinstance(value, list):
        return [_for_json(own) for own in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
