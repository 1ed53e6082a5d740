"""From the `model` argument to a model of the core."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from foldwise import _core
from foldwise.arguments import choose


@dataclass(frozen=True)
class ChosenModel:
    core: Any  # a `_core.Model`
    name: str
    built_in: bool = True
    tuned: str = ""  # the parameter that has several settings
    settings: list[float] = field(default_factory=list)


def default_ridge() -> ChosenModel:
    settings = _core.relative_penalties()
    return ChosenModel(_core.make_ridge([]), "ridge", tuned="relative_alpha", settings=settings)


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
    from foldwise.foreign import task_of_estimator

    return task_of_estimator(model)


def choose_model(model: Any, task: Any, classes: pd.Index | None, seed: int) -> ChosenModel:
    if model is None:
        model = "ridge" if task == _core.Task.regression else "lda"
    if isinstance(model, str):
        return _NAMED[model]()
    # A subclass may have changed anything, so it runs as any other estimator does.
    if type(model).__module__ == "foldwise.estimators":
        chosen: ChosenModel = model._choose(classes)
        return chosen
    from foldwise.foreign import Adapter

    adapter = Adapter(model, classes, seed)
    core = _core.make_foreign(task, adapter.outputs, adapter.weights)
    return ChosenModel(core, " ".join(repr(model).split()), built_in=False)
