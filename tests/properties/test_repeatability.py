"""How the work is shared out, and how the data lie in memory, change no bit of any result."""

import tempfile
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
from drawn import (
    ENCODING_SHAPES,
    ROUNDING,
    SHAPES,
    assert_same_bits,
    draw_comparison,
    draw_decoding,
    draw_encoding,
    draw_group,
    draw_rdm,
    generators,
    pick,
)
from hypothesis import given, note

import foldwise as fw
from foldwise.chunks.courier import Courier

LAYOUTS = {
    "fortran": np.asfortranarray,
    "reversed": lambda values: np.flip(np.flip(values).copy()),
    "strided": lambda values: np.stack([values, values], -1)[..., 0],
    "samples last": lambda values: np.moveaxis(np.moveaxis(values, 0, -1).copy(), -1, 0),
    "read-only": lambda values: np.frombuffer(values.tobytes(), values.dtype).reshape(values.shape),
    "unaligned": lambda values: np.ndarray(values.shape, values.dtype, b"." + values.tobytes(), 1),
}


def each_array(change, arguments):
    return {
        name: each_array(change, own)
        if isinstance(own, dict)
        else change(own)
        if isinstance(own, np.ndarray)
        else own
        for name, own in arguments.items()
    }


def assert_repeats(rng, function, arguments, in_chunks=False):
    if pick(rng, False, False, True):
        arguments = each_array(lambda own: own.astype("f4") if own.ndim > 1 else own, arguments)
    layout, n_jobs, n_chunks = pick(rng, *LAYOUTS), pick(rng, 2, 3, 7), pick(rng, 2, 5, 40)
    note(f"{layout}, {n_jobs} threads, {n_chunks} chunks")
    expected = function(**arguments)
    arguments = each_array(LAYOUTS[layout], arguments) | {"n_jobs": n_jobs}
    if not in_chunks:
        assert_same_bits(function(**arguments), expected)
        return
    real = Courier.open
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.object(Courier, "open", lambda self, plan, _: real(self, plan, n_chunks)),
    ):
        assert_same_bits(function(**arguments, checkpoint=folder), expected)


@pytest.mark.parametrize("shape", SHAPES)
@given(rng=generators)
def test_a_decoding_ignores_layout_threads_and_chunks(shape, rng):
    case = draw_decoding(rng, shape)
    note(case)
    quick = case.tolerance == ROUNDING and case.folds in ("default", "three", "groups")
    quick &= not {"select", "pseudo_trials"} & case.options.keys()
    quick &= shape not in ("working-set", "many-classes") and case.model != "naive bayes"
    null = {"n_permutations": 140 if quick else 1, "keep_null": True}
    assert_repeats(rng, fw.decode, case.arguments() | null, pick(rng, True, False))


@pytest.mark.parametrize("shape", ENCODING_SHAPES)
@given(rng=generators)
def test_an_encoding_ignores_layout_threads_and_chunks(shape, rng):
    case = draw_encoding(rng, shape)
    in_chunks = shape != "long" and rng.random() < 0.3
    case = replace(case, n_targets=600) if in_chunks else case
    note(case)
    assert_repeats(rng, fw.encode, case.arguments(), in_chunks)


@pytest.mark.parametrize(
    ("function", "draw"),
    [(fw.rdm, draw_rdm), (fw.compare, draw_comparison), (fw.group, draw_group)],
    ids=["rdm", "compare", "group"],
)
@given(rng=generators)
def test_other_analyses_ignore_layout_and_threads(function, draw, rng):
    assert_repeats(rng, function, draw(rng))
