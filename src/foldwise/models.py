"""From the `model` argument to a model of the core."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from foldwise import _core
from foldwise.arguments import choose
from foldwise.dataset import Dataset
from foldwise.layout import Layout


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


@dataclass(frozen=True)
class Problem:
    """What a model may need to know of the data."""

    task: Any
    classes: pd.Index | None
    n_targets: int
    layout: Layout | None
    seed: int = 0

    @property
    def n_outputs(self) -> int:
        if self.classes is None:
            return self.n_targets
        return len(self.classes) if len(self.classes) > 2 else 1


def default_ridge() -> ChosenModel:
    settings = _core.relative_penalties()
    return ChosenModel(_core.make_ridge([]), "ridge", tuned="relative_alpha", settings=settings)


# The estimator that each name stands for. Making one would import scikit-learn, which is slow.
_ESTIMATORS: dict[str, dict[str, Any]] = {
    "lda": {"name": "LDA", "shrinkage": "auto"},
    "ridge": {"name": "Ridge", "alpha": None},
    "logistic": {"name": "Logistic", "C": 1},
    "svm": {
        "name": "SVM",
        "C": 1,
        "class_weight": "balanced",
        "gamma": "scale",
        "kernel": "linear",
    },
    "naive-bayes": {"name": "NaiveBayes"},
}
_NAMED: dict[str, Callable[[], ChosenModel]] = {
    "lda": lambda: ChosenModel(_core.make_lda([]), "lda"),
    "ridge": default_ridge,
    "logistic": lambda: ChosenModel(_core.make_logistic([1.0]), "logistic"),
    "svm": lambda: ChosenModel(_core.make_svm([1.0], False, 0.0, []), "svm"),
    "naive-bayes": lambda: ChosenModel(_core.make_naive_bayes(), "naive-bayes"),
}


def task_of(model: Any) -> Any:
    """What the model predicts, or None if the target has to tell."""
    if model is None:
        return None
    if isinstance(model, type) or not (hasattr(model, "fit") and hasattr(model, "predict")):
        return choose("model", model, _NAMED, "an instance of an estimator")().core.task
    if is_modified(model):
        return model._task()
    from foldwise.foreign import task_of_estimator

    return task_of_estimator(model)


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
    return Problem(task, classes, n_targets, layout if is_modified(model) else None, seed)


def model_for(model: Any, problem: Problem, *, as_base: bool = False) -> ChosenModel:
    if model is None:
        model = "ridge" if problem.task == _core.Task.regression else "lda"
    if isinstance(model, str):
        return replace(_NAMED[model](), estimator=_ESTIMATORS[model])
    # A subclass may have changed anything, so it runs as any other estimator does.
    if type(model).__module__ == "foldwise.estimators" or is_modified(model):
        chosen: ChosenModel = model._choose(problem if is_modified(model) else problem.classes)
        return chosen if is_modified(model) else replace(chosen, estimator=_parameters(model))
    from foldwise.foreign import Adapter

    adapter = Adapter(model, problem.classes, problem.seed)
    weights = adapter.affine if as_base else adapter.weights
    core = _core.make_foreign(problem.task, adapter.outputs, weights)
    name = " ".join(repr(model).split())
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
