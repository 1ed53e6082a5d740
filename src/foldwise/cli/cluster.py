"""The options for a Dask cluster, and the chunks from which a command resumes."""

import json
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from foldwise.cli.option import Option
from foldwise.errors import InputError

OPTIONS = (
    Option(
        "--scheduler ADDRESS|FILE",
        "Run on the workers of a Dask scheduler: its address, or its scheduler file.",
    ),
    Option("--no-checkpoint", "Do not save a long run's chunks, from which it would resume."),
)
_CHUNKS = ".foldwise-chunks"
_PATIENCE = 10  # seconds, after which even a study's short decodings are saved
_CONNECT_SECONDS = 10


@contextmanager
def carried(options: dict[str, Any], out: Path) -> Iterator[None]:
    """Turn those options into `client` and `checkpoint`. If the block succeeds, the chunks go."""
    from foldwise.chunks.checkpoint import Checkpoint

    if options.pop("checkpoint", True):
        options["checkpoint"] = Checkpoint(
            out / _CHUNKS, _PATIENCE, partial(print, file=sys.stderr)
        )
    with ExitStack() as stack:
        if "scheduler" in options:
            options["client"] = stack.enter_context(_connect(str(options.pop("scheduler"))))
        yield
    shutil.rmtree(out / _CHUNKS, ignore_errors=True)


def _connect(scheduler: str) -> Any:
    from foldwise.chunks.workers import import_distributed

    make_client, address = import_distributed().Client, _address(scheduler)
    try:
        client = make_client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Check the address, and that it still runs."
        ) from error
    if not client.nthreads():
        print("Waiting for the scheduler's first worker.", file=sys.stderr)
    return client


def _address(scheduler: str) -> str:
    """Dask itself would wait for ever for a file whose name is mistyped."""
    if re.search(r":\d+$", scheduler):
        return scheduler
    try:
        return str(json.loads(Path(scheduler).expanduser().read_bytes())["address"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f'--scheduler is "{scheduler}", which is neither a scheduler file nor an address with '
            "a port, such as tcp://127.0.0.1:8786."
        ) from error
