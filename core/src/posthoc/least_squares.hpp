#pragma once

#include "foldwise/design/targets.hpp"
#include "foldwise/linalg/products.hpp"
#include "foldwise/posthoc/workbench.hpp"
#include "foldwise/solvers/ridge.hpp"

/// The base model where none is given.
namespace foldwise {

/// What least squares fits: the numbers, −1 and 1 for two classes, and for more a column for each
/// class whose product with the rows is proportional to the class's mean.
inline Matrix coded(const Targets& targets) {
  if (targets.n_classes == 0) {
    return targets.values;
  }
  if (targets.n_classes == 2) {
    return 2 * targets.values.array() - 1;
  }
  Matrix codes = targets.indicators();
  scale_columns(codes, real(targets.n_rows()) / real(targets.n_classes) *
                           column_sums(codes).cwiseMax(1).cwiseInverse());
  return codes;
}

/// The intercepts with which centred least-squares outputs choose the nearest class mean.
inline RowVector class_intercepts(const Targets& targets, const Matrix& outputs) {
  const Matrix members = targets.indicators();
  const RowVector counts = column_sums(members).cwiseMax(1);
  if (targets.n_classes > 2) {
    return -column_dots(members, outputs).cwiseQuotient(counts) / 2;
  }
  const Index n = targets.n_relabelings;
  return -(column_dots(members.leftCols(n), outputs).cwiseQuotient(counts.head(n)) +
           column_dots(members.rightCols(n), outputs).cwiseQuotient(counts.tail(n))) /
         2;
}

/// Ridge regression of a bench's training rows, of which only the fitted values are wanted.
class LeastSquares {
 public:
  LeastSquares(const Workbench& bench, double penalty)
      : dual_(dual_of(bench, penalty)),
        space_(dual_ ? *dual_ : bench.space()),
        penalty_(penalty),
        shift_(std::max(
            {penalty, 1e-12 * space_.moments().trace(), std::numeric_limits<double>::min()})),
        system_(space_, 1, shift_) {}

  [[nodiscard]] const RowSpace& space() const { return space_; }

  /// A shift that only stands in for none is applied twice, which squares its error.
  [[nodiscard]] Matrix fitted(const Matrix& targets) const {
    Matrix once = smoothed(targets);
    if (shift_ <= penalty_) {
      return once;
    }
    if (!dual_) {
      return once + smoothed(targets - once);
    }
    // Rounding over that shift lets in up to 1e-4 of what lies outside the rows' span, as along the
    // confounds. With S for smoothing, 3·S² − 2·S³ squares the errors on both sides.
    return smoothed(3 * once - 2 * smoothed(once));
  }

 private:
  static std::unique_ptr<RowSpace> dual_of(const Workbench& bench, double penalty) {
    const Covariance& covariance = bench.covariance();
    if (!covariance.is_wide()) {
      return nullptr;
    }
    // Without a penalty only the span of the features counts, so whitened ones serve.
    return std::make_unique<RowSpace>(RowSpace::Form::dual,
                                      covariance.is_whitened() && penalty > 0
                                          ? gram_of(bench.space().train())
                                          : covariance.gram(),
                                      bench.space().n_train());
  }

  [[nodiscard]] Matrix smoothed(const Matrix& targets) const {
    const Matrix solved = system_.solve(space_.pull(targets));
    return dual_ ? Matrix(targets - shift_ * solved) : product(space_.train(), solved);
  }

  std::unique_ptr<RowSpace> dual_;
  const RowSpace& space_;
  double penalty_;
  double shift_;
  RidgeSystem system_;
};

}  // namespace foldwise
