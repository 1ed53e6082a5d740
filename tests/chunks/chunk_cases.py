"""Small runs of each kind, and their exact comparison."""

import numpy as np
import xarray as xr
from sklearn.linear_model import LinearRegression, RidgeClassifier

import foldwise as fw
from foldwise.chunks.courier import Courier

_random = np.random.default_rng(0)
Y = np.arange(48) % 2
AGE = _random.standard_normal(48) + Y
AMOUNT = _random.standard_normal(48)
EPOCHS = _random.standard_normal((48, 4, 30)) + 0.4 * Y[:, None, None] + AGE[:, None, None] ** 2
FLAT = EPOCHS.reshape(48, -1)
TALL = _random.standard_normal((3000, 40))
RUNS = np.arange(48) // 12
SPHERES = fw.Neighborhoods([list(range(k, k + 5)) for k in range(110)])

SPACES = {"a": _random.standard_normal((120, 6)), "b": _random.standard_normal((120, 150))}
DRIFT = _random.standard_normal(120)
RESPONSES = SPACES["a"] @ _random.standard_normal((6, 1100)) * _random.random(1100) ** 4
RESPONSES += _random.standard_normal(RESPONSES.shape)
# What is decided across targets differs between the first block and the last.
RESPONSES[:, :300] += 3 * DRIFT[:, None] ** 2
RESPONSES[:, 1090:] = np.nan
RESPONSES[7] = np.nan
# Only the last targets take a penalty so small that float32 does not serve.
_STEEP = SPACES["a"] @ np.diag(np.logspace(0, -3, 6)) @ _random.standard_normal((6, 6))
_SINGLES = _random.standard_normal((120, 1100)).astype(np.float32)
_SINGLES[:, 1000:] = SPACES["a"][:, 5:] * _random.standard_normal(100)

TUNED = fw.PostHoc(covariance=fw.Shrinkage(), pattern=fw.TimeWindow(10, 5))
CASES = {
    "permutations": lambda **more: fw.decode(FLAT, Y, confounds=AGE, **more),
    "carried-folds": lambda **more: fw.decode(FLAT, AMOUNT, n_repeats=2, n_permutations=9, **more),
    "tall": lambda **more: fw.decode(TALL, TALL[:, 0] > TALL[::-1, 1], n_permutations=200, **more),
    "svm-in-clean-runs": lambda **more: fw.decode(
        FLAT, Y, groups=RUNS, clean=True, model="svm", n_permutations=140, **more
    ),
    "time": lambda **more: fw.decode(
        EPOCHS, Y, confounds=AGE, over="time", n_permutations=99, correction="tfce", **more
    ),
    "time-by-time": lambda **more: fw.decode(
        EPOCHS[:, :, ::-1], Y, over="time-by-time", n_permutations=50, keep_null=True, **more
    ),
    "neighborhoods": lambda **more: fw.decode(
        FLAT.astype(np.float32), AMOUNT, over=SPHERES, n_permutations=50, **more
    ),
    "scikit-learn": lambda **more: fw.decode(
        FLAT, Y, model=RidgeClassifier(), cv=2, n_permutations=5, **more
    ),
    "scikit-learn-map": lambda **more: fw.decode(
        EPOCHS, AMOUNT, model=LinearRegression(), cv=2, over="channel", **more
    ),
    "post-hoc": lambda **more: fw.decode(EPOCHS, Y, model=TUNED, cv=3, n_permutations=3, **more),
    "audit": lambda **more: fw.audit(FLAT[:, :20], Y, n_permutations=200, **more),
    "encoding": lambda **more: fw.encode(
        SPACES, RESPONSES, joint=True, mixes=2, confounds=DRIFT, cv=3, **more
    ),
    "lagged-float32": lambda **more: fw.encode(
        _STEEP, _SINGLES, lags=(0, 2), alphas=[1e-6, 1e3], cv=3, **more
    ),
    "study": lambda **more: fw.decode_study(
        [EPOCHS[:, :, k::4] for k in (0, 1)] + [EPOCHS[:, :, :8], EPOCHS[:, :, -8:]],
        Y,
        model=fw.PostHoc(covariance=fw.Shrinkage(0.5), pattern=fw.GrandAverage(weight=0.3)),
        n_permutations=200,
        **more,
    ),
}


def cut_into(monkeypatch, count):
    """Have these small runs cut as long ones are."""
    real = Courier.open
    monkeypatch.setattr(Courier, "open", lambda self, plan, _: real(self, plan, count))


def assert_same(actual, expected):
    if isinstance(expected, list):
        for pair in zip(actual, expected, strict=True):
            assert_same(*pair)
        return
    assert actual.arrays.keys() == expected.arrays.keys()
    for name, array in expected.arrays.items():
        xr.testing.assert_identical(actual.arrays[name], array)
    assert actual.findings == expected.findings
