#include "foldwise/solvers/ridge.hpp"

#include <algorithm>

#include "foldwise/linalg/products.hpp"

namespace foldwise {

RidgeSystem::RidgeSystem(const RowSpace& space, double scale, double penalty)
    : space_(&space), scale_(scale), penalty_(penalty) {
  if (penalty > 1e-13 * scale * space.moments().trace()) {
    factor_.emplace(space.moments(), scale, penalty);
  }
}

Matrix RidgeSystem::solve(Matrix right_sides) const {
  if (!factor_ || !factor_->succeeded()) {
    const Spectrum& spectrum = space_->spectrum();
    const Vector gains = (scale_ * spectrum.values.array() + penalty_).inverse();
    return product(spectrum.vectors,
                   gains.asDiagonal() * cross_product(spectrum.vectors, right_sides));
  }
  // A product runs about twice as fast as two triangular solves, which repays the inverse.
  if (right_sides.cols() >= 32 && 8 * right_sides.cols() >= right_sides.rows()) {
    return product(inverse_.get([&] { return factor_->inverse(); }), right_sides);
  }
  return factor_->solve(std::move(right_sides));
}

Matrix RidgeSystem::test_outputs(MatrixView targets) const {
  const MatrixView test = space_->test();
  if (8 * targets.cols() < test.rows() || targets.cols() == 1 || test.rows() > test.cols()) {
    return product(test, solve(space_->pull(targets)));
  }
  const auto make_operator = [&]() -> Matrix {
    const Matrix solved = solve(test.transpose());
    return (space_->is_dual() ? solved : product(space_->train(), solved)).transpose();
  };
  return product(operator_.get(make_operator), targets);
}

Vector RidgePath::gains(double penalty) const {
  return (space_->spectrum().values.array() + penalty).inverse();
}

Matrix RidgePath::rotate(MatrixView targets) const {
  return cross_product(space_->spectrum().vectors, space_->pull(targets));
}

Matrix RidgePath::coefficients(const Matrix& rotated, double penalty) const {
  return product(space_->spectrum().vectors, gains(penalty).asDiagonal() * rotated);
}

Matrix RidgePath::test_outputs(const Matrix& rotated, double penalty) const {
  const Matrix& test =
      test_.get([&] { return product(space_->test(), space_->spectrum().vectors); });
  return product(test, gains(penalty).asDiagonal() * rotated);
}

double RidgePath::degrees_of_freedom(double penalty) const {
  return space_->spectrum().values.dot(gains(penalty));
}

RowVector RidgePath::leave_one_out_error(MatrixView targets, const Matrix& rotated,
                                         double penalty) const {
  // H = train·diag(shares)·trainᵀ, where the dual form's vectors already have unit length.
  const Spectrum& spectrum = space_->spectrum();
  const bool dual = space_->is_dual();
  const Matrix& train =
      dual ? spectrum.vectors
           : train_.get([&] { return product(space_->train(), spectrum.vectors); });
  const Vector shares = dual ? spectrum.values.cwiseProduct(gains(penalty)) : gains(penalty);
  Matrix residuals = product(train, shares.asDiagonal() * rotated);
  for (Index i = 0; i < train.rows(); ++i) {
    const double leverage = train.row(i).cwiseAbs2().dot(shares) + 1 / real(train.rows());
    residuals.row(i) = (targets.row(i) - residuals.row(i)) * (1 / (1 - leverage));
  }
  return column_dots(residuals, residuals);
}

RowVector RidgePath::generalized_error(const RowVector& squares, const Matrix& rotated,
                                       double penalty) const {
  const Array values = space_->spectrum().values;
  Array explained = (values + 2 * penalty) / (values + penalty).square();
  if (space_->is_dual()) {
    explained *= values;
  }
  const RowVector residual =
      squares - column_dots(explained.matrix().asDiagonal() * rotated, rotated);
  const double free = 1 - (degrees_of_freedom(penalty) + 1) / real(space_->n_train());
  return residual / (free * free);
}

double ledoit_wolf(Index n_samples, Index n_features, double trace, double squared_norm,
                   double fourth_powers) {
  const double spread = squared_norm - trace * trace / real(n_features);
  const double noise = fourth_powers - squared_norm / real(n_samples);
  // Without spread the covariance is already a multiple of the identity, as for one feature.
  return spread > 1e-12 * squared_norm ? std::clamp(noise / spread, 0.0, 1.0) : 0;
}

}  // namespace foldwise
