"""What it takes to repeat a run: its call, its command line, its inputs and the versions."""

import inspect
import platform
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import foldwise
from foldwise.provenance.files import Reads, current_reads, recording
from foldwise.provenance.paths import command_line

Arguments = ParamSpec("Arguments")
Made = TypeVar("Made")

# These say where and how fast a run goes, and never change its result.
_EXECUTION = ("n_jobs", "progress", "client", "checkpoint")
_LIBRARIES = ("numpy", "scipy", "pandas", "xarray", "sklearn", "mne", "nibabel", "nilearn")


@contextmanager
def command(argv: Sequence[str] | None) -> Iterator[None]:
    """Results that are made in this block name this command, and the files that it reads."""
    with recording(Reads(command_line(sys.argv[1:] if argv is None else argv))):
        yield


def recorded(analysis: Callable[Arguments, Made]) -> Callable[Arguments, Made]:
    """Give the result of an analysis its `provenance`."""
    parameters = inspect.signature(analysis).parameters
    defaults = {name: own.default for name, own in parameters.items()}

    @wraps(analysis)
    def run(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Made:
        from foldwise.provenance.inputs import Inputs, is_default

        outer = current_reads()
        if outer is not None and outer.command is None:  # a step of another analysis
            return analysis(*args, **kwargs)
        # Checksums wait until the end, so that an input that is too large is refused at once.
        with recording(Reads(None, dict(outer.stamps) if outer else {})) as reads:
            result: Any = analysis(*args, **kwargs)
            given = dict(zip(parameters, args, strict=False)) | kwargs
            if (seed := result.settings["random_state"]) is not None:
                given["random_state"] = seed
            inputs = Inputs()
            arguments = {
                name: inputs.describe(value, name)
                for name, value in given.items()
                if name == "random_state"
                or not (name in _EXECUTION or is_default(value, defaults.get(name)))
            }
        files = {(own["path"], own["sha256"]): own for own in (*reads.listed(), *inputs.files)}
        result.provenance |= {
            "command": outer.command if outer else None,
            "function": analysis.__name__,
            "arguments": arguments,
            "files": list(files.values()),
            "arrays": inputs.arrays,
            "versions": _versions(),
        }
        return result  # type: ignore[no-any-return]

    return run


def _versions() -> dict[str, str]:
    loaded = {name: getattr(sys.modules.get(name), "__version__", None) for name in _LIBRARIES}
    return {
        "foldwise": foldwise.__version__,
        "Python": platform.python_version(),
        **{name.replace("sklearn", "scikit-learn"): own for name, own in loaded.items() if own},
        "system": f"{platform.system()} {platform.machine()}",
    }
