"""`foldwise report`."""

from pathlib import Path

import foldwise as fw
from foldwise.cli.folder import check_folder
from foldwise.cli.option import Option
from foldwise.cli.options import OVERWRITE
from foldwise.cli.paths import destination, result_file
from foldwise.cli.spelling import respelled
from foldwise.errors import InputError

OPTIONS = {
    "Files": (
        Option("RESULT", "A result.nc file, or the folder that has it.", Path, required=True),
        Option("--out FILE", "The HTML file to write.", destination, required=True),
        OVERWRITE,
    )
}


def report(result: Path, out: Path, overwrite: bool = False) -> None:
    """Write the HTML report of a saved result.

    Example:
      foldwise report sex/result.nc --out sex.html
    """
    result = result_file(result)
    if out.resolve() == result.resolve():
        raise InputError(f"The report would replace the result {result}. Choose another --out.")
    check_folder(out.parent, (out.name,), overwrite=overwrite)
    loaded = fw.load(result)
    out.parent.mkdir(parents=True, exist_ok=True)
    respelled(loaded).report(out)
    print(f"Wrote {out}")
