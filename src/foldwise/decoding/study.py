"""`decode_study`: every participant, each with a template made from the others."""

from collections.abc import Callable, Mapping
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from foldwise.chunks.workers import Workers
from foldwise.decoding.analysis import all_arguments, decode, read_request
from foldwise.errors import InputError
from foldwise.models.choice import is_modified
from foldwise.over.reading import read_over
from foldwise.provenance.files import Reads, recording
from foldwise.runtime import progress_bar

_PER_PARTICIPANT = ("y", "confounds", "groups", "blocks", "table", "mask")
# A template needs only one fit to all of a participant's training rows, on every feature.
_NOT_FOR_TEMPLATES = ("over", "correction", "select", "pseudo_trials", "n_repeats", "keep_null")


def decode_study(
    X: Any,
    y: Any,
    *,
    model: Any = None,
    on_result: Callable[[Any, Any], object] | None = None,
    **options: Any,
) -> Any:
    """Decode each participant. An empty `GrandAverage()` gets the patterns of all the others.

    Parameters
    ----------
    X : list or dict
        Each participant's data, as `decode` takes them.
    y, confounds, groups, blocks, table, mask
        One for each participant, in a list or dict like `X`; or one for all, such as a column name.
    model, **options
        As for `decode`. The others' patterns come from the base model, after the same confound
        regression. With `client`, the workers decode several participants at once.
    on_result : function
        Called with each participant's key and result as soon as that is there, one at a time.

    Returns
    -------
    A list or dict of results, which `group` takes.
    """
    if not isinstance(X, Mapping | list | tuple) or not X:
        raise InputError("X must be a list or dict with each participant's data.")
    data = dict(X) if isinstance(X, Mapping) else dict(enumerate(X))
    calls = {name: {"X": own} | options for name, own in data.items()}
    for role, value in ({"y": y} | options).items():
        if role in _PER_PARTICIPANT:
            for name, own in _for_each(role, value, list(data)).items():
                calls[name][role] = own

    models = _with_templates(model, calls) if is_modified(model) else dict.fromkeys(data, model)
    # The last participant's mistake should not wait for hours of work on the others.
    for name, call in list(calls.items())[1:]:
        _for_participant(name, _check, call | {"model": models[name]})

    def run(name: Any, call: dict[str, Any]) -> Any:
        result = _for_participant(name, decode, call)
        if on_result is not None:
            on_result(name, result)
        return result

    workers = None if options.get("client") is None else Workers(options["client"])
    shared = {} if workers is None else {"client": workers, "progress": False}
    runs = [partial(run, name, calls[name] | {"model": models[name]} | shared) for name in data]
    if workers is None:
        results = [own() for own in runs]
    else:
        with progress_bar(options.get("progress"), "Participants") as update:
            results = workers.run_together(runs, update)
    return dict(zip(data, results, strict=True)) if isinstance(X, Mapping) else results


def _for_participant(name: Any, step: Callable[..., Any], call: dict[str, Any]) -> Any:
    try:
        return step(**call)
    except InputError as error:
        raise InputError(f"Participant {name}: {error}") from error


def _with_templates(model: Any, calls: dict[Any, dict[str, Any]]) -> dict[Any, Any]:
    """Each participant's post-hoc model."""
    from sklearn.base import clone

    from foldwise.posthoc.modifiers import GrandAverage, Shrinkage
    from foldwise.posthoc.recipe import pattern_steps

    def wants_others(step: Any) -> bool:
        return isinstance(step, GrandAverage) and step.others is None

    steps = pattern_steps(getattr(model, "pattern", None))  # a beamformer has none
    models = dict.fromkeys(calls, model)
    if not any(map(wants_others, steps)):
        return models
    if len(calls) < 2 or len({_identity(own["X"]) for own in calls.values()}) < len(calls):
        raise InputError("A grand average needs two or more participants, each given once.")
    # The identity is the cheapest covariance, and the base's pattern does not depend on it.
    plain = clone(model).set_params(covariance=Shrinkage(1), pattern=None, normalizer="keep")
    firsts = {
        name: _for_participant(
            name,
            decode,
            {key: value for key, value in call.items() if key not in _NOT_FOR_TEMPLATES}
            | {"model": plain, "n_permutations": 0, "client": None},
        )
        for name, call in calls.items()
    }
    _check_outputs(firsts)
    for name in calls:
        others = [first.base_patterns for other, first in firsts.items() if other != name]
        filled = [GrandAverage(others, s.weight) if wants_others(s) else s for s in steps]
        models[name] = clone(model).set_params(pattern=filled)
    return models


def _check(**call: Any) -> None:
    given = all_arguments(**call)
    with recording(Reads(None)):  # these files are no input of the others' results
        layout = read_request(given).data.layout
        if given.over is not None:
            read_over(given.over, layout)


def _identity(data: Any) -> Any:
    """The same for the same files, however they are spelled or listed."""
    if isinstance(data, list | tuple) and all(isinstance(own, str | PathLike) for own in data):
        return frozenset(map(_identity, data))
    return Path(data).expanduser().resolve() if isinstance(data, str | PathLike) else id(data)


def _for_each(role: str, value: Any, names: list[Any]) -> dict[Any, Any]:
    if isinstance(value, Mapping) and not set(names).isdisjoint(value):
        if missing := [name for name in names if name not in value]:
            raise InputError(f"{role} has nothing for participant {missing[0]}.")
        return {name: value[name] for name in names}
    is_list = isinstance(value, list | tuple) and len(value) > 0
    if is_list and (role in ("table", "mask") or all(map(_has_rows, value))):
        if len(value) != len(names):
            raise InputError(f"X has {len(names)} participants, but {role} has {len(value)}.")
        return dict(zip(names, value, strict=True))
    return dict.fromkeys(names, value)


def _has_rows(value: Any) -> bool:
    return value is None or (hasattr(value, "__len__") and not isinstance(value, str))


def _check_outputs(results: dict[Any, Any]) -> None:
    (first, expected), *others = ((name, result.classes) for name, result in results.items())
    for name, classes in others:
        if classes != expected:
            raise InputError(
                f"Participant {first} has the classes {expected}, but {name} has {classes}, so "
                "their patterns cannot be averaged. Choose the same with classes=."
            )
