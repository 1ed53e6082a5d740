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
///
/// A fixed Kronecker form of wide rows is *whitened* instead: a triangle, which costs half as much
/// as the eigenvectors, turns what it is shrunk toward into the identity.
class Covariance {
 public:
  /// The training rows have `n_times` features for each channel. `given` is the modifier's matrix
  /// in the rows' own units.
  Covariance(const CovarianceModifier& modifier, const RowSpace& space, Index n_times,
             Matrix given);

  [[nodiscard]] bool is_wide() const { return rows_.cols() > rows_.rows(); }
  [[nodiscard]] bool is_whitened() const { return target_.size() > 0; }
  [[nodiscard]] MatrixView rotated_rows() const;
  [[nodiscard]] MatrixView rotated_scatter() const;

  /// Z·Zᵀ of the rotated rows Z.
  [[nodiscard]] const Matrix& gram() const;

  /// The lower triangle of Z·diag(weights)·Zᵀ, for the reciprocals of a form's diagonal.
  [[nodiscard]] Matrix gram(const RowVector& weights) const;

  /// Each row of the argument is a vector of features. One map is the transpose of the other.
  [[nodiscard]] Matrix rotate(Matrix vectors) const;
  [[nodiscard]] Matrix unrotate(Matrix vectors) const;

  /// Nothing for a matrix or function of the user's.
  [[nodiscard]] std::optional<ShrunkForm> form(const Vector& setting) const;

  /// The derivatives of a function by the parameters, from those by the logarithms of the form.
  [[nodiscard]] Vector chain(const Vector& setting, const ShrunkForm& by_logarithms) const;

  /// The matrix itself, features × features.
  [[nodiscard]] Matrix dense(const Vector& setting) const;

 private:
  [[nodiscard]] bool rotates() const { return mixing_.size() > 0; }
  [[nodiscard]] ShrunkForm built_in_form(const Vector& setting) const;

  const CovarianceModifier& modifier_;
  const RowSpace& space_;
  MatrixView rows_;
  Index n_times_;
  Matrix given_;
  double mean_variance_;
  Spectrum spatial_;  ///< with values of mean 1, zeros included
  Spectrum temporal_;
  Matrix target_;  ///< of the channels, if it is whitened
  Matrix mixing_;  ///< rotates the channels
  Lazy<Matrix> rotated_;
  Lazy<Matrix> scatter_;
  Lazy<Matrix> gram_;
  Lazy<Matrix> channel_grams_;
};

}  // namespace foldwise
