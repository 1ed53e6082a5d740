import pickle

import mne
import numpy as np
import posthoc_twins as twin
import pytest
from posthoc_twins import N_CHANNELS, N_TIMES, make_epochs
from sklearn.linear_model import Lasso, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from twins import assert_close

import foldwise as fw

TEMPLATE = np.random.default_rng(5).normal(size=(N_CHANNELS, N_TIMES))
NAMES = ["alpha", "beta", "weight", "center", "width"]
FIXED = (0.4, 0.3, 0.25, 2.0, 1.5)


def model_of(alpha=None, beta=None, weight=None, center=None, width=None, unit=1, **options):
    steps = [fw.GrandAverage(TEMPLATE * unit, weight), fw.TimeWindow(center, width)]
    return fw.PostHoc(covariance=fw.Kronecker(alpha, beta), pattern=steps, **options)


def as_epochs(X):
    info = mne.create_info(["Fz", "Cz", "Pz", "Oz"], 10, "eeg")
    return mne.EpochsArray(X, info, tmin=-0.1, verbose="error")


@parametrize_with_checks(
    [
        fw.PostHoc(covariance=fw.Shrinkage()),
        fw.PostHoc(covariance=fw.Shrinkage(0.1), task="classification"),
        fw.PostHoc(fw.Logistic(), covariance=fw.L2()),
        fw.Beamformer(),
    ]
)
def test_they_pass_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("n_samples", [20, 60])
@pytest.mark.parametrize("confounded", [False, True])
def test_decode_equals_dense_refits_with_the_template_in_the_inputs_units(n_samples, confounded):
    X, y = make_epochs(n_samples)
    confound = y + X[:, 0, 0] / 3 + np.sin(np.arange(n_samples) ** 2) if confounded else None
    result = fw.decode(X, y, confounds=confound, confound_model="linear", model=model_of(*FIXED))

    def refit(train):
        rows, scales = twin.preprocess(X, train, confound)
        filters, pattern, _ = twin.filters(rows[train], y[train], TEMPLATE.ravel() / scales, *FIXED)
        return rows, filters / (filters @ pattern), pattern * scales, scales

    for train, test in result.folds:
        rows, weights, _, _ = refit(train)
        assert_close(result.predictions[test], rows[test] @ weights + y[train].mean(), 1e-7)
    _, weights, pattern, scales = refit(np.arange(n_samples))
    assert_close(result.weights.to_numpy().ravel(), weights / scales, 1e-7)
    assert_close(result.modified_patterns.to_numpy().ravel(), pattern, 1e-7)
    assert result.null.size == 1000


@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize("base", [None, "own"])
def test_the_null_in_batches_equals_one_refit_for_each_relabelling(n_classes, base):
    class Refitted(fw.PostHoc):
        pass

    X, y = make_epochs(21, n_classes)
    options = {
        "base": base and ("lda" if n_classes else fw.Ridge([3.0])),
        "covariance": fw.Kronecker(0.3, 0.5),
        "task": "classification" if n_classes else "regression",
        "times": range(N_TIMES),
    }
    ours, plain = (
        fw.decode(X, y, model=kind(**options), cv=2, n_permutations=70)
        for kind in (fw.PostHoc, Refitted)
    )
    assert_close(ours.null, plain.null)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "base",
    [fw.LDA([0.1, 0.9]), "logistic", make_pipeline(StandardScaler(), LogisticRegression())],
)
def test_an_unmodified_classifier_decodes_as_its_base(base, n_classes):
    X, y = make_epochs(50, 4)
    options = {"classes": [2, 0, 1][:n_classes], "n_permutations": 0, "standardize": False}
    y = np.where(y == 3, 0, y)
    ours = fw.decode(X, y, model=fw.PostHoc(base, pattern=lambda p: p), **options)
    own = fw.decode(X, y, model=base, **options)
    assert list(ours.predictions.to_numpy()) == list(own.predictions.to_numpy())
    assert_close(ours.decision_values, own.decision_values, 1e-7)


