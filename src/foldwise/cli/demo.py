"""`foldwise demo`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import foldwise as fw
from foldwise.cli.folder import check_folder
from foldwise.cli.option import Option
from foldwise.cli.output import write_results
from foldwise.cli.paths import destination

if TYPE_CHECKING:
    from foldwise.result import Result

OPTIONS = {
    "Files": (
        Option("--out DIR", "By default out/demo. An earlier demo is replaced.", destination),
    )
}
_EFFECTS = {"no-effect": 0.0, "true-effect": 0.25}
_ANALYSES = (("no-effect", False), ("no-effect", True), ("true-effect", True))
_SPAN = (0.2, 0.4)


def demo(*, out: Path = Path("out/demo")) -> None:
    """Show the analyses on simulated data.

    Example:
      foldwise demo --out out/demo
    """
    from rich import box
    from rich.console import Console
    from rich.table import Table

    check_folder(out)
    out.mkdir(parents=True, exist_ok=True)
    files = {name: _simulate(effect, out, name) for name, effect in _EFFECTS.items()}
    comparison = Table("True effect", "Confound", "Score", "Chance", "p", "Folder", box=box.SIMPLE)
    for name, controlled in _ANALYSES:
        features, participants = files[name]
        confounds = "confound" if controlled else None
        result = fw.decode(features, "diagnosis", table=participants, confounds=confounds)
        control = "controlled" if controlled else "ignored"
        write_results(result, out / f"{name}-{control}")
        summary = result.summary()
        figures = (f"{summary[key]:.3f}" for key in ("score", "chance", "p_value"))
        comparison.add_row(
            "yes" if _EFFECTS[name] else "no", control, *figures, f"{name}-{control}"
        )

    print("Decoding a diagnosis from simulated data, where both go with a confound:")
    Console().print(comparison)
    print(f"Decoding over time, where an effect was planted from {_SPAN[0]} to {_SPAN[1]} s:")
    course = _decode_over_time()
    write_results(course, out / "over-time")
    print("".join(f"  {line}\n" for line in course.words().answers))
    print(f"Each folder in {out} has a report.html. To repeat the table's last analysis:\n")
    print(
        f"  foldwise decode {_quoted(features)} --table {_quoted(participants)} "
        f"--target diagnosis --confounds confound --out {_quoted(out / 'again')}"
    )


def _simulate(effect: float, folder: Path, name: str) -> tuple[Path, Path]:
    """Write one data set as a table of features and a table of participants."""
    import pandas as pd

    from foldwise.io.atomic import atomic_path

    data = fw.simulate.confounded(n_samples=200, n_features=100, effect=effect, random_state=0)
    n_samples, n_features = data.X.shape
    index = pd.Index([f"sub-{i + 1:03d}" for i in range(n_samples)], name="participant_id")
    features = pd.DataFrame(data.X, index, [f"region_{i + 1}" for i in range(n_features)])
    diagnosis = ["patient" if label else "control" for label in data.y]
    participants = pd.DataFrame({"diagnosis": diagnosis, "confound": data.confound}, index)
    paths = folder / f"{name}-features.tsv", folder / f"{name}-participants.tsv"
    for frame, path in zip((features, participants), paths, strict=True):
        with atomic_path(path) as temporary:
            frame.to_csv(temporary, sep="\t")
    return paths


def _decode_over_time() -> "Result":
    import numpy as np
    import xarray as xr

    generator = np.random.default_rng(0)
    times, stimulus = np.arange(-10, 60) / 100, generator.permutation(160) % 2
    bump = np.sin(np.pi * np.clip((times - _SPAN[0]) / np.ptp(_SPAN), 0, 1))
    effect = np.outer(np.linspace(-0.6, 0.6, 16), bump)
    trials = xr.DataArray(
        generator.standard_normal((len(stimulus), *effect.shape))
        + stimulus[:, None, None] * effect,
        dims=["trial", "channel", "time"],
        coords={
            "stimulus": ("trial", np.where(stimulus, "face", "house")),
            "time": ("time", times, {"units": "s"}),
        },
    )
    return fw.decode(trials, "stimulus", over="time", n_permutations=1000, correction="cluster")


def _quoted(path: Path) -> str:
    return shlex.quote(str(path))
