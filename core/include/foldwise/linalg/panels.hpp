#pragma once

#include "foldwise/linalg/kernels.hpp"
#include "foldwise/linalg/matrix.hpp"

namespace foldwise {

/// Some columns of a matrix X at a time, laid out for the products X·diag(weights)·Xᵀ.
class Panels {
 public:
  /// For up to `kGramWidth` columns.
  Panels(Index n_rows, Index most_columns);

  void pack(MatrixView columns);
  void pack_transposed(MatrixView rows);

  /// Adds to the lower triangle of `sums`, which is made if it is empty. It has spare rows and
  /// columns, and its upper triangle is undefined.
  void add_gram(Matrix& sums, const double* weights) const;

 private:
  Matrix values_;
  Index n_columns_ = 0;
};

}  // namespace foldwise
