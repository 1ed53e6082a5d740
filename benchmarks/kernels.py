"""The share of the machine's peak that the headline kernels reach, on one core."""

from collections.abc import Callable, Iterator

from harness import run_program

HEADER = "| Kernel | GFLOP/s | Of the peak |\n|---|--:|--:|"


def table() -> str:
    lines = [line.split(maxsplit=1) for line in run_program("time_kernels").splitlines()]
    peak = float(lines[0][0])
    return "\n".join(
        f"| {name} | {float(own):.0f} | {float(own) / peak:.0%} |" for own, name in lines
    )


def rows() -> Iterator[tuple[str, Callable[[], str]]]:
    yield "Kernels", table
