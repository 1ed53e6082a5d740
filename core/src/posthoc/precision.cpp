#include "foldwise/posthoc/precision.hpp"

#include "foldwise/linalg/products.hpp"
#include "foldwise/runtime/error.hpp"
#include "foldwise/solvers/patterns.hpp"

namespace foldwise {

Precision::Precision(const Covariance& covariance, const Vector& setting)
    : covariance_(covariance) {
  std::optional<ShrunkForm> form = covariance.form(setting);
  if (!form) {
    invert_dense(covariance.dense(setting));
    return;
  }
  form_ = std::move(*form);
  const auto diagonal = form_.diagonal.array();
  roots_ = (diagonal > 0).select(diagonal.rsqrt(), 0);
  is_empirical_ = (diagonal == 0).all();
  if (is_empirical_) {
    invert_empirical();
  } else if (form_.share > 0) {
    is_dual_ = covariance.is_wide();
    if (is_dual_) {
      factor_.emplace(covariance.gram(roots_.cwiseAbs2()), form_.share, 1);
    } else {
      factor_.emplace(
          Matrix(roots_.asDiagonal() * covariance.rotated_scatter() * roots_.asDiagonal()),
          form_.share, 1);
    }
    if (!factor_->succeeded()) {
      throw InputError("The covariance is shrunk too little to invert. Raise alpha, or make it 0.");
    }
  }
}

void Precision::invert_empirical() {
  if (!covariance_.is_wide()) {
    pseudo_inverse_ = pattern_mixing(covariance_.rotated_scatter());
    return;
  }
  const Spectrum spectrum = positive_spectrum(covariance_.gram(), 1e-12);
  half_ = cross_product(spectrum.vectors * spectrum.values.cwiseInverse().asDiagonal(),
                        covariance_.rotated_rows());
}

void Precision::invert_dense(const Matrix& matrix) {
  // Rounding alone can let the factorisation of a singular matrix succeed.
  Matrix lowered = matrix;
  lowered.diagonal() *= 1 - 1e-9;
  if (Cholesky(lowered).succeeded()) {
    roots_ = RowVector::Ones(matrix.cols());
    factor_.emplace(matrix);
  } else {
    pseudo_inverse_ = pattern_mixing(matrix);
  }
}

const Matrix& Precision::inner_inverse() const {
  return inverse_.get([&] { return factor_ ? factor_->inverse() : Matrix(); });
}

Matrix Precision::solve(Matrix vectors) const {
  return covariance_.unrotate(solve_rotated(covariance_.rotate(std::move(vectors))));
}

Matrix Precision::solve_rotated(Matrix vectors) const {
  if (pseudo_inverse_.size() > 0) {
    return product(vectors, pseudo_inverse_);
  }
  if (is_empirical_) {
    return product(row_products(vectors, half_), half_);
  }
  scale_columns(vectors, roots_);
  if (factor_) {
    const auto divided = [&](const Matrix& rows) -> Matrix {
      return 2 * rows.rows() > rows.cols() ? product(rows, inner_inverse())
                                           : factor_->solve(rows.transpose()).transpose();
    };
    if (!is_dual_) {
      vectors = divided(vectors);
    } else {
      const MatrixView rows = covariance_.rotated_rows();
      scale_columns(vectors, roots_);
      const Matrix duals = divided(row_products(rows, vectors).transpose());
      vectors -=
          cross_product(duals.transpose(), rows) * (form_.share * roots_.cwiseAbs2()).asDiagonal();
      return vectors;
    }
  }
  scale_columns(vectors, roots_);
  return vectors;
}

Matrix Precision::solve_rows() const {
  if (!is_dual_) {
    return solve_rotated(covariance_.rotated_rows());
  }
  Matrix solved = product(inner_inverse(), covariance_.rotated_rows());
  scale_columns(solved, roots_.cwiseAbs2());
  return solved;
}

}  // namespace foldwise
