#pragma once

#include "foldwise/linalg/matrix.hpp"

namespace foldwise {

/// L·Lᵀ = scale · A + shift · I for a symmetric A, of which the lower triangle is read.
class Cholesky {
 public:
  explicit Cholesky(MatrixView symmetric, double scale = 1, double shift = 0);

  /// False if the matrix is not positive definite, in which case nothing can be solved.
  [[nodiscard]] bool succeeded() const { return succeeded_; }

  /// (L·Lᵀ)⁻¹·B
  [[nodiscard]] Matrix solve(Matrix right_sides) const;

  /// L⁻¹
  [[nodiscard]] Matrix inverse_factor() const;

  [[nodiscard]] Matrix inverse() const;

 private:
  Matrix lower_;
  bool succeeded_ = true;
};

/// A = V·diag(values)·Vᵀ for a positive semi-definite A, without its null space.
struct Spectrum {
  Vector values;   ///< ascending and positive
  Matrix vectors;  ///< V, one vector in each column
};

/// Eigenvalues below `tolerance` times the largest count as zero. The default is rounding error.
Spectrum positive_spectrum(MatrixView symmetric, double tolerance = 0);

}  // namespace foldwise
