"""What `audit` returns."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from foldwise.decoding import wording
from foldwise.decoding.result import DecodingResult
from foldwise.findings import Finding
from foldwise.results.base import Drawing, Result
from foldwise.results.words import Words, listed, number

CONTROLS = ["none", "confound-only", "whole-data", "counterbalanced", "foldwise"]
_OWN_ARRAYS = {
    "design", "targets", "correlations", "controls", "kept", "controlled",
    "output_control", "confounder_tests",
}  # fmt: skip


class AuditResult(Result):
    """What is wrong with a decoding, if anything. Print it for a summary.

    Attributes
    ----------
    findings : list of Finding
        Each has a `code`, the `evidence` and a `remedy`.
    faults : list of Finding
        Those that do not merely say what was done.
    unchecked : list of (code, reason)
        The checks that could not be made.
    decoding : DecodingResult
        The analysis itself. None without data.
    design : DataFrame
        Each row's "position" in its run, and the "previous" row's target or class number.
    controls : DataArray (control)
        The score with no control ("none"), of the confounds alone ("confound-only"), after
        regression on all rows ("whole-data", which is biased), of the "counterbalanced" rows, and
        after regression in each fold ("foldwise"). They are of the declared confounds and of any
        that were found; this and the rest are None if there are neither.
    kept : array
        The numbers of the rows that counterbalancing keeps.
    output_control, confounder_tests : DataArray
        Of the predictions without control: see `check_predictions`.
    """

    kind = "audit"
    exported = ("control_table",)

    def __init__(
        self, arrays: dict[str, xr.DataArray], findings: list[Finding], settings: dict[str, Any]
    ) -> None:
        super().__init__(arrays, findings, settings)
        others = {name: own for name, own in arrays.items() if name not in _OWN_ARRAYS}
        self._decoded = DecodingResult(others, findings, settings)  # of noise, without data
        self._decoded.provenance = self.provenance
        self.decoding = self._decoded if settings["has_data"] else None
        self.faults = [own for own in findings if own.is_fault]
        self.unchecked: list[tuple[str, str]] = [(code, why) for code, why in settings["unchecked"]]
        self.controls = self.arrays.get("controls")
        self.output_control = self.arrays.get("output_control")
        self.confounder_tests = self.arrays.get("confounder_tests")

    @property
    def design(self) -> pd.DataFrame:
        design = self.arrays["design"]
        return pd.DataFrame(design.to_numpy(), columns=design["variable"].to_numpy())

    @property
    def kept(self) -> NDArray[np.intp] | None:
        return np.flatnonzero(self.arrays["kept"]) if "kept" in self.arrays else None

    @property
    def control_table(self) -> pd.DataFrame | None:
        """`controls`, with the number of samples and a note on each."""
        if self.controls is None or self.kept is None:
            return None
        notes = {
            "none": "includes what the confounds give",
            "confound-only": "what the confounds alone give",
            "whole-data": "biased: falls below chance on noise",
            "counterbalanced": "optimistic: the hard cases tend to leave",
            "foldwise": "the one to report",
        }
        sizes = [
            len(self.kept) if name == "counterbalanced" else self.settings["n_samples"]
            for name in CONTROLS
        ]
        columns = {
            "score": self.controls.to_numpy(),
            "n_samples": sizes,
            "note": [notes[name] for name in CONTROLS],
        }
        return pd.DataFrame(columns, pd.Index(CONTROLS, name="control"))

    def words(self) -> Words:
        faults = ". ".join(dict.fromkeys(own.title for own in self.faults))
        verdict = faults or "No fault was found by the checks that could be made"
        answers = []
        methods = wording.methods(self._decoded)
        if self.decoding is None:
            del methods["Features"]
            own = next(iter(self._decoded.figures().values()))
            mean, chance = number(own["null_mean"]), number(own["chance"])
            answers.append(f"Noise scores {mean} on average, where chance is {chance}")
        else:
            answers += wording.answers(self.decoding)
        methods |= self._control_words()
        reasons: dict[str, list[str]] = {}
        for code, reason in self.unchecked:
            reasons.setdefault(reason, []).append(code)
        if reasons:
            each = (f"{why.removesuffix('.')} ({', '.join(own)})." for why, own in reasons.items())
            methods["Unchecked"] = " ".join(each)
        subject = wording.title(self._decoded).removeprefix("Decoding ")
        what = "decoding" if self.settings["has_data"] else "a design for decoding"
        return Words(f"Audit of {what} {subject}", verdict, answers, methods)

    def _control_words(self) -> dict[str, str]:
        if self.controls is None or self.kept is None:
            return {}
        marks = {"whole-data": " (biased)", "counterbalanced": f" ({len(self.kept)} samples kept)"}
        scores = [
            f"{name} {number(score)}{marks.get(name, '')}"
            for name, score in zip(CONTROLS, self.controls.to_numpy(), strict=True)
            if not math.isnan(score)
        ]
        names = listed(self.arrays["controlled"]["confound"].to_numpy().tolist())
        return {"Controls": f"for {names}: {'; '.join(scores)}"}

    def headline(self) -> dict[str, Any]:
        figures = self._decoded.headline()
        if self.decoding is None:
            figures |= {
                "score": None,
                "p_value": None,
                "p_worse": None,
                "n_features": None,
                "metrics": None,
            }
        figures["unchecked"] = [{"code": code, "reason": why} for code, why in self.unchecked]
        if self.controls is not None:
            figures["controls"] = self.controls.to_series().to_dict()
        return figures

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {"Controls of the confounds": self.control_table}
        if self.output_control is not None and self.confounder_tests is not None:
            tables["Shares of the target, without control (Dinga et al. 2020)"] = (
                self.output_control.to_dataframe("value").rename(lambda n: n.replace("_", " "))
            )
            tables["Confounder tests, without control (Spisak 2022)"] = pd.DataFrame(
                self.confounder_tests.to_pandas()
            )
        return {heading: own for heading, own in tables.items() if own is not None}

    def procedure(self) -> list[str]:
        from foldwise.methods.decoding import of_audit

        return of_audit(self)

    def drawings(self) -> dict[str, Drawing]:
        from foldwise.plot import audit

        drawings = {} if self.decoding is None else self.decoding.drawings()
        drawings.pop("patterns", None)
        if self.decoding is not None and self.controls is not None:
            caption = "The score under each way to control the confounds."
            drawings["controls"] = Drawing(caption, partial(audit.draw_controls, self))
        caption = "Which rows each fold tests, above the target and the confounds of those rows."
        drawings["folds"] = Drawing(caption, partial(audit.draw_folds, self))
        if self.decoding is not None:
            caption = (
                "Each feature's correlation with the target. A spread wider than chance shows an "
                "effect or a confound. A narrower one shows that a confound was removed beforehand."
            )
            drawings["correlations"] = Drawing(caption, partial(audit.draw_correlations, self))
        return drawings
