#pragma once

#include "foldwise/posthoc/covariance.hpp"

namespace foldwise {

/// The pseudo-inverse of a covariance at one setting. With more features than rows it works through
/// Woodbury's identity. A reference to the covariance is kept.
class Precision {
 public:
  Precision(const Covariance& covariance, const Vector& setting);

  /// vectors·Σ̃⁺
  [[nodiscard]] Matrix solve(Matrix vectors) const;

  /// Whether this is the pseudo-inverse of Σ itself.
  [[nodiscard]] bool is_empirical() const { return is_empirical_; }

  /// The rest is for a form with a positive diagonal, and in the rotated features.
  [[nodiscard]] const ShrunkForm& form() const { return form_; }
  [[nodiscard]] Matrix solve_rotated(Matrix vectors) const;
  /// X·Σ̃⁻¹
  [[nodiscard]] Matrix solve_rows() const;

 private:
  void invert_empirical();
  void invert_dense(const Matrix& matrix);
  [[nodiscard]] const Matrix& inner_inverse() const;

  const Covariance& covariance_;
  bool is_empirical_ = false;
  ShrunkForm form_;
  RowVector roots_;       ///< diagonal^(−1/2)
  bool is_dual_ = false;  ///< the factor is of rows × rows
  std::optional<Cholesky> factor_;
  Lazy<Matrix> inverse_;
  Matrix half_;  ///< Σ⁺ = halfᵀ·half, for wide rows
  Matrix pseudo_inverse_;
};

}  // namespace foldwise
