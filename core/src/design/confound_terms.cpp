#include "foldwise/design/confound_terms.hpp"

#include <algorithm>
#include <map>

#include "foldwise/solvers/basis.hpp"

namespace foldwise {

ConfoundTerms learn_terms(MatrixView values, const std::vector<ConfoundKind>& kinds) {
  ConfoundTerms terms(values.cols());
  for (Index column = 0; column < values.cols(); ++column) {
    if (kinds[column] != ConfoundKind::category) {
      terms[column].knots = spline_knots(values.col(column));
      continue;
    }
    std::map<double, Index> counts;
    for (const double level : values.col(column)) {
      ++counts[level];
    }
    for (const auto& [level, count] : counts) {
      terms[column].levels.push_back(level);
      terms[column].shares.push_back(real(count) / real(values.rows()));
    }
  }
  return terms;
}

Matrix linear_columns(const ConfoundTerms& terms, MatrixView values) {
  Matrix columns(values.rows(), 0);
  for (Index column = 0; column < values.cols(); ++column) {
    const auto& [levels, shares, knots] = terms[column];
    if (levels.empty()) {
      columns = side_by_side(columns, values.col(column));
      continue;
    }
    Matrix members = Matrix::Zero(values.rows(), std::ssize(levels));
    for (Index row = 0; row < values.rows(); ++row) {
      const auto level = std::ranges::lower_bound(levels, values(row, column));
      if (level != levels.end() && *level == values(row, column)) {
        members(row, level - levels.begin()) = 1;
      } else {
        std::ranges::copy(shares, &members(row, 0));
      }
    }
    columns = side_by_side(columns, members);
  }
  return columns;
}

Matrix curvature_columns(const ConfoundTerms& terms, MatrixView values) {
  Matrix columns(values.rows(), 0);
  for (Index column = 0; column < values.cols(); ++column) {
    columns = side_by_side(columns, spline_curvature(values.col(column), terms[column].knots));
  }
  return columns;
}

}  // namespace foldwise
