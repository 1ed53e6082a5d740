"""The `audit` function."""

from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from foldwise import _core
from foldwise.arguments import as_list
from foldwise.auditing.outputs import output_arrays
from foldwise.auditing.result import CONTROLS, AuditResult
from foldwise.decoding.analysis import all_arguments, read_request, run_request
from foldwise.decoding.labeling import Request, label_result
from foldwise.design.conditions import condition_columns
from foldwise.design.options import sign_of
from foldwise.design.study import code_confounds
from foldwise.errors import InputError
from foldwise.findings import as_findings
from foldwise.io.columns import find_name
from foldwise.io.identifiers import holds_scalars
from foldwise.io.side_tables import open_tables
from foldwise.models.choice import choose_model, is_modified
from foldwise.provenance import recorded
from foldwise.results.labels import labeled_array

_FEW_PERMUTATIONS = 19  # for models that refit each: the fewest that can give p = 0.05


@recorded
def audit(X: Any, y: Any, **options: Any) -> AuditResult:
    """Find why a decoding's score is below chance, or too good, and what to do about it.

    The analysis is run as `decode` would run it, and then on variables of the design, on altered
    features and on relabelled data. The other columns of `table`, or of the epochs' metadata, are
    examined as possible confounds and subclasses.

    Parameters
    ----------
    X : as in `decode`, or None
        None audits a planned design, before there are data.
    y, **options
        As in `decode`, without `over`. A model that gets no null there gets 19 relabellings here.
    """
    given = all_arguments(X, y, **options)
    if given.over is not None:
        raise InputError("An audit is of one score. Leave out over=, or give it one cell's data.")
    if X is None:
        given.X, given.mask, given.exclude = _stand_in(y, given.table), None, None
    request = replace(read_request(given), keep_null=True)
    if given.n_permutations is None and request.options.n_permutations == 0:
        request.options.n_permutations = _FEW_PERMUTATIONS
    model = request.model
    # Another estimator, or a post-hoc model, may need the real features' number or axes.
    is_plain = model.built_in and not is_modified(given.model)
    plain = model if is_plain else choose_model(None, request.study.core.task, None, 0)
    columns = code_confounds(_other_columns(request, given), None)
    core = run_request(_core.audit, request, given, X is not None, columns, plain.core)
    return _label(core, request, has_data=X is not None)


def _stand_in(y: Any, table: Any) -> Any:
    """Features with the right number of rows, which the core does not read."""
    if table is None and isinstance(y, str):
        raise InputError(f'Without X, the column "{y}" needs a table=.')
    rows = y if table is None else open_tables(table)[0].frame
    return np.zeros((len(as_list(rows) if np.ndim(rows) == 0 else rows), 1))


def _other_columns(request: Request, given: SimpleNamespace) -> pd.DataFrame:
    data = request.data
    named = [
        *data.target.columns,
        *data.confounds.columns,
        *condition_columns(given.train, given.test),
    ]
    named += [own.name for own in (data.groups, data.blocks) if own is not None]
    used = {find_name(str(name), data.table.columns) for name in named}
    # A second data set has no table of its own here.
    table = data.table.reset_index(drop=True).reindex(range(len(data.index)))
    return table[[name for name in table if name not in used and holds_scalars(table[name])]]


def _label(core: Any, request: Request, *, has_data: bool) -> AuditResult:
    decoding = label_result(core.decoding, request)
    arrays, plan = dict(decoding.arrays), core.decoding.planned.plan
    n_rows = len(request.data.index)

    def by_row(values: Any, axis: str, names: list[str]) -> xr.DataArray:
        spread = np.full((n_rows, len(names)), np.nan)
        spread[plan.rows] = values
        return labeled_array(spread, {"row": np.arange(n_rows), axis: names})

    arrays["design"] = by_row(core.order.values, "variable", core.order.names)
    arrays["targets"] = by_row(plan.study.targets, "target_column", decoding.settings["target"])
    if has_data:
        arrays["correlations"] = xr.DataArray(np.array(core.correlations), dims="present_feature")
    if core.controlled.names:
        sign = sign_of(decoding.settings["metrics"][0])
        scores = [sign * getattr(core.controls, name.replace("-", "_")) for name in CONTROLS]
        arrays["controls"] = labeled_array(scores, {"control": CONTROLS})
        arrays["kept"] = labeled_array(
            np.isin(np.arange(n_rows), core.controls.kept), {"row": np.arange(n_rows)}
        )
        arrays["controlled"] = by_row(core.controlled.values, "confound", core.controlled.names)
    if core.outputs is not None:
        arrays |= output_arrays(core.outputs)
    unchecked = [[own.code, own.reason] for own in core.unchecked]
    settings = decoding.settings | {"has_data": has_data, "unchecked": unchecked}
    return AuditResult(arrays, as_findings(request.data.notes, core.findings), settings)
