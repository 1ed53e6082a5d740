import numpy as np
import pytest
from map_calibration import CORRECTIONS, LEVEL, rates
from scipy.stats import binom

import foldwise as fw

N_STUDIES = 60


@pytest.mark.parametrize("name", ["time, saturating confound", "searchlight, 6 runs"])
def test_family_wise_false_positives_stay_within_sampling_error_of_five_percent(name):
    limit = binom.ppf(1 - 0.05 / (2 * len(CORRECTIONS)), N_STUDIES, LEVEL) / N_STUDIES
    assert rates(name, N_STUDIES, 39, has_effect=False).max() <= limit
    assert rates(name, 3, 99, has_effect=True).min() == 1


def test_folds_that_draw_a_row_twice_count_it_twice():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, 4, 5)), np.arange(60) % 2
    folds = [(rng.choice(40, 40), np.arange(40, 60))]
    mapped = fw.decode(X, y, over="time", cv=folds).decision_values
    for time in range(5):
        alone = fw.decode(X[:, :, time], y, cv=folds, n_permutations=0).decision_values
        np.testing.assert_allclose(mapped[:, time], alone, rtol=1e-9)
