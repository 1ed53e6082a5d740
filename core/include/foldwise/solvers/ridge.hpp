#pragma once

#include "foldwise/solvers/row_space.hpp"

namespace foldwise {

/// Solves (scale · moments + penalty · I)·coefficients = right sides, sharing one factorisation.
/// Where the penalty is too small to matter, the solution is the one of least norm.
class RidgeSystem {
 public:
  RidgeSystem(const RowSpace& space, double scale, double penalty);

  [[nodiscard]] Matrix solve(Matrix right_sides) const;

  /// test·solve(pull(targets)). Many targets share one operator from training to test rows.
  [[nodiscard]] Matrix test_outputs(MatrixView targets) const;

 private:
  const RowSpace* space_;
  double scale_;
  double penalty_;
  std::optional<Cholesky> factor_;
  Lazy<Matrix> inverse_;
  Lazy<Matrix> operator_;
};

/// Ridge regression of centred targets Y for any number of penalties, from one spectrum.
class RidgePath {
 public:
  explicit RidgePath(const RowSpace& space) : space_(&space) {}

  /// The targets in the spectrum's basis: what the other methods take.
  [[nodiscard]] Matrix rotate(MatrixView targets) const;

  [[nodiscard]] Matrix coefficients(const Matrix& rotated, double penalty) const;
  [[nodiscard]] Matrix test_outputs(const Matrix& rotated, double penalty) const;

  /// tr(H), for the hat matrix H without the intercept.
  [[nodiscard]] double degrees_of_freedom(double penalty) const;

  /// Σ_i (residual_i / (1 − H_ii − 1/n))² for each target: the error of leaving each row out.
  [[nodiscard]] RowVector leave_one_out_error(MatrixView targets, const Matrix& rotated,
                                              double penalty) const;

  /// The same with every H_ii replaced by their mean (Golub, Heath and Wahba 1979). It needs only
  /// the targets' sums of squares.
  [[nodiscard]] RowVector generalized_error(const RowVector& squares, const Matrix& rotated,
                                            double penalty) const;

 private:
  [[nodiscard]] Vector gains(double penalty) const;

  const RowSpace* space_;
  Lazy<Matrix> train_;
  Lazy<Matrix> test_;
};

/// The shrinkage intensity of Ledoit and Wolf (2004) for `n_features` centred features, from
/// tr(ZᵀZ), ‖ZᵀZ‖² (Frobenius) and Σ_i ‖z_i‖⁴.
double ledoit_wolf(Index n_samples, Index n_features, double trace, double squared_norm,
                   double fourth_powers);

}  // namespace foldwise
