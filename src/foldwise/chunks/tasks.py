"""What runs on a Dask worker."""

import socket
from collections.abc import Callable
from concurrent.futures import CancelledError
from functools import cached_property
from typing import Any

import foldwise
from foldwise.chunks.work import Runner, Ticket, Work
from foldwise.errors import InputError


class Shipment:
    """All of a run's data. It is sent once, and a worker's tasks share what is made of it."""

    def __init__(self, work: Work, plan: bytes) -> None:
        self.work = work
        self.plan = plan

    def __reduce__(self) -> tuple[Any, ...]:
        return Shipment, (self.work, self.plan)

    def __sizeof__(self) -> int:
        from dask.sizeof import sizeof

        return int(sizeof([*vars(self.work).values(), self.plan]))

    @cached_property
    def runner(self) -> Runner:
        return self.work.runner(self.plan)


def run_chunk(shipment: Shipment, ticket: Ticket, n_sharing: int, version: str) -> bytes:
    """`n_sharing` chunks are expected to share this worker's threads."""
    from distributed import get_worker

    require_version(socket.gethostname(), foldwise.__version__, version)  # it may have joined late
    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]

    def poll(_: float) -> None:
        if task.state == "cancelled":  # Dask itself lets a running task finish
            raise CancelledError

    return shipment.runner(ticket, max(worker.state.nthreads // n_sharing, 1), poll)


def version_probe() -> Callable[[], str | None]:
    """A local function travels as code, and so runs where foldwise is missing or different."""

    def probe() -> str | None:
        try:
            return str(__import__("foldwise").__version__)
        except ImportError:
            return None

    return probe


def require_version(worker: str, found: str | None, wanted: str) -> None:
    if found != wanted:
        raise InputError(
            f"The worker {worker} has {f'foldwise {found}' if found else 'no foldwise'}, but this "
            f"is foldwise {wanted}. Start the workers from the same environment."
        )
