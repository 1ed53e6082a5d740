"""Encoding models done the long way: a lagged matrix, and one solve for every fit."""

import itertools

import numpy as np


def lagged(X, lags, trials=None):
    """Columns by feature, and then by lag."""
    trials = np.zeros(len(X)) if trials is None else np.asarray(trials)
    columns = np.zeros((len(X), X.shape[1], len(lags)))
    for k, lag in enumerate(lags):
        rows = np.arange(max(lag, 0), len(X) + min(lag, 0))
        rows = rows[trials[rows - lag] == trials[rows]]
        columns[rows, :, k] = X[rows - lag]
    return columns.reshape(len(X), -1)


def fit(spaces, Y, train, alpha, mix, *, confounds=None, standardize=True, relative=False):
    """Predictions and observations in all rows, and the weights."""
    Z = np.column_stack([np.ones(len(Y)), *([] if confounds is None else [confounds])])

    def residuals(values):
        return values - Z @ np.linalg.lstsq(Z[train], values[train], rcond=None)[0]

    spaces, left = [residuals(X) for X in spaces], residuals(Y)
    penalties = []
    for X, share in zip(spaces, mix, strict=True):
        variances = X[train].var(axis=0)
        units = variances if standardize else np.ones(len(variances))
        penalties += list(alpha / share * units * ((variances / units).sum() if relative else 1))
    X = np.hstack(spaces)
    weights = np.linalg.solve(X[train].T @ X[train] + np.diag(penalties), X[train].T @ left[train])
    if confounds is None:
        return X @ weights + Y - left, Y, weights
    return X @ weights, left, weights


def tuned_fit(spaces, Y, train, inner, alphas, mixes=((1,),), **options):
    """As `fit`, with each target's best candidate in the inner folds."""
    candidates = [(alpha, mix) for mix in mixes for alpha in alphas]
    errors = np.zeros((len(candidates), Y.shape[1]))
    for (k, candidate), (rows, held) in itertools.product(enumerate(candidates), inner):
        predicted, observed, _ = fit(spaces, Y, rows, *candidate, **options)
        errors[k] += ((predicted - observed)[held] ** 2).sum(axis=0)
    fits = [fit(spaces, Y, train, *candidate, **options) for candidate in candidates]
    best = errors.argmin(axis=0)
    return [np.column_stack([fits[k][part][:, j] for j, k in enumerate(best)]) for part in range(3)]


def nested(spaces, Y, parts, alphas, gap=0, **options):
    """Held-out predictions and observations, where each fold tunes on the other parts."""

    def away_from(rows, held):
        return rows[np.abs(rows[:, None] - held).min(axis=1) > gap]

    predicted, observed = np.empty(Y.shape), np.empty(Y.shape)
    for part in np.unique(parts):
        test = np.flatnonzero(parts == part)
        train = away_from(np.arange(len(Y)), test)
        held = [train[parts[train] == other] for other in np.unique(parts[train])]
        inner = [(away_from(train, rows), rows) for rows in held]
        found = tuned_fit(spaces, Y, train, inner, alphas, **options)
        predicted[test], observed[test] = found[0][test], found[1][test]
    return predicted, observed


def simulate(n_samples, widths, n_targets=8, seed=0):
    """Correlated features in unlike units, and targets from pure noise to little noise."""
    rng = np.random.default_rng(seed)
    total = sum(widths)
    X = rng.normal(size=(n_samples, total)) + rng.normal(size=(n_samples, 1))
    signal = X @ rng.normal(size=(total, n_targets)) / total**0.5
    Y = signal * np.linspace(0, 3, n_targets) + rng.normal(size=signal.shape) + 5
    return np.split(X * rng.uniform(0.3, 3, total), np.cumsum(widths)[:-1], axis=1), Y
