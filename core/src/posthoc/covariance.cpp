#include "foldwise/posthoc/covariance.hpp"

#include "foldwise/linalg/products.hpp"
#include "foldwise/runtime/error.hpp"
#include "foldwise/solvers/patterns.hpp"

namespace foldwise {
namespace {

constexpr Index kLargestSquare = 16384;
constexpr Index kBandWidth = 400;
/// Eigenvalues below this share of their mean are rounding error.
constexpr double kNegligible = 1e-12;

void check_square(const char* of_what, Index size) {
  if (size > kLargestSquare) {
    throw InputError("A covariance of ", size, " ", of_what, " would take ",
                     real(size) * real(size) * 8e-9,
                     " GB. Use fewer, or a shrinkage, which needs no such matrix.");
  }
}

/// With a vector for every dimension, and values of mean 1.
Spectrum whole_spectrum(Matrix lower) {
  mirror_lower(lower);
  lower *= lower.trace() > 0 ? real(lower.rows()) / lower.trace() : 0;
  lower.diagonal().array() += 1;
  Spectrum spectrum = positive_spectrum(lower);
  const Array values = spectrum.values.array() - 1;
  spectrum.values = (values > kNegligible * real(lower.rows())).select(values, 0);
  return spectrum;
}

Eigen::Map<const Matrix> epoch(const MatrixView& rows, Index row, Index n_times) {
  return {rows.row(row).data(), rows.cols() / n_times, n_times};
}

/// Calls visit(first, count, band) for bands of epochs side by side, as channels × (count · times).
/// One product then serves them all.
template <class Visit>
void for_each_band(const MatrixView& rows, Index n_times, const Visit& visit) {
  const Index length = std::min(divide_up(kBandWidth, n_times), rows.rows());
  Matrix band(rows.cols() / n_times, length * n_times);
  for (Index first = 0; first < rows.rows(); first += length) {
    const Index count = std::min(length, rows.rows() - first);
    for (Index i = 0; i < count; ++i) {
      band.middleCols(i * n_times, n_times) = epoch(rows, first + i, n_times);
    }
    visit(first, count, MatrixView(band.leftCols(count * n_times)));
  }
}

/// Writes channels·epoch·times for each row to `out`, which may be the rows themselves.
void turn(const MatrixView& rows, const Matrix& channels, const Matrix& times, Matrix& out) {
  const Index n_times = rows.cols() / channels.rows();
  for_each_band(rows, n_times, [&](Index first, Index count, MatrixView band) {
    const Matrix mixed = product(channels, band);
    for (Index i = 0; i < count; ++i) {
      Eigen::Map<Matrix> own(out.row(first + i).data(), channels.rows(), n_times);
      if (times.size() > 0) {
        own = product(mixed.middleCols(i * n_times, n_times), times);
      } else {
        own = mixed.middleCols(i * n_times, n_times);
      }
    }
  });
}

/// X·diag(roots)²·Xᵀ, in blocks of features that stay in the cache.
Matrix weighted_gram(const MatrixView& rows, const RowVector& roots) {
  constexpr Index kBlock = 256;
  Matrix gram = Matrix::Zero(rows.rows(), rows.rows());
  Matrix block(rows.rows(), std::min(kBlock, rows.cols()));
  for (Index first = 0; first < rows.cols(); first += kBlock) {
    const Index width = std::min(kBlock, rows.cols() - first);
    for (Index i = 0; i < rows.rows(); ++i) {
      block.row(i).head(width) =
          rows.row(i).segment(first, width).cwiseProduct(roots.segment(first, width));
    }
    add_gram(gram, block.leftCols(width));
  }
  mirror_lower(gram);
  return gram;
}

Vector toward_one(const Vector& values, double shrinkage) {
  return (1 - shrinkage) * values.array() + shrinkage;
}

RowVector by_feature(const Vector& by_channel, const Vector& by_time) {
  const Matrix table = by_channel * by_time.transpose();
  return Eigen::Map<const RowVector>(table.data(), table.size());
}

}  // namespace

Matrix gram_of(MatrixView rows) {
  Matrix gram = Matrix::Zero(rows.rows(), rows.rows());
  add_gram(gram, rows);
  mirror_lower(gram);
  return gram;
}

Covariance::Covariance(const CovarianceModifier& modifier, MatrixView rows, Index n_times,
                       Matrix given)
    : modifier_(modifier), rows_(rows), n_times_(n_times), given_(std::move(given)) {
  const bool separable = modifier.kind == CovarianceKind::separable;
  if (!separable && modifier.kind != CovarianceKind::kronecker) {
    mean_variance_ = rows.squaredNorm() / real(rows.cols());
    return;
  }
  const Index n_channels = rows.cols() / n_times;
  check_square("channels", n_channels);
  check_square("times", separable ? n_times : 0);
  Matrix channels = Matrix::Zero(n_channels, n_channels);
  Matrix times = separable ? Matrix::Zero(n_times, n_times) : Matrix();
  for_each_band(rows, n_times, [&](Index, Index, MatrixView band) { add_gram(channels, band); });
  for (Index row = 0; separable && row < rows.rows(); ++row) {
    add_scatter(times, epoch(rows, row, n_times));
  }
  mean_variance_ = channels.trace() / real(rows.cols());
  spatial_ = whole_spectrum(std::move(channels));
  if (separable) {
    temporal_ = whole_spectrum(std::move(times));
  }
  rotated_.resize(rows.rows(), rows.cols());
  turn(rows, spatial_.vectors.transpose(), temporal_.vectors, rotated_);
}

const Matrix& Covariance::rotated_scatter() const {
  return scatter_.get([&] { return scatter(rotated_rows()); });
}

Matrix Covariance::rotate(Matrix vectors) const {
  if (rotated_.size() > 0) {
    turn(vectors, spatial_.vectors.transpose(), temporal_.vectors, vectors);
  }
  return vectors;
}

Matrix Covariance::unrotate(Matrix vectors) const {
  if (rotated_.size() > 0) {
    turn(vectors, spatial_.vectors, temporal_.vectors.transpose(), vectors);
  }
  return vectors;
}

ShrunkForm Covariance::built_in_form(const Vector& setting) const {
  const auto everywhere = [&](double value) { return RowVector::Constant(rows_.cols(), value); };
  switch (modifier_.kind) {
    case CovarianceKind::l2:
      return {everywhere(setting(0) * mean_variance_), 1};
    case CovarianceKind::raw_l2:
      return {everywhere(setting(0)), 1};
    case CovarianceKind::shrinkage:
      return {everywhere(setting(0) * mean_variance_), 1 - setting(0)};
    case CovarianceKind::kronecker:
      return {by_feature(toward_one(setting(1) * spatial_.values, setting(0)),
                         Vector::Constant(n_times_, mean_variance_)),
              (1 - setting(0)) * (1 - setting(1))};
    case CovarianceKind::separable:
      return {by_feature(toward_one(spatial_.values, setting(0)),
                         mean_variance_ * toward_one(temporal_.values, setting(1))),
              0};
    default:
      return {everywhere(0), 1};
  }
}

std::optional<ShrunkForm> Covariance::form(const Vector& setting) const {
  if (modifier_.kind == CovarianceKind::given || modifier_.kind == CovarianceKind::custom) {
    return std::nullopt;
  }
  return built_in_form(setting);
}

Vector Covariance::chain(const Vector& setting, const ShrunkForm& by_logarithms) const {
  const ShrunkForm here = built_in_form(setting);
  const RowVector by_diagonal =
      (here.diagonal.array() > 0).select(by_logarithms.diagonal.cwiseQuotient(here.diagonal), 0);
  const double by_share = here.share > 0 ? by_logarithms.share / here.share : 0;
  Vector gradient(std::ssize(modifier_.parameters));
  for (Index k = 0; k < gradient.size(); ++k) {
    // Every form is linear in each parameter, so a step of 1 gives its derivative exactly.
    const ShrunkForm there = built_in_form(setting + Vector::Unit(setting.size(), k));
    gradient(k) =
        by_diagonal.dot(there.diagonal - here.diagonal) + by_share * (there.share - here.share);
  }
  return gradient;
}

Matrix Covariance::dense(const Vector& setting) const {
  const Index size = rows_.cols();
  check_square("features", size);
  if (const std::optional<ShrunkForm> shrunk = form(setting)) {
    Matrix matrix = unrotate(unrotate(shrunk->diagonal.asDiagonal()).transpose());
    matrix += shrunk->share * scatter(rows_);
    return matrix;
  }
  Matrix matrix = modifier_.kind == CovarianceKind::given
                      ? given_
                      : modifier_.function(rows_, setting.head(std::ssize(modifier_.parameters)));
  if (matrix.rows() != size || matrix.cols() != size) {
    throw InputError("The covariance must be ", size, " × ", size, ", not ", matrix.rows(), " × ",
                     matrix.cols(), ".");
  }
  if (!matrix.allFinite() || !matrix.isApprox(matrix.transpose(), 1e-6) ||
      matrix.diagonal().minCoeff() < 0) {
    throw InputError("The covariance must be finite and symmetric, with no negative variance.");
  }
  return matrix;
}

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
    if (covariance.is_wide()) {
      gram_ = weighted_gram(covariance.rotated_rows(), roots_);
      factor_.emplace(gram_, form_.share, 1);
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
  gram_ = gram_of(covariance_.rotated_rows());
  const Spectrum spectrum = positive_spectrum(gram_, kNegligible);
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
    if (gram_.size() == 0) {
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
  if (gram_.size() == 0) {
    return solve_rotated(covariance_.rotated_rows());
  }
  Matrix solved = product(inner_inverse(), covariance_.rotated_rows());
  scale_columns(solved, roots_.cwiseAbs2());
  return solved;
}

}  // namespace foldwise
