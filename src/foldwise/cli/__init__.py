"""The `foldwise` command. Commands import the library when they run, so help starts at once."""

import errno
import gc
import io
import os
import sys
import warnings
from functools import partial
from typing import Any

from foldwise import __version__, provenance
from foldwise.cli.folder import check_inputs_survive
from foldwise.cli.help import overview
from foldwise.cli.option import UsageError
from foldwise.cli.parsing import COMMANDS, Command, parser_of, read_arguments
from foldwise.cli.spelling import spelled
from foldwise.errors import InputError, near_miss

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def main(argv: list[str] | None = None) -> int:
    """Run a command. Return 0, 1 for a problem with the input, 2 for wrong usage or 130."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a label must not cost the result
    words = sys.argv[1:] if argv is None else argv
    try:
        with warnings.catch_warnings(), provenance.command(words):
            warnings.showwarning = partial(_warn, words)
            if command := _command_to_run(words):
                _run(command, words, owns_process=argv is None)
        sys.stdout.flush()
    except UsageError as error:
        named = f" {words[0]}" if words[0] in COMMANDS else ""
        _tell("Error", f"{error}\nSee foldwise{named} --help.")
        return 2
    except InputError as error:
        _tell("Error", spelled(str(error), words))
        return 1
    except BrokenPipeError:  # as in `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        _tell("Error", _explained(error))
        return 1
    except MemoryError:
        _tell("Error", "There is not enough memory. Use fewer features or fewer permutations.")
        return 1
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130
    return 0


def _command_to_run(words: list[str]) -> Command | None:
    """None if the words ask only for help or the version, which is then shown."""
    asked = [word for word in words if word not in ("-h", "-help", "--help")]
    if asked[:1] == ["help"]:
        del asked[0]
    if not asked:
        print(overview({name: Command.named(name).description for name in COMMANDS}))
    elif "--version" in asked:
        print(__version__)
    elif asked[0] not in COMMANDS:
        guess = near_miss(asked[0], COMMANDS) or f" Start with one of: {', '.join(COMMANDS)}."
        raise UsageError(f'There is no command "{asked[0]}".{guess}')
    elif asked != words:
        parser_of(Command.named(asked[0])).print_help()
    else:
        return Command.named(asked[0])
    return None


def _hide_dask() -> None:
    """Where it is installed, xarray up to 2026.9 would spend most of a second on importing it.

    Later ones leave it alone, and would take the entry for the package itself.
    """
    from importlib.metadata import version

    if tuple(map(int, version("xarray").split(".")[:2])) <= (2026, 9):
        modules: dict[str, Any] = sys.modules
        modules.setdefault("dask", None)


def _run(command: Command, words: list[str], *, owns_process: bool) -> None:
    if owns_process:
        # The libraries' imports make a million objects that last, and collections find nothing.
        gc.set_threshold(200_000)
    arguments = read_arguments(command, words[1:])
    if "out" in arguments:
        check_inputs_survive(arguments["out"], command.inputs(arguments))
    if owns_process and "scheduler" not in arguments:
        _hide_dask()
    command.run(**arguments)
    if owns_process:
        gc.freeze()  # or all is searched once more at the exit


def _explained(error: OSError) -> str:
    if error.filename is None:
        return str(error)
    if error.errno in _NO_ROOM:
        return (
            f"There is no room for {error.filename} ({error.strerror}). Earlier results are "
            "unchanged. Free some space, or choose another --out."
        )
    return f"Cannot use {error.filename}: {error.strerror}."


def _warn(words: list[str], warning: object, *_: object, **__: object) -> None:
    _tell("Warning", spelled(str(warning), words))


def _tell(kind: str, message: str) -> None:
    print(f"{kind}: {message}", file=sys.stderr)
