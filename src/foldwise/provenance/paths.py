"""Paths that repeat a run without telling where its user lives."""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path


def without_home(text: str) -> str:
    """The text with ~ in place of the home folder."""
    return _replaced(text, os.path.expanduser("~"), f"~{os.sep}")  # noqa: PTH111 (it never raises)


def shareable(text: str) -> str:
    """Paths in the text start at the working folder if they are in it, or else at the home."""
    return without_home(_replaced(text, str(Path.cwd()), "")) if os.sep in text else text


def command_line(argv: Sequence[str]) -> str:
    words = (shareable(str(word)) for word in argv)
    # A shell does not expand a quoted tilde.
    quoted = (
        f"~/{w[2:] and shlex.quote(w[2:])}" if w.startswith("~/") else shlex.quote(w) for w in words
    )
    return " ".join(["foldwise", *quoted])


def _replaced(text: str, folder: str, start: str) -> str:
    folder = folder.rstrip(os.sep)
    if not folder or folder not in text:
        return text
    whole = rf"(?<![^\s=\"'(,]){re.escape(folder)}(?:{re.escape(os.sep)}+(?=.)|[/\\]?$)"
    return re.sub(whole, lambda found: start or "." * (found.end() == len(text)), text)
