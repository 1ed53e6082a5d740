"""The figures and reports of maps and groups show the right data."""

import matplotlib
import mne
import nibabel as nib
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.collections import LineCollection, PolyCollection, QuadMesh
from scipy import spatial, stats
from twins import assert_close, make_study

import foldwise as fw

matplotlib.use("Agg")
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture(autouse=True)
def closed():
    yield
    pyplot.close("all")


@pytest.fixture
def topographies(monkeypatch):
    """The values and marks that MNE is given."""
    calls, draw = [], mne.viz.plot_topomap

    def record(values, info, **options):
        calls.append((values, options["mask"]))
        return draw(values, info, **options)

    monkeypatch.setattr(mne.viz, "plot_topomap", record)
    return calls


def only(axes, kind):
    (found,) = (own for own in axes.collections if isinstance(own, kind))
    return found


def texts(figure):
    return [text.get_text() for text in figure.findobj(matplotlib.text.Text)]


def planted(affine, shape, place):
    X, y = np.random.default_rng(0).normal(size=(*shape, 40)), np.arange(40) % 2
    X[place] += 9 * y
    return nib.Nifti1Image(X, affine), y


def test_a_course_shows_the_scores_chance_the_null_and_the_significant_span(epochs):
    result = fw.decode(epochs, "event", over="time", n_permutations=199)
    (axes,) = result.plot().axes
    line = next(own for own in axes.lines if len(own.get_xdata()) == 16)
    assert_close(line.get_xydata(), np.column_stack([epochs.times, result.score]))
    assert next(own for own in axes.lines if own.get_label() == "Chance").get_ydata()[0] == 0.5
    band = axes.collections[0].get_paths()[0].vertices[:, 1]
    assert set(band) == {*result.null_low.to_numpy(), *result.null_high.to_numpy()}
    (span,) = axes.patches
    ends = axes.transData.inverted().transform(span.get_window_extent())[:, 0]
    assert_close(ends, [0.03, 0.11])


def test_an_untested_map_is_told_from_one_with_no_significant_cell(epochs):
    untested, tested = (fw.decode(epochs, "event", over="time", n_permutations=n) for n in (0, 5))
    assert not any("corrected" in text for text in texts(untested.plot()))
    assert "No cell has corrected p ≤ 0.05" in texts(tested.plot())


def test_each_metric_has_a_row_and_one_can_be_picked(epochs):
    result = fw.decode(epochs, "event", over="time", metric=["f1", "roc_auc"])
    assert [axes.get_ylabel() for axes in result.plot().axes] == ["F1", "AUC"]
    (axes,) = result.plot(metric="roc_auc").axes
    assert_close(axes.lines[1].get_ydata(), result.score.sel(metric="roc_auc"))


def test_the_generalisation_matrix_has_training_time_upwards(epochs):
    result = fw.decode(epochs, "event", over="time-by-time")
    axes = result.plot().axes[0]
    assert (axes.get_ylabel(), axes.yaxis_inverted()) == ("Training time (s)", False)
    assert_close(only(axes, QuadMesh).get_array(), result.score.transpose("train_time", ...))


def test_an_outline_runs_around_just_the_significant_cells(epochs):
    over, correction = ["channel", "time"], fw.Cluster(0.75)
    result = fw.decode(epochs, "event", over=over, n_permutations=99, correction=correction)
    segments = np.array(only(result.plot().axes[0], LineCollection).get_segments())
    assert len(segments) == 2 * (2 + 4)
    assert_close(
        [segments.min(axis=(0, 1)), segments.max(axis=(0, 1))], [[0.03, 8.5], [0.11, 10.5]]
    )


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1)])
@pytest.mark.parametrize("sign", [1, -1])
def test_an_effect_on_the_left_is_drawn_on_the_left_however_voxels_are_stored(order, sign):
    image, y = planted(
        nib.affines.from_matvec(np.diag([2, 3, 4]), [-6, 0, 0]), (7, 5, 4), (1, 3, 2)
    )
    stored = image.as_reoriented(np.column_stack([order, [sign, 1, sign]]))
    result = fw.decode(stored, y, over=fw.Searchlight(0), n_permutations=99)
    axial = result.plot().axes[0].child_axes[2]
    shown = axial.images[0].get_array()
    assert np.unravel_index(shown.argmax(), shown.shape) == (3, 1)
    assert (axial.get_title(), axial.get_aspect(), axial.xaxis_inverted()) == (
        "z = 8 mm",
        1.5,
        False,
    )
    assert [(text.get_text(), text.get_position()[0] < 0.5) for text in axial.texts] == [
        ("L", True),
        ("R", False),
    ]
    assert_close(np.mean(only(axial, LineCollection).get_segments(), axis=(0, 1)), [1, 3])


