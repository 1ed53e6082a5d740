"""The refusal of what cannot fit in memory."""

from foldwise import _core


def require_memory(n_bytes: float, what: str, remedy: str) -> None:
    """Raise an InputError if `n_bytes` are more than this process may use.

    The message is "<what> would take 8,000 GB of memory, and there are 16 GB. <remedy>". The limit
    of a SLURM job or a container counts. Multiply a shape with `math.prod`, which cannot overflow.
    """
    _core.require_memory(float(min(n_bytes, 1e300)), what, remedy)
