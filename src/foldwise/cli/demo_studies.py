"""The simulated studies of `foldwise demo`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

import foldwise as fw
from foldwise.io.atomic import atomic_path
from foldwise.results.base import Result

Examples = Iterator[tuple[str, str, Result]]  # the folder, what is true, and what was found

_TIMES = np.arange(-5, 30) / 50
_WAVE = np.sin(np.pi * np.clip((_TIMES - 0.2) / 0.2, 0, 1))  # from 0.2 to 0.4 s


def questions(folder: Path) -> dict[str, Examples]:
    return {
        "Is the score real, and why is it below chance?": _reality(),
        "Is it only a confound?": _confounds(folder),
        "What does the model use, and can I tell it what I know?": _knowledge(),
        "Which model of the stimulus explains it?": _stimulus_models(),
    }


def confound_files(folder: Path, name: str) -> tuple[Path, Path]:
    return folder / f"{name}-features.tsv", folder / f"{name}-participants.tsv"


def _epochs(effect: float, seed: int, n_trials: int = 120) -> xr.DataArray:
    """Faces and houses differ by one wave. Neighbouring channels share much of their noise."""
    generator, places = np.random.default_rng(seed), np.linspace(-1, 1, 16)
    is_face = generator.permutation(n_trials) % 2
    mixing = np.exp(-np.abs(places[:, None] - places) / 0.2)
    noise = mixing @ generator.standard_normal((n_trials, len(places), len(_TIMES)))
    pattern = effect * np.outer(np.sin(np.pi * places), _WAVE)
    coords: dict[str, Any] = {
        "stimulus": ("trial", np.where(is_face, "face", "house")),
        "channel": [f"E{k + 1}" for k in range(len(places))],
        "time": ("time", _TIMES, {"units": "s"}),
    }
    values = noise + is_face[:, None, None] * pattern
    return xr.DataArray(values, coords, ["trial", "channel", "time"])


def _reality() -> Examples:
    yield (
        "over-time",
        "One participant's EEG tells faces from houses between 0.2 and 0.4 s.",
        fw.decode(
            _epochs(2, 0), "stimulus", over="time", n_permutations=1000, correction="cluster"
        ),
    )
    each = {f"sub-{k:02d}": fw.decode(_epochs(1, k), "stimulus", over="time") for k in range(1, 13)}
    yield (
        "group",
        "Twelve participants have half that effect.",
        fw.group(each, correction="cluster"),
    )
    features, table = _patients(0, n_samples=100)
    design = np.column_stack([np.ones(len(table)), table["age"]])
    cleaned = features - design @ np.linalg.lstsq(design, features, rcond=None)[0]
    yield (
        "below-chance",
        "There is no effect, and age was regressed out of the whole data set before decoding.",
        fw.audit(cleaned, "diagnosis", table=table),
    )
    yield "noise", "Many studies of 40 samples hold nothing but noise.", fw.simulate_null(40, 20)


def _patients(effect: float, n_samples: int = 200) -> tuple[pd.DataFrame, pd.DataFrame]:
    data = fw.simulate.confounded(n_samples, 100, effect=effect)
    index = pd.Index([f"sub-{k + 1:03d}" for k in range(n_samples)], name="participant_id")
    features = pd.DataFrame(data.X, index, [f"region_{k + 1}" for k in range(100)])
    diagnosis, age = np.where(data.y, "patient", "control"), 55 + 10 * data.confound
    return features, pd.DataFrame({"diagnosis": diagnosis, "age": age}, index)


def _confounds(folder: Path) -> Examples:
    for name, effect in {"no-effect": 0.0, "true-effect": 0.25}.items():
        for frame, path in zip(_patients(effect), confound_files(folder, name), strict=True):
            with atomic_path(path) as temporary:
                frame.to_csv(temporary, sep="\t")

    def decode(name: str, **options: Any) -> Result:
        features, participants = confound_files(folder, name)
        return fw.decode(features, "diagnosis", table=participants, **options)

    story = "Patients are older, and their brains differ only by age, which is ignored here."
    yield "no-effect-ignored", story, decode("no-effect")
    story = "The same data, with age regressed out inside each fold."
    yield "no-effect-controlled", story, decode("no-effect", confounds="age")
    story = "Now the diagnosis has an effect of its own, beside that of age."
    yield "true-effect-controlled", story, decode("true-effect", confounds="age")


def _knowledge() -> Examples:
    epochs = _epochs(0.55, 0)
    story = "A weak wave between 0.2 and 0.4 s, decoded from all channels and times at once."
    yield "plain-model", story, fw.decode(epochs, "stimulus")
    model = fw.PostHoc(covariance=fw.Kronecker(0.1, 0.9), pattern=fw.TimeWindow(0.3, 0.05))
    story = "The same data. The model is told when the wave comes, and that channels share noise."
    yield "informed-model", story, fw.decode(epochs, "stimulus", model=model)


def _stimulus_models() -> Examples:
    generator = np.random.default_rng(0)

    def noise(*shape: int) -> NDArray[np.float64]:
        return generator.standard_normal(shape)

    sound, lags = noise(6000), np.arange(16) / 50
    response = np.convolve(sound, np.sin(10 * np.pi * lags) * np.exp(-lags / 0.1))[: len(sound)]
    spaces = {"sound": sound[:, None], "phonemes": (sound + noise(len(sound)) > 0)[:, None] * 1.0}
    measured = pd.DataFrame({"Cz": response + 2 * noise(len(sound))})
    trial = np.repeat(np.arange(6), 1000)
    encoding = fw.encode(spaces, measured, groups=trial, lags=(0, 0.3), sfreq=50)
    story = "A listener's brain follows the sound alone. Phonemes differ in their sound."
    yield "encoding", story, encoding
    story = "The same two models' predictions, compared by their information."
    yield "comparison", story, fw.compare(encoding, benchmark="phonemes")

    category = pd.Series(np.where(generator.permutation(400) % 2, "vowel", "consonant"))
    acoustics = noise(400, 3) + 1.2 * (category == "vowel").to_numpy()[:, None]
    brain = acoustics @ noise(3, 12) + 1.5 * noise(400, 12)
    predicted = fw.encode({"sound": acoustics}, brain).predictions[0].to_numpy()
    story = "Vowels can be told from consonants, in a brain that knows only their sound."
    yield "explanation", story, fw.explain_decoding(category.rename("category"), brain, predicted)
