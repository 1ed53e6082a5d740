"""What the core asks for chunks: see its `Courier`. Only bytes pass through here."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from foldwise.chunks.checkpoint import Checkpoint, SavedChunks
from foldwise.chunks.dispatch import Dispatch
from foldwise.chunks.fingerprint import UnknownPartError, fingerprint
from foldwise.chunks.tasks import Shipment
from foldwise.chunks.work import Ticket, Work
from foldwise.chunks.workers import Workers


@contextmanager
def courier_for(work: Work, client: Any, checkpoint: Any) -> Iterator["Courier | None"]:
    """Takes the arguments `client` and `checkpoint`. On leaving, the workers' tasks are stopped."""
    if client is None and checkpoint is None:
        yield None
        return
    courier = Courier(
        work,
        None if client is None else Workers.of(client),
        None if checkpoint is None else Checkpoint.of(checkpoint),
    )
    try:
        yield courier
    finally:
        courier.close()


class Courier:
    def __init__(self, work: Work, workers: Workers | None, checkpoint: Checkpoint | None) -> None:
        self._work = work
        self._workers = workers
        self._checkpoint = checkpoint
        self._plan = b""
        self._saved: SavedChunks | None = None
        self._dispatch: Dispatch | None = None

    def takes_short_runs(self) -> bool:
        return self._workers is not None or bool(
            self._checkpoint and self._checkpoint.takes_short_runs
        )

    def open(self, plan: bytes, count: int) -> int:
        self._plan = plan
        if self._workers is not None:
            self._workers.check_versions()
            count = max(count, -(-len(self._workers.threads()) // self._workers.n_runs))
        if self._checkpoint is None:
            return count
        try:
            name = fingerprint(self._work, plan)
        except UnknownPartError as error:
            warnings.warn(
                f"This run cannot be resumed, so no chunks are saved. Its model holds {error}, "
                "and a change to that could not be noticed.",
                stacklevel=2,
            )
            return count
        self._saved = SavedChunks(self._checkpoint.folder, name, count)
        return self._saved.count

    def expect(self, tickets: list[Ticket]) -> None:
        missing = [own for own in tickets if not (self._saved and self._saved.has(own))]
        if self._checkpoint and (n_saved := len(tickets) - len(missing)):
            self._checkpoint.tell(f"Resuming: {n_saved} of {len(tickets)} chunks were saved.")
        if self._workers is not None:
            self._dispatch = Dispatch(self._workers, Shipment(self._work, self._plan), missing)

    def fetch(self, ticket: Ticket) -> bytes | None:
        result = self._saved.read(ticket) if self._saved else None
        if result is None and self._dispatch is not None:
            result = self._dispatch.fetch(ticket)
            self.keep(ticket, result)
        return result

    def keep(self, ticket: Ticket, result: bytes) -> None:
        if self._saved:
            self._saved.write(ticket, result)

    def close(self) -> None:
        if self._dispatch is not None:
            self._dispatch.cancel()
