"""Drawn analyses. Each is a few named choices, from which its arguments follow."""

from dataclasses import dataclass

import numpy as np
from hypothesis import strategies as st
from sklearn.model_selection import ShuffleSplit

import foldwise as fw

# Tolerances are shares of an array's largest value. They follow from the method, not from a run.
ROUNDING = 1e-8  # 1e-16, a condition number of 1e6, and sums of some hundred terms
LOGISTIC = 1e-4  # 100 times the root of the decrement of 1e-12 at which it stops
SVM = 1e-2  # 100 times the 1e-4 to which margins are met
SEARCH = 1e-5  # the step of a post-hoc search's finite differences

# The least and the most of the rows, and of the features in one fit.
SHAPES = {
    "wide": ((40, 60), (70, 400)),
    "square": ((40, 70), (30, 60)),
    "tall": ((60, 150), (1, 16)),
    "shared-scatter": ((130, 200), (48, 64)),
    "working-set": ((1900, 2200), (3, 8)),
    "many-classes": ((110, 140), (4, 130)),
}
N_TIMES = 4
N_GROUPS = 5

CLASSIFIERS = {
    "lda": (fw.LDA(), ROUNDING),
    "tuned lda": (fw.LDA([0.01, 0.2, 0.9]), ROUNDING),
    "naive bayes": (fw.NaiveBayes(), ROUNDING),
    "logistic": (fw.Logistic(), LOGISTIC),
    "tuned logistic": (fw.Logistic([0.01, 1]), LOGISTIC),
    "svm": (fw.SVM(), SVM),
    "tuned svm": (fw.SVM([0.01, 1]), SVM),
    "rbf": (fw.SVM(kernel="rbf"), SVM),
}
REGRESSORS = {
    "ridge": (fw.Ridge(), ROUNDING),
    "fixed ridge": (fw.Ridge(3), ROUNDING),
    "tuned ridge": (fw.Ridge([1, 30, 1000]), ROUNDING),
}
POST_HOC = {
    "template": (
        lambda template: {
            "covariance": fw.Kronecker(0.3, 0.5),
            "pattern": [fw.GrandAverage(template, 0.4), fw.TimeWindow(1, 2)],
        },
        ROUNDING,
    ),
    "searched template": (
        lambda template: {"covariance": fw.Shrinkage(), "pattern": fw.GrandAverage(template)},
        SEARCH,
    ),
    "searched window": (
        lambda _: {"covariance": fw.Separable(0.3, 0.3), "pattern": fw.TimeWindow(width=1.5)},
        SEARCH,
    ),
}
MODELS = CLASSIFIERS | REGRESSORS | POST_HOC
# Their penalties are relative, so one unit for all features does not matter even without scaling.
SCALE_FREE = {"lda", "tuned lda", "naive bayes", "rbf", "ridge", *POST_HOC}

# Hypothesis favours small changes to earlier cases, of which a few dozen would cover little. So it
# draws one seed for each case, and the choices are spread evenly from that.
generators = st.integers(0, 2**32).map(np.random.default_rng)


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def on_grid(values):
    """Multiples of 2⁻¹⁶, to which whole numbers up to 1e10 are added without rounding."""
    return np.round(values * 2**16) / 2**16


def draw_units(rng, shape=()):
    return 10 ** np.choose(rng.integers(3, size=shape), [-13.0, 13, rng.uniform(-13, 13, shape)])


def draw_offsets(rng, shape=()):
    return np.round(rng.normal(size=shape) * pick(rng, 1e2, 1e5, 1e8))


def draw_confounds(rng, kind, n):
    """The table, and what it adds to the data: curved to a degree that leaves splines in doubt."""
    table = {}
    effect = np.zeros(n)
    if kind in ("number", "both"):
        table["age"] = age = on_grid(rng.normal(size=n))
        effect += age + pick(rng, 0, 2.5 / np.sqrt(n), 1) * age**2
    if kind in ("category", "both"):
        table["site"] = rng.permutation(n) % 3
        effect += table["site"]
    return table or None, effect


