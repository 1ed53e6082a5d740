import runpy
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import foldwise as fw

matplotlib.use("Agg")


def simulate(n_classes=2, low=0.7, high=0.0, n=600, seed=0):
    rng = np.random.default_rng(seed)
    labels = rng.integers(0, n_classes, n)
    features = rng.normal(size=(n, 4)) + low * rng.normal(size=(n_classes, 4))[labels]
    predicted = features @ rng.normal(size=(4, 12))
    abstract = high * rng.normal(size=(n_classes, 12))[labels]
    return labels, predicted + abstract + 2 * rng.normal(size=(n, 12)), predicted


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [
        (0.7, 0, "explained"),
        (2, 0, "explained"),
        (0.7, 0.8, "unexplained"),
        (0, 0.8, "unexplained"),
        (0, 0, "not-decodable"),
    ],
)
def test_the_verdict_is_the_known_answer(n_classes, low, high, verdict):
    result = fw.explain_decoding(*simulate(n_classes, low, high), n_permutations=100)
    assert result.verdict == verdict


def test_a_prediction_that_is_the_class_cannot_be_told_from_it():
    labels, measured, _ = simulate()
    result = fw.explain_decoding(labels, measured, labels * 1.0, n_permutations=100)
    assert result.verdict == "inconclusive"
    assert [finding.code for finding in result.findings] == ["prediction-is-the-class"]


def test_single_responses_are_decomposed_as_they_are():
    labels, measured, predicted = simulate(high=1)
    pair = np.c_[measured[:, 0], predicted[:, 0]]
    means = np.array([pair[labels == k].mean(axis=0) for k in (0, 1)])
    within = np.cov((pair - means[labels]).T, ddof=2)
    result = fw.explain_decoding(labels, *pair.T, n_permutations=0)
    expected = fw.info.pid_mixture(np.bincount(labels), means, within)
    assert_allclose(result.atoms, expected, atol=5e-4)
    binned = fw.explain_decoding(labels, *pair.T, n_bins=3, n_permutations=0)
    assert_allclose(binned.atoms, fw.info.pid(*pair.T, labels, n_bins=3), atol=1e-12)


def test_rows_are_matched_and_those_of_other_classes_left_out():
    labels, measured, predicted = simulate(3)
    kept = labels != 1
    expected = fw.explain_decoding(labels[kept], measured[kept], predicted[kept], n_permutations=0)
    names = [f"trial {k}" for k in range(len(labels))]
    frames = pd.DataFrame(measured, names), pd.DataFrame(predicted, names)[::-1]
    result = fw.explain_decoding(labels, *frames, classes=[0, 2], n_permutations=0)
    assert_allclose(result.atoms, expected.atoms, atol=1e-6)


def test_a_prediction_of_other_samples_is_refused():
    labels, measured, predicted = simulate()
    with pytest.raises(fw.InputError, match="predicted does not go with"):
        fw.explain_decoding(labels, measured, predicted[:100])


def example(name, folder):
    script = Path(__file__).parents[2] / "examples" / f"{name}.py"
    result = runpy.run_path(str(script))["main"](folder, quick=True)
    assert list(folder.glob("*.png"))
    return result


def test_the_example_gives_both_verdicts(tmp_path):
    results = example("explain_decoding", tmp_path)
    assert [own.verdict for own in results.values()] == ["explained", "unexplained"]


def test_the_example_of_figure_1_has_redundancy_where_commonality_has_none(tmp_path):
    unrelated = example("gaussian_pid", tmp_path).loc[0]
    assert unrelated["redundancy"] == pytest.approx(0.0376, abs=1e-4)
    assert unrelated["common variance"] == pytest.approx(0)


def test_the_example_of_figure_2_finds_nothing_that_only_phonemes_predict(tmp_path):
    for result in example("speech_pid", tmp_path):
        acoustic = result.pairs.loc["spectrogram & rises vs phonetic"]
        assert acoustic["normalized_redundancy"] > 0.9
        assert acoustic["unique"] > 10 * max(acoustic["unique_benchmark"], 0.001)
        assert result.pairs.loc["envelope vs phonetic", "normalized_redundancy"] < 0.7


def test_an_empty_response_is_refused():
    with pytest.raises(fw.InputError):
        fw.explain_decoding([0, 1], [], [])
