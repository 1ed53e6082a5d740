import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import wavfile

import foldwise as fw

RATE = 16000
TIMES = np.arange(2 * RATE) / RATE
TONE = 0.5 * np.sin(2 * np.pi * 1000 * TIMES) * (TIMES >= 1)
EVENTS = pd.DataFrame(
    {"onset": [0.1, 0.3, 0.5], "duration": [0.2, 0.2, 0.1], "phoneme": ["b", "IY1", "sil"]}
)


def test_the_envelope_of_a_tone_is_its_root_mean_square_and_is_not_delayed():
    found = fw.stimulus.envelope(TONE, RATE, sfreq=128, exponent=2)
    assert found.shape == (256,)
    assert_allclose(found[[120, 128, 136]], [0, 0.0625, 0.125], atol=1e-4)


def test_a_tone_has_all_its_power_in_the_bands_around_it():
    found = fw.stimulus.spectrogram(TONE, RATE, sfreq=100, exponent=2).iloc[150]
    assert abs(float(found.idxmax().split()[0]) - 1000) < 120
    assert found.nlargest(2).sum() == pytest.approx(0.125, rel=0.01)


def test_a_stereo_file_gives_the_features_of_its_samples(tmp_path):
    wavfile.write(tmp_path / "tone.wav", RATE, (32768 * np.c_[TONE, TONE]).astype(np.int16))
    expected = fw.stimulus.envelope(TONE, RATE, sfreq=64)
    assert_allclose(fw.stimulus.envelope(tmp_path / "tone.wav", sfreq=64), expected, atol=1e-3)


def test_the_rectified_derivative_keeps_only_rises():
    found = fw.stimulus.rectified_derivative(pd.DataFrame({"a": [3, 5, 4, 7]}))
    assert found.to_dict("list") == {"rise of a": [0, 2, 0, 3]}


def test_events_become_impulses_for_each_label_or_of_each_height(tmp_path):
    EVENTS.to_csv(tmp_path / "events.tsv", sep="\t", index=False)
    labels = fw.stimulus.events(tmp_path / "events.tsv", "phoneme", sfreq=10, n_samples=5)
    assert labels.to_dict("list") == {"IY1": [0, 0, 0, 1, 0], "b": [0, 1, 0, 0, 0], "sil": [0] * 5}
    heights = fw.stimulus.events(EVENTS, "duration", sfreq=10, n_samples=6)
    assert_array_equal(heights["duration"], [0, 0.2, 0, 0.2, 0, 0.1])


def test_phonemes_have_their_features_for_as_long_as_they_last():
    found = fw.stimulus.phonetic_features(EVENTS, sfreq=10, n_samples=7)
    b, ee = {"plosive", "bilabial", "voiced"}, {"front", "high"}
    active = [set(row.index[row > 0]) for _, row in found.iterrows()]
    assert active == [set(), b, b, ee, ee, set(), set()]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"phoneme": ["b", "xx", "t"]}, "no ARPAbet phonemes: XX"),
        ({"onset": [100, 300, 500]}, "must be in seconds"),
        ({"onset": [0.1, np.nan, 0.5]}, "Row 2"),
    ],
)
def test_bad_events_are_named(change, message):
    with pytest.raises(fw.InputError, match=message):
        fw.stimulus.phonetic_features(EVENTS.assign(**change), sfreq=10, n_samples=7)
