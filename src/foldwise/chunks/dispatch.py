"""One run's chunks on the workers."""

import itertools
import math
import pickle
import uuid
from collections.abc import Iterable
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

import foldwise
from foldwise.chunks.tasks import Shipment, run_chunk
from foldwise.chunks.work import Ticket
from foldwise.chunks.workers import Workers, import_distributed
from foldwise.errors import InputError

_AHEAD = 4  # chunks for each thread, whose results wait on the workers until they are fetched
_ATTEMPTS = 4


class Dispatch:
    """The data go to one worker, and the others copy them from there. Dask repeats the tasks of a
    worker that dies, but cannot replace the last copy of the data, which are then sent again."""

    def __init__(self, workers: Workers, shipment: Shipment, tickets: Iterable[Ticket]) -> None:
        self._workers = workers
        self._shipment = shipment
        self._wanted = dict.fromkeys(tickets)  # in the order in which they will be fetched
        self._n_chunks = len(self._wanted)
        self._futures: dict[Ticket, Any] = {}
        self._data: Any = None

    def fetch(self, ticket: Ticket) -> bytes:
        if ticket not in self._wanted:
            self._wanted = {ticket: None} | self._wanted
        for _ in range(_ATTEMPTS):
            if not self._submit():
                continue
            self._workers.wait(self._futures[ticket])
            try:
                result = bytes(self._futures[ticket].result())
            except CancelledError:
                self.cancel()
                continue
            except import_distributed().KilledWorker:
                break
            del self._futures[ticket], self._wanted[ticket]
            return result
        raise InputError(
            "Workers died again and again on the same chunk. Their logs say why; most often they "
            "need more memory, which must hold all of the data, or a longer time limit."
        )

    def cancel(self) -> None:
        futures = [*self._futures.values(), *([] if self._data is None else [self._data])]
        self._futures, self._data = {}, None
        if futures and self._workers.client.status == "running":
            with suppress(OSError):
                self._workers.client.cancel(futures)

    def _submit(self) -> bool:
        """Keep the workers busy. False if a worker died as it was given the data."""
        client, threads = self._workers.client, self._workers.threads()
        places: list[str] = []
        if self._data is None:
            # Dask would keep tasks near the data, so the first ones are dealt out.
            ring = [
                own for k in range(max(threads.values())) for own in threads if k < threads[own]
            ]
            count = min(len(ring), len(self._wanted))
            places = [ring[self._workers.next_place() % len(ring)] for _ in range(count)]
            if not self._send(places[0]):
                return False
        n_sharing = math.ceil(max(self._n_chunks, 1) * self._workers.n_runs / len(threads))
        for ticket in itertools.islice(self._wanted, _AHEAD * sum(threads.values())):
            if ticket not in self._futures:
                where = {"workers": places.pop(0), "allow_other_workers": True} if places else {}
                self._futures[ticket] = client.submit(
                    run_chunk,
                    self._data,
                    ticket,
                    n_sharing,
                    foldwise.__version__,
                    key=f"foldwise-{uuid.uuid4().hex}",
                    **where,
                )
        return True

    def _send(self, address: str) -> bool:
        try:
            self._data = self._workers.client.scatter(self._shipment, workers=[address], hash=False)
        except (OSError, KeyError):
            return False
        except (TypeError, pickle.PickleError) as error:
            raise InputError(
                f"The model cannot be sent to the workers: {error.__cause__ or error}. Use one "
                "that can be pickled."
            ) from error
        return True
