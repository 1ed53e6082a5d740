"""`foldwise report`."""

from pathlib import Path

import foldwise as fw
from foldwise.cli.output import check_folder, result_file
from foldwise.errors import InputError


def report(result: Path, /, *, out: Path, overwrite: bool = False) -> None:
    """Write the HTML report of a saved result.

    Example:

    foldwise report sex/result.nc --out sex.html

    Parameters
    ----------
    result
        A result.nc file, or the output folder that has it.
    out
        The HTML file to write.
    overwrite
        Replace that file if it exists.
    """
    result = result_file(result)
    if out.resolve() == result.resolve():
        raise InputError(f"The report would replace the result {result}. Choose another --out.")
    check_folder(out.parent, (out.name,), overwrite=overwrite)
    loaded = fw.load(result)
    out.parent.mkdir(parents=True, exist_ok=True)
    loaded.report(out)
    print(f"Wrote {out}")
