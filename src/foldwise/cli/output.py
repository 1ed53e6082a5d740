"""What a command makes of a result: its printed summary and its folder."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from foldwise.cli.folder import RESULT, SUMMARY, check_folder, claimed, fill
from foldwise.cli.spelling import respelled

if TYPE_CHECKING:
    from foldwise.results.base import Result

_REPORT = "report.html"
# Every summary has these. What an analysis lacks is null.
_KEYS = ("score", "chance", "p_value", "n_samples", "n_features", "findings")


def run_into(
    folder: Path, kind: type[Result], analysis: Callable[[], Result], *, overwrite: bool
) -> None:
    """Check the folder, run an analysis that gives this kind of result, write it and print it."""
    with reserved(folder, kind, overwrite=overwrite):
        result = analysis()
        try:
            names = write_reserved(result, folder, overwrite=overwrite)
        finally:
            print(respelled(result))  # after the files, which a closed pipe must not cost
    print(f"\nWrote {', '.join(names)} to {folder}")


@contextmanager
def reserved(folder: Path, kind: type[Result], *, overwrite: bool) -> Iterator[None]:
    """Hold a folder that can take this kind of result."""
    from foldwise.io.writers import SUFFIXES

    maps = [name + suffix for name in kind.exported for suffix in SUFFIXES]
    with claimed(folder):
        check_folder(folder, [_REPORT, RESULT, SUMMARY, *maps], overwrite=overwrite)
        yield


def write_results(result: Result, folder: Path) -> list[str]:
    """Write a result's files in place of any earlier ones, and return their names."""
    with claimed(folder):
        return write_reserved(result, folder, overwrite=True)


def write_reserved(result: Result, folder: Path, *, overwrite: bool) -> list[str]:
    from foldwise.io.writers import named_writers

    shown = respelled(result)
    files = {
        _REPORT: shown.report,
        RESULT: result.save,
        SUMMARY: lambda path: path.write_text(summary + "\n", encoding="utf-8"),
        **named_writers(result.exports()),
    }
    figures = dict.fromkeys(_KEYS) | shown.summary() | {"files": list(files)}
    summary: str = json.dumps(figures, indent=2)
    fill(folder, files, overwrite=overwrite)
    return list(files)
