"""Threads and the progress bar around a call into the core."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

from foldwise import _core
from foldwise.arguments import whole_number
from foldwise.errors import InputError

_QUIET_SECONDS = 0.5  # before a progress bar appears


def count_threads(n_jobs: int | None) -> int:
    """Read `n_jobs` as joblib does, except that None means every core."""
    count = -1 if n_jobs is None else whole_number("n_jobs", n_jobs)
    if count == 0:
        raise InputError("n_jobs must be a number of threads, or -1 for all cores, not 0.")
    cores = int(_core.available_cores())
    return min(count, 4 * cores) if count > 0 else max(cores + 1 + count, 1)


@cache
def _blas_libraries() -> Any:
    """Those with one limit for the process. The bindings hold the others, thread by thread."""
    libraries = ThreadpoolController().select(user_api="blas")
    shared = [
        own["filepath"]
        for own in libraries.info()
        if own["internal_api"] != "mkl"
        and (own["internal_api"], own.get("threading_layer")) != ("openblas", "openmp")
    ]
    return libraries.select(filepath=shared)


def _hand_over_limits() -> None:
    """From threadpoolctl 3.8, only the thread that set a limit may change it, until it lets go."""
    for library in _blas_libraries().lib_controllers:
        if hasattr(library, "clear_controlling_thread"):
            library.clear_controlling_thread()


class _SingleThreadedBlas:
    """Holds the BLAS to one thread for as long as any call is running the core's own."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._callers: list[int] = []  # the thread of each call
        self._limit: Any = None
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(
                before=self._lock.acquire,
                after_in_parent=self._lock.release,
                after_in_child=self._forget_other_threads,
            )

    def __enter__(self) -> None:
        with self._lock:
            if not self._callers:
                self._limit = _blas_libraries().limit(limits=1)
                _hand_over_limits()
            self._callers.append(threading.get_ident())

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._callers.remove(threading.get_ident())
            self._restore_if_idle()

    def _forget_other_threads(self) -> None:
        """A forked child has only the thread that forked, so the others' calls never end in it."""
        self._lock.release()
        self._callers = [own for own in self._callers if own == threading.get_ident()]
        self._restore_if_idle()

    def _restore_if_idle(self) -> None:
        if self._limit is not None and not self._callers:
            self._limit.restore_original_limits()
            self._limit = None
            _hand_over_limits()


single_threaded_blas = _SingleThreadedBlas()


@contextmanager
def progress_bar(
    wanted: bool | None, label: str = "Decoding"
) -> Iterator[Callable[[float], None] | None]:
    """Yield a function of the share done. By default it draws in terminals and notebooks."""
    if wanted is None:
        wanted = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if not wanted:
        yield None
        return
    start = time.monotonic()
    bars: list[Any] = []

    def update(done: float) -> None:
        if not bars and time.monotonic() - start > _QUIET_SECONDS:
            from rich.console import Console
            from rich.progress import Progress

            bar = Progress(console=Console(stderr=True), transient=True, auto_refresh=False)
            bars.append((stack.enter_context(bar), bar.add_task(label, total=1)))
        for bar, task in bars:
            bar.update(task, completed=done, refresh=True)

    with ExitStack() as stack:
        yield update
