#pragma once

#include "foldwise/linalg/matrix.hpp"

/// Uncertainty from leaving out long blocks of rows, inside which the rows may depend on each
/// other.
namespace foldwise {

/// Each row's block, of at most `n_blocks`. Trials stay whole if there are at least half as many;
/// otherwise blocks are spans of equal length, which follow each trial's rows in their order.
Indices jackknife_blocks(const Indices& trials, Index n_blocks);

struct Jackknife {
  RowVector debiased;  ///< less a bias that falls as 1/n
  RowVector standard_error;
};

/// `without` has the estimates without each block, whose share of the data may differ (Busing,
/// Meijer and van der Leeden 1999).
Jackknife jackknife(const RowVector& whole, const Matrix& without, const Vector& shares);

}  // namespace foldwise
