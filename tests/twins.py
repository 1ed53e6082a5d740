"""Plain, slow versions of what the core does, written from the formulas."""

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import log_softmax
from sklearn.covariance import ledoit_wolf_shrinkage
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC


def make_study(n_samples, n_features, n_classes=2, seed=0):
    """Correlated features in various units, unequal classes (or a number), two confounds."""
    rng = np.random.default_rng(seed)
    if n_classes:
        y = rng.permutation(np.arange(n_samples) % (n_classes + 1) % n_classes)
        signal = np.eye(n_classes)[y]
    else:
        y = 3 + 2 * rng.normal(size=n_samples)
        signal = y[:, None] / 2
    confounds = rng.normal(size=(n_samples, 2)) + 0.5 * signal[:, :1]
    sources = np.column_stack([0.4 * signal, confounds, rng.normal(size=(n_samples, 3))])
    X = sources @ rng.normal(size=(sources.shape[1], n_features))
    X += rng.normal(size=X.shape)
    return X * rng.uniform(0.5, 3, n_features) + rng.normal(size=n_features), y, confounds


def natural_splines(values, train):
    """The cardinal natural cubic splines on the training quantiles, straight beyond the ends."""
    knots = np.quantile(values[train], [0.05, 0.275, 0.5, 0.725, 0.95])
    spline = CubicSpline(knots, np.eye(5), bc_type="natural")
    inside = np.clip(values, knots[0], knots[-1])
    return spline(inside) + spline(inside, 1) * (values - inside)[:, None]


def regress_out(values, design, train):
    design = np.column_stack([np.ones(len(values)), design])
    return values - design @ np.linalg.lstsq(design[train], values[train], rcond=1e-10)[0]


def preprocess(X, train, design=None, standardize=True):
    if design is not None:
        X = regress_out(X, design, train)
    return (X - X[train].mean(0)) / X[train].std(0) if standardize else X


def lda_weights(Z, y, shrinkage=None):
    n, p = Z.shape
    center = Z.mean(0)
    means = np.array([Z[y == k].mean(0) for k in np.unique(y)])
    within = Z - means[y]
    shrinkage = ledoit_wolf_shrinkage(Z) if shrinkage is None else shrinkage
    covariance = (1 - shrinkage) * within.T @ within / n + shrinkage * Z.var(0).mean() * np.eye(p)
    weights = np.linalg.solve(covariance, (means - center).T).T
    intercepts = -np.sum(weights * (means + center), axis=1) / 2
    if len(means) == 2:
        return np.diff(weights, axis=0), np.diff(intercepts)
    return weights, intercepts


def lda(Z, y, test, shrinkage=None):
    weights, intercepts = lda_weights(Z, y, shrinkage)
    outputs = test @ weights.T + intercepts
    return outputs[:, 0] if len(weights) == 1 else outputs


def ridge(Z, y, test, alpha):
    return Ridge(alpha=alpha, solver="svd").fit(Z, y).predict(test)


def naive_bayes(Z, y, test):
    n_classes = len(np.unique(y))
    model = GaussianNB(priors=np.full(n_classes, 1 / n_classes)).fit(Z, y)
    joint = model.predict_joint_log_proba(test)
    return joint[:, 1] - joint[:, 0] if n_classes == 2 else log_softmax(joint, axis=1)


def logistic(Z, y, test, C=1.0):
    model = LogisticRegression(
        C=C, class_weight="balanced", solver="newton-cg", tol=1e-12, max_iter=1000
    )
    return model.fit(Z, y).decision_function(test)


def svm(Z, y, test, **options):
    options = {"kernel": "linear", "class_weight": "balanced", "tol": 1e-7} | options
    return SVC(**options).fit(Z, y).decision_function(test)


def held_out(model, X, y, folds, design=None, standardize=True):
    """Every row's output from a refit without its fold."""
    parts = []
    for train, test in folds:
        Z = preprocess(X, train, design, standardize)
        parts.append(model(Z[train], y[train], Z[test]))
    return np.concatenate(parts)[np.argsort(np.concatenate([test for _, test in folds]))]


def outputs(result):
    return (result.predictions if result.classes is None else result.decision_values).to_numpy()


def assert_close(actual, expected, tolerance=1e-8):
    """Equal to within a share of the largest value."""
    expected = np.asarray(expected)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * np.abs(expected).max())
