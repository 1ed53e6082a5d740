"""Reading tables and images, beside the bare library calls, which check nothing."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import nibabel as nib
import numpy as np
import pandas as pd
from harness import Entry, Race

import foldwise as fw
from foldwise.design.dataset import load_dataset

FOLDER = TemporaryDirectory()


def table(n_rows: int, n_columns: int) -> Race:
    path = Path(FOLDER.name, "table.csv")
    cells = ",".join(["%.6g"] * n_columns)
    with path.open("w") as file:
        print("id,sex", *(f"f{i}" for i in range(n_columns)), sep=",", file=file)
        for i, row in enumerate(np.random.default_rng(0).normal(size=(n_rows, n_columns))):
            print(f"s{i}", "FM"[i % 2], cells % tuple(row.tolist()), sep=",", file=file)
    numbers = range(2, n_columns + 2)
    peers = {
        "pandas": partial(pd.read_csv, path, low_memory=False),
        "NumPy": partial(np.loadtxt, path, delimiter=",", skiprows=1, usecols=numbers),
    }
    return Race(partial(fw.io.read_table, path), peers, target=None)


def image() -> Race:
    path, rng = Path(FOLDER.name, "bold.nii.gz"), np.random.default_rng(0)
    nib.Nifti1Image(rng.integers(900, 1100, (64, 64, 36, 200), np.int16), np.eye(4)).to_filename(
        path
    )
    mask = np.linalg.norm(np.indices((64, 64, 36)).T - [32, 32, 18], axis=-1).T < 20
    peers = {"nibabel": lambda: np.asarray(nib.load(path).dataobj)[mask].T.astype(np.float32)}
    return Race(partial(load_dataset, path, np.arange(200), mask=mask), peers, target=None)


def races() -> Iterator[Entry]:
    for shape in ((200, 20_000), (100_000, 20)):
        yield "A CSV table, {:,} × {:,}".format(*shape), partial(table, *shape)
    yield "A masked .nii.gz run, 64 × 64 × 36 × 200", image
