"""The `foldwise` command. Commands import the library when they run, so help starts at once."""

import io
import sys
import warnings

from foldwise import __version__, provenance
from foldwise.cli.option import UsageError, near_miss
from foldwise.cli.parsing import Command, parser_of, read_arguments
from foldwise.cli.spelling import spelled_as_options
from foldwise.errors import InputError

COMMANDS = (
    "decode",
    "audit",
    "group",
    "encode",
    "compare",
    "report",
    "demo",
)
_OVERVIEW = """\
usage: foldwise COMMAND [OPTIONS]

Decode brain data with confound control inside each fold and a valid p-value.

Commands:
{commands}

Examples:
  foldwise demo
  foldwise decode features.tsv --table participants.tsv --target diagnosis \\
      --confounds age site --out diagnosis
  foldwise decode --config analysis.toml

Add --help to a command for its options and examples. --version gives the
version."""


def main(argv: list[str] | None = None) -> int:
    """Run a command. Return 0, 1 for a problem with the input, 2 for wrong usage or 130."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a label must not cost the result
    words = sys.argv[1:] if argv is None else argv
    names: list[str] = []
    try:
        if command := _command_to_run(words):
            names = [option.argument for option in command.options]
            with warnings.catch_warnings(), provenance.command(words):
                warnings.showwarning = lambda message, *_, **__: _tell(f"Warning: {message}")
                command.run(**read_arguments(command, words[1:], COMMANDS))
    except UsageError as error:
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


def _command_to_run(words: list[str]) -> Command | None:
    """None if the words ask only for help or the version, which is then shown."""
    asked = [word for word in words if word not in ("-h", "--help")]
    if asked[:1] == ["help"]:
        del asked[0]
    if not asked:
        lines = (
            f"  {name:10}{Command.named(name).description.splitlines()[0]}" for name in COMMANDS
        )
        print(_OVERVIEW.format(commands="\n".join(lines)))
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


def _tell(message: str) -> None:
    print(message, file=sys.stderr)
