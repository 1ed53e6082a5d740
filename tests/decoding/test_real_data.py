import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold
from twins import regress_out

import foldwise as fw


def read_aomic(data):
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
    return X, sex, size


def haxby(data, classes):
    folder = data / "haxby2001" / "slice"
    table = pd.read_csv(folder / "attributes_literal.txt", sep=" ", names=["label", "run"])
    classes = classes or sorted(set(table["label"]) - {"rest"})
    files = {"X": folder / "bold.nii.gz", "mask": folder / "mask.nii.gz", "table": table}
    return files | {"y": "label", "classes": classes, "groups": "run", "clean": True}


def faults(audit):
    print(audit)
    return {finding.code: finding for finding in audit.faults}


@pytest.mark.parametrize(("classes", "least"), [(["face", "house"], 0.97), (None, 0.65)])
def test_haxby(data, classes, least):
    result = fw.decode(**haxby(data, classes), n_permutations=99)
    assert result.score >= least
    assert result.p_value == 0.01


@pytest.mark.parametrize(
    ("control", "expected"), [("none", 0.67), ("foldwise", 0.51), ("whole", 0.37)]
)
def test_sex_from_cortical_volumes_in_aomic(data, control, expected):
    X, sex, size = read_aomic(data)
    if control == "whole":
        X[:] = regress_out(X.to_numpy(), size, slice(None))
    confounds = size if control == "foldwise" else None
    scores = [
        fw.decode(X, sex, confounds=confounds, n_permutations=0, random_state=seed).score
        for seed in range(20)
    ]
    assert abs(np.mean(scores) - expected) <= 0.02


def test_the_audit_finds_head_size_in_aomic_whether_ignored_or_removed_beforehand(data):
    X, sex, size = read_aomic(data)
    assert '"eTIV"' in faults(fw.audit(X, sex, table=size.to_frame()))["confounded"].evidence
    assert "confounded" not in faults(fw.audit(X, sex, confounds=size))
    X[:] = regress_out(X.to_numpy(), size, slice(None))
    for table in (size.to_frame(), None):
        assert "precleaned-confounds" in faults(fw.audit(X, sex, table=table))


@pytest.mark.parametrize("target", ["label", "FAS"])
def test_the_audit_finds_the_button_in_the_n400_data(data, target):
    audit = fw.audit(next((data / "n400_priming").glob("*.fif")), target)
    print(audit)
    assert any(own.code == "confounded" and '"button"' in own.evidence for own in audit.faults)


@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
@pytest.mark.parametrize("groups", ["run", None])
def test_the_audit_catches_shuffled_folds_leaking_in_haxby(data, groups):
    options = haxby(data, ["cat", "shoe"]) | {"groups": groups, "clean": groups is not None}
    audit = fw.audit(**options, cv=KFold(5, shuffle=True, random_state=0), n_permutations=39)
    assert "The default folds score" in faults(audit)["temporal-leakage"].evidence
    assert "temporal-leakage" not in faults(fw.audit(**options, n_permutations=39))
