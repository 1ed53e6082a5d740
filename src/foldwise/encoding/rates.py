"""Bringing stimuli and spike times to the responses' sampling rate."""

import re
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from foldwise.arguments import choose
from foldwise.errors import InputError
from foldwise.io.samples import Samples
from foldwise.layout import Layout
from foldwise.memory import require_memory

_PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6}
_NEURON = re.compile(r"(unit|neuron|cluster|cell)s?([\W_]?id)?", re.IGNORECASE)
_ROUNDING = 1e-6  # of a sample: a spike at 0.003 s is in bin 3 at 1 kHz, however it is stored


def resample(values: NDArray[Any], ratio: float, length: int, *, centered: bool) -> NDArray[Any]:
    """The mean over each of `length` new samples, which are `ratio` old ones long.

    A sample lasts from its time until the next, as a bin of spikes does, or is `centered` on it.
    """
    require_memory(8 * length * (values.shape[1] + 8), "The resampled features", "Check the rates.")
    shift = 0.5 * centered
    edges = np.clip((np.arange(length + 1) - shift) * ratio + shift, 0, len(values))
    edges[:-1] = np.minimum(edges[:-1], len(values) - _ROUNDING)
    cuts = np.union1d(edges, np.arange(np.ceil(edges[0]), edges[-1]))
    rows = np.searchsorted(edges, cuts[:-1], "right") - 1
    shares = np.diff(cuts) / np.diff(edges)[rows]
    weights = sparse.csr_array((shares, (rows, cuts[:-1].astype(int))), (length, len(values)))
    return np.asarray(weights @ values)


def count_spikes(trials: Sequence[Any], unit: str, sfreq: float, lengths: list[int]) -> Samples:
    """Each neuron's spikes in each sample. A trial is times, or a table of times and neurons."""
    per_second = choose("spike_times", unit, _PER_SECOND)
    if len(trials) != len(lengths):
        raise InputError(
            f"There are {len(trials)} trials of spike times, but {len(lengths)} of the features."
        )
    spikes = pd.concat(map(_spikes, trials), keys=range(len(trials)))
    if spikes.empty:
        raise InputError("The responses have no spikes.")
    trial = spikes.index.get_level_values(0).to_numpy()
    seconds = spikes["time"].to_numpy() / per_second
    bins = np.floor(seconds * sfreq + _ROUNDING)
    inside = (bins >= 0) & (bins < np.array(lengths)[trial])
    duration = max(lengths) / sfreq
    if 2 * inside.sum() <= len(bins) or seconds.max() < 0.002 * duration:
        raise InputError(
            f"Read in {unit}, the spikes are from {spikes['time'].min() / per_second:.4g} to "
            f"{spikes['time'].max() / per_second:.4g} s, but the features last {duration:.4g} s. "
            "Check the unit of the spike times and the features' sampling rate."
        )
    if not inside.all():
        warnings.warn(
            f"{np.sum(~inside)} spikes are before or after the features, and are left out.",
            stacklevel=2,
        )
    codes, neurons = pd.factorize(spikes["neuron"], sort=True)
    require_memory(8 * sum(lengths) * len(neurons), "The spike counts", "Lower sfreq=.")
    counts = np.zeros((sum(lengths), len(neurons)))
    rows = np.cumsum([0, *lengths])[trial] + bins
    np.add.at(counts, (rows[inside].astype(int), codes[inside]), 1)
    return Samples(counts, Layout({"feature": pd.Index(neurons)}))


def _spikes(trial: Any) -> pd.DataFrame:
    neuron: Any = "spikes"
    if isinstance(trial, pd.DataFrame):
        for name in [name for name in trial if _NEURON.fullmatch(str(name))][:1]:
            neuron, trial = trial[name].to_numpy(), trial.drop(columns=name)
    times = np.asarray(trial).squeeze()
    if times.size and (times.ndim > 1 or times.dtype.kind not in "iuf"):
        raise InputError(
            "Spike times must be one column of numbers for each trial. A table may have a second, "
            'headed "neuron".'
        )
    return pd.DataFrame({"time": times.ravel().astype(float), "neuron": neuron}).dropna()
