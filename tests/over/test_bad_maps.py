import time

import nibabel as nib
import numpy as np
import pytest
import xarray as xr
from twins import make_study

import foldwise as fw

FLAT, Y, _ = make_study(40, 24)
TRIALS = FLAT.reshape(40, 4, 6)
IMAGE = nib.Nifti1Image(FLAT.T.reshape(2, 3, 4, 40), np.eye(4))
GIFTI = nib.GiftiImage(darrays=[nib.gifti.GiftiDataArray(row) for row in FLAT.astype(np.float32)])
UNEVEN = xr.DataArray(TRIALS, dims=["trial", "channel", "time"], coords={"time": np.arange(6) ** 2})
ONES = np.ones((2, 3, 4))
POINTS = np.ones((24, 3))


@pytest.mark.parametrize(
    ("X", "over", "cause"),
    [
        (TRIALS, "times", "over must be one of 'time'"),
        (TRIALS, fw.Searchlight, "over must be one of"),
        (TRIALS, [], "empty list"),
        (TRIALS, [[0, 1], [2]], r"fw\.Neighborhoods"),
        (TRIALS, ["time", fw.Windows(2)], "different axes"),
        (TRIALS, ["time-by-time", "channel"], "cannot be crossed"),
        (FLAT, "time", r'needs a "time" axis, but each sample has \(feature: 24\)'),
        (TRIALS, "frequency", 'needs a "frequency" axis'),
        (TRIALS, fw.Windows(0.05), "no times, so width counts time points"),
        (TRIALS, fw.Windows(7), r"width must be from 1 \(one time point\) to 6"),
        (TRIALS, fw.Windows(2, 0), "step must be from 1"),
        (TRIALS, fw.Windows("2"), "width must be a number"),
        (UNEVEN, fw.Windows(2), "even steps"),
        (IMAGE, fw.Searchlight(), "just one of radius"),
        (IMAGE, fw.Searchlight(-1), "radius must be a number of 0 or more"),
        (IMAGE, fw.Searchlight(np.nan), "radius must be a number of 0 or more"),
        (IMAGE, fw.Searchlight(n_neighbors=3), "does not apply to volumes"),
        (IMAGE, fw.Searchlight(2, centers=0 * ONES), "mask of centres is empty"),
        (IMAGE, fw.Searchlight(2, centers=ONES.T), r"centres has shape \(4, 3, 2\)"),
        (IMAGE, fw.Searchlight(2, centers=nib.Nifti1Image(ONES, np.diag([2, 2, 2, 1]))), "grid"),
        (IMAGE, fw.Searchlight(2, centers="nowhere.nii"), "no file nowhere.nii"),
        (GIFTI, fw.Searchlight(2), "no mesh"),
        (GIFTI, fw.Searchlight(2, mesh=GIFTI), "mesh must be"),
        (GIFTI, fw.Searchlight(2, mesh=(POINTS[:9], [[0, 1, 2]])), "has 9 vertices"),
        (GIFTI, fw.Searchlight(2, mesh=(POINTS, [[1, 2, 24]])), "from 0 to 23"),
        (GIFTI, fw.Searchlight(2, mesh=(np.nan * POINTS, [[0, 1, 2]])), "NaN or infinite"),
        (TRIALS, fw.Searchlight(30), "every sensor's position"),
        (TRIALS, fw.Searchlight(30, positions=POINTS), r"shape \(4, 3\)"),
        (TRIALS, fw.Searchlight(n_neighbors=4, positions=POINTS[:4]), "from 0 to 3"),
        (TRIALS, fw.Searchlight(adjacency=np.eye(5)), "needs 4 rows"),
        (TRIALS, fw.Searchlight(adjacency="near"), "square matrix"),
        (FLAT, fw.Neighborhoods(3), "takes lists"),
        (FLAT, fw.Neighborhoods([]), "No neighbourhood holds a feature"),
        (FLAT, fw.Neighborhoods([0, 1]), "must be a list"),
        (FLAT, fw.Neighborhoods([[0.5]]), "must be a list"),
        (FLAT, fw.Neighborhoods([[0, [1, 2]]]), "must be a list"),
        (FLAT, fw.Neighborhoods([["Cz"]]), 'names "Cz"'),
        (FLAT, fw.Neighborhoods([[0, 24]]), "24"),
        (FLAT * (np.arange(24) > 0), fw.Neighborhoods([[0]]), "has a feature that varies"),
        (FLAT, fw.Neighborhoods([[-1]]), "-1"),
        (FLAT, fw.Neighborhoods([[3, 3]]), "twice|repeat|more than once"),
        (IMAGE, fw.Atlas(ONES / 2), "fractions"),
        (IMAGE, fw.Atlas(0 * ONES), "no region"),
        (IMAGE, fw.Atlas(ONES, names=["a"]), "must be a dict"),
        (IMAGE, fw.Atlas(ONES.cumsum(0), names={1: "a", 2: "a"}), 'named "a"'),
    ],
)
def test_a_map_that_cannot_be_made_is_refused_with_the_cause(X, over, cause):
    with pytest.raises(fw.InputError, match=cause):
        fw.decode(X, Y, over=over)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"correction": "tfce", "n_permutations": 9}, "single score"),
        ({"correction": "tfce", "over": "time"}, "Add n_permutations"),
        ({"correction": "holm", "over": "time", "n_permutations": 9}, "correction must be one of"),
        (
            {"correction": "tfce", "over": "channel", "n_permutations": 9},
            "neighbours on the channel",
        ),
        ({"over": "time", "metric": "roc_auc", "cv": "loo"}, "leave-one-per-class"),
    ],
)
def test_options_that_do_not_go_together_are_refused(options, cause):
    with pytest.raises(fw.InputError, match=cause):
        fw.decode(TRIALS, Y, **options)


def test_a_scattered_nan_is_named_by_its_voxel():
    voxels = IMAGE.get_fdata().copy()
    voxels[1, 2, 0, 7] = np.nan
    with pytest.raises(fw.InputError, match=r"voxel \(1, 2, 0\)"):
        fw.decode(nib.Nifti1Image(voxels, np.eye(4)), Y, over=fw.Searchlight(1))


def test_an_absurd_radius_is_refused_at_once_with_its_memory():
    image = nib.Nifti1Image(np.zeros((100, 100, 100, 4), np.float32), np.eye(4))
    start = time.process_time()
    with pytest.raises(fw.InputError, match="1000000 features would need 8000 GB"):
        fw.decode(image, [0, 1, 0, 1], over=fw.Searchlight(600))
    assert time.process_time() - start < 2


@pytest.mark.parametrize(
    ("convert", "cause"),
    [
        (lambda result: result.to_image(), "needs axes x, y and z"),
        (lambda result: result.to_gifti(), "needs a vertex axis"),
        (lambda result: result.to_evoked("score"), "needs a channel axis"),
        (lambda result: result.to_evoked("tfce"), "what must be one of"),
        (lambda result: result.to_evoked("patterns"), r'Pick one first: \.isel\({"class"'),
        (lambda result: result.to_evoked(result.patterns[0, :, [0, 1, 5]]), "even steps"),
    ],
)
def test_an_array_of_another_kind_is_not_converted(epochs, convert, cause):
    result = fw.decode(epochs, make_study(60, 1, 3)[1], over="time")
    with pytest.raises(fw.InputError, match=cause):
        convert(result)