@pytest.mark.parametrize("base", [fw.Ridge(), fw.Ridge(4), Lasso(0.05)])
def test_an_unmodified_regressor_decodes_as_its_base_on_wide_data(base):
    X, y = make_epochs(20)
    ours, own = (
        fw.decode(X, y, model=model, n_permutations=0)
        for model in (fw.PostHoc(base, pattern=fw.ChannelWeights([1] * 4)), base)
    )
    assert_close(ours.predictions, own.predictions, 1e-7)


@pytest.mark.parametrize("n_samples", [18, 90])
def test_least_squares_puts_the_threshold_midway_between_unequal_classes(n_samples):
    X, y = make_epochs(n_samples, 3)
    values = model_of(*FIXED).fit(X, y == 0).decision_function(X)
    assert_close(values[y == 0].mean(), -values[y != 0].mean())


@pytest.mark.parametrize("n_samples", [18, 90])
def test_several_unequal_classes_go_to_the_nearest_mean(n_samples):
    (X, y), (new, _) = make_epochs(n_samples, 4), make_epochs(50, 4, seed=1)
    y, center = np.minimum(y, 2), X.mean(axis=0)
    rows, new_rows = (X - center).reshape(n_samples, -1), (new - center).reshape(50, -1)
    gaps = new_rows[:, None] - [rows[y == k].mean(axis=0) for k in range(3)]
    distances = np.einsum(
        "ikp,pq,ikq->ik", gaps, np.linalg.inv(twin.kronecker(rows, 0.3, 0.5)), gaps
    )
    model = fw.PostHoc(covariance=fw.Kronecker(0.3, 0.5), normalizer="keep").fit(X, y)
    assert list(model.predict(new)) == list(distances.argmin(axis=1))


def test_with_groups_and_confounds_settings_are_scored_in_real_inner_folds():
    X, y = make_epochs(48)
    groups, confound = np.arange(48) % 4, y + np.sin(np.arange(48) ** 2)
    result = fw.decode(
        X, y, groups=groups, confounds=confound, confound_model="linear", model=model_of()
    )
    best, outputs = result.search.to_pandas().iloc[0], np.empty(48)
    for group in range(4):
        train = groups != group
        rows, scales = twin.preprocess(X, train, confound)
        template = TEMPLATE.ravel() / scales
        filters, _, normalizer = twin.filters(rows[train], y[train], template, *best[NAMES])
        outputs[~train] = rows[~train] @ filters * normalizer
    assert_close(best["inner_score"], np.corrcoef(outputs, y)[0, 1], 1e-7)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_the_search_finds_the_time_of_the_effect_in_seconds(n_classes):
    X, y = make_epochs(150, n_classes, strength=1)
    model = fw.PostHoc(covariance=fw.Separable(), pattern=fw.TimeWindow(width=0.1))
    found = model.fit(as_epochs(X), y).search_
    assert abs(found["center"] @ found["share"] - 0.1) < 0.05


def test_an_average_of_settings_is_one_model_with_unit_gain():
    X, y = make_epochs(60)
    model = model_of().fit(X, y)
    assert len(model.search_) > 10
    assert_close(model.search_["share"].sum(), 1)
    assert_close(model.coef_ @ model.modified_patterns_, 1)


def test_without_averaging_the_search_ends_at_a_local_maximum():
    X, y = make_epochs(60)
    best = model_of(0.3, 0.5, 0.1, average=False).fit(X, y).search_.iloc[0]
    for center, width in [(0.1, 0), (-0.1, 0), (0, 0.1), (0, -0.1)]:
        near = (best["center"] + center, best["center"] + center + 1e-9), best["width"] + width
        score = model_of(0.3, 0.5, 0.1, *near).fit(X, y).search_["inner_score"][0]
        assert score < best["inner_score"]


def test_a_users_functions_are_tuned_to_what_the_built_in_ones_reach():
    def shrink(rows, alpha):
        return twin.kronecker(rows, alpha, 0.5)

    def focus(pattern, center):
        return pattern * twin.window(center, 1)

    X, y = make_epochs(60)
    own = {
        "covariance": fw.Function(shrink, {"alpha": (0.1, 0.9)}),
        "pattern": fw.Function(focus, {"center": (0, 5)}),
    }
    built_in = {"covariance": fw.Kronecker((0.1, 0.9), 0.5), "pattern": fw.TimeWindow(width=1)}
    first, second = (
        fw.decode(X, y, groups=np.arange(60) % 2, model=fw.PostHoc(**parts, average=False)).search
        for parts in (own, built_in)
    )
    assert_close(*(search.sel(quantity="inner_score") for search in (first, second)), 1e-4)


