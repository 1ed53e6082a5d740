"""Requests that no machine can hold are refused at once, with the estimate."""

import time

import numpy as np
import pandas as pd
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import LeaveOneOut, LeavePOut, RepeatedKFold

import foldwise as fw
from foldwise.memory import require_memory

HUGE, MILLION = 10**12, 10**6
NOISE = np.random.default_rng(0).standard_normal(2 * MILLION)
X, Y, AMOUNT = NOISE[:200].reshape(40, 5), np.arange(40) % 2, NOISE[200:240]
# These views stand for arrays that are mapped from a disk.
SQUARE, LABELS = sliding_window_view(NOISE, MILLION)[:MILLION], np.arange(MILLION) % 2
LONG = SQUARE[:10, None, :400_000]
EVENTS = pd.DataFrame({"onset": [1.0], "trial_type": ["tone"]})

REQUESTS = {
    "permutations": lambda: fw.decode(X, Y, n_permutations=HUGE),
    "repeats": lambda: fw.decode(X, Y, n_repeats=HUGE),
    "leave-one-out": lambda: fw.decode(SQUARE[:, :1], LABELS, cv="loo"),
    "their-leave-one-out": lambda: fw.decode(SQUARE[:, :1], LABELS, cv=LeaveOneOut()),
    "their-repeats": lambda: fw.decode(X, Y, cv=RepeatedKFold(n_repeats=HUGE)),
    "their-subsets": lambda: fw.decode(X, Y, cv=LeavePOut(15)),
    "gram": lambda: fw.decode(SQUARE, LABELS),
    "estimator": lambda: fw.decode(SQUARE, LABELS, model=RidgeClassifier()),
    "fit": lambda: fw.LDA().fit(SQUARE, LABELS),
    "time-by-time": lambda: fw.decode(LONG, Y[:10], over="time-by-time"),
    "clusters": lambda: fw.decode(
        LONG, Y[:10], over="time-by-time", n_permutations=99, correction="cluster"
    ),
    "windows": lambda: fw.decode(SQUARE[:10, None], Y[:10], over=fw.Windows(MILLION // 2)),
    "kept-null": lambda: fw.decode(
        SQUARE[:40, None, :50_000], Y, over="time", n_permutations=10**7, keep_null=True
    ),
    "study": lambda: fw.decode_study([X, X], Y, n_permutations=HUGE),
    "audit": lambda: fw.audit(X, Y, n_permutations=HUGE),
    "audit-gram": lambda: fw.audit(SQUARE, LABELS),
    "predictions": lambda: fw.check_predictions(Y, AMOUNT, confounds=X[:, 0], n_permutations=HUGE),
    "data-sets": lambda: fw.simulate_null(40, 5, n_datasets=HUGE),
    "samples": lambda: fw.simulate_null(HUGE, 5),
    "simulated-study": lambda: fw.simulate.nested(MILLION, 1),
    "lags": lambda: fw.encode(X, AMOUNT, lags=(0, HUGE // 2)),
    "columns": lambda: fw.encode(SQUARE[:, :9], NOISE[:MILLION], lags=(0, 50_000)),
    "targets": lambda: fw.encode(SQUARE[:, :2], SQUARE),
    "events": lambda: fw.stimulus.events(EVENTS, sfreq=100, n_samples=HUGE),
    "rdm": lambda: fw.rdm(SQUARE, LABELS),
    "group": lambda: fw.group(X, chance=0, n_permutations=HUGE),
    "compare": lambda: fw.compare({"a": X[:, 0], "b": X[:, 1]}, AMOUNT, n_permutations=HUGE),
    "explain": lambda: fw.explain_decoding(Y, X[:, 0], X[:, 1], n_permutations=HUGE),
    "information": lambda: fw.info.mi(SQUARE, NOISE[:MILLION]),
    "broadcast": lambda: fw.info.mi(SQUARE[:4, :, None], SQUARE[:4, None, :]),
}


@pytest.mark.parametrize("name", REQUESTS)
def test_what_cannot_fit_is_refused_quickly_with_the_estimate(name):
    start = time.process_time()
    with pytest.raises(fw.InputError, match=r"would take (about )?[\d,.e+]+ GB"):
        REQUESTS[name]()
    assert time.process_time() - start < 10


def test_a_size_beyond_any_float_is_refused_too():
    with pytest.raises(fw.InputError, match=r"It would take .* GB of memory, .* GB\. Use less\."):
        require_memory(10**400, "It", "Use less.")
