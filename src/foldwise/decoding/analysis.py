"""The `decode` function."""

import inspect
from collections.abc import Sequence
from os import PathLike
from types import SimpleNamespace
from typing import Any

from foldwise import _core
from foldwise.arguments import choose, numbers, whole_number
from foldwise.chunks.courier import courier_for
from foldwise.chunks.work import Decoding
from foldwise.decoding.labeling import Request, label_result
from foldwise.decoding.map_labeling import label_map
from foldwise.decoding.map_result import MapResult
from foldwise.decoding.result import DecodingResult
from foldwise.design.conditions import assign_uses, condition_columns
from foldwise.design.dataset import load_dataset
from foldwise.design.folds import fold_column, read_folds
from foldwise.design.options import CLEANING, CONFOUND_MODELS, NEGATED, read_metrics, read_seed
from foldwise.design.study import code_study
from foldwise.errors import InputError
from foldwise.models.choice import choose_model, problem_for, task_of
from foldwise.over.corrections import TFCE, Cluster, read_correction
from foldwise.over.reading import map_options, read_over
from foldwise.provenance import recorded
from foldwise.runtime import count_threads, progress_bar


@recorded
def decode(
    X: Any,
    y: Any,
    *,
    confounds: Any = None,
    groups: Any = None,
    blocks: Any = None,
    table: Any = None,
    delay: float | None = None,
    tr: float | None = None,
    mask: Any = None,
    exclude: str | Sequence[str] | None = None,
    classes: Sequence[Any] | None = None,
    model: Any = None,
    cv: Any = None,
    n_repeats: int = 1,
    train: Any = None,
    test: Any = None,
    metric: str | Sequence[str] | None = None,
    over: Any = None,
    clean: bool | str | None = None,
    confound_model: str | None = "auto",
    categorical: Any = None,
    regress_target: bool = False,
    standardize: bool = True,
    select: float | None = None,
    pseudo_trials: int | None = None,
    n_permutations: int | None = None,
    correction: str | Cluster | TFCE | None = None,
    keep_null: bool | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    client: Any = None,
    checkpoint: str | PathLike[str] | None = None,
    progress: bool | None = None,
) -> DecodingResult | MapResult:
    """Predict `y` from `X` in held-out folds, and test the score against relabelled data.

    Whatever is learned, from confound weights to penalties, is learned from the training rows of
    each fold. Rows without a target, confound or group are left out and counted.

    Parameters
    ----------
    X : array, DataFrame, mne.Epochs, image, or a path to one
        Samples come first.
    y, confounds, groups, blocks : values, or names of columns
        Columns are those of `table`, of the epochs' metadata, or of a tabular `X`. Groups (runs,
        participants) are held out whole. Blocks are consecutive rows that stay together;
        `blocks=False` declares the rows independent.
    table : DataFrame or path, or a list of them
        Matched with `X` by identifier wherever both have one. Runs may each have their own tables.
        BIDS events label the volumes: the runs are then the groups, and the events the blocks.
    delay, tr : float
        For events: the seconds by which they are moved later, by default 0, and the seconds
        between volumes, by default from the sidecar or the header.
    mask : image or path
        The voxels to use.
    exclude : names
        Columns of a tabular `X` that are not features.
    classes : list
        The classes to keep. Of two, the second is the positive one.
    model : "lda", "ridge", "logistic", "svm", "naive-bayes", PostHoc or a scikit-learn estimator
        By default LDA for classes, and ridge with a tuned penalty for numbers.
    cv : int, "loo", "leave-one-per-class", "confound-isolating", splitter or list of (train, test)
        By default stratified 5-fold, whole groups if there are any, and contiguous spans if
        neighbouring rows are alike. The name of a column gives each row's fold.
    n_repeats : int
        How often shuffled folds are drawn.
    train, test : "column=value", Booleans or row numbers
        Cross-decoding. If one is left out, it is the other rows. `test` may be another data set:
        `(X2, y2)`, or `Data(X2, y2, confounds=...)`.
    metric : str or list of str
        "balanced_accuracy" (the default for classes), "accuracy", "roc_auc", "f1",
        "pairwise_accuracy"; "correlation" (the default for numbers), "r2", "mean_absolute_error".
        A list gives the scores a "metric" axis.
    over : str, Windows, Searchlight, Atlas or Neighborhoods
        Make a map, with a decoding in each cell: "time", "time-by-time", "channel", "frequency",
        "time-frequency", or one of those classes. A list crosses axes, as in
        `[Searchlight(n_neighbors=4), "time"]`.
    clean : bool, "detrend" or "scale"
        Detrend and scale each feature inside each run, before `classes` are picked. A group's
        runs are its files, or the values of a column "run"; else it is one run. By default
        runs are only detrended, and only if all have their blocks in the same order.
    confound_model : "auto", "linear" or "spline"
        "auto" takes splines in the folds whose training rows show curvature.
    categorical : list of names, dict or bool
        Which numeric confounds are categories. By default, those with at most 10 whole numbers.
    regress_target : bool
        Remove the confounds from a continuous target too. Predictions are then of its residuals.
    standardize : bool
        Scale each feature to unit variance, after confound regression.
    select : int or float
        Keep this many features, or this share of them, by their F statistic.
    pseudo_trials : int
        Average this many samples of a class, separately among training and test rows.
    n_permutations : int
        By default 1000 for a single score from a built-in model, and none for maps, for a
        tuned `PostHoc` or for other estimators.
    correction : "max", "cluster", "tfce", "fdr", Cluster or TFCE
        How a map's `p_corrected` allows for its many cells; by default by their maximum.
    keep_null : bool
        Whether the result holds every relabelling's score. By default it does, unless it is a map.
    random_state : int or None
        The same seed gives the same result on any number of threads.
    n_jobs : int
        Threads; by default one for each core.
    client : distributed.Client
        Share the permutations and a map's cells among its Dask workers. The result is the same.
    checkpoint : path
        A folder in which finished chunks are saved. The same call then goes on where it stopped.
    progress : bool
        By default a bar is shown in terminals and notebooks.

    Returns
    -------
    DecodingResult, or with `over` a MapResult
    """
    given = SimpleNamespace(**locals())
    request = read_request(given)
    if over is None:
        return label_result(run_request(_core.decode, request, given), request)
    cover = read_over(over, request.data.layout)
    corrected = read_correction(_with_errors_positive(correction, request.metric_names))
    options = map_options(cover, corrected, request.keep_null)
    return label_map(
        run_request(_core.decode_map, request, given, options), request, cover, corrected
    )


