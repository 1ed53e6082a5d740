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
  LeastSquares(const Workbench& bench, double penalty) : space_(&bench.space()), penalty_(penalty) {
    const Covariance& covariance = bench.covariance();
    if (!covariance.is_wide()) {
      const MatrixView moments = space_->moments();
      if (Cholesky(moments, 1, penalty - 1e-10 * moments.trace()).succeeded()) {
        factor_ = std::make_unique<Cholesky>(moments, 1, penalty);
      } else {
        system_ = std::make_unique<RidgeSystem>(*space_, 1, penalty);
      }
      return;
    }
    // Without a penalty only the span of the features counts, so whitened ones serve.
    Matrix gram =
        covariance.is_whitened() && penalty > 0 ? gram_of(space_->train()) : covariance.gram();
    shift_ = std::max({penalty, 1e-12 * gram.trace(), std::numeric_limits<double>::min()});
    space_ = &dual_.emplace(RowSpace::Form::dual, std::move(gram), space_->n_train());
    system_ = std::make_unique<RidgeSystem>(*space_, 1, shift_);
  }

  [[nodiscard]] const RowSpace& space() const { return *space_; }

  [[nodiscard]] Matrix fitted(const Matrix& targets) const {
    if (!dual_) {
      Matrix pulled = space_->pull(targets);
      return product(space_->train(), factor_ ? factor_->solve(std::move(pulled))
                                              : system_->solve(std::move(pulled)));
    }
    // A shift that only stands in for none is applied twice, which squares its error.
    const Matrix residuals = shift_ * system_->solve(targets);
    return targets - (shift_ > penalty_ ? Matrix(shift_ * system_->solve(residuals)) : residuals);
  }

 private:
  const RowSpace* space_;
  double penalty_;
  double shift_ = 0;
  std::optional<RowSpace> dual_;
  std::unique_ptr<RidgeSystem> system_;
  std::unique_ptr<Cholesky> factor_;
};

}  // namespace foldwise