@dataclass(frozen=True)
class Decoding:
    n_rows: int
    n_channels: int
    n_classes: int  # 0 for a regression
    n_targets: int
    model: str
    over: str | None
    folds: str
    confounds: str | None
    options: dict
    seed: int

    @property
    def tolerance(self):
        return MODELS[self.model][1]

    @property
    def feature_shape(self):
        """Time by time, a channel is one feature at all times, with one unit and one offset."""
        return self.n_channels, 1 if self.over == "time-by-time" else N_TIMES

    def with_votes_of(self, expected, outputs):
        """An SVM's output for many classes is its votes plus a fraction, which sums its machines'
        outputs. A machine's vote may turn within the solver's tolerance; that sum may not."""
        votes = self.tolerance == SVM and self.n_classes > 2
        return outputs - np.round(outputs - expected) if votes else outputs

    def estimator(self, units=1):
        model = MODELS[self.model][0]
        if self.model not in POST_HOC:
            return model
        return fw.PostHoc(
            **model(self.template() * units),
            task="classification" if self.n_classes else "regression",
        )

    def template(self):
        return np.ones((self.n_channels, 1)) * np.arange(1, N_TIMES + 1)

    def arguments(self):
        rng, n = np.random.default_rng(self.seed), self.n_rows
        groups = np.arange(n) * N_GROUPS // n
        if self.n_classes:
            y = (np.arange(n) % self.n_classes)[np.lexsort([rng.random(n), groups])]
            causes = np.eye(self.n_classes)[y]
        else:
            causes = on_grid(rng.normal(size=(n, self.n_targets)))
            y = causes.squeeze()
        p = self.n_channels * N_TIMES
        confounds, effect = draw_confounds(rng, self.confounds, n)
        causes = np.column_stack([0.5 * causes, effect, rng.normal(size=n)])
        X = rng.normal(size=(n, p)) + causes @ rng.normal(size=(causes.shape[1], p))
        folds = {
            "default": {},
            "three": {"cv": 3},
            "groups": {"groups": groups},
            "repeated": {"cv": 4, "n_repeats": 2},
            "overlapping": {"cv": ShuffleSplit(3, test_size=0.2, random_state=0)},
            "one of each": {"cv": "leave-one-per-class" if self.n_classes else "loo"},
        }
        over = self.over
        if over == "pairs of times":
            features = np.arange(p).reshape(-1, N_TIMES)
            over = fw.Neighborhoods([features[:, t : t + 2].ravel() for t in range(N_TIMES - 1)])
        return {
            "X": on_grid(X).reshape(n, -1, N_TIMES),
            "y": y,
            "confounds": confounds,
            "model": self.estimator(),
            "over": over,
            "n_permutations": 0,
            "n_jobs": 1,
            **folds[self.folds],
            **self.options,
        }


