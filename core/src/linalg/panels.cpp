#include "foldwise/linalg/panels.hpp"

#include "foldwise/linalg/tiles.hpp"

namespace foldwise {

// The spare values keep the panels from competing for a few sets of the cache.
Panels::Panels(Index n_rows, Index most_columns)
    : values_(divide_up(n_rows, kernels().n_lanes), most_columns * kernels().n_lanes + 8) {
  if (n_rows > 0) {
    values_.bottomRows(1).setZero();
  }
}

void Panels::pack(MatrixView columns) {
  n_columns_ = columns.cols();
  kernels().pack_rows(tile(columns), tile(values_));
}

void Panels::pack_transposed(MatrixView rows) {
  n_columns_ = rows.rows();
  kernels().pack_columns(tile(rows), tile(values_));
}

void Panels::add_gram(Matrix& sums, const double* weights) const {
  const Index n_lanes = kernels().n_lanes;
  if (sums.size() == 0) {
    sums = allocate(values_.rows() * n_lanes, values_.rows() * n_lanes);
    sums.setZero();
  }
  kernels().add_weighted_gram(tile(values_.leftCols(n_columns_ * n_lanes)), weights, tile(sums));
}

}  // namespace foldwise
