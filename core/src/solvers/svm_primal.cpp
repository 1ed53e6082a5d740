#include <algorithm>
#include <cmath>

#include "foldwise/linalg/factorizations.hpp"
#include "foldwise/linalg/products.hpp"
#include "foldwise/runtime/parallel.hpp"
#include "foldwise/solvers/basis.hpp"
#include "foldwise/solvers/lbfgs.hpp"
#include "foldwise/solvers/svm.hpp"

// Of many rows, only about p lie on the margin. Newton's method on a hinge with a rounded corner
// finds those that may. The others' loss is zero or linear, so each class's merge into one row
// (Portnoy and Koenker 1997). The smaller problem's optimum is the true one if they keep their
// side.
namespace foldwise {
namespace {

/// How many rows the exact method should get.
Index working_size(Index n_features) { return 8 * n_features + 100; }

/// A row's shortfall is 1 − sign·(wᵀz + b). Its loss is rounded where that is within `width_` of 0.
class RoundedHinge {
 public:
  RoundedHinge(MatrixView rows, const Array& costs)
      : rows_(rows),
        costs_(costs),
        signs_(costs.sign()),
        weights_(Matrix::Zero(rows.cols(), 1)),
        shortfalls_(Array::Ones(rows.rows())) {}

  /// Narrows the corner until few rows are in it.
  Array find_shortfalls() {
    constexpr int kMostSteps = 40;
    const Index wanted = working_size(rows_.cols());
    for (int count = 0; count < kMostSteps; ++count) {
      checkpoint();
      const Indices corner = rows_in_corner();
      if (step(corner) > 0.15 * width_) {
        continue;
      }
      if (std::ssize(corner) <= wanted) {
        break;
      }
      width_ *= std::max(0.3, 0.75 * real(wanted) / real(std::ssize(corner)));
    }
    return shortfalls_;
  }

 private:
  [[nodiscard]] Indices rows_in_corner() const {
    Indices corner = index_range(rows_.rows());
    std::erase_if(corner, [&](Index i) { return std::abs(shortfalls_(i)) >= width_; });
    return corner;
  }

  /// Minus the derivative of each row's loss by its output.
  template <class Shortfalls>
  [[nodiscard]] auto pulls(const Shortfalls& shortfalls) const {
    return costs_ * (shortfalls * (0.5 / width_) + 0.5).max(0.0).min(1.0);
  }

  /// From evenly spaced rows of the corner, if it has many. The last coefficient is the intercept.
  [[nodiscard]] Matrix hessian(const Indices& corner) const {
    const Index p = rows_.cols();
    const Index count = std::min(std::ssize(corner), 4 * working_size(p));
    Matrix sample = Matrix::Ones(count, p + 1);
    Array curvatures(count);
    for (Index k = 0; k < count; ++k) {
      const Index row = corner[k * std::ssize(corner) / count];
      sample.row(k).head(p) = rows_.row(row);
      curvatures(k) = std::abs(costs_(row)) * real(std::ssize(corner)) / (2 * width_ * real(count));
    }
    Matrix sums = Matrix::Identity(p + 1, p + 1);
    add_scatter(sums, sample, curvatures);
    return sums;
  }

  /// Returns the root mean square of the shortfalls' change.
  double step(const Indices& corner) {
    const Index p = rows_.cols();
    const Matrix pull = pulls(shortfalls_).matrix();
    Matrix descent(p + 1, 1);
    descent.topRows(p) = cross_product(rows_, pull) - weights_;
    descent(p, 0) = pull.sum();
    const Cholesky factor(hessian(corner));
    const Matrix direction = factor.succeeded() ? factor.solve(descent) : Matrix::Zero(p + 1, 1);
    const double start = -dot(direction, descent);
    if (!(start < 0)) {
      return 0;
    }
    const Matrix change = direction.topRows(p);
    const Array rises = product(rows_, change).col(0).array() + direction(p, 0);
    const double length = line_search(start, [&](double trial) {
      return dot(change, weights_ + trial * change) -
             (rises * pulls(shortfalls_ - trial * signs_ * rises)).sum();
    });
    weights_ += length * change;
    shortfalls_ -= length * signs_ * rises;
    return length * std::sqrt(rises.square().mean());
  }

  MatrixView rows_;
  const Array& costs_;
  Array signs_;
  Matrix weights_;
  Array shortfalls_;
  double width_ = 2;
};

/// The weights, if the rows that are not `working` stay on the side that their shortfalls give.
Vector solve_reduced(MatrixView rows, const Array& costs, const Indices& working,
                     const Array& shortfalls) {
  Matrix shares(rows.rows(), 2);
  shares.col(0) = (shortfalls > 0).select(costs.min(0.0), 0);
  shares.col(1) = (shortfalls > 0).select(costs.max(0.0), 0);
  for (const Index row : working) {
    shares.row(row).setZero();
  }
  const Matrix merged = cross_product(shares, rows);
  const RowVector totals = column_sums(shares);
  Index count = std::ssize(working);
  Matrix reduced(count + 2, rows.cols());
  Array reduced_costs(count + 2);
  reduced.topRows(count) = take_rows(rows, working);
  reduced_costs.head(count) = costs(working);
  for (const Index k : {0, 1}) {
    if (totals(k) != 0) {
      reduced.row(count) = merged.row(k) / totals(k);
      reduced_costs(count++) = totals(k);
    }
  }
  const Array used = reduced_costs.head(count);
  const bool has_both_classes = (used > 0).any() && (used < 0).any();
  return has_both_classes ? solve_svm_interior(reduced.topRows(count), used).coefficients
                          : Vector::Zero(rows.cols());
}

}  // namespace

SvmSolution solve_svm_primal(MatrixView rows, const Array& costs) {
  const Index n = rows.rows();
  Index size = 3 * working_size(rows.cols()) / 2;
  if (2 * size > n) {
    return solve_svm_interior(rows, costs);
  }
  const Array guessed = RoundedHinge(rows, costs).find_shortfalls();
  const Indices nearest = ascending_order(Vector(guessed.abs()));
  const Array signs = costs.sign();
  for (; 2 * size <= n; size *= 2) {
    const Vector weights =
        solve_reduced(rows, costs, Indices(nearest.begin(), nearest.begin() + size), guessed);
    const Array crossings = signs - product(rows, Matrix(weights)).col(0).array();
    const double intercept = best_svm_intercept(crossings, costs);
    const auto keeps_its_side = [&](Index i) {
      return signs(i) * (crossings(i) - intercept) * guessed(i) > 0;
    };
    if (std::all_of(nearest.begin() + size, nearest.end(), keeps_its_side)) {
      return {.coefficients = weights, .intercept = intercept};
    }
  }
  return solve_svm_interior(rows, costs);
}

}  // namespace foldwise
