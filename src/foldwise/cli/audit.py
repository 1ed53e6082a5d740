"""`foldwise audit`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import foldwise as fw
from foldwise.cli import cluster
from foldwise.cli.decode import ANALYSIS, DATA, decoding_arguments
from foldwise.cli.option import UsageError, one_or_all
from foldwise.cli.options import RUNNING
from foldwise.cli.output import run_into
from foldwise.cli.recordings import take_cutting

OPTIONS = ANALYSIS | {
    "Data": (replace(DATA, required=False), *ANALYSIS["Data"]),
    "Running": (*RUNNING, *cluster.OPTIONS),
}


def audit(
    target: list[str],
    out: Path,
    data: list[Path] | None = None,
    overwrite: bool = False,
    **options: Any,
) -> None:
    r"""Find why a score is below chance, or too good, and what to do.

    Give the options of your decode command. The table's other columns are
    examined as possible confounds. Without data, a planned design is audited.

    Examples:
      foldwise audit lh.tsv rh.tsv --table participants.tsv --target sex \
          --out audit
      foldwise audit --table trials.tsv --target condition --groups run \
          --out design
    """
    if not data and "table" not in options:
        raise UsageError("Give the data, or the --table of a planned design.")
    options = decoding_arguments(data or [], target, options)
    source = take_cutting(options)
    with cluster.carried(options, out):
        run_into(
            out,
            fw.AuditResult,
            lambda: fw.audit(data and source(data), one_or_all(target), **options),
            overwrite=overwrite,
        )