def draw_decoding(rng, shape, confounds=(None, None, "number", "category", "both")):
    rng = rng.spawn(len(SHAPES))[list(SHAPES).index(shape)]  # Each shape is given the same seeds.
    n_rows, n_features = (int(rng.integers(*limits, endpoint=True)) for limits in SHAPES[shape])
    large, many = shape == "working-set", shape == "many-classes"
    model = pick(
        rng, *(["svm", "svm", "lda", "ridge"] if large else CLASSIFIERS if many else MODELS)
    )
    n_classes = pick(rng, 7, 11) if many else 2 if large else pick(rng, 2, 2, 3)
    if model in REGRESSORS or model in POST_HOC:
        n_classes = 0 if model in REGRESSORS else pick(rng, 0, 2)
    closed = MODELS[model][1] == ROUNDING
    over = pick(rng, None, None, None, "time", "pairs of times", "time-by-time" if closed else None)
    if model in POST_HOC or (not closed and (large or many)):
        over = None
    folds = ["default", "three", "groups", "repeated"] + ["overlapping"] * (not many)
    folds += ["one of each"] * (closed and n_rows < 70 and "tuned" not in model)
    kind, options = pick(rng, *confounds), {"standardize": pick(rng, True, True, True, False)}
    if kind:
        options["confound_model"] = pick(rng, "auto", "auto", "linear", "spline")
        options["regress_target"] = not n_classes and pick(rng, False, False, True)
    if model not in POST_HOC and rng.random() < 0.2:
        options["select"] = 0.5
    folds = pick(rng, *folds)
    if n_classes == 2 and folds in ("default", "three", "groups") and rng.random() < 0.3:
        options["pseudo_trials"] = 2
    n_channels = n_features if over else max(-(-n_features // N_TIMES), 1 + (model in POST_HOC))
    n_targets = pick(rng, 1, 1, 3) if model in REGRESSORS else 1
    choices = model, over, folds, kind, options, int(rng.integers(2**32))
    return Decoding(n_rows, n_channels, n_classes, n_targets, *choices)


@dataclass(frozen=True)
class Encoding:
    trial_length: int
    widths: tuple[int, int]
    n_targets: int
    confounds: str | None
    options: dict
    seed: int

    def arguments(self):
        """Four groups of two trials."""
        rng, n = np.random.default_rng(self.seed), 8 * self.trial_length
        confounds, effect = draw_confounds(rng, self.confounds, n)
        a, b = (
            on_grid(rng.normal(size=(n, p)) + np.outer(effect, rng.normal(size=p)))
            for p in self.widths
        )
        causes = np.column_stack([a / np.sqrt(a.shape[1]), b[:, 0], effect])
        signal = causes @ rng.normal(size=(causes.shape[1], self.n_targets))
        trials = np.arange(n) // self.trial_length
        return {
            "features": {"a": a, "b": b},
            "responses": on_grid(
                signal * rng.random(self.n_targets) + rng.normal(size=signal.shape)
            ),
            "confounds": confounds,
            "trials": trials,
            "groups": trials // 2,
            "n_jobs": 1,
            **self.options,
        }


ENCODING_SHAPES = {"wide": (8, (90, 5)), "square": (10, (20, 15)), "long": (70, (4, 2))}


def draw_encoding(rng, shape, confounds=(None, None, "number", "category", "both")):
    length, widths = ENCODING_SHAPES[shape]
    options = {
        "lags": pick(rng, None, (0, 2), (-1, 12) if shape == "long" else (-1, 1)),
        "standardize": pick(rng, True, True, False),
        "metric": pick(rng, "correlation", "r2"),
        "confound_model": pick(rng, "auto", "auto", "linear", "spline"),
        **pick(rng, {}, {"joint": True, "mixes": 3}),
    }
    choices = pick(rng, 1, 3, 20), pick(rng, *confounds), options, int(rng.integers(2**32))
    return Encoding(length + int(rng.integers(5)), widths, *choices)


def draw_rdm(rng):
    n_conditions, n_runs, p = pick(rng, 2, 5, 12), pick(rng, 3, 6), pick(rng, 3, 30, 200)
    y = np.tile(np.arange(n_conditions), 2 * n_runs)
    X = rng.normal(size=(len(y), p, 2)) + rng.normal(size=(n_conditions, p, 2))[y]
    crossnobis = {
        "groups": np.arange(len(y)) // (2 * n_conditions),
        "noise": pick(rng, "shrinkage", "diagonal", "identity"),
    }
    options = pick(rng, crossnobis, crossnobis, {"metric": "correlation"}, {"metric": "euclidean"})
    return {"X": on_grid(X), "y": y, "over": pick(rng, None, "time"), "n_jobs": 1, **options}


def draw_comparison(rng):
    shape = pick(rng, 60, 300), pick(rng, 1, 2)
    a, b, noise = rng.normal(size=(3, *shape))
    b += pick(rng, 0, 0.5, 5) * a
    return {
        "predictions": {"a": on_grid(a), "b": on_grid(b)},
        "observed": on_grid(a * pick(rng, 0, 1, 3) + b * pick(rng, -0.5, 0.2, 1) + noise),
        "cv": pick(rng, None, 3),
        "measure": pick(rng, "iccs", "iccs-2019", "iccs-independent", "mmi", "idep"),
        "copula": pick(rng, True, False),
        "wrong_sign": pick(rng, "zero", "keep"),
        "n_blocks": pick(rng, 0, 5),
        "n_permutations": pick(rng, 0, 3),
        "n_jobs": 1,
    }


def draw_group(rng):
    shape = pick(rng, 6, 9, 25), *pick(rng, (20,), (5, 7))
    return {
        "results": on_grid(rng.normal(size=shape) + rng.random(shape[1:])),
        "chance": 0,
        "correction": pick(rng, "max", "cluster", "tfce", "fdr"),
        "n_permutations": 600,
        "n_jobs": 1,
    }


def assert_close(found, expected, tolerance, name=""):
    expected = np.asarray(expected, float)
    size = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance * size, err_msg=name)


def arrays_of(result):
    return getattr(result, "arrays", None) or {"rdm": result}


def assert_same_bits(found, expected):
    assert arrays_of(found).keys() == arrays_of(expected).keys()
    for name, array in arrays_of(expected).items():
        np.testing.assert_array_equal(arrays_of(found)[name], array, err_msg=name)
