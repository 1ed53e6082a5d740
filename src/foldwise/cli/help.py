"""The pages of `--help`."""

import argparse
import shutil
import textwrap

_OVERVIEW = r"""usage: foldwise COMMAND [OPTIONS]

Decode brain data with confound control inside each fold and a valid p-value.

Commands:
{commands}

Examples:
  foldwise demo
  foldwise decode features.tsv --table participants.tsv --target diagnosis \
      --confounds age site --out diagnosis
  foldwise decode --config analysis.toml

Add --help to a command for its options and examples, or --version."""


def overview(descriptions: dict[str, str]) -> str:
    lines = (f"  {name:10}{text.splitlines()[0]}" for name, text in descriptions.items())
    return _OVERVIEW.format(commands="\n".join(lines))


class Formatter(argparse.RawDescriptionHelpFormatter):
    """Shows an option as it is declared, and never breaks a name at its hyphen."""

    def __init__(self, prog: str) -> None:
        width = min(shutil.get_terminal_size().columns, 100) - 1
        super().__init__(prog, max_help_position=26, width=width)

    def _format_args(self, action: argparse.Action, default_metavar: str) -> str:
        return str(action.metavar)

    def _split_lines(self, text: str, width: int) -> list[str]:
        return textwrap.wrap(text, width, break_on_hyphens=False)
