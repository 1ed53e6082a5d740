#pragma once

#include "foldwise/linalg/matrix.hpp"

namespace foldwise {

/// The central 95% of each cell's null, from at most 1000 evenly spaced relabellings. Of m values,
/// the ends are the ⌈m/40⌉-th least and greatest, so only that many are kept.
class NullBand {
 public:
  NullBand(Index n_cells, Index n_relabelings);

  /// Takes the next rows of the null (relabellings × cells). NaN is left out.
  void add(MatrixView null);

  [[nodiscard]] RowVector low() const { return -end_of(negated_least_); }
  [[nodiscard]] RowVector high() const { return end_of(greatest_); }

 private:
  [[nodiscard]] RowVector end_of(const Matrix& extremes) const;

  Index n_relabelings_;
  Index n_used_;
  Index n_seen_ = 0;
  Indices counts_;
  Matrix greatest_, negated_least_;  ///< cells × kept, descending
};

}  // namespace foldwise
