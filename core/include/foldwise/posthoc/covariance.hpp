#pragma once

#include <optional>

#include "foldwise/posthoc/recipe.hpp"
#include "foldwise/solvers/row_space.hpp"

namespace foldwise {

/// X·Xᵀ
Matrix gram_of(MatrixView rows);

/// diag(diagonal) + share·Σ: the form of every built-in covariance, in its rotated features.
struct ShrunkForm {
  RowVector diagonal;
  double share = 1;
};

/// A modified covariance of some centred rows, for any values of its parameters. The features are
/// rotated once, to the eigenvectors of S and T, so that no value needs a features × features
/// matrix. References to the modifier and the rows are kept.
class Covariance {
 public:
  /// The rows have `n_times` features for each channel. `given` is the modifier's matrix in the
  /// rows' own units.
  Covariance(const CovarianceModifier& modifier, MatrixView rows, Index n_times, Matrix given);

  [[nodiscard]] MatrixView rotated_rows() const {
    return rotated_.size() > 0 ? MatrixView(rotated_) : rows_;
  }
  [[nodiscard]] bool is_wide() const { return rows_.cols() > rows_.rows(); }
  [[nodiscard]] const Matrix& rotated_scatter() const;

  /// Each row of the argument is a vector of features.
  [[nodiscard]] Matrix rotate(Matrix vectors) const;
  [[nodiscard]] Matrix unrotate(Matrix vectors) const;

  /// Nothing for a matrix or function of the user's.
  [[nodiscard]] std::optional<ShrunkForm> form(const Vector& setting) const;

  /// The derivatives of a function by the parameters, from those by the logarithms of the form.
  [[nodiscard]] Vector chain(const Vector& setting, const ShrunkForm& by_logarithms) const;

  /// The matrix itself, features × features.
  [[nodiscard]] Matrix dense(const Vector& setting) const;

 private:
  [[nodiscard]] ShrunkForm built_in_form(const Vector& setting) const;

  const CovarianceModifier& modifier_;
  MatrixView rows_;
  Index n_times_;
  Matrix given_;
  double mean_variance_;
  Spectrum spatial_;  ///< with values of mean 1, zeros included
  Spectrum temporal_;
  Matrix rotated_;
  Lazy<Matrix> scatter_;
};

/// The pseudo-inverse of a covariance at one setting. With more features than rows it works through
/// Woodbury's identity. A reference to the covariance is kept.
class Precision {
 public:
  Precision(const Covariance& covariance, const Vector& setting);

  /// vectors·Σ̃⁺
  [[nodiscard]] Matrix solve(Matrix vectors) const;

  /// Whether this is the pseudo-inverse of Σ itself.
  [[nodiscard]] bool is_empirical() const { return is_empirical_; }

  /// Inner products of the rows under some positive metric, if they were needed here.
  [[nodiscard]] const Matrix& gram() const { return gram_; }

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
  RowVector roots_;  ///< diagonal^(−1/2)
  Matrix gram_;
  std::optional<Cholesky> factor_;
  Lazy<Matrix> inverse_;
  Matrix half_;  ///< Σ⁺ = halfᵀ·half, for wide rows
  Matrix pseudo_inverse_;
};

}  // namespace foldwise