def test_a_users_covariance_pattern_and_normalizer_are_in_the_inputs_units():
    X, y = make_epochs(30)
    covariance = np.diag(np.arange(1.0, 25)) + 0.5
    model = fw.PostHoc(
        covariance=covariance,
        pattern=lambda pattern: 0 * pattern + TEMPLATE,
        normalizer=lambda filters, pattern: 3 / np.abs(filters).sum(),
    )
    filters = np.linalg.solve(covariance, TEMPLATE.ravel())
    weights = fw.decode(X, y, model=model).weights.to_numpy().ravel()
    assert_close(weights, 3 * filters / np.abs(filters).sum())


def test_a_tuned_model_is_the_same_in_any_unit_and_with_any_offset():
    X, y = make_epochs(40)
    first = fw.decode(X, y, model=model_of())
    second = fw.decode(X * 1e-13, y + 100, model=model_of(unit=1e-13))
    assert_close(second.predictions - 100, first.predictions, 1e-6)
    assert_close(second.weights * 1e-13, first.weights, 1e-6)


def test_a_tuned_model_has_a_null_only_if_asked_and_the_same_on_any_threads():
    X, y = make_epochs(30, 2)
    unasked = fw.decode(X, y, model=model_of())
    assert np.isnan(unasked.p_value)
    assert "n_permutations=1000" in repr(unasked)
    one, three = (fw.decode(X, y, model=model_of(), n_permutations=4, n_jobs=n) for n in (1, 3))
    assert np.array_equal(one.null, three.null)
    assert np.array_equal(one.decision_values, unasked.decision_values)


def test_on_noise_a_tuned_model_stays_at_chance():
    scores = [
        fw.decode(*make_epochs(40, strength=0, seed=seed), model=model_of(), cv=4).score
        for seed in range(40)
    ]
    assert abs(np.mean(scores)) < 3 * np.std(scores) / np.sqrt(40)


def test_missing_and_constant_channels_get_no_weight():
    X, y = make_epochs(40, strength=4)
    X[:, 0], X[:, 1] = np.nan, 14.62
    result = fw.decode(X, y, model=model_of())
    assert not np.nan_to_num(result.weights[:2]).any()
    assert result.score > 0.5


def test_pseudo_trials_are_tuned_on_too():
    X, y = make_epochs(80, 2)
    assert fw.decode(X, y, model=model_of(), pseudo_trials=2).score > 0.7


def test_a_cell_of_a_map_equals_a_decoding_of_its_features():
    X, y = make_epochs(40)
    steps = [fw.GrandAverage(TEMPLATE, 0.3), fw.TimeWindow()]
    model = fw.PostHoc(covariance=fw.Shrinkage(), pattern=steps)
    whole = fw.decode(X, y, model=model, over="channel")
    model.pattern = [fw.GrandAverage(TEMPLATE[2:3], 0.3), fw.TimeWindow()]
    assert_close(whole.score[2], fw.decode(X[:, 2:3], y, model=model).score)


def test_a_template_is_matched_by_channel_name_and_a_result_survives_saving(tmp_path):
    X, y = make_epochs(40)
    fw.decode(as_epochs(X), y, model=model_of()).save(tmp_path / "other.nc")
    other, (new, target) = fw.load(tmp_path / "other.nc"), make_epochs(30, seed=1)
    for template in (
        other,
        other.to_evoked("base_patterns").reorder_channels(["Oz", "Pz", "Cz", "Fz"]),
    ):
        model = fw.Beamformer(template, covariance=fw.Shrinkage(0.5)).fit(as_epochs(new), target)
        assert_close(model.modified_patterns_, other.base_patterns.to_numpy().ravel())


def test_the_beamformer_passes_its_template_with_unit_gain_after_scaling():
    X, y = make_epochs(30)
    result = fw.decode(X, y, model=fw.Beamformer(TEMPLATE, covariance=fw.Kronecker()))
    assert_close((result.weights * TEMPLATE).sum(), 1)


