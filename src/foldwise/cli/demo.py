"""`foldwise demo`."""

import textwrap
from pathlib import Path

from foldwise.cli.folder import check_folder
from foldwise.cli.option import Option
from foldwise.cli.output import write_results
from foldwise.cli.paths import destination

OPTIONS = {
    "Files": (
        Option("--out DIR", "By default out/demo. An earlier demo is replaced.", destination),
    )
}


def demo(*, out: Path = Path("out/demo")) -> None:
    """Write reports on simulated data, whose truth is known.

    Example:
      foldwise demo --out out/demo
    """
    from foldwise.cli.demo_studies import confound_files, questions
    from foldwise.provenance.paths import command_line
    from foldwise.report import write_page
    from foldwise.results.words import Words

    check_folder(out)
    out.mkdir(parents=True, exist_ok=True)
    index: dict[str, list[tuple[str, str, Words]]] = {}
    for question, examples in questions(out).items():
        print(question)
        index[question] = rows = []
        for folder, story, result in examples:
            write_results(result, out / folder)
            rows.append((folder, story, result.words()))
            print(
                textwrap.fill(f"  {folder}: {rows[-1][2].verdict}.", 100, subsequent_indent="    ")
            )
        print()
    features, participants = map(str, confound_files(out, "true-effect"))
    options = ["--target", "diagnosis", "--confounds", "age", "--out", str(out / "again")]
    again = command_line(["decode", features, "--table", participants, *options])
    write_page("index.html", out / "index.html", questions=index, command=again)
    print(f"Open {out / 'index.html'} in a browser. To run one analysis yourself:\n\n  {again}")
