"""Arguments that several analyses share: metrics, cleaning, the confound model and the seed."""

import secrets
from typing import Any

from foldwise import _core
from foldwise.arguments import as_list, choose, whole_number
from foldwise.errors import InputError

CLEANING = {
    None: _core.CleanRequest.automatic,
    True: _core.CleanRequest.detrend_and_scale,
    False: _core.CleanRequest.none,
    "detrend": _core.CleanRequest.detrend,
    "scale": _core.CleanRequest.scale,
}
CONFOUND_MODELS = {None: _core.ConfoundModel.auto, **_core.ConfoundModel.__members__}
NEGATED = "neg_mean_absolute_error"
_METRICS = {
    **_core.Metric.__members__,
    "mae": _core.Metric.mean_absolute_error,
    NEGATED: _core.Metric.mean_absolute_error,
    "confusion_matrix": None,  # every classification has one
}


def read_metrics(metric: Any) -> dict[str, Any]:
    """The core's metric for each name that gives a score."""
    names = [] if metric is None else as_list(metric)
    found = [(name, choose("metric", name, _METRICS)) for name in names]
    return {name: core for name, core in found if core is not None}


def sign_of(metric: str) -> int:
    """What turns the core's scores into this metric's. The core knows only the positive error."""
    return -1 if metric == NEGATED else 1


def read_seed(random_state: int | None) -> int:
    seed = secrets.randbits(32) if random_state is None else random_state
    if whole_number("random_state", seed) < 0:
        raise InputError(f"random_state must not be negative, but is {seed}.")
    return int(seed)
