"""What foldwise declares, and what it relies on in SciPy's BLAS."""

import ast
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import foldwise as fw
from foldwise.runtime import single_threaded_blas


def imported_packages():
    for file in Path(fw.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module.partition(".")[0]


def test_the_declared_packages_are_those_that_are_used(request):
    project = tomllib.loads((request.config.rootpath / "pyproject.toml").read_text())["project"]
    requirements = project["dependencies"] + project["optional-dependencies"]["cluster"]
    declared = {own.split(">=")[0] for own in requirements}
    modules = set(imported_packages()) - sys.stdlib_module_names - {"foldwise"}
    names = {"bs4": "beautifulsoup4", "sklearn": "scikit-learn"}
    imported = {names.get(module, module) for module in modules}
    assert imported - declared == {"nilearn"}  # only to give back one of its own images
    assert declared - imported == {"dask-jobqueue", "h5io", "pymatreader", "python-calamine"}


def test_a_blas_with_one_limit_for_the_process_is_held_to_one_thread():
    with threadpool_limits(2), single_threaded_blas:
        found = [own for own in threadpool_info() if own["user_api"] == "blas"]
    shared = [own for own in found if own.get("threading_layer") == "pthreads"]
    if not shared:
        pytest.skip("this BLAS has no limit for the process")
    assert {own["num_threads"] for own in shared} == {1}


def test_a_scipy_with_wide_integers_is_refused_on_import():
    script = """
import ctypes
from scipy.linalg import cython_lapack
capsule = ctypes.pythonapi.PyCapsule_New
capsule.restype = ctypes.py_object
signature = b"void (char *, int64_t *, double *, int64_t *, int64_t *)"
cython_lapack.__pyx_capi__["dpotrf"] = capsule(ctypes.c_void_p(1), signature, None)
import foldwise._core
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "32-bit integers, but dpotrf is void (char *, int64_t *" in run.stderr
