#include "foldwise/inference/null_band.hpp"

#include <algorithm>
#include <cmath>

#include "foldwise/runtime/parallel.hpp"

namespace foldwise {
namespace {

constexpr Index kMostUsed = 1000;
constexpr Index kOneIn = 40;
constexpr Index kBlock = 64;

void keep_if_great(double* descending, Index size, double value) {
  if (value > descending[size - 1]) {
    for (Index place = size - 1; place > 0; --place) {
      descending[place] = std::max(descending[place], std::min(descending[place - 1], value));
    }
    descending[0] = std::max(descending[0], value);
  }
}

}  // namespace

NullBand::NullBand(Index n_cells, Index n_relabelings)
    : n_relabelings_(n_relabelings),
      n_used_(std::min(n_relabelings, kMostUsed)),
      counts_(n_cells),
      greatest_(Matrix::Constant(n_cells, divide_up(n_used_, kOneIn), -kInfinity)),
      negated_least_(greatest_) {}

void NullBand::add(MatrixView null) {
  Indices rows = index_range(null.rows());
  std::erase_if(rows,
                [&](Index row) { return (n_seen_ + row) * n_used_ % n_relabelings_ >= n_used_; });
  n_seen_ += null.rows();
  parallel_for(divide_up(null.cols(), kBlock), [&](Index block) {
    const Index end = std::min(null.cols(), (block + 1) * kBlock);
    for (const Index row : rows) {
      for (Index cell = block * kBlock; cell < end; ++cell) {
        if (const double value = null(row, cell); std::isfinite(value)) {
          ++counts_[cell];
          keep_if_great(&greatest_(cell, 0), greatest_.cols(), value);
          keep_if_great(&negated_least_(cell, 0), greatest_.cols(), -value);
        }
      }
    }
  });
}

RowVector NullBand::end_of(const Matrix& extremes) const {
  return RowVector::NullaryExpr(extremes.rows(), [&](Index cell) {
    return counts_[cell] == 0 ? kNaN : extremes(cell, divide_up(counts_[cell], kOneIn) - 1);
  });
}

}  // namespace foldwise
