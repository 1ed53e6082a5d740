"""The `foldwise` command. Commands import the library when they run, so help starts at once."""

import io
import sys
import warnings
from importlib import import_module

from cyclopts import App, CycloptsError, Parameter

from foldwise import __version__
from foldwise.cli.options import UsageError, spelled_as_options
from foldwise.errors import InputError

# Each is a module of this package with a function of the same name.
_COMMANDS = (
    "compare",
    "audit",
    "decode",
    "demo",
    "encode",
    "group",
    "report",
)


def main(argv: list[str] | None = None) -> int:
    """Run a command. Return 0, 1 for a problem with the input, 2 for wrong usage or 130."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a label must not cost the result
    names: list[str] = []
    try:
        command, bound, _ = _app().parse_args(argv, print_error=False, exit_on_error=False)
        names = list(bound.signature.parameters)
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _tell(f"Warning: {message}")
            command(*bound.args, **bound.kwargs)
    except (CycloptsError, UsageError) as error:
        _tell(f"Error: {error}\nAdd --help to see the options.")
        return 2
    except (InputError, OSError) as error:
        _tell(f"Error: {spelled_as_options(str(error), names)}")
        return 1
    except MemoryError:
        _tell("Error: There is not enough memory. Use fewer features or fewer permutations.")
        return 1
    except KeyboardInterrupt:
        _tell("Interrupted.")
        return 130
    return 0


def _app() -> App:
    app = App(
        name="foldwise",
        help="Decode brain data with confound control inside each fold and a valid p-value.",
        version=__version__,
        help_format="plaintext",
        default_parameter=Parameter(negative=(), show_default=False),
    )
    for name in _COMMANDS:
        app.command(getattr(import_module(f"foldwise.cli.{name}"), name))
    return app


def _tell(message: str) -> None:
    print(message, file=sys.stderr)  # not through rich, which would read [brackets] as markup