def test_a_single_slice_stands_alone_and_unknown_sides_get_no_letters():
    image, y = planted(None, (6, 1, 5), (1, 0, 2))
    (axes,) = fw.decode(image, y, over=fw.Searchlight(1)).plot().axes[0].child_axes
    assert (axes.images[0].get_array().shape, len(axes.texts)) == ((5, 6), 0)


def test_a_background_on_another_grid_lies_under_the_same_place():
    image, y = planted(np.diag([4, 4, 4, 1]), (6, 5, 4), (1, 3, 2))
    anatomy = np.zeros((24, 20, 16))
    anatomy[18:21, 11:14, 7:10] = 1  # around (4, 12, 8) mm
    affine = nib.affines.from_matvec(np.diag([-1, 1, 1]), [23, 0, 0])
    result = fw.decode(image, y, over=fw.Searchlight(0), n_permutations=99)
    axial = result.plot(background=nib.Nifti1Image(anatomy, affine)).axes[0].child_axes[2]
    gray, scores = (own.get_array() for own in axial.images)
    assert_close(np.argwhere(gray > 0.5).mean(axis=0) / gray.shape * (5, 6), [3.5, 1.5], 0.02)
    assert np.argwhere(~scores.mask).tolist() == [[3, 1]]


def test_a_saved_surface_map_is_red_where_the_effect_is(sheet, tmp_path):
    points, triangles = np.column_stack([*np.divmod(np.arange(48.0), 8), np.zeros(48)]), sheet[1]
    X, y = np.random.default_rng(0).normal(size=(40, 48)), np.arange(40) % 2
    X[:, 32:] += 9 * y[:, None]
    fw.decode(X, y, over=fw.Searchlight(0, mesh=(points, triangles))).save(tmp_path / "map.nc")
    (surface,) = fw.load(tmp_path / "map.nc").plot().axes[0].collections
    x = np.array([path.vertices[:, 0].min() for path in surface.get_paths()])
    np.testing.assert_array_equal(surface.get_facecolor()[:, 1] < 0.2, x >= 4)


def test_a_closed_hemisphere_shows_a_lateral_effect_only_from_outside():
    points = np.random.default_rng(0).normal(size=(200, 3))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    triangles = spatial.ConvexHull(points).simplices
    inwards = np.linalg.det(points[triangles]) < 0
    triangles[inwards] = triangles[inwards, ::-1]
    X, y = np.random.default_rng(1).normal(size=(40, 200)), np.arange(40) % 2
    X += 9 * np.outer(y, points[:, 0] < -0.6)
    image = nib.GiftiImage(darrays=[nib.gifti.GiftiDataArray(row) for row in X.astype(np.float32)])
    image.meta["AnatomicalStructurePrimary"] = "CortexLeft"
    figure = fw.decode(image, y, over=fw.Searchlight(0, mesh=(points, triangles))).plot()
    red = {
        axes.get_title(): (axes.collections[0].get_facecolor()[:, 1] < 0.12).any()
        for axes in figure.axes[:2]
    }
    assert red == {"Left, lateral": True, "Left, medial": False}