def all_arguments(X: Any, y: Any, **options: Any) -> SimpleNamespace:
    """Those of a call of `decode`, with the defaults of the rest."""
    arguments = inspect.signature(decode).bind(X, y, **options)
    arguments.apply_defaults()
    return SimpleNamespace(**arguments.arguments)


def read_request(given: SimpleNamespace) -> Request:
    """Read the data and the options, from all of `decode`'s arguments."""
    if given.correction is not None and given.over is None:
        raise InputError(
            "correction= is for the many cells of a map, and this is a single score. "
            'Leave it out, or ask for a map, as with over="time".'
        )
    n_permutations = given.n_permutations
    if n_permutations is not None:
        n_permutations = whole_number("n_permutations", n_permutations)
    if given.correction is not None and not n_permutations:
        raise InputError("correction= needs a null to correct with. Add n_permutations=1000.")
    reading = {name: vars(given)[name] for name in ("mask", "exclude", "classes", "delay", "tr")}
    data = load_dataset(
        given.X,
        given.y,
        confounds=given.confounds,
        groups=given.groups,
        blocks=given.blocks,
        table=given.table,
        reserve=[*condition_columns(given.train, given.test), *fold_column(given.cv)],
        **reading,
    )
    data, uses = assign_uses(data, given.train, given.test, **reading)
    study = code_study(data, task_of(given.model), given.classes, given.categorical, uses)
    metrics = read_metrics(given.metric)

    options = _core.DecodeOptions()
    options.seed = read_seed(given.random_state)
    chosen = choose_model(given.model, study.core.task, study.classes, options.seed, data)
    options.folds = read_folds(given.cv, given.n_repeats, data, study.core)
    options.metrics = list(metrics.values())
    options.clean = choose("clean", given.clean, CLEANING)
    if runs := data.runs_within_groups():
        options.runs = runs
    options.independent_rows = given.blocks is False
    if (
        n_permutations is not None
        or not chosen.built_in
        or chosen.searched
        or given.over is not None
    ):
        options.n_permutations = n_permutations or 0
    steps = options.preprocessing
    steps.confound_model = choose("confound_model", given.confound_model, CONFOUND_MODELS)
    steps.regress_target = bool(given.regress_target)
    steps.standardize = bool(given.standardize)
    steps.select = _read_selection(given.select)
    steps.pseudo_trials = (
        1 if given.pseudo_trials is None else whole_number("pseudo_trials", given.pseudo_trials)
    )

    several = given.metric is not None and not isinstance(given.metric, str)
    keep_null = given.over is None if given.keep_null is None else bool(given.keep_null)
    return Request(data, study, chosen, options, list(metrics), several, keep_null)


def run_request(function: Any, request: Request, given: SimpleNamespace, *more_options: Any) -> Any:
    data, model = request.data, request.model
    inputs = (data.values, request.study.core, model.core, request.options, *more_options)
    study, seed = request.study, request.options.seed
    problem = problem_for(given.model, study.core.task, study.classes, seed, data)
    work = Decoding(data.values, given.model, problem)
    with (
        courier_for(work, given.client, given.checkpoint) as courier,
        progress_bar(
            given.progress, "Auditing" if function is _core.audit else "Decoding"
        ) as update,
        model.blas_limit(),
    ):
        return function(*inputs, count_threads(given.n_jobs), data.layout.describe, update, courier)


def _with_errors_positive(correction: Any, metrics: list[str]) -> Any:
    """A cluster threshold is a score, and the core knows only the positive error."""
    if not isinstance(correction, Cluster) or correction.threshold is None:
        return correction
    if NEGATED not in metrics:
        return correction
    if len(metrics) > 1:
        raise InputError(f"One threshold cannot serve {NEGATED} and other metrics. Leave it out.")
    return Cluster(-numbers("threshold", correction.threshold)[0])


def _read_selection(select: float | None) -> float:
    if select is None or (isinstance(select, float) and select == 1):  # the share 1.0 is all
        return 0
    amount, *others = numbers("select", select)
    if others or amount <= 0:
        raise InputError(f"select must be a number of features or a share of them, not {select!r}.")
    return amount
