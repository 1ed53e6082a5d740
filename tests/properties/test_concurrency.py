"""Calls from threads and from child processes give the same bits, and leave the BLAS as it was."""

import multiprocessing
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from operator import call

import numpy as np
import pytest
from drawn import (
    assert_same_bits,
    draw_comparison,
    draw_decoding,
    draw_encoding,
    draw_group,
    draw_rdm,
)
from threadpoolctl import threadpool_info, threadpool_limits

import foldwise as fw
from foldwise.chunks.courier import Courier
from foldwise.runtime import single_threaded_blas

pytestmark = pytest.mark.filterwarnings("ignore:.*is multi-threaded, use of fork")
forks = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
PATIENCE = 120  # seconds, after which a thread or a child is taken to hang

_rng = np.random.default_rng(0)
CALLS = [
    partial(function, **arguments | {"n_jobs": 2})
    for function, arguments in [
        (fw.decode, draw_decoding(_rng, "wide").arguments() | {"n_permutations": 2}),
        (fw.decode, draw_decoding(_rng, "shared-scatter").arguments()),
        (fw.encode, draw_encoding(_rng, "square").arguments()),
        (fw.compare, draw_comparison(_rng)),
        (fw.rdm, draw_rdm(_rng)),
        (fw.group, draw_group(_rng)),
    ]
]


def blas_threads(libraries):
    return {own["num_threads"] for own in libraries if own["user_api"] == "blas"}


@pytest.fixture(scope="module")
def expected():
    return [own() for own in CALLS]


@pytest.fixture(autouse=True)
def _blas_keeps_its_two_threads(expected):
    with threadpool_limits(2, user_api="blas"):
        yield
        assert blas_threads(threadpool_info()) == {2}


def assert_all_same(found, expected):
    for pair in zip(found, expected, strict=True):
        assert_same_bits(*pair)


def assert_child_agrees(method, expected):
    with multiprocessing.get_context(method).Pool(1) as pool:
        calls = [threadpool_info, *CALLS, threadpool_info]
        before, *found, after = pool.map_async(call, calls).get(PATIENCE)
    assert_all_same(found, expected)
    if method == "fork":
        assert blas_threads(before) == blas_threads(after) == {2}


def test_calls_from_several_threads_give_the_bits_of_calls_in_turn(expected):
    with ThreadPoolExecutor(5) as pool:
        assert_all_same(pool.map(call, CALLS * 4), expected * 4)


def test_a_call_that_fails_gives_the_blas_its_threads_back():
    with pytest.raises(fw.InputError, match="one class"):
        fw.decode(np.eye(20), np.zeros(20, int))


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_a_child_process_gives_the_bits_of_its_parent(method, expected):
    assert_child_agrees(method, expected)


@forks
def test_a_child_forked_during_another_threads_call_gets_the_blass_threads_back(
    expected, monkeypatch, tmp_path
):
    meeting = threading.Barrier(2, timeout=PATIENCE)

    def pause(self, plan, count):
        meeting.wait()
        meeting.wait()
        return count

    monkeypatch.setattr(Courier, "open", pause)  # which the core calls
    with ThreadPoolExecutor(1) as pool:
        paused = pool.submit(CALLS[0], checkpoint=tmp_path)
        meeting.wait()
        try:
            assert_child_agrees("fork", expected)
        finally:
            meeting.wait()
        assert_same_bits(paused.result(), expected[0])


@forks
def test_a_child_forked_just_as_another_threads_call_begins_does_not_hang(expected):
    held = threading.Event()

    def begin_slowly():
        with single_threaded_blas._lock:
            held.set()
            time.sleep(0.3)

    with ThreadPoolExecutor(1) as pool:
        pool.submit(begin_slowly)
        held.wait(PATIENCE)
        assert_child_agrees("fork", expected)
