"""The conventions of fMRIPrep's confounds tables."""

import re

import pandas as pd

from foldwise.findings import Finding
from foldwise.io.columns import loose_name

_NUMBERED = r"(cosine|[atcw]_?comp_?cor|edge_comp|aroma_motion|\w+outlier)_?\d+"
_SPIKE = r"(motion|non_?steady_?state)_?outlier_?\d+"
_DIFFERENCE = r".*_derivative1.*|.*dvars|framewise_?displacement|rmsd"


def is_numbered(name: str) -> bool:
    """Whether a regressor is one of a series whose length differs between runs."""
    return _fits(_NUMBERED, name)


def _fits(pattern: str, name: str) -> bool:
    return re.fullmatch(pattern, loose_name(name).replace(" ", "_")) is not None


def settle_nuisance(
    target: pd.DataFrame, confounds: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame, list[Finding]]:
    """Fill the differences that a run's first volume lacks, and leave out marked outliers."""
    notes = []
    are_volumes = isinstance(confounds.index, pd.RangeIndex)  # and not participants
    lacking = confounds.columns[confounds[:1].isna().any()]
    differences = [name for name in lacking if are_volumes and _fits(_DIFFERENCE, name)]
    if differences:
        # Zero would be an outlier in DVARS.
        confounds = confounds.fillna(confounds[differences].bfill(limit=1))
        evidence = (
            f'Differences between volumes, such as "{differences[0]}", were n/a at the start of a '
            "run. The first volume took the second's value."
        )
        notes.append(Finding("first-volume", evidence, "Nothing."))
    # A regressor for one volume removes that volume, but could not be learned in another run.
    spikes = [name for name in confounds.columns if _fits(_SPIKE, name)]
    if spikes and not target.columns.empty:
        marked = (confounds[spikes] == 1).any(axis="columns").to_numpy()
        target = target.mask(marked[:, None].repeat(target.shape[1], axis=1))
        confounds = confounds.drop(columns=spikes)
        evidence = f'{marked.sum()} volumes that columns like "{spikes[0]}" marked were left out.'
        notes.append(Finding("outlier-volumes", evidence, "Nothing."))
    return target, confounds, notes
