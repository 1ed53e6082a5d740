"""What `explain_decoding` returns."""

from __future__ import annotations

import math
from typing import Any

import pandas as pd
import xarray as xr

from foldwise.comparison.wording import MEASURE_TITLES, estimate_text
from foldwise.findings import Finding
from foldwise.results.base import Drawing, Result
from foldwise.results.words import Words

SOURCES = ("measured", "predicted")
TITLES = {
    "redundancy": "Redundancy",
    "unique_measured": "Only measured",
    "unique_predicted": "Only predicted",
    "synergy": "Synergy",
    "mi_measured": "MI of the measured response",
    "mi_predicted": "MI of the prediction",
    "normalized_redundancy": "Redundant share of the measured",
    "residual_share": "Share of the separation that is left",
}
_VERDICTS = {
    "not-decodable": "The classes cannot be decoded from the measured response",
    "explained": "The low-level model explains the decoding",
    "unexplained": "The low-level model does not explain the decoding",
    "inconclusive": "These data cannot tell whether the low-level model explains the decoding",
}


class ExplanationResult(Result):
    """Whether a low-level model accounts for a decoding. Print it for a summary.

    Attributes
    ----------
    verdict : "explained", "unexplained", "inconclusive" or "not-decodable"
    atoms : DataArray (atom)
    redundancy, synergy : float
    unique, mi, score : DataArray (source)
        Of the "measured" response and of the "predicted" one. Information is in bits, and the
        score is the decoder's balanced accuracy.
    normalized_redundancy : float
        As a share of the measured response's information.
    residual_share : float
        How much of the classes' separation in the measured response is left when the
        prediction is regressed out within classes.
    p_value : float
        Of decoding the measured response.
    figures : DataFrame
        Estimates, jackknife standard errors, and the information under shuffled classes.
    """

    kind = "explanation"

    def __init__(
        self, arrays: dict[str, xr.DataArray], findings: list[Finding], settings: dict[str, Any]
    ) -> None:
        super().__init__(arrays, findings, settings)
        estimate = self.arrays["estimate"]
        self.verdict: str = settings["verdict"]
        self.atoms = estimate[:4].rename(figure="atom")
        self.redundancy, self.synergy = float(estimate[0]), float(estimate[3])
        self.score = self.arrays["score"]
        self.unique = self.score.copy(data=estimate[1:3]).rename("unique")
        self.mi = self.score.copy(data=estimate[4:6]).rename("mi")
        self.normalized_redundancy, self.residual_share = map(float, estimate[6:])
        self.p_value = float(self.arrays["p_value"])
        columns = ("estimate", "standard_error", "shuffled")
        self.figures = pd.DataFrame({name: self.arrays[name].to_series() for name in columns})

    def words(self) -> Words:
        settings = self.settings
        text = {
            name: estimate_text(row["estimate"], row["standard_error"])
            for name, row in self.figures.iterrows()
        }
        measured, predicted = self.score.to_numpy()
        tested = "" if math.isnan(self.p_value) else f" (p = {self.p_value:.3g})"
        answers = [
            f"Balanced accuracy {measured:.3f} from the measured response{tested}, and "
            f"{predicted:.3f} from the prediction; chance {settings['chance']:.3f}",
            f"In bits: redundant {text['redundancy']}; only measured {text['unique_measured']}; "
            f"only predicted {text['unique_predicted']}; synergy {text['synergy']}",
        ]
        if self.verdict != "not-decodable":
            answers.append(
                f"{self.normalized_redundancy:z.0%} of the measured information is redundant with "
                "the prediction, and "
                f"{self.residual_share:.0%} of the classes' separation is left beyond it"
            )
        model = "binned outputs" if settings["n_bins"] else "Gaussian outputs in each class"
        methods = {
            "Samples": f"{settings['n_samples']} in {len(settings['classes'])} classes",
            "Decoders": f"{settings['model']}, in the same {settings['n_folds']} folds",
            "Measure": f"{MEASURE_TITLES[settings['measure']]}; {model}",
            "Errors": f"jackknife over {settings['n_blocks']} blocks of consecutive samples",
        }
        title = "Explaining a decoding by a low-level model"
        return Words(title, _VERDICTS[self.verdict], answers, methods)

    def procedure(self) -> list[str]:
        from foldwise.methods.encoding import of_explanation

        return of_explanation(self)

    def headline(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "score": float(self.score[0]),
            "chance": self.settings["chance"],
            "p_value": self.p_value,
            "n_samples": self.settings["n_samples"],
            "n_features": self.settings["n_features"],
            "figures": self.figures.to_dict("index"),
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"Information about the class": self.figures.rename(index=TITLES)}

    def drawings(self) -> dict[str, Drawing]:
        from foldwise.plot.comparison import explanation_drawing

        return {"atoms": explanation_drawing(self, list(TITLES.values()))}
