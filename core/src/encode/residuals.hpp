#pragma once

#include <cmath>

#include "foldwise/encode/banded_ridge.hpp"
#include "foldwise/linalg/factorizations.hpp"
#include "foldwise/linalg/products.hpp"

namespace foldwise {

/// T such that Z·T is orthonormal, from Zᵀ·Z.
inline Matrix whitening_of(MatrixView gram) {
  const auto [values, vectors] = positive_spectrum(gram, 1e-10);
  return vectors * values.cwiseSqrt().cwiseInverse().asDiagonal();
}

/// What scales the columns of `width` features from `first` on, at all lags, given their `squares`
/// in the training rows and what the nuisance has `left` of those. It is 0 for rounding error.
inline RowVector column_factors(const RidgeProblem& problem, Index first, Index width,
                                const RowVector& squares, const RowVector& left, Index n_train) {
  constexpr double kLeastLeft = 1e-11;
  const Eigen::Map<const Matrix> by_lag(squares.data(), squares.size() / width, width);
  const RowVector floors =
      kLeastLeft * by_lag.colwise().maxCoeff() +
      real(n_train) * problem.design.roundings.segment(first, width).cwiseAbs2();
  RowVector factors = RowVector::Zero(left.size());
  for (Index j = 0; j < left.size(); ++j) {
    if (left(j) > floors(j % width)) {
      factors(j) = 1 / (problem.grid.standardize ? std::sqrt(left(j) / real(n_train))
                                                 : problem.design.scales(first + j % width));
    }
  }
  return factors;
}

/// What ridge sees of a design X: (X − Z·whitening·slopes)·diag(factors).
struct Residuals {
  Matrix whitening;
  Matrix slopes;
  RowVector factors;
  RowVector penalties;  ///< of each space, for α = 1

  /// Penalising a space more is the same as scaling it down.
  void penalize(const Indices& spaces, const RowVector& more) {
    penalties.array() *= more.array();
    const RowVector scales = more.array().rsqrt();
    for (Index j = 0; j < factors.size(); ++j) {
      factors(j) *= scales(spaces[j % std::ssize(spaces)]);
    }
  }

  /// Sets the penalties, from the variances that the nuisance leaves of the columns.
  void start_penalties(const RidgeProblem& problem, const RowVector& variances) {
    const Indices& spaces = problem.design.spaces;
    penalties.setOnes(problem.grid.mixes.cols());
    RowArray totals = RowArray::Zero(penalties.size());
    for (Index j = 0; j < factors.size() && problem.grid.relative; ++j) {
      totals(spaces[j % std::ssize(spaces)]) += variances(j) * factors(j) * factors(j);
    }
    penalize(spaces, (totals > 0).select(totals, 1));
  }

  /// Weights of the residuals as weights of [X, Z], and beside them the orthonormal nuisance.
  [[nodiscard]] Matrix to_columns(const Matrix& weights, double scale) const {
    Matrix all = allocate(weights.rows() + whitening.rows(), weights.cols() + whitening.cols());
    auto own = all.topLeftCorner(weights.rows(), weights.cols());
    own = (scale * factors).asDiagonal() * weights;
    all.rightCols(whitening.cols()).setZero();
    all.bottomRows(whitening.rows()) << -product(whitening, product(slopes, own)), whitening;
    return all;
  }

  /// The weights of [X, Z], from its `products` with `size` times the dual coefficients, and from
  /// the weights of the orthonormal nuisance.
  template <class Value>
  [[nodiscard]] MatrixOf<Value> from_dual(MatrixOf<Value> products, double size,
                                          MatrixOf<Value> nuisance) const {
    const MatrixOf<Value> to_basis = whitening.cast<Value>();
    const MatrixOf<Value> in_basis = slopes.cast<Value>();
    auto own = products.topRows(factors.size());
    auto rest = products.bottomRows(whitening.rows());
    general_product<Value>(own, in_basis, true, product_of<Value>(to_basis, true, rest), false, -1,
                           1);
    for (Index j = 0; j < own.rows(); ++j) {
      own.row(j) *= static_cast<Value>(factors(j) * factors(j) / size);
    }
    general_product<Value>(nuisance, in_basis, false, own, false, -1, 1);
    general_product<Value>(rest, to_basis, false, nuisance, false);
    return products;
  }
};

}  // namespace foldwise
