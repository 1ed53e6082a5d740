import errno
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from chunk_cases import AGE, CASES, EPOCHS, FLAT, Y, assert_same, cut_into
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import foldwise as fw
from foldwise.chunks import fingerprint
from foldwise.chunks.courier import Courier
from foldwise.cli import main
from foldwise.decoding import analysis


@pytest.fixture
def computed(monkeypatch):
    """The chunks that were run, and not read."""
    tickets, real = [], Courier.keep

    def keep(self, ticket, result):
        real(self, ticket, result)
        tickets.append(ticket)

    monkeypatch.setattr(Courier, "keep", keep)
    return tickets


@pytest.mark.parametrize("kind", CASES)
def test_only_the_missing_chunks_are_run_again(kind, computed, monkeypatch, tmp_path):
    expected = CASES[kind]()
    with monkeypatch.context() as patch:
        cut_into(patch, 7)
        assert_same(CASES[kind](checkpoint=tmp_path, n_jobs=1), expected)
    files = sorted(tmp_path.iterdir())
    assert len(files) == len(computed) >= 2
    files[1].unlink()
    assert_same(CASES[kind](checkpoint=tmp_path, n_jobs=3), expected)
    assert len(computed) == len(files) + 1


@pytest.mark.parametrize(
    "spoil",
    [
        lambda own, other: b"",
        lambda own, other: own[: len(own) // 2],
        lambda own, other: own[:-20] + bytes([own[-20] ^ 1]) + own[-19:],
        lambda own, other: other,
    ],
    ids=["empty", "truncated", "one-bit", "swapped"],
)
def test_a_damaged_chunk_is_run_again(spoil, computed, monkeypatch, tmp_path):
    cut_into(monkeypatch, 4)
    expected = CASES["permutations"](checkpoint=tmp_path)
    _, first, second, _ = sorted(tmp_path.iterdir())
    sound = first.read_bytes()
    first.write_bytes(spoil(sound, second.read_bytes()))
    assert_same(CASES["permutations"](checkpoint=tmp_path), expected)
    assert len(computed) == 5
    assert first.read_bytes() == sound


def frozen(shift):
    return make_pipeline(FrozenEstimator(StandardScaler().fit(FLAT + shift)), RidgeClassifier())


def test_chunks_of_other_data_or_settings_are_not_used(computed, tmp_path):
    nudged = EPOCHS.copy()
    nudged[-1, -1, -1] = np.nextafter(nudged[-1, -1, -1], 9)
    template = np.ones(EPOCHS.shape[1:])
    changes = [
        {},
        {"X": nudged},
        {"y": np.roll(Y, 1)},
        {"confounds": AGE},
        {"random_state": 1},
        {"n_permutations": 1},
        {"standardize": False},
        {"metric": "roc_auc"},
        {"over": "channel"},
        {"model": "svm"},
        {"model": fw.LDA(shrinkage=0.2)},
        {"model": fw.LDA(shrinkage=0.3)},
        {"model": RidgeClassifier(alpha=1)},
        {"model": RidgeClassifier(alpha=2)},
        {"model": make_pipeline(SelectKBest(k=3), RidgeClassifier())},
        {"model": make_pipeline(SelectKBest(k=4), RidgeClassifier())},
        {"model": frozen(0)},
        {"model": frozen(1)},
        {"model": fw.PostHoc(covariance=fw.Shrinkage(1), pattern=template)},
        {"model": fw.PostHoc(covariance=fw.Shrinkage(1), pattern=template.cumsum(axis=1))},
    ]
    for change in changes * 2:
        fw.decode(
            **{"X": EPOCHS, "y": Y, "cv": 2, "n_permutations": 0} | change, checkpoint=tmp_path
        )
    assert len(computed) == len(list(tmp_path.iterdir())) == len(changes)


def test_chunks_of_another_version_are_not_used(computed, monkeypatch, tmp_path):
    monkeypatch.setattr(fingerprint, "_versions", fingerprint._versions.__wrapped__)
    for version in ("1.0", "1.0", "1.1"):
        monkeypatch.setattr(fw, "__version__", version)
        fw.decode(FLAT, Y, checkpoint=tmp_path)
    assert len(computed) == 2


class Mine(RidgeClassifier):
    pass


@pytest.mark.parametrize(
    "model",
    [
        Mine(),
        make_pipeline(FunctionTransformer(lambda X: X), RidgeClassifier()),
        RidgeClassifier(random_state=np.random.RandomState(0)),
        fw.PostHoc(covariance=lambda rows: np.eye(rows.shape[1])),
    ],
    ids=["subclass", "lambda", "generator", "post-hoc-function"],
)
def test_a_model_that_could_change_unnoticed_is_never_saved(model, tmp_path):
    with pytest.warns(UserWarning, match="cannot be resumed"):
        result = fw.decode(FLAT, Y, model=model, cv=2, checkpoint=tmp_path)
    assert result.score == fw.decode(FLAT, Y, model=model, cv=2).score
    assert not any(tmp_path.iterdir())


def test_a_full_disk_is_named_and_costs_no_saved_chunk(computed, monkeypatch, tmp_path):
    def sync(descriptor):
        if len(computed) == 2:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    cut_into(monkeypatch, 4)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", sync)
        with pytest.raises(fw.InputError, match=f"{tmp_path}: No space left"):
            CASES["permutations"](checkpoint=tmp_path, n_jobs=1)
    assert len(list(tmp_path.iterdir())) == 2
    assert_same(CASES["permutations"](checkpoint=tmp_path), CASES["permutations"]())
    assert len(computed) == 4


def test_a_checkpoint_that_is_no_folder_is_refused(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(fw.InputError, match="Cannot save"):
        fw.decode(FLAT, Y, checkpoint=tmp_path / "file")
    with pytest.raises(fw.InputError, match="path of a folder"):
        fw.decode(FLAT, Y, checkpoint=True)


# The command as it is, but killed once it has saved two chunks.
KILLED = """
import os, signal, sys
from foldwise.chunks.courier import Courier
from foldwise.cli import main

def keep(self, ticket, result, real=Courier.keep, kept=[]):
    real(self, ticket, result)
    kept.append(ticket)
    if len(kept) == 2:
        os.kill(os.getpid(), signal.SIGKILL)

Courier.keep = keep
Courier.takes_short_runs = lambda self: True
Courier.open = lambda self, plan, _, real=Courier.open: real(self, plan, 8)
main(sys.argv[1:])
"""


def test_a_killed_command_goes_on_from_its_chunks(command, computed, capsys):
    killed = subprocess.run([sys.executable, "-c", KILLED, *command, "--n-jobs", "1"], check=False)
    assert killed.returncode == -signal.SIGKILL
    assert len(list(Path("out").glob("*/*.chunk"))) == 2

    assert main([*command, "--n-jobs", "2"]) == 0
    assert "2 of 8 chunks" in capsys.readouterr().err
    assert sorted(first for _, _, first, _ in computed) == list(range(257, 1000, 128))
    assert not any(path.name.startswith(".") for path in Path("out").iterdir())
    resumed, expected = fw.load("out/result.nc"), fw.decode(FLAT, Y)
    for name in ("score", "null", "fold_scores", "weights"):
        np.testing.assert_array_equal(getattr(resumed, name), getattr(expected, name))


def test_a_short_command_neither_cuts_nor_saves(command, monkeypatch):
    monkeypatch.setattr(Courier, "open", lambda *_: pytest.fail("The run was cut."))
    assert main(command) == 0


@pytest.mark.parametrize(("more", "is_saved"), [([], True), (["--no-checkpoint"], False)])
def test_a_long_command_saves_its_chunks_unless_told_not_to(more, is_saved, command, monkeypatch):
    counts = []

    def stop(*arguments):
        counts.append(arguments[-1])
        raise KeyboardInterrupt

    @contextmanager
    def stopping_bar(*_):
        yield stop

    monkeypatch.setattr(Courier, "open", stop)
    monkeypatch.setattr(analysis, "progress_bar", stopping_bar)
    assert main([*command, "--model", "svm", "--n-permutations", "1000000", *more]) == 130
    assert (counts[0] > 10) == is_saved
