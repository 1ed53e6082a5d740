"""From the arguments of `encode` and `Encoder` to the core's options."""

import math
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foldwise import _core
from foldwise.arguments import amount, as_list, choose, numbers, positive, whole_number
from foldwise.errors import InputError

_ROUNDING = 1e-6  # of a sample: 0.1 s at 100 Hz is 10 samples, however it is stored


@dataclass(frozen=True)
class LagWindow:
    """How much later the response is than the stimulus, in samples."""

    samples: range
    sfreq: float | None
    backward: bool = False

    @property
    def core(self) -> Any:
        first = -self.samples[-1] if self.backward else self.samples[0]
        return _core.Lags(first, self.samples.step, len(self.samples))

    @property
    def labels(self) -> NDArray[Any]:
        lags = np.array(self.samples)
        return lags if self.sfreq is None else lags / self.sfreq

    def by_feature(self, weights: NDArray[Any]) -> NDArray[Any]:
        """A view of the core's weights as (features, lags, targets)."""
        shaped = weights.reshape(len(self.samples), -1, weights.shape[-1])
        return (shaped[::-1] if self.backward else shaped).swapaxes(0, 1)


def read_lags(lags: Any, sfreq: float | None, backward: bool = False) -> LagWindow:
    sfreq = None if sfreq is None else positive("sfreq", sfreq)
    given = [0.0, 0.0] if lags is None else numbers("lags", lags)
    scaled = [value * (sfreq or 1) for value in given]
    # A list of three is more likely three lags than a window with its step.
    if len(given) != 2 and not (len(given) == 3 and isinstance(lags, tuple)):
        raise InputError(f"lags must be (first, last) or (first, last, step), not {lags!r}.")
    if not all(abs(value) < 1e12 for value in scaled):
        raise InputError(f"lags must be finite and within a trial, not {lags!r}.")
    if sfreq is None and any(value != round(value) for value in given):
        raise InputError(f"lags={lags!r} look like seconds. Give the sampling rate as sfreq=.")
    first, last = math.ceil(scaled[0] - _ROUNDING), math.floor(scaled[1] + _ROUNDING)
    step = round(scaled[2]) if len(scaled) == 3 else 1
    if last < first or not 1 <= step <= max(last - first, 1):
        raise InputError(
            f"lags={lags!r} are no window of samples. They are (first, last) or (first, last, "
            "step), with the first no later than the last, and a step that fits between them."
        )
    return LagWindow(range(first, last + 1, step), sfreq, backward)


def read_models(names: list[str], joint: Any) -> dict[str, list[str]]:
    """Each space alone, and then the joint models."""
    models = {name: [name] for name in names}
    requests = (
        [names] if joint is True else [] if joint is None or joint is False else as_list(joint)
    )
    for request in requests:
        spaces = request.split("+") if isinstance(request, str) else as_list(request)
        spaces = list(
            dict.fromkeys(choose("Each space of joint", s, {n: n for n in names}) for s in spaces)
        )
        if len(spaces) < 2:
            raise InputError(
                "A joint model needs two feature spaces or more. Use joint=True for all of "
                'them, or name them, as in joint=["a+b", "a+c"].'
            )
        models["+".join(spaces)] = spaces
    return models


def ridge_options(window: LagWindow, alphas: Any, mixes: Any, gap: Any, standardize: bool) -> Any:
    options = _core.EncodeOptions()
    options.lags = window.core
    options.standardize = bool(standardize)
    if alphas is not None:
        options.alphas = numbers("alphas", alphas)
    if gap is not None:
        options.gap = math.ceil(min(amount("gap", gap) * (window.sfreq or 1), 1e15) - _ROUNDING)
    if isinstance(mixes, Integral) and whole_number("mixes", mixes) > 0:
        options.n_mixes = int(mixes)
    elif mixes is not None:
        rows = [numbers("Each of the mixes", row) for row in as_list(mixes)]
        if len({len(row) for row in rows}) != 1 or len(rows[0]) < 2:
            raise InputError("mixes must be a count, or rows with a share for each space.")
        options.mixes = np.array(rows)
    return options
