#pragma once

#include <functional>

#include "foldwise/encode/lagged.hpp"

/// Products with D = [design, nuisance] in some rows. With many lags they are convolutions, and go
/// through the Fourier transforms of short blocks of rows (overlap-save).
namespace foldwise {

/// Dᵀ·Y, where `load` gives the `width` columns of Y in any stretch of `rows`.
template <class Value>
MatrixOf<Value> cross_design(const LaggedDesign& design, const Matrix& nuisance, Rows rows,
                             Index width, const std::function<MatrixOf<Value>(Rows)>& load);

/// Hands D·weights to `keep`, a few rows at a time and from several threads.
template <class Value>
void apply_design(const LaggedDesign& design, const Matrix& nuisance, Rows rows,
                  const MatrixOf<Value>& weights,
                  const std::function<void(Rows, const MatrixOf<Value>&)>& keep);

}  // namespace foldwise
