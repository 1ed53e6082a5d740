"""Times a decoding beside the same one without the record of its inputs."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from decoding import simulate
from harness import Entry, Race

import foldwise as fw


def against_no_record(shape: tuple[int, int], order: str) -> Entry:
    def build() -> Race:
        X, y, confounds = simulate(*shape)
        given = {"X": np.asarray(X, order=order), "y": y, "confounds": confounds}
        bare = {"No checksums": partial(fw.decode.__wrapped__, **given)}
        return Race(partial(fw.decode, **given), bare, target=None)

    return f"LDA with its null, {shape[0]:,} × {shape[1]:,} in {order} order", build


def races() -> Iterator[Entry]:
    yield against_no_record((200, 20_000), "C")
    yield against_no_record((200, 20_000), "F")
    yield against_no_record((100, 50), "C")
