"""A Dask cluster, as the runs of one call see it."""

import itertools
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from contextvars import copy_context
from types import ModuleType
from typing import Any, TypeVar

import foldwise
from foldwise.chunks.tasks import require_version, version_probe
from foldwise.errors import InputError

Outcome = TypeVar("Outcome")
_MOST_TOGETHER = 16  # runs, whose data the client holds at once
_POLL_SECONDS = 0.2


def import_distributed() -> ModuleType:
    try:
        import distributed
    except ImportError:
        raise InputError(
            'Running on a cluster needs Dask. Install it with: pip install "foldwise[cluster]"'
        ) from None
    return distributed


class Workers:
    def __init__(self, client: Any) -> None:
        if not isinstance(client, import_distributed().Client) or client.asynchronous:
            raise InputError(
                f"client must be a distributed.Client that is not asynchronous, not {client!r}. "
                "Make one with Client(cluster) or Client(address)."
            )
        self.client = client
        self.n_runs = 1  # that share the workers
        self._check_connection()
        self._rotation = itertools.count()
        self._stopped = threading.Event()
        self._turn = threading.Lock()
        self._turn.acquire()

    @classmethod
    def of(cls, given: Any) -> "Workers":
        return given if isinstance(given, cls) else cls(given)

    def threads(self) -> dict[str, int]:
        """Of each worker, once there is one."""
        self._check_connection()
        while not (found := dict(self.client.nthreads())):
            # Unlike `wait_for_workers`, a task makes an adaptive cluster start one.
            self.wait(self.client.submit(version_probe(), pure=False))
        return found

    def check_versions(self) -> None:
        self.threads()
        for address, found in self.client.run(version_probe(), on_error="ignore").items():
            require_version(address, found, foldwise.__version__)

    def next_place(self) -> int:
        """Runs start on different workers."""
        return next(self._rotation)

    def wait(self, future: Any) -> None:
        """Until it has ended, in whatever way."""
        with self._turn_passed():
            while not future.done() and not self._stopped.is_set():
                with suppress(TimeoutError):
                    future.exception(timeout=_POLL_SECONDS)
        if self._stopped.is_set():
            raise CancelledError
        self._check_connection()

    def run_together(
        self, runs: Sequence[Callable[[], Outcome]], update: Callable[[float], None] | None
    ) -> list[Outcome]:
        """Several at a time wait for the workers. Reading and planning take turns, since the
        readers of files are not safe in threads."""

        def take_turns(run: Callable[[], Outcome]) -> Outcome:
            with self._turn:
                if self._stopped.is_set():
                    raise CancelledError
                return run()

        self.n_runs = min(len(runs), sum(self.threads().values()) + 1, _MOST_TOGETHER)
        with self._turn_passed(), ThreadPoolExecutor(self.n_runs) as pool:
            try:
                futures = [pool.submit(copy_context().run, take_turns, run) for run in runs]
                for n_done, future in enumerate(as_completed(futures), 1):
                    future.result()
                    if update is not None:
                        update(n_done / len(runs))
            finally:
                self._stopped.set()
        return [future.result() for future in futures]

    @contextmanager
    def _turn_passed(self) -> Iterator[None]:
        self._turn.release()
        try:
            yield
        finally:
            self._turn.acquire()

    def _check_connection(self) -> None:
        if self.client.status != "running":
            raise InputError(
                "The Dask client is closed, or has lost its scheduler. Connect, and run it again."
            )
