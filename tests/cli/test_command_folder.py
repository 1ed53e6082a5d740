"""Earlier results are safe from full disks, kills and other runs."""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

import foldwise as fw
from foldwise.cli import main
from foldwise.cli.folder import claimed, fill

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX limits and locks")

DECODE = "decode x.npy --table y.csv --target label"
# Each kind of file is cut at its start, in its middle and at its last byte.
FULL_DISK = """
import os, resource, sys
from pathlib import Path
import mne, nibabel, numpy as np, foldwise as fw
from foldwise.cli import main
from foldwise.cli.folder import fill
from foldwise.io.writers import named_writers

X, y = np.load("x.npy"), np.arange(40) % 2
surface = [nibabel.gifti.GiftiDataArray(row.astype("f4")) for row in X]
sources = (
    X,
    nibabel.Nifti1Image(X.T.reshape(2, 2, 2, 40), np.eye(4)),
    nibabel.GiftiImage(darrays=surface),
    mne.EpochsArray(X.reshape(40, 2, 4), mne.create_info(2, 100, "eeg"), verbose="error"),
)
fw.DecodingResult.drawings = lambda _: {}
results = [fw.decode(source, y, n_permutations=0) for source in sources]
writers = {"result.nc": results[0].save, "report.html": results[0].report}
for result in results:
    writers |= named_writers({"weights": result.weights})
hard = resource.getrlimit(resource.RLIMIT_FSIZE)[1]
for name, write in writers.items():
    write(Path(name))
    size = os.path.getsize(name)
    for limit in (0, size // 2, size - 16):
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, hard))
        try:
            fill(Path("out"), {name: write}, overwrite=True)
        except OSError as error:
            print(error.filename, error.errno)
    resource.setrlimit(resource.RLIMIT_FSIZE, (hard, hard))
resource.setrlimit(resource.RLIMIT_FSIZE, (os.path.getsize("result.nc") // 2, hard))
sys.exit(main(sys.argv[1:]))
"""


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


def test_a_full_disk_is_told_for_every_kind_of_file_and_harms_none(
    trials, without_figures, run_line
):
    run_line(DECODE)
    before = contents("out")
    line = f"{DECODE} --out out --overwrite --cv 4".split()
    child = subprocess.run([sys.executable, "-c", FULL_DISK, *line], capture_output=True, text=True)
    names = ["result.nc", "report.html"]
    names += [f"weights{end}" for end in (".csv", ".nii.gz", ".func.gii", "-ave.fif")]
    expected = [f"out/{name} {errno.EFBIG}" for name in names for _ in range(3)]
    assert child.stdout.splitlines()[: len(expected)] == expected
    (message,) = child.stderr.splitlines()
    assert (child.returncode, message.split(" out/")[0]) == (1, "Error: There is no room for")
    assert contents("out") == before
    assert len(list(Path("out").iterdir())) == len(before)


def write_run(folder, run, names):
    names = ["result.nc", "report.html", *names]
    files = dict.fromkeys(names, lambda path: path.write_text(run))
    files["summary.json"] = lambda path: path.write_text(json.dumps({"files": names, "run": run}))
    with claimed(folder):
        fill(folder, files, overwrite=True)


def killed_at(step, work):
    """Whether a child that does the work was killed before that change to a folder."""
    if child := os.fork():
        return os.waitpid(child, 0)[1] == signal.SIGKILL
    changes = count()

    def watch(event, _):
        if event in ("os.rename", "os.remove", "os.rmdir") and next(changes) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    try:
        sys.addaudithook(watch)
        work()
    finally:
        os._exit(0)


def test_a_kill_at_any_step_leaves_one_runs_files_and_the_next_run_finishes(tmp_path):
    folder, seen = tmp_path / "out", set()
    for step in count():
        shutil.rmtree(folder, ignore_errors=True)
        write_run(folder, "old", ["a.csv", "b.csv"])
        if not killed_at(step, lambda: write_run(folder, "new", ["b.csv", "c.csv"])):
            break
        files = {name: own for name, own in contents(folder).items() if name[0] != "."}
        assert all(files["result.nc"] in own for own in files.values())
        seen.add(files["result.nc"])
        with claimed(folder):
            files = contents(folder)
        own = "c.csv" if files["result.nc"] == b"new" else "a.csv"
        assert set(contents(folder)) == {"result.nc", "report.html", "summary.json", "b.csv", own}
    assert seen == {b"old", b"new"}


def test_a_second_run_for_a_folder_is_refused_before_its_work(trials, capsys):
    with claimed(Path("out")):
        assert main(f"{DECODE} --out out --overwrite".split()) == 1
    assert "Another run is writing to out" in capsys.readouterr().err


def test_a_result_that_appears_during_the_work_is_not_replaced(
    trials, without_figures, monkeypatch
):
    result = fw.decode(trials[0], trials[1].label)

    def decode(*_, **__):
        Path("out/result.nc").write_text("theirs")
        return result

    monkeypatch.setitem(vars(fw), "decode", decode)
    assert main(f"{DECODE} --out out".split()) == 1
    assert contents("out") == {"result.nc": b"theirs"}


def test_an_earlier_result_stops_the_run_before_it_starts(trials, monkeypatch):
    Path("out").mkdir()
    Path("out/result.nc").write_text("old")
    monkeypatch.setitem(vars(fw), "decode", None)
    assert main(f"{DECODE} --out out".split()) == 1
    assert main(f"{DECODE} --out y.csv/out".split()) == 1


def test_overwriting_removes_the_earlier_runs_files_and_no_others(
    trials, without_figures, run_line
):
    run_line(DECODE)
    Path("out/notes.txt").touch()
    run_line(f"{DECODE} --model naive-bayes --overwrite")
    assert set(contents("out")) == {"result.nc", "report.html", "summary.json", "notes.txt"}


def test_a_result_that_is_an_input_is_not_replaced(trials, without_figures, run_line, capsys):
    run_line(DECODE)
    assert main(["compare", "out", "--out", "out", "--overwrite"]) == 1
    assert "is an input" in capsys.readouterr().err