def test_a_modifiers_parameters_can_be_set_by_a_grid_search_and_pickled():
    X, y = make_epochs(40)
    grid = GridSearchCV(model_of(*FIXED), {"covariance__alpha": [0.9]}, cv=2).fit(X, y)
    expected = model_of(0.9, *FIXED[1:]).fit(X, y).predict(X)
    assert_close(pickle.loads(pickle.dumps(grid)).predict(X), expected)


def test_a_study_gives_each_participant_the_template_of_the_others_alone():
    studies = {name: make_epochs(30, seed=seed) for seed, name in enumerate("abc")}
    X, y = ({name: own[k] for name, own in studies.items()} for k in (0, 1))
    model = fw.PostHoc(covariance=fw.Shrinkage(0.5), pattern=fw.GrandAverage(weight=0.5))
    results = fw.decode_study(X, y, model=model, n_permutations=0)
    others = [
        twin.least_squares_pattern((X[name] - X[name].mean(axis=0)).reshape(30, -1), y[name])[0]
        for name in "ac"
    ]
    alone = fw.decode(X["b"], y["b"], model=model.set_params(pattern__others=others))
    assert_close(results["b"].predictions, alone.predictions)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ({"covariance": fw.Kronecker()}, {"select": 9}, "Leave out select="),
        ({"covariance": fw.Separable()}, {"over": "channel"}, "cells both axes"),
        ({"pattern": fw.TimeWindow()}, {"over": "time"}, "all from one"),
        ({"covariance": fw.Kronecker(1.5)}, {}, "alpha must be from 0 to 1, not 1.5"),
        ({"covariance": fw.Kronecker([0.1, 0.2, 0.3])}, {}, r"\(low, high\)"),
        ({"covariance": fw.Kronecker}, {}, "Give an instance"),
        ({"covariance": fw.TimeWindow()}, {}, "Give it as pattern="),
        ({"covariance": np.eye(5)}, {}, "for 5 features, but X has 24"),
        ({"covariance": np.tri(24)}, {}, "symmetric"),
        ({"pattern": fw.TimeWindow(400, 100)}, {}, "same unit"),
        ({"pattern": fw.TimeWindow(2.5, 0.01)}, {}, "covers none"),
        ({"pattern": fw.TimeWindow(2, 0)}, {}, "width must be positive"),
        ({"pattern": fw.GrandAverage()}, {}, "decode_study"),
        ({"pattern": fw.GrandAverage([np.ones((4, 5))])}, {}, r"shape \(4, 5\)"),
        ({"pattern": TEMPLATE * np.nan}, {}, "NaN"),
        ({"pattern": fw.ChannelWeights([1, 2])}, {}, "each of the 4"),
        ({"pattern": lambda pattern: pattern[1:]}, {}, "function's pattern has shape"),
        ({"normalizer": "unit"}, {}, "'unit-gain'"),
        ({"normalizer": np.eye(2)}, {}, "must be 1 × 1"),
        ({"times": [0, 1]}, {}, "times must list"),
        ({"base": "naive-bayes"}, {}, "must be linear"),
        ({"base": "lda", "task": "regression"}, {}, "contradicts"),
    ],
)
def test_what_cannot_apply_is_refused_with_its_remedy(model, options, message):
    with pytest.raises(fw.InputError, match=message):
        fw.decode(*make_epochs(30, 2), model=fw.PostHoc(**model), **options)


@pytest.mark.parametrize("parts", [{"covariance": fw.Kronecker()}, {"pattern": fw.TimeWindow()}])
def test_flat_features_need_their_times(parts):
    X, y = make_epochs(30)
    with pytest.raises(fw.InputError, match="times="):
        fw.PostHoc(**parts).fit(X.reshape(30, -1), y)


def test_it_beats_ridge_on_the_papers_own_participant(data):
    epochs = mne.read_epochs(data / "n400_priming" / "subject04-epo.fif", verbose="error")
    model = fw.PostHoc(covariance=fw.Kronecker(), pattern=fw.TimeWindow())
    ours, ridge = (
        fw.decode(epochs, "FAS", model=own, cv=10, n_repeats=3, n_permutations=0).score
        for own in (model, "ridge")
    )
    assert ours > max(ridge, 0.37)
