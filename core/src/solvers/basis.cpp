#include "foldwise/solvers/basis.hpp"

#include <algorithm>
#include <cmath>

#include "foldwise/linalg/products.hpp"
#include "foldwise/runtime/parallel.hpp"
#include "foldwise/runtime/random.hpp"

namespace foldwise {

std::vector<double> spline_knots(const Vector& values) {
  Vector partly_sorted = values;
  auto unsorted = partly_sorted.begin();
  std::vector<double> knots;
  for (const double probability : {0.05, 0.275, 0.5, 0.725, 0.95}) {
    const double position = probability * real(values.size() - 1);
    const auto below = partly_sorted.begin() + static_cast<Index>(position);
    std::nth_element(unsorted, below, partly_sorted.end());
    unsorted = below;
    const double above =
        values.size() > 1 ? *std::min_element(below + 1, partly_sorted.end()) : *below;
    const double knot = *below + (position - std::floor(position)) * (above - *below);
    if (knots.empty() || knot > knots.back()) {
      knots.push_back(knot);
    }
  }
  return knots;
}

Matrix spline_curvature(const Vector& values, const std::vector<double>& knots) {
  const Index n_knots = std::ssize(knots);
  Matrix columns(values.size(), std::max<Index>(n_knots - 2, 0));
  if (n_knots < 3) {
    return columns;
  }
  // Hastie, Tibshirani and Friedman (2009), equation 5.4, with the knots' range as the unit.
  const double range = knots.back() - knots.front();
  const auto cube_past = [&](double knot) -> Array {
    return ((values.array() - knot) / range).max(0.0).cube();
  };
  const Array last = cube_past(knots.back());
  const auto difference = [&](Index k) -> Array {
    return (cube_past(knots[k]) - last) * (range / (knots.back() - knots[k]));
  };
  const Array anchor = difference(n_knots - 2);
  for (Index k = 0; k < columns.cols(); ++k) {
    columns.col(k) = difference(k) - anchor;
  }
  return columns;
}

Matrix one_hot(const Indices& codes, Index n_codes) {
  Matrix columns = Matrix::Zero(std::ssize(codes), n_codes);
  for (Index i = 0; i < columns.rows(); ++i) {
    columns(i, codes[i]) = 1;
  }
  return columns;
}

Indices ascending_order(const Vector& values) {
  Indices order = index_range(values.size());
  std::ranges::stable_sort(order, {}, [&](Index i) { return values(i); });
  return order;
}

Vector normal_scores(const Vector& values) {
  const Indices order = ascending_order(values);
  const Index n = values.size();
  Vector scores(n);
  for (Index first = 0, end = 0; first < n; first = end) {
    while (end < n && values(order[end]) == values(order[first])) {
      ++end;
    }
    const double score = normal_quantile(real(first + end) / real(2 * n));
    for (Index rank = first; rank < end; ++rank) {
      scores(order[rank]) = score;
    }
  }
  return scores;
}

Matrix constant_basis(Index n_rows, Index n_train) {
  return Matrix::Constant(n_rows, 1, 1 / std::sqrt(real(n_train)));
}

Matrix extend_basis(MatrixView basis, MatrixView columns, Index n_train) {
  // A copy of a column in other units, rounded to single precision, still counts as that column.
  constexpr double kNothingNew = 1e-6;
  Matrix vectors(basis.cols() + columns.cols(), basis.rows());
  vectors.topRows(basis.cols()) = basis.transpose();
  Index rank = basis.cols();
  for (Index j = 0; j < columns.cols(); ++j) {
    checkpoint();
    // Taking off the first value makes a constant column exactly zero, whatever its offset.
    RowVector vector = columns.col(j).transpose() - columns(0, j) * (vectors.row(0) / basis(0, 0));
    const double before = vector.head(n_train).norm();
    // The second pass restores the orthogonality that the first loses to cancellation.
    for (int pass = 0; pass < 2; ++pass) {
      for (Index k = 0; k < rank; ++k) {
        vector -= vector.head(n_train).dot(vectors.row(k).head(n_train)) * vectors.row(k);
      }
    }
    const double after = vector.head(n_train).norm();
    if (after > kNothingNew * before) {
      vectors.row(rank++) = vector / after;
    }
  }
  return vectors.topRows(rank).transpose();
}

Matrix residuals(MatrixView basis, MatrixView values, Index n_train) {
  return values - product(basis, cross_product(basis.topRows(n_train), values.topRows(n_train)));
}

}  // namespace foldwise
