"""Confound regression as a step of a scikit-learn pipeline."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from foldwise import _core
from foldwise.arguments import as_list, choose
from foldwise.design.options import CONFOUND_MODELS
from foldwise.design.study import categorical_flags, code_confounds
from foldwise.errors import InputError


class ConfoundRegressor(TransformerMixin, BaseEstimator):
    """Removes from each feature what the confounds predict of it in the training rows.

    The confounds are columns of X, so that they follow the rows through any split. The output has
    the other columns.

    Parameters
    ----------
    columns : int, str or a list of them
        The confounds' positions, or their names in a DataFrame, where they may also be text.
    confound_model : "auto", "linear" or "spline"
    categorical : list, dict or bool, optional
        As in `decode`, with the confounds named as in `columns`.

    Attributes
    ----------
    weights_ : (n_terms, n_features)
        The intercept first, then each number or category, then any spline terms.
    """

    def __init__(
        self, columns: Any = 0, confound_model: str = "auto", categorical: Any = None
    ) -> None:
        self.columns = columns
        self.confound_model = confound_model
        self.categorical = categorical

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        model = choose("confound_model", self.confound_model, CONFOUND_MODELS)
        table = self._validate(X, reset=True)
        self._positions = [self._position(column) for column in as_list(self.columns)]
        if not 0 < len(set(self._positions)) < self.n_features_in_:
            raise InputError(
                f"X has {self.n_features_in_} feature(s), and columns must name some of them as "
                f"confounds but not all. It is {self.columns!r}."
            )
        features, confounds = self._separate(table)
        self._levels = {
            name: pd.Index(column.dropna().unique().tolist()).sort_values(
                key=lambda i: i.astype(str)
            )
            for name, column in confounds.items()
            if column.dtype.kind not in "fiub"
        }
        flags = categorical_flags(self.categorical, self._positions, self._position)
        coded = code_confounds(self._as_codes(confounds), flags | dict.fromkeys(self._levels, True))
        regression = _core.learn_confound_regression(features, coded, model)
        self._terms = [(term.levels, term.shares, term.knots) for term in regression.terms]
        self._kept = np.array(regression.kept)
        self.weights_ = np.array(regression.weights)
        return self

    def transform(self, X: ArrayLike) -> NDArray[np.float64]:
        check_is_fitted(self)
        features, confounds = self._separate(self._validate(X, reset=False))
        terms = [_core.ConfoundTerm(*term) for term in self._terms]
        regression = _core.ConfoundRegression(terms, self.weights_, self._kept)
        values = self._as_codes(confounds).to_numpy(dtype=float, na_value=np.nan)
        return np.asarray(_core.remove_confounds(regression, features, values))

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[Any]:
        names = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        return np.delete(np.asarray(names, dtype=object), self._positions)

    def _validate(self, X: Any, *, reset: bool) -> Any:
        is_frame = isinstance(X, pd.DataFrame)
        return validate_data(
            self, X, reset=reset, skip_check_array=is_frame, dtype=(np.float64, np.float32)
        )

    def _position(self, column: Any) -> int:
        names = list(getattr(self, "feature_names_in_", []))
        if isinstance(column, str) and column in names:
            return names.index(column)
        is_position = isinstance(column, int | np.integer) and not isinstance(column, bool)
        if is_position and -self.n_features_in_ <= column < self.n_features_in_:
            return int(column % self.n_features_in_)
        raise InputError(f"X has {self.n_features_in_} feature(s), and no column {column!r}.")

    def _separate(self, table: Any) -> tuple[NDArray[Any], pd.DataFrame]:
        others = np.delete(np.arange(self.n_features_in_), self._positions)
        if isinstance(table, pd.DataFrame):
            features = check_array(table.iloc[:, others], dtype=(np.float64, np.float32))
            confounds = table.iloc[:, self._positions].infer_objects()
        else:
            consecutive = others[-1] - others[0] == len(others) - 1
            features = table[:, others[0] : others[-1] + 1] if consecutive else table[:, others]
            confounds = pd.DataFrame(table[:, self._positions])
        return features, confounds.set_axis(self._positions, axis="columns")

    def _as_codes(self, confounds: pd.DataFrame) -> pd.DataFrame:
        """Text gets the codes of the training rows, and −1 if they lacked it."""
        coded = confounds.copy()
        for name, levels in self._levels.items():
            column = confounds[name]
            coded[name] = np.where(column.isna(), np.nan, levels.get_indexer(column))
        return coded
