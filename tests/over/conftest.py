import mne
import nibabel as nib
import numpy as np
import pytest
from twins import make_study

SENSORS = ["Fp1", "Fp2", "F3", "Fz", "F4", "C3", "Cz", "C4", "P3", "Pz", "P4", "Oz"]


@pytest.fixture
def epochs():
    """60 trials of 12 sensors at 50 Hz. Events differ at Pz and P4, from 0.04 to 0.1 s."""
    y = np.random.default_rng(0).permutation(60) % 2
    X = np.random.default_rng(1).normal(size=(60, 12, 16))
    X[:, 9:11, 7:11] += 2.5 * y[:, None, None]
    info = mne.create_info(SENSORS, 50, "eeg").set_montage("easycap-M1")
    events = np.column_stack([np.arange(60) * 100, 0 * y, y + 1])
    return mne.EpochsArray(1e-6 * X, info, events, -0.1, {"a": 1, "b": 2}, verbose="error")


@pytest.fixture
def volume():
    """An image on an oblique grid of unequal steps, a ragged mask, and labels."""
    X, y, _ = make_study(40, 5 * 4 * 6)
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3)))[0]
    affine = nib.affines.from_matvec(turn * [2, 2.5, 3], [-10, 4, 7])
    mask = np.random.default_rng(1).random((5, 4, 6)) < 0.7
    return nib.Nifti1Image(X.T.reshape(5, 4, 6, 40), affine), mask, y


@pytest.fixture
def sheet():
    """A mesh of 6 x 8 vertices, folded so that its two ends almost touch."""
    row, column = np.divmod(np.arange(48), 8)
    points = np.column_stack([2.0 * row, 2 * np.abs(column - 3.5), 0.1 * column])
    points += np.random.default_rng(0).normal(scale=0.1, size=points.shape)
    corner = np.flatnonzero((row < 5) & (column < 7))[:, None]
    triangles = (corner + np.array([0, 1, 8, 1, 9, 8])).reshape(-1, 3)
    return points.astype(np.float32), triangles.astype(np.int32)