def test_a_surface_without_a_mesh_says_so_and_takes_one(sheet):
    X, y, _ = make_study(40, 48)
    image = nib.GiftiImage(darrays=[nib.gifti.GiftiDataArray(row) for row in X.astype(np.float32)])
    result = fw.decode(image, y, over=fw.Atlas(np.arange(48) // 12))
    assert any("No mesh" in text for text in texts(result.plot("brain")))
    assert len(only(result.plot("brain", mesh=sheet).axes[0], PolyCollection).get_paths()) == 70


def test_a_sensor_map_is_a_topography_with_its_significant_sensors(epochs, topographies):
    result = fw.decode(epochs, "event", over="channel", n_permutations=99)
    result.plot()
    ((values, marks),) = topographies
    assert_close(values, result.score)
    assert np.flatnonzero(marks).tolist() == [9, 10]


def test_patterns_are_drawn_at_significant_peaks(epochs, topographies):
    result = fw.decode(epochs, "event", over="time", n_permutations=99)
    titles = [axes.get_title() for axes in result.plot("patterns").axes[:-1]]
    times = [float(title.removesuffix(" s")) for title in titles]
    assert all(0.03 < time < 0.11 for time in times)
    expected = result.covariance_patterns.sel(time=times, method="nearest").T
    np.testing.assert_array_equal([values for values, _ in topographies], expected)


def test_a_pair_of_gradiometers_shows_its_mean_score(epochs, topographies):
    info = mne.create_info(12, 50, ["mag", "grad", "grad"] * 4)
    for k, channel in enumerate(info["chs"]):
        channel["loc"][:3] = epochs.info["chs"][3 * (k // 3)]["loc"][:3]
    meg = mne.EpochsArray(epochs.get_data(), info, verbose="error")
    result = fw.decode(meg, epochs.events[:, 2], over="channel")
    result.plot()
    scores = result.score.to_numpy().reshape(4, 3)
    assert_close([own for own, _ in topographies], [scores[:, 0], scores[:, 1:].mean(axis=1)])


def test_bars_run_from_chance_and_names_stay_text(epochs, tmp_path):
    over = fw.Neighborhoods({r"$\oops$": ["Fz"], "<b>back": ["Pz", "P4"]})
    result = fw.decode(epochs, "event", over=over, n_permutations=99)
    bars = result.plot().axes[0].patches
    assert_close(
        [(bar.get_x(), bar.get_width()) for bar in bars], [(0.5, own - 0.5) for own in result.score]
    )
    assert bars[0].get_facecolor() != bars[1].get_facecolor()
    result.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert ">&lt;b&gt;back</td>" in page
    assert "<b>" not in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"what": "brain"}, "'score', 'patterns'"),
        ({"metric": "f1"}, "metric"),
        ({"mesh": "lh.gii"}, "surfaces"),
        ({"background": "T1.nii"}, "volumes"),
        ({"what": "patterns", "output": "a"}, "one output"),
    ],
)
def test_a_figure_that_a_map_lacks_is_refused_and_leaves_no_window(epochs, options, message):
    with pytest.raises(fw.InputError, match=message):
        fw.decode(epochs, "event", over="time").plot(**options)
    assert not pyplot.get_fignums()


@pytest.mark.parametrize("case", ["one time", "one voxel", "flat", "in line", "four axes", "many"])
def test_odd_maps_get_a_report(case, epochs, tmp_path):
    X, y = epochs.get_data(), epochs.events[:, 2]
    if case == "in line":
        for k, channel in enumerate(epochs.info["chs"]):
            channel["loc"][:3] = [0, 0.01 * (k - 6), 0.09]
    data, over = {
        "one time": (epochs.copy().crop(0, 0), "time"),
        "one voxel": (
            nib.Nifti1Image(X[:, 0, 0].reshape(1, 1, 1, -1), np.eye(4)),
            fw.Searchlight(2),
        ),
        "flat": (X * (np.arange(16) > 8), ["channel", "time"]),
        "in line": (epochs, "channel"),
        "four axes": (X.reshape(60, 3, 4, 16), ["channel", "time-frequency"]),
        "many": (X, fw.Neighborhoods(np.arange(192)[:, None])),
    }[case]
    result = fw.decode(data, y, over=over, n_permutations=20)
    result.report(tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text(encoding="utf-8").count("<figure>") == len(
        result.drawings()
    )


def test_a_groups_figure_has_each_score_and_the_beta_posterior():
    scores, p_values = np.linspace(0.5, 0.8, 10), np.where(np.arange(10) < 7, 0.01, 0.5)
    left, right = fw.group(scores, chance=0.5, p_values=p_values, method="bayesian").plot().axes
    assert_close(left.collections[0].get_offsets()[:, 1], scores)
    shares, density = right.lines[0].get_data()
    beta = stats.beta(8, 4)
    assert_close(density, 0.95 * beta.pdf(0.05 + 0.95 * shares) / beta.sf(0.05), 1e-4)


def test_a_group_map_shows_its_methods_answer_first():
    generator = np.random.default_rng(0)
    null = generator.normal(0.5, 0.03, (10, 50, 8))
    scores = generator.normal(0.5, 0.03, (10, 8)) + 0.3 * (np.arange(8) > 4)
    result = fw.group(scores, chance=0.5, null=null, method="prevalence", n_permutations=999)
    (axes,) = result.plot().axes
    assert_close(axes.lines[0].get_ydata(), result.lower_bound_corrected.fillna(0))
    assert len(axes.patches) == 1
    mean, *each = result.plot("score").axes[0].lines[:11]
    assert_close(mean.get_ydata(), scores.mean(axis=0))
    assert_close([line.get_ydata() for line in each], scores)


def test_a_group_keeps_its_participants_mesh(sheet):
    studies = [make_study(40 + 2 * k, 48)[:2] for k in range(3)]
    result = fw.group([fw.decode(X, y, over=fw.Searchlight(3, mesh=sheet)) for X, y in studies])
    np.testing.assert_array_equal(result.as_map.mesh[1], sheet[1])
    assert len(only(result.plot().axes[0], PolyCollection).get_paths()) == 70
