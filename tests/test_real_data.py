import numpy as np
import pandas as pd
import pytest
from twins import regress_out

import foldwise as fw


@pytest.mark.parametrize(("classes", "least"), [(["face", "house"], 0.97), (None, 0.65)])
def test_haxby(data, classes, least):
    folder = data / "haxby2001" / "slice"
    table = pd.read_csv(folder / "attributes_literal.txt", sep=" ", names=["label", "run"])
    classes = classes or sorted(set(table["label"]) - {"rest"})
    options = {"table": table, "mask": folder / "mask.nii.gz", "groups": "run", "clean": True}
    result = fw.decode(
        folder / "bold.nii.gz", "label", classes=classes, n_permutations=99, **options
    )
    assert result.score >= least
    assert result.p_value == 0.01


@pytest.mark.parametrize(
    ("control", "expected"), [("none", 0.67), ("foldwise", 0.51), ("whole", 0.37)]
)
def test_sex_from_cortical_volumes_in_aomic(data, control, expected):
    folder = data / "aomic_piop2"
    left, right = (
        pd.read_csv(
            folder / f"data-cortical_type-aparc.a2009s_measure-volume_hemi-{side}.tsv",
            sep="\t",
            index_col=0,
        )
        for side in ("lh", "rh")
    )
    sex = pd.read_csv(folder / "participants.tsv", sep="\t", index_col=0)["sex"].dropna()
    X = left.iloc[:, :-2].join(right.iloc[:, :-2]).loc[sex.index]
    size = left.loc[sex.index, "eTIV"]
    if control == "whole":
        X[:] = regress_out(X.to_numpy(), size, slice(None))
    confounds = size if control == "foldwise" else None
    scores = [
        fw.decode(X, sex, confounds=confounds, n_permutations=0, random_state=seed).score
        for seed in range(20)
    ]
    assert abs(np.mean(scores) - expected) <= 0.02
