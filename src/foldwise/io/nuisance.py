"""The conventions of fMRIPrep's confounds tables."""

import re

import pandas as pd

from foldwise.io.events import Note

# Series whose length differs between runs. Where a run has no such regressor, it is 0.
NUMBERED = re.compile(
    r"(cosine|[atcw]_?comp_?cor|edge_comp|aroma_motion|\w+_?outlier)_?\d+", re.IGNORECASE
)
_SPIKE = re.compile(r"(motion|non_?steady_?state)_?outlier_?\d+", re.IGNORECASE)
_DIFFERENCE = re.compile(r".*_derivative1.*|.*dvars|framewise_?displacement|rmsd", re.IGNORECASE)


def settle_nuisance(
    target: pd.DataFrame, confounds: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame, list[Note]]:
    """Fill the differences that a run's first volume lacks, and leave out marked outliers."""
    notes = []
    differences = [
        name
        for name in filter(_DIFFERENCE.fullmatch, confounds.columns)
        if isinstance(confounds.index, pd.RangeIndex) and pd.isna(confounds[name].iloc[0])
    ]
    if differences:
        # Zero would be an outlier in DVARS.
        confounds = confounds.fillna(confounds[differences].bfill(limit=1))
        evidence = (
            f'Differences between volumes, such as "{differences[0]}", were n/a at the start of a '
            "run. The first volume took the second's value."
        )
        notes.append(Note("first-volume", evidence, "Nothing."))
    # A regressor for one volume removes that volume, but could not be learned in another run.
    spikes = list(filter(_SPIKE.fullmatch, confounds.columns))
    if spikes and not target.columns.empty:
        marked = (confounds[spikes] == 1).any(axis="columns").to_numpy()
        target = target.mask(marked[:, None].repeat(target.shape[1], axis=1))
        confounds = confounds.drop(columns=spikes)
        evidence = f'{marked.sum()} volumes that columns like "{spikes[0]}" marked were left out.'
        notes.append(Note("outlier-volumes", evidence, "Nothing."))
    return target, confounds, notes
