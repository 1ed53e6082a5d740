"""`foldwise audit`, which has the options of `foldwise decode` but those of maps."""

import inspect
from pathlib import Path
from typing import Annotated, Any, get_args

import foldwise as fw
from foldwise.cli.decode import decode
from foldwise.cli.options import DATA, MAP, UsageError
from foldwise.cli.output import run_into


def audit(data: list[Path] | None = None, /, **options: Any) -> None:
    """Find why a score is below chance, or too good, and what to do.

    Give the options of your decode command. The table's other columns are
    examined as possible confounds. Without data, a planned design is audited.

    Examples:

    foldwise audit lh.tsv rh.tsv --table participants.tsv --target sex --out audit

    foldwise audit --table trials.tsv --target condition --groups run --out design
    """
    if not data and options.get("table") is None:
        raise UsageError("Give the data, or the --table of a planned design.")
    decode(data or [], **options, run=_run)


def _run(data: Any, target: Any, options: dict[str, Any], out: Path, overwrite: bool) -> None:
    run_into(
        out, fw.AuditResult, lambda: fw.audit(data or None, target, **options), overwrite=overwrite
    )


def _share_options() -> None:
    signature = inspect.signature(decode)
    data, *others = signature.parameters.values()
    kept = [own for own in others if own.name != "run" and MAP not in get_args(own.annotation)]
    data = data.replace(annotation=Annotated[list[Path] | None, DATA], default=None)
    vars(audit)["__signature__"] = signature.replace(parameters=[data, *kept])
    audit.__annotations__ = {own.name: own.annotation for own in (data, *kept)}
    described = inspect.getdoc(decode) or ""
    audit.__doc__ = f"{inspect.getdoc(audit)}\n\n{described[described.find('Parameters') :]}"


_share_options()
