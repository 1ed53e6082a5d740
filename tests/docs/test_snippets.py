"""The manual's code runs as it is written, on small files and variables of the names in it."""

import re
import shlex
from pathlib import Path

import mne
import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from scipy.io import wavfile
from scipy.spatial.distance import squareform

import foldwise as fw
from foldwise.cli import main

ROOT = Path(__file__).parents[2]
QUESTIONS = ["docs/audit.md", "docs/confounds.md", "docs/posthoc.md", "docs/information.md"]
OTHERS = ["docs/migrating.md", "docs/decoding.md", "docs/maps.md", "docs/encoding.md"]
N = 48
Y = np.random.default_rng(0).permuted(np.arange(N).reshape(4, -1) % 2, axis=1).ravel()
RUN = np.repeat(np.arange(4), N // 4)
LABELS = np.array(["face", "house"])[Y]


def blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.S | re.M)


def samples(rng, *shape):
    return rng.normal(size=(N, *shape)) + np.multiply.outer(Y, rng.normal(size=shape))


def anatomy(rng):
    people = pd.Index([f"sub-{k:02d}" for k in range(N)], name="participant_id")
    size = rng.normal(1.3e6 + 1e5 * Y, 1e5)
    for side in ("lh", "rh"):
        table = pd.DataFrame(samples(rng, 4), people).add_prefix(f"{side}_region")
        table.assign(BrainSegVolNotVent=0.8 * size, eTIV=size).to_csv(f"{side}.tsv", sep="\t")
    pd.DataFrame({"sex": np.where(Y, "M", "F")}, people).to_csv("participants.tsv", sep="\t")


def trials(rng):
    X = samples(rng, 8)
    np.save("betas.npy", X)
    task = np.tile(["seen", "imagined"], N // 2)
    table = pd.DataFrame({"condition": LABELS, "run": RUN, "task": task})
    table.to_csv("trials.tsv", sep="\t", index=False)
    variables = {"X": X, "X2": samples(rng, 8), "y": Y, "y2": Y, "run": RUN, "stimulus": LABELS}
    return variables | {"age": rng.normal(size=N), "age2": rng.normal(size=N)}


def evoked(rng):
    info = mne.create_info(["Fz", "Cz", "Pz", "C3", "C4"], 25, "eeg").set_montage("biosemi16")
    events = np.column_stack([np.arange(N) * 50, np.zeros(N, int), Y + 1])
    table = pd.DataFrame({"FAS": Y / 2 + rng.uniform(0, 0.5, N), "button": rng.integers(2, size=N)})
    options = {"event_id": {"face": 1, "house": 2}, "metadata": table, "verbose": "error"}
    names = ["epochs", "epochs1", "epochs2", "epochs3"]
    made = {own: mne.EpochsArray(samples(rng, 5, 12), info, events, **options) for own in names}
    made["epochs"].save("sub-01-epo.fif", verbose="error")
    return made


def images(rng):
    affine = np.diag([3.0, 3, 3, 1])
    betas = nib.Nifti1Image(np.moveaxis(samples(rng, 3, 3, 2), 0, -1), affine)
    mask = nib.Nifti1Image(np.ones((3, 3, 2), "u1"), affine)
    betas.to_filename("bold.nii.gz")
    mask.to_filename("mask.nii.gz")
    table = pd.DataFrame({"label": LABELS, "run": RUN})
    table.to_csv("volumes.tsv", sep="\t", index=False)
    return {"betas": betas, "mask": mask}


def speech(rng):
    acoustic = rng.normal(size=(1500, 2))
    np.save("acoustic.npy", acoustic)
    np.save("phonetic.npy", 1.0 * (acoustic + rng.normal(size=acoustic.shape) > 0))
    np.save("eeg.npy", np.roll(acoustic, 6, axis=0) + rng.normal(size=acoustic.shape))
    wavs = [f"story{k}.wav" for k in range(3)]
    for name in wavs:
        wavfile.write(name, 4000, rng.normal(size=8000).astype("f4"))
    A = samples(rng, 3)
    measured = A @ rng.normal(size=(3, 4)) + rng.normal(size=(N, 4))
    variables = {"A": A, "B": samples(rng, 2), "measured": measured, "phoneme": LABELS}
    variables |= {name: squareform(rng.uniform(size=66)) for name in ("rdm_a", "rdm_b")}
    variables["item"] = np.arange(N) % 12
    return variables | {"wavs": wavs, "eeg_trials": list(rng.normal(size=(3, 256, 2)))}


@pytest.fixture
def variables(tmp_path, monkeypatch):
    """Those that the pages take for granted. Their files are in the working folder."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    anatomy(rng)
    yield {"fw": fw} | trials(rng) | evoked(rng) | images(rng) | speech(rng)
    pyplot.close("all")


@pytest.mark.filterwarnings("ignore:Use a custom estimator")
@pytest.mark.parametrize("page", ["README.md", *QUESTIONS, *OTHERS])
def test_a_pages_python_runs(page, variables):
    assert blocks(page, "python")
    for block in blocks(page, "python"):
        exec(compile(block, page, "exec"), variables)


@pytest.mark.usefixtures("variables")
@pytest.mark.parametrize("page", ["README.md", *QUESTIONS])
def test_a_pages_commands_write_their_reports(page, capsys):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ")
    commands = [shlex.split(own) for own in re.findall(r"^foldwise (.*)", lines, re.M)]
    assert commands
    for words in commands:
        assert main(words) == 0, capsys.readouterr().err
        assert Path(words[words.index("--out") + 1], "report.html").is_file()
