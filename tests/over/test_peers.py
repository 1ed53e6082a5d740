"""Given foldwise's estimator and folds, MNE and nilearn make the same maps."""

import nibabel as nib
import numpy as np
import pytest
from mne.decoding import GeneralizingEstimator, SlidingEstimator, cross_val_multiscore
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from twins import assert_close

import foldwise as fw


@pytest.mark.parametrize("model", [fw.LDA(), fw.Logistic(), fw.NaiveBayes()], ids=repr)
@pytest.mark.parametrize(
    ("over", "peer"), [("time", SlidingEstimator), ("time-by-time", GeneralizingEstimator)]
)
def test_mne_makes_the_same_maps(epochs, model, over, peer):
    epochs.crop(0, 0.08)
    result = fw.decode(epochs, "event", over=over, model=model, metric="roc_auc", cv=3)
    estimator = peer(make_pipeline(StandardScaler(), model), scoring="roc_auc", verbose="error")
    expected = cross_val_multiscore(
        estimator, epochs.get_data(), epochs.events[:, 2], cv=result.folds, verbose="error"
    )
    assert_close(result.fold_scores, expected)


@pytest.mark.filterwarnings("ignore:Use a custom estimator")
def test_nilearn_makes_the_same_map(volume):
    decoding = pytest.importorskip("nilearn.decoding")
    image, mask, y = volume
    centers = mask & (np.arange(6) % 3 == 0)
    mask_image, centers_image = (
        nib.Nifti1Image(m.astype("u1"), image.affine) for m in (mask, centers)
    )
    result = fw.decode(
        image, y, mask=mask_image, over=fw.Searchlight(4.2, centers=centers_image), cv=3
    )
    peer = decoding.SearchLight(
        mask_image,
        centers_image,
        radius=4.2,
        estimator=make_pipeline(StandardScaler(), fw.LDA()),
        scoring="balanced_accuracy",
        cv=result.folds,
    )
    assert_close(result.score.fillna(0), peer.fit(image, y).scores_)
    np.testing.assert_array_equal(result.cells, centers)
