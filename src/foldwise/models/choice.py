"""From the `model` argument to a model of the core."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np
import pandas as pd

from foldwise import _core
from foldwise.arguments import choose, numbers
from foldwise.design.dataset import Dataset
from foldwise.layout import Layout
from foldwise.provenance.paths import shareable
from foldwise.runtime import single_threaded_blas


@dataclass(frozen=True)
class ChosenModel:
    core: Any  # a `_core.Model`
    name: str
    built_in: bool = True
    tuned: str = ""  # the parameter that has several settings
    settings: list[float] = field(default_factory=list)
    parameters: list[str] = field(default_factory=list)  # of a post-hoc model
    searched: list[str] = field(default_factory=list)  # those of them that are tuned
    estimator: dict[str, Any] = field(default_factory=dict)  # its name and parameters, for JSON

    def blas_limit(self) -> AbstractContextManager[None]:
        """The core has its own threads for a built-in model. Any other keeps the BLAS's."""
        return single_threaded_blas if self.built_in else nullcontext()


@dataclass(frozen=True)
class Problem:
    """What a model may need to know of the data."""

    task: Any
    classes: pd.Index | None
    n_targets: int
    layout: Layout | None
    seed: int = 0
    epoch_shape: tuple[int, ...] = ()

    @property
    def n_outputs(self) -> int:
        if self.classes is None:
            return self.n_targets
        return len(self.classes) if len(self.classes) > 2 else 1


def make_lda(shrinkage: Any) -> ChosenModel:
    if isinstance(shrinkage, str | None):
        choose("shrinkage", shrinkage, {"auto": 0, None: 0}, "numbers from 0 to 1")
        return ChosenModel(_core.make_lda([]), "lda")
    values = numbers("shrinkage", shrinkage)
    return ChosenModel(_core.make_lda(values), "lda", tuned="shrinkage", settings=values)


def make_ridge(alpha: Any) -> ChosenModel:
    if alpha is None:
        values = _core.relative_penalties()
        return ChosenModel(_core.make_ridge([]), "ridge", tuned="relative_alpha", settings=values)
    values = numbers("alpha", alpha)
    return ChosenModel(_core.make_ridge(values), "ridge", tuned="alpha", settings=values)


def make_logistic(C: Any) -> ChosenModel:
    costs = numbers("C", C)
    return ChosenModel(_core.make_logistic(costs), "logistic", tuned="C", settings=costs)


def make_svm(C: Any, kernel: Any, gamma: Any, class_weight: Any) -> ChosenModel:
    """`class_weight` is "balanced", or a number for each class."""
    costs = numbers("C", C)
    rbf = choose("kernel", kernel, {"linear": False, "rbf": True})
    if not (isinstance(gamma, int | float | np.number) and gamma > 0):
        gamma = choose("gamma", gamma, {"scale": 0.0}, "a positive number")
    weights = [] if class_weight == "balanced" else class_weight
    core = _core.make_svm(costs, rbf, float(gamma), weights)
    return ChosenModel(core, "svm", tuned="C", settings=costs)


def make_naive_bayes() -> ChosenModel:
    return ChosenModel(_core.make_naive_bayes(), "naive-bayes")


# The estimator that each name stands for, how its model is made, and its defaults.
_NAMED: dict[str, tuple[str, Callable[..., ChosenModel], dict[str, Any]]] = {
    "lda": ("LDA", make_lda, {"shrinkage": "auto"}),
    "ridge": ("Ridge", make_ridge, {"alpha": None}),
    "logistic": ("Logistic", make_logistic, {"C": 1}),
    "svm": (
        "SVM",
        make_svm,
        {"C": 1, "class_weight": "balanced", "gamma": "scale", "kernel": "linear"},
    ),
    "naive-bayes": ("NaiveBayes", make_naive_bayes, {}),
}


class Named:
    """Stands for a built-in estimator, which would import scikit-learn, and that is slow."""

    def __init__(self, name: str, **parameters: Any) -> None:
        self.kind = choose("model", name, _NAMED, "an instance of an estimator")[0]
        self.name, self.parameters = name, dict(sorted(parameters.items()))

    def __repr__(self) -> str:
        return f"{self.kind}({', '.join(f'{k}={own!r}' for k, own in self.parameters.items())})"

    def chosen(self) -> ChosenModel:
        _, make, defaults = _NAMED[self.name]
        parameters = defaults | self.parameters
        name = repr(self) if self.parameters else self.name
        return replace(make(**parameters), name=name, estimator={"name": self.kind} | parameters)


def task_of(model: Any) -> Any:
    """What the model predicts, or None if the target has to tell."""
    if model is None:
        return None
    if isinstance(model, type) or not (hasattr(model, "fit") and hasattr(model, "predict")):
        return _as_named(model).chosen().core.task
    if is_modified(model):
        return model.fixed_task()
    from foldwise.models.foreign import task_of_estimator

    return task_of_estimator(model)


def _as_named(model: Any) -> Named:
    return model if isinstance(model, Named) else Named(model)


def is_modified(model: Any) -> bool:
    return type(model).__module__ == "foldwise.posthoc.estimators"


def choose_model(
    model: Any, task: Any, classes: pd.Index | None, seed: int, data: Dataset | None = None
) -> ChosenModel:
    return model_for(model, problem_for(model, task, classes, seed, data))


def problem_for(
    model: Any, task: Any, classes: pd.Index | None, seed: int, data: Dataset | None
) -> Problem:
    """A post-hoc model needs the `data`, for their axes."""
    n_targets, layout = (1, None) if data is None else (data.target.shape[1], data.layout)
    shape = layout.shape if layout and len(layout.axes) > 1 and not layout.grid else ()
    return Problem(task, classes, n_targets, layout if is_modified(model) else None, seed, shape)


def model_for(model: Any, problem: Problem, *, as_base: bool = False) -> ChosenModel:
    if model is None:
        model = "ridge" if problem.task == _core.Task.regression else "lda"
    if isinstance(model, str | Named):
        return _as_named(model).chosen()
    if is_modified(model):
        return cast(ChosenModel, model.chosen_for(problem))
    name = shareable(" ".join(repr(model).split()))
    # A subclass may have changed anything, so it runs as any other estimator does.
    if type(model).__module__ == "foldwise.models.estimators":
        chosen: ChosenModel = model._choose(problem.classes)
        return replace(chosen, name=name, estimator=_parameters(model))
    from foldwise.models.foreign import Adapter

    adapter = Adapter(model, problem.classes, problem.seed, problem.epoch_shape)
    weights = adapter.affine if as_base else adapter.weights
    core = _core.make_foreign(problem.task, adapter.outputs, weights)
    return ChosenModel(core, name, built_in=False, estimator={"name": name})


def _parameters(model: Any) -> dict[str, Any]:
    return {"name": type(model).__name__} | {
        name: repr(own) if isinstance(own, Mapping) else np.asarray(own).tolist()
        for name, own in model.get_params().items()
    }


def search_table(modification: Any, names: list[str]) -> pd.DataFrame:
    """The settings that a post-hoc model averaged, the weightiest first."""
    table = pd.DataFrame(np.array(modification.settings), columns=names)
    table["inner_score"] = np.array(modification.scores)
    table["share"] = np.array(modification.shares)
    return table.sort_values("share", ascending=False, kind="stable", ignore_index=True)
