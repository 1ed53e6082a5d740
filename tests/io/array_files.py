"""Writing the files that users have."""

import json
from unittest import mock

import hdf5storage
import numpy as np
import scipy.io

import foldwise as fw
from foldwise.cli import main
from foldwise.results.base import Result


def save_mat(path, version="5", **variables):
    if version == "5":
        scipy.io.savemat(path, variables, do_compression=True)
    else:
        hdf5storage.savemat(str(path), variables, store_python_metadata=False)
    return str(path)


def cell(items, shape=None):
    return np.fromiter(items, object, len(items)).reshape(shape or (1, -1), order="F")


def struct_array(shape=None, **fields):
    cells = {name: cell(items, shape) for name, items in fields.items()}
    array = np.empty(next(iter(cells.values())).shape, [(name, object) for name in cells])
    for name, own in cells.items():
        array[name] = own
    return array


def run(out, *words):
    """A command's result and summary. Its report, which takes the longest, is left empty."""
    with mock.patch.object(Result, "report", lambda _, path: path.touch()):
        assert main([*map(str, words), "--out", str(out), "--overwrite"]) == 0
    return fw.load(out / "result.nc"), json.loads((out / "summary.json").read_text())
