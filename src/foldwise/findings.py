"""What an analysis tells its reader beside the answer."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from foldwise.provenance.paths import shareable

# How the input was read. Their evidence is part of the methods.
READING = {
    "epochs": "Epochs were cut from the recording",
    "events": "Events labelled the volumes",
    "first-volume": "The first volume's confounds were filled in",
    "narrow-null": "The confounds leave the null little room",
    "outlier-volumes": "Outlying volumes were left out",
}
# These say what was done, and are no fault.
_NOTES = READING | {
    "serial-rows": "The samples were treated as a time series",
    "detrended": "The runs were detrended",
}
_TITLES = _NOTES | {
    "cells-left-out": "Some cells were left out",
    "confound-leakage": "Removing a confound writes it into the features",
    "confounded": "A confound is not controlled",
    "confounds-determine-target": "The confounds determine the target",
    "constant": "Some values never vary",
    "cross-decoding-shift": "Training and test data are shifted against each other",
    "different-analyses": "The participants were analysed differently",
    "duplicate-samples": "Test samples have copies in training",
    "empty-targets": "Some targets have no score",
    "few-participants": "There are too few participants",
    "few-permutations": "There are too few permutations",
    "fold-imbalance": "The folds bias the score",
    "folds-pooled": "The folds were pooled",
    "identical-predictions": "Two models predict the same",
    "interleaved-folds": "The folds are interleaved in time",
    "mean-amplitude": "Overall amplitude gives the score",
    "nearly-singular": "Two predictions are almost the same",
    "nested-subclasses": "Subclasses are on both sides of a fold",
    "nonlinear-confound": "A confound outlives its regression",
    "order-effect": "The order of the samples predicts the target",
    "perfect-prediction": "A prediction is perfect",
    "precleaned-confounds": "A confound seems to have been removed beforehand",
    "prediction-is-the-class": "The prediction is the class itself",
    "prevalence-out-of-reach": "This prevalence cannot be shown",
    "small-sample": "The sample is small",
    "temporal-leakage": "Related samples are on both sides of a fold",
    "unseen-category": "A fold tests on a category that it never saw",
    "variance-difference": "The size of the noise gives the target away",
    "weak-benchmark": "The benchmark predicts too little",
    "whole-brain-features": "Totals of the whole brain are among the features",
    "wrong-sign": "A prediction has the wrong sign",
}


@dataclass(frozen=True)
class Finding:
    """Something about an analysis that its reader should know."""

    code: str
    evidence: str
    remedy: str

    @property
    def title(self) -> str:
        return _TITLES.get(self.code, self.code.replace("-", " ").capitalize())

    @property
    def has_remedy(self) -> bool:
        return self.remedy != "Nothing."

    @property
    def is_fault(self) -> bool:
        return self.code not in _NOTES


def as_findings(*sources: Iterable[Any]) -> list[Finding]:
    """The core's findings and the readers', with the paths that they name fit to be shared."""
    return [
        Finding(own.code, shareable(own.evidence), shareable(own.remedy))
        for source in sources
        for own in source
    ]
