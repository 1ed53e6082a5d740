#pragma once

#include "foldwise/preprocess/features.hpp"

namespace foldwise {

/// Some rows of the features, and a regression to learn from the first `n_train` of them.
struct RowFit {
  Indices rows;
  Index n_train = 0;
  Matrix basis;  ///< one row for each of `rows`: see `extend_basis`
};

/// z = (x − center − fit of the other basis columns) · factor, for each feature.
struct Scaling {
  RowVector centers;  ///< the training means
  RowVector factors;  ///< 0 where nothing but rounding error is left in the training rows

  [[nodiscard]] Index n_varying() const { return (factors.array() > 0).count(); }
};

struct Residualized {
  Scaling scaling;
  Matrix slopes;  ///< the coefficients of the basis columns after the first
};

/// Writes the residuals of all rows to `out`, at unit training variance if `standardize`.
Residualized residualize(const Features& features, const RowFit& fit, Columns columns,
                         bool standardize, MatrixSpan out);

}  // namespace foldwise
