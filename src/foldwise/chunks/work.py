"""What a worker needs, beside the plan, to run any chunk."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from foldwise import _core
from foldwise.models.choice import Problem, model_for
from foldwise.runtime import single_threaded_blas

Ticket = tuple[int, int, int, int]
# From a ticket, a number of threads and a function that may raise to stop it, to the result.
Runner = Callable[[Ticket, int, Callable[[float], None]], bytes]


class Work(Protocol):
    def runner(self, plan: bytes) -> Runner: ...


@dataclass(frozen=True, eq=False)
class Decoding:
    values: NDArray[Any]
    model: Any  # as the user gave it
    problem: Problem

    def runner(self, plan: bytes) -> Runner:
        model = model_for(self.model, self.problem)
        core = _core.ChunkRunner(_aligned(self.values), plan, model.core)

        def run(ticket: Ticket, n_threads: int, poll: Callable[[float], None]) -> bytes:
            with model.blas_limit():
                return bytes(core.run(ticket, n_threads, poll))

        return run


@dataclass(frozen=True, eq=False)
class Encoding:
    names: list[str]
    spaces: list[NDArray[Any]]
    responses: NDArray[Any]

    def runner(self, plan: bytes) -> Runner:
        inputs = self.names, list(map(_aligned, self.spaces)), _aligned(self.responses), plan

        def run(ticket: Ticket, n_threads: int, poll: Callable[[float], None]) -> bytes:
            with single_threaded_blas:
                return bytes(_core.run_encoding_chunk(*inputs, ticket, n_threads, poll))

        return run


def _aligned(values: NDArray[Any]) -> NDArray[Any]:
    """An array that came over the network may start at any byte."""
    return np.require(values, requirements="A")
