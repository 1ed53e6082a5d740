"""The comparison of speech models of Daube, Ince and Gross (2019), on simulated speech.

The simulated brain follows the spectrogram and its rises, and knows nothing of phonemes. Phonetic
features predict it all the same, since phonemes differ in their sound. So the known answer is that
the full acoustic model has all of the phonetic model's information, and more of its own.

python examples/speech_pid.py [FOLDER] [--quick]
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import signal

import foldwise as fw

RATE, SFREQ, N_BANDS, N_TRIALS = 8000, 40, 8, 6
LAGS = (0, 0.25)
# The two frequencies, in Hz, around which each phoneme has its energy.
PHONEMES = {
    "AA": (750, 1200),
    "IY": (280, 2300),
    "UW": (320, 850),
    "EH": (550, 1800),
    "M": (220, 400),
    "L": (380, 1300),
    "S": (3000, 3400),
    "SH": (2400, 3000),
    "T": (1800, 3200),
    "B": (180, 800),
}


def speak(seconds: int, rng: np.random.Generator) -> tuple[np.ndarray, pd.DataFrame]:
    """A sound and its events. No two utterances of a phoneme are quite alike."""
    sound, events, start = np.zeros(seconds * RATE), [], 0
    while (end := start + int(RATE * rng.uniform(0.06, 0.2))) < len(sound):
        if rng.random() > 0.15:
            phoneme = rng.choice(list(PHONEMES))
            peaks = np.array(PHONEMES[phoneme]) * rng.lognormal(0, 0.03, 2)
            phases = 2 * np.pi * np.outer(np.arange(end - start) / RATE, peaks)
            sound[start:end] = np.sin(phases) @ rng.lognormal(0, 0.3, 2)
            events.append((start / RATE, (end - start) / RATE, phoneme))
        start = end
    return sound, pd.DataFrame(events, columns=["onset", "duration", "phoneme"])


def features_of(sound: np.ndarray, events: pd.DataFrame) -> dict[str, np.ndarray]:
    bands = fw.stimulus.spectrogram(sound, RATE, sfreq=SFREQ, n_bands=N_BANDS)
    phonetic = fw.stimulus.phonetic_features(events, sfreq=SFREQ, n_samples=len(bands))
    return {
        "envelope": fw.stimulus.envelope(sound, RATE, sfreq=SFREQ)[:, None],
        "spectrogram": bands.to_numpy(),
        "spectrogram & rises": np.hstack([bands, fw.stimulus.rectified_derivative(bands)]),
        "phonetic": phonetic.to_numpy(float),
    }


def listen(trials: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """One participant's response: each feature through a damped wave, and slow noise."""
    lags = np.arange(int(LAGS[1] * SFREQ)) / SFREQ
    gains = rng.normal(0.1, 1, 2 * N_BANDS) * np.repeat([1, 2], N_BANDS)
    waves = np.sin(2 * np.pi * rng.uniform(4, 7, (len(gains), 1)) * lags) * np.exp(-lags / 0.1)
    responses = [signal.fftconvolve(own * gains, waves.T, axes=0)[: len(own)] for own in trials]
    driven = np.concatenate(responses).sum(axis=1)
    noise = signal.lfilter([1], [1, -0.6], rng.normal(size=len(driven)))
    return driven / driven.std() + 1.5 * noise / noise.std()


def main(folder: Path, quick: bool = False):
    rng = np.random.default_rng(0)
    trials = [features_of(*speak(20 if quick else 90, rng)) for _ in range(N_TRIALS)]
    features = {name: np.concatenate([own[name] for own in trials]) for name in trials[0]}
    trial = np.repeat(np.arange(N_TRIALS), len(trials[0]["envelope"]))
    results = []
    for _ in range(2 if quick else 10):
        response = listen([own["spectrogram & rises"] for own in trials], rng)
        encoding = fw.encode(features, response[:, None], groups=trial, lags=LAGS, sfreq=SFREQ)
        results.append(fw.compare(encoding, benchmark="phonetic", n_permutations=0))
    print(f"The first participant:\n\n{results[0]}")
    if not quick:
        acoustic = [own.select("spectrogram & rises vs phonetic") for own in results]
        for metric in ("unique", "unique_benchmark"):
            print(f"\n{fw.group(acoustic, metric=metric)}")
    folder.mkdir(parents=True, exist_ok=True)
    results[0].plot(others=results[1:]).savefig(folder / "speech_pid.png", dpi=150)
    return results


if __name__ == "__main__":
    folders = [word for word in sys.argv[1:] if word != "--quick"]
    main(Path(folders[0] if folders else "out/examples"), "--quick" in sys.argv)
