"""Post-hoc modification with dense matrices, straight from its formulas."""

import numpy as np

N_CHANNELS, N_TIMES = 4, 6


def make_epochs(n_samples, n_classes=0, strength=0.6, seed=0):
    """Correlated channels in unequal units, with an effect around the third sample."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(n_samples) % n_classes if n_classes else rng.normal(size=n_samples)
    sources = np.eye(n_classes)[y] * 2 if n_classes else y[:, None]
    shapes = np.random.default_rng(99).normal(size=(sources.shape[1], N_CHANNELS, 1)) * window(2, 1)
    noise = (np.eye(N_CHANNELS) + 0.4) @ rng.normal(size=(n_samples, N_CHANNELS, N_TIMES))
    X = noise + strength * np.einsum("ik,kct->ict", sources, shapes)
    return X * np.array([1, 2, 0.5, 3])[:, None] + 10, y


def window(center, width):
    return np.exp(-((np.arange(N_TIMES) - center) ** 2) / (2 * width**2))


def kronecker(rows, alpha, beta):
    epochs, scatter = rows.reshape(len(rows), -1, N_TIMES), rows.T @ rows
    spatial = np.einsum("ict,idt->cd", epochs, epochs) / N_TIMES
    blend = beta * np.kron(spatial, np.eye(N_TIMES)) + (1 - beta) * scatter
    return alpha * np.diag(scatter).mean() * np.eye(len(scatter)) + (1 - alpha) * blend


def least_squares_pattern(rows, y):
    fitted = rows @ np.linalg.lstsq(rows, y - y.mean(), rcond=1e-10)[0]
    return rows.T @ fitted / (fitted @ fitted), fitted @ fitted


def preprocess(X, train, confound=None):
    """The rows after confound regression and scaling, and the scales."""
    rows = X.reshape(len(X), -1)
    design = np.column_stack([np.ones(len(X))] + ([] if confound is None else [confound]))
    rows = rows - design @ np.linalg.lstsq(design[train], rows[train], rcond=None)[0]
    scales = rows[train].std(axis=0)
    return rows / scales, scales


def filters(rows, y, template, alpha, beta, weight, center, width):
    """Σ̃⁻¹·P̃, P̃ and N, for centred rows."""
    pattern, normalizer = least_squares_pattern(rows, y)
    pattern = ((1 - weight) * pattern + weight * template) * np.tile(
        window(center, width), N_CHANNELS
    )
    return np.linalg.solve(kronecker(rows, alpha, beta), pattern), pattern, normalizer
