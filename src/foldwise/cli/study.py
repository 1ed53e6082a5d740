"""`foldwise study`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import foldwise as fw
from foldwise.cli import cluster, decode, models, recordings
from foldwise.cli.folder import RESULT
from foldwise.cli.option import Option, one_or_all, take
from foldwise.cli.output import reserved, write_reserved
from foldwise.cli.participants import by_participant, for_each
from foldwise.cli.paths import named_file
from foldwise.cli.spelling import respelled

# Holds the request whose participants' folders are there, and which may replace them to go on.
_UNFINISHED = ".foldwise-unfinished"
_CARRYING = ("n_jobs", "scheduler", "checkpoint")  # may change meanwhile
# What stands for some of decode's options.
_INSTEAD: dict[Option, tuple[Option, ...]] = {
    decode.DATA: (
        Option(
            "DATA...",
            "Files with the same sub-LABEL in their paths, in the same folder such as subject1 or "
            "s01, or with the same NAME in NAME=FILE, are the runs of one participant. Otherwise "
            "each file is a participant.",
            named_file,
            required=True,
        ),
    ),
    models.GRAND_AVERAGE: (
        Option("--grand-average", "Draw each participant's pattern toward those of the others."),
    ),
    **dict.fromkeys(decode.SECOND_DATA, ()),
}
OPTIONS = {
    title: tuple(new for option in section for new in _INSTEAD.get(option, (option,)))
    for title, section in decode.OPTIONS.items()
}


def study(
    data: list[str], target: list[str], out: Path, overwrite: bool = False, **options: Any
) -> None:
    r"""Decode each of many participants, and test their mean.

    Each gets a folder inside --out, which itself gets the sign-flip test of
    the group. For other tests, give those folders to the group command.
    A table or mask is for the participant whose name is in its path, or else
    for all.

    Examples:
      foldwise study sub-*-epo.fif --target event --over time \
          --correction cluster --out out
      foldwise study sub-*/run*.nii.gz --table sub-*/volumes.tsv \
          --mask mask.nii.gz --target label --groups run --clean --out out
      foldwise study sub-*-epo.fif --target FAS --grand-average --out out
    """
    files = by_participant(data)
    chosen = {k: own for k, own in options.items() if k not in _CARRYING}
    request = ascii((data, target, sorted(chosen.items())))
    for name in {"table", "confounds", "mask", "events"} & set(options):
        options[name] = for_each(name, options[name], list(files))
    of_group = {
        k: own for k, own in options.items() if k in ("correction", "random_state", "n_jobs")
    }
    if "over" in options and not options.get("n_permutations"):
        options.pop("correction", None)  # the participants have no null, but the group has
    options = decode.decoding_arguments(next(iter(files.values())), target, options)
    cutting, runs = take(options, recordings.CUTTING), {}
    for name, own in files.items():
        events = {"events": cutting["events"][name]} if "events" in cutting else {}
        runs[name] = recordings.take_cutting(cutting | events)(own)
    kind = fw.MapResult if "over" in options else fw.DecodingResult
    mark = out / _UNFINISHED
    done: set[str] = set()

    def write(name: str, result: Any) -> None:
        write_reserved(result, out / name, overwrite=overwrite or resumes)
        done.add(name)

    def write_early(name: str, result: Any) -> None:
        mark.write_text(request, encoding="utf-8")
        write(name, result)

    with ExitStack() as stack:
        stack.enter_context(reserved(out, fw.GroupResult, overwrite=overwrite))
        resumes = mark.is_file() and mark.read_bytes() == request.encode()
        for name in files:
            stack.enter_context(reserved(out / name, kind, overwrite=overwrite or resumes))
        stack.enter_context(cluster.carried(options, out))
        # An earlier study stays whole until all of the new one is decoded.
        early = None if (out / RESULT).exists() else write_early
        results = fw.decode_study(runs, one_or_all(target), on_result=early, **options)
        for name in results.keys() - done:
            write(name, results[name])
        group = _group(results, of_group, out)
        names = write_reserved(group, out, overwrite=overwrite)
        mark.unlink(missing_ok=True)
    for name, result in results.items():
        print(f"{name}: {respelled(result).words().answers[0]}")
        if codes := [finding.code for finding in result.findings if finding.is_fault]:
            print(f"  Findings, which its report explains: {', '.join(dict.fromkeys(codes))}")
    print(f"\n{respelled(group)}")
    print(f"\nWrote {', '.join(names)} and a folder for each participant to {out}")


def _group(results: dict[str, Any], options: dict[str, Any], out: Path) -> "fw.GroupResult":
    metrics = next(iter(results.values())).settings["metrics"]
    try:
        return fw.group(results, metric=metrics[0], **options)
    except fw.InputError as error:
        raise fw.InputError(
            f"Each participant's results are in {out}, but they cannot be tested together. {error}"
        ) from error
