"""Feature spaces for `encode`, from a sound or an events table.

Each has a row for every sample of the response: row k is at k / sfreq seconds.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from foldwise.arguments import amount, positive, whole_number
from foldwise.errors import InputError
from foldwise.io.columns import require_name
from foldwise.io.files import existing_file, is_path, reading
from foldwise.io.tables import read_table
from foldwise.memory import require_memory

__all__ = ["envelope", "events", "phonetic_features", "rectified_derivative", "spectrogram"]

Floats = NDArray[np.float64]

_ARPABET = {
    "plosive": "P B T D K G CH JH",
    "fricative": "F V TH DH S Z SH ZH HH CH JH",
    "nasal": "M N NG",
    "liquid": "L R ER",
    "glide": "W Y",
    "bilabial": "P B M W",
    "labiodental": "F V",
    "dental": "TH DH",
    "alveolar": "T D S Z N L R",
    "palatal": "SH ZH CH JH Y",
    "velar": "K G NG W",
    "glottal": "HH",
    "voiced": "B D G JH V DH Z ZH M N NG L R W Y",
    "voiceless": "P T K CH F TH S SH HH",
    "front": "IY IH EY EH AE",
    "central": "AH AX ER AY AW",
    "back": "UW UH OW AO AA OY",
    "high": "IY IH UW UH",
    "low": "AE AA AY AW",
    "diphthong": "EY AY OY AW OW",
}
_PAUSES = {"", "SIL", "SP", "SPN", "PAU", "H#"}


def envelope(
    sound: Any,
    rate: float | None = None,
    *,
    sfreq: float,
    exponent: float = 0.3,
    window: float = 0.025,
) -> Floats:
    """The root mean square in a Hann window around each sample, to the power `exponent`.

    `sound` is a WAV file, or (samples[, channels]) at `rate` Hz; channels are averaged. `window` is
    in seconds, and is widened to two samples of the result if it is shorter.
    """
    samples, rate = _read_sound(sound, rate)
    powers = [(part**2).sum(axis=1) for part in _frames(samples, rate, sfreq, window)]
    return np.asarray(np.concatenate(powers) ** (positive("exponent", exponent) / 2))


def spectrogram(
    sound: Any,
    rate: float | None = None,
    *,
    sfreq: float,
    n_bands: int = 16,
    low: float = 100.0,
    high: float | None = None,
    exponent: float = 0.3,
    window: float = 0.025,
) -> pd.DataFrame:
    """As `envelope`, in triangular bands on the mel scale. Columns are named by their centres.

    The bands lie between `low` and `high` Hz; by default up to 8 kHz or half the sound's rate.
    """
    samples, rate = _read_sound(sound, rate)
    high = min(8000, rate / 2) if high is None else amount("high", high)
    if not amount("low", low) < high <= rate / 2 or not 0 < whole_number("n_bands", n_bands) <= 512:
        raise InputError(
            f"A spectrogram needs 1 to 512 bands, and low < high ≤ {rate / 2:g} Hz, not "
            f"{n_bands} bands from {low:g} to {high:g} Hz."
        )
    corners = np.geomspace(low + 700, high + 700, n_bands + 2) - 700
    powers = []
    for part in _frames(samples, rate, sfreq, window):
        length = 1 << (2 * part.shape[1] - 1).bit_length()
        frequencies = np.fft.rfftfreq(length, 1 / rate)
        bands = [np.interp(frequencies, corners[k : k + 3], [0, 1, 0]) for k in range(n_bands)]
        powers.append(np.abs(np.fft.rfft(part, length)) ** 2 @ np.transpose(bands) * (2 / length))
    values = np.concatenate(powers) ** (positive("exponent", exponent) / 2)
    return pd.DataFrame(values, columns=[f"{center:.0f} Hz" for center in corners[1:-1]])


def rectified_derivative(features: Any) -> Any:
    """How much each feature has risen since the sample before, or 0. Give it one trial."""
    with reading("the features"):
        values = np.asarray(features, float)
        rises = np.maximum(np.diff(values, axis=0, prepend=values[:1]), 0)
    if isinstance(features, pd.DataFrame):
        return pd.DataFrame(rises, features.index, [f"rise of {name}" for name in features])
    return rises


def events(
    table: Any,
    column: str | None = "trial_type",
    *,
    sfreq: float,
    n_samples: int,
    durations: bool = False,
) -> pd.DataFrame:
    """Impulses at each "onset" in seconds, or with `durations` boxes of each "duration".

    Each label in `column` gets a feature. A numeric column gives one feature with those heights,
    and None gives one with ones. Events without a value, or outside the samples, are left out.
    """
    frame = _read_events(table)
    values = pd.Series(1.0, frame.index, name="event") if column is None else _column(frame, column)
    heights = values.to_frame() if values.dtype.kind in "fiu" else pd.get_dummies(values)
    return _painted(frame, heights.fillna(0), sfreq, n_samples, durations)


def phonetic_features(
    table: Any, column: str = "phoneme", *, sfreq: float, n_samples: int, durations: bool = True
) -> pd.DataFrame:
    """As `events`, for 20 features of manner, place, voicing and vowel quality.

    `column` has phonemes in ARPAbet, as aligners for English write them. Stress is ignored.
    """
    frame = _read_events(table)
    phonemes = _column(frame, column).fillna("").astype(str).str.upper().str.strip(" 012")
    members = {name: phonemes.isin(own.split()) for name, own in _ARPABET.items()}
    heights = pd.DataFrame(members)
    if unknown := sorted(set(phonemes[~heights.any(axis=1)]) - _PAUSES):
        raise InputError(
            f"These are no ARPAbet phonemes: {', '.join(unknown[:10])}. For another alphabet, "
            "use fw.stimulus.events, which gives each label a feature."
        )
    return _painted(frame, heights, sfreq, n_samples, durations)


def _read_sound(sound: Any, rate: float | None) -> tuple[Floats, float]:
    if is_path(sound):
        from scipy.io import wavfile

        with reading(sound):
            rate, stored = wavfile.read(existing_file(sound))
        full_scale = 2.0 ** (8 * stored.itemsize - 1) if stored.dtype.kind in "iu" else 1
        sound = stored / full_scale - (stored.dtype.kind == "u")
    with reading("the sound"):
        samples = np.asarray(sound, float)
    if samples.ndim == 2 and samples.shape[1] < len(samples):
        samples = samples.mean(axis=1)
    if samples.ndim != 1 or not np.isfinite(samples).all():
        raise InputError(
            "The sound must be finite numbers, as (samples,) or (samples, channels). "
            f"Its shape is {samples.shape}."
        )
    return samples, positive("The sound's rate", rate)


def _frames(samples: Floats, rate: float, sfreq: float, window: float) -> Iterator[Floats]:
    """Batches of windowed frames. The squares of the window add up to 1."""
    count = round(len(samples) * positive("sfreq", sfreq) / rate)
    half = round(max(amount("window", window) / 2, 1 / sfreq) * rate)
    if sfreq > rate or not 0 < half <= len(samples):
        raise InputError(
            f"A sound of {len(samples) / rate:.3g} s at {rate:g} Hz cannot be sampled at "
            f"{sfreq:g} Hz with a window of {window:g} s."
        )
    taper = np.hanning(2 * half + 1)
    frames = sliding_window_view(np.pad(samples, half), len(taper))
    centers = np.rint(np.arange(count) * rate / sfreq).astype(int).clip(max=len(frames) - 1)
    for batch in np.array_split(centers, min(count, 1 + count * len(taper) // 2**20)):
        yield frames[batch] * (taper / np.linalg.norm(taper))


def _read_events(table: Any) -> pd.DataFrame:
    with reading("the events"):
        return read_table(table) if is_path(table) else pd.DataFrame(table)


def _column(frame: pd.DataFrame, name: str) -> pd.Series:
    return frame[require_name(name, frame.columns)]


def _painted(
    frame: pd.DataFrame, heights: pd.DataFrame, sfreq: float, n_samples: int, durations: bool
) -> pd.DataFrame:
    if (n_values := whole_number("n_samples", n_samples) * heights.shape[1]) < 1:
        raise InputError(f"Cannot make {n_samples} samples of {heights.shape[1]} features.")
    require_memory(8 * n_values, f"{n_samples} samples", "Use fewer, or a lower sampling rate.")
    with reading("the events' times"):
        onsets = _column(frame, "onset").to_numpy(float, na_value=np.nan)
        lengths = _column(frame, "duration").to_numpy(float, na_value=0) if durations else 0
    if not np.isfinite(onsets).all():
        raise InputError(f"Row {np.isfinite(onsets).argmin() + 1} of the events has no onset.")
    starts = np.rint(onsets * positive("sfreq", sfreq))
    ends = np.maximum(np.rint((onsets + lengths) * sfreq), starts + 1)
    spans = np.clip([starts, ends], 0, n_samples).astype(int).T
    if not np.diff(spans).any():
        raise InputError(
            f"No event lies in the first {n_samples / sfreq:.4g} s. Onsets must be in seconds."
        )
    values = np.zeros((n_samples, heights.shape[1]))
    for (start, end), own in zip(spans, heights.to_numpy(float), strict=True):
        values[start:end] += own
    return pd.DataFrame(values, columns=heights.columns.astype(str))
