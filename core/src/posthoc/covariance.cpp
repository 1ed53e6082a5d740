#include "foldwise/posthoc/covariance.hpp"

#include <utility>

#include "foldwise/linalg/panels.hpp"
#include "foldwise/linalg/products.hpp"
#include "foldwise/linalg/tiles.hpp"
#include "foldwise/runtime/error.hpp"
#include "foldwise/runtime/parallel.hpp"

namespace foldwise {
namespace {

constexpr Index kLargestSquare = 16384;
/// Eigenvalues below this share of their mean are rounding error.
constexpr double kNegligible = 1e-12;
/// With less shrinkage toward the identity, a triangle could magnify rounding error.
constexpr double kLeastToWhiten = 1e-3;

void check_square(const char* of_what, Index size) {
  if (size > kLargestSquare) {
    throw InputError("A covariance of ", size, " ", of_what, " would take ",
                     real(size) * real(size) * 8e-9,
                     " GB. Use fewer, or a shrinkage, which needs no such matrix.");
  }
}

/// From a lower triangle, the whole matrix with a mean of 1 on its diagonal, unless it is zero.
Matrix normalized(Matrix lower) {
  mirror_lower(lower);
  lower *= lower.trace() > 0 ? real(lower.rows()) / lower.trace() : 0;
  return lower;
}

/// With a vector for every dimension.
Spectrum whole_spectrum(Matrix matrix) {
  matrix.diagonal().array() += 1;
  Spectrum spectrum = positive_spectrum(matrix);
  const Array values = spectrum.values.array() - 1;
  spectrum.values = (values > kNegligible * real(matrix.rows())).select(values, 0);
  return spectrum;
}

/// Rows are worked on, and the work can be stopped, in bands of this many.
constexpr Index kBand = 32;

/// channels·epoch·times for each row. `times` may be empty.
Matrix turned(const MatrixView& rows, const Matrix& channels, bool lower, const Matrix& times) {
  const Index n_channels = channels.rows();
  const Index n_times = rows.cols() / n_channels;
  Matrix out = allocate(rows.rows(), rows.cols());
  Matrix mixed(times.size() > 0 ? n_channels : 0, n_times);
  for (Index i = 0; i < rows.rows(); ++i) {
    if (i % kBand == 0) {
      checkpoint();
    }
    const Tile<const double> epoch{rows.row(i).data(), n_channels, n_times, n_times};
    const Tile<double> own{&out(i, 0), n_channels, n_times, n_times};
    kernels().multiply_small(tile(channels), epoch, lower, times.size() > 0 ? tile(mixed) : own);
    if (times.size() > 0) {
      kernels().multiply_small(tile(std::as_const(mixed)), tile(times), false, own);
    }
  }
  return out;
}

/// The lower triangle of X·diag(weights)·Xᵀ.
Matrix weighted_gram(const MatrixView& rows, const RowVector& weights) {
  Panels panels(rows.rows(), std::min(kGramWidth, rows.cols()));
  Matrix sums;
  for (Index first = 0; first < rows.cols(); first += kGramWidth) {
    checkpoint();
    panels.pack(rows.middleCols(first, std::min(kGramWidth, rows.cols() - first)));
    panels.add_gram(sums, &weights(first));
  }
  return sums.topLeftCorner(rows.rows(), rows.rows());
}

/// A row for each channel, with the lower triangle of its own Gram matrix, row after row.
Matrix grams_by_channel(const MatrixView& rows, Index n_times) {
  const Index n = rows.rows();
  Matrix packed = allocate(rows.cols() / n_times, n * (n + 1) / 2);
  Matrix gram(n, n);
  for (Index channel = 0; channel < packed.rows(); ++channel) {
    add_gram(gram.setZero(), rows.middleCols(channel * n_times, n_times));
    for (Index i = 0; i < n; ++i) {
      packed.row(channel).segment(i * (i + 1) / 2, i + 1) = gram.row(i).head(i + 1);
    }
  }
  return packed;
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
  Matrix gram = weighted_gram(rows, RowVector::Ones(rows.cols()));
  mirror_lower(gram);
  return gram;
}

Covariance::Covariance(const CovarianceModifier& modifier, const RowSpace& space, Index n_times,
                       Matrix given)
    : modifier_(modifier),
      space_(space),
      rows_(space.train()),
      n_times_(n_times),
      given_(std::move(given)) {
  const bool separable = modifier.kind == CovarianceKind::separable;
  if (!separable && modifier.kind != CovarianceKind::kronecker) {
    mean_variance_ = rows_.squaredNorm() / real(rows_.cols());
    return;
  }
  const Index n_channels = rows_.cols() / n_times;
  check_square("channels", n_channels);
  check_square("times", separable ? n_times : 0);
  Matrix channels = Matrix::Zero(n_channels, n_channels);
  Matrix times = separable ? Matrix::Zero(n_times, n_times) : Matrix();
  for (Index first = 0; first < rows_.rows(); first += kBand) {
    checkpoint();
    const MatrixView band = rows_.middleRows(first, std::min(kBand, rows_.rows() - first));
    kernels().add_channel_scatter(tile(band), tile(channels));
    if (separable) {
      const Matrix whole = band;
      add_scatter(times, Eigen::Map<const Matrix>(whole.data(), whole.size() / n_times, n_times));
    }
  }
  mean_variance_ = channels.trace() / real(rows_.cols());
  channels = normalized(std::move(channels));
  const double alpha = modifier.parameters[0].low;
  if (!separable && is_wide() && !modifier.is_tuned() && alpha >= kLeastToWhiten &&
      mean_variance_ > 0) {
    channels *= (1 - alpha) * modifier.parameters[1].low;
    channels.diagonal().array() += alpha;
    mixing_ = Cholesky(channels).inverse_factor();
    target_ = std::move(channels);
    return;
  }
  spatial_ = whole_spectrum(std::move(channels));
  mixing_ = spatial_.vectors.transpose();
  if (separable) {
    temporal_ = whole_spectrum(normalized(std::move(times)));
  }
}

MatrixView Covariance::rotated_rows() const {
  if (!rotates()) {
    return rows_;
  }
  return rotated_.get([&] { return turned(rows_, mixing_, is_whitened(), temporal_.vectors); });
}

MatrixView Covariance::rotated_scatter() const {
  if (!rotates()) {
    return space_.moments();
  }
  return scatter_.get([&] {
    const Matrix half = turned(space_.moments(), mixing_, false, temporal_.vectors);
    if (temporal_.vectors.size() > 0) {
      return rotate(half.transpose());
    }
    // To the channels, the rows of that are one long epoch.
    Matrix both = product(
        mixing_, Eigen::Map<const Matrix>(half.data(), mixing_.rows(), n_times_ * half.cols()));
    both.resize(half.rows(), half.cols());
    return both;
  });
}

const Matrix& Covariance::gram() const {
  return gram_.get([&] { return gram_of(is_whitened() ? rotated_rows() : rows_); });
}

Matrix Covariance::gram(const RowVector& weights) const {
  if (weights.minCoeff() == weights.maxCoeff()) {
    return weights(0) * gram();
  }
  // A search weighs the channels anew many times. Their own matrices are worth four times the rows.
  const Index n = rows_.rows();
  if (modifier_.kind != CovarianceKind::kronecker || !modifier_.is_tuned() || n > 8 * n_times_) {
    return weighted_gram(rotated_rows(), weights);
  }
  const Matrix& each =
      channel_grams_.get([&] { return grams_by_channel(rotated_rows(), n_times_); });
  const Matrix packed = cross_product(
      Matrix(Eigen::Map<const Matrix>(weights.data(), each.rows(), n_times_).col(0)), each);
  Matrix sum = Matrix::Zero(n, n);
  for (Index i = 0; i < n; ++i) {
    sum.row(i).head(i + 1) = packed.row(0).segment(i * (i + 1) / 2, i + 1);
  }
  return sum;
}

Matrix Covariance::rotate(Matrix vectors) const {
  return rotates() ? turned(vectors, mixing_, is_whitened(), temporal_.vectors)
                   : std::move(vectors);
}

Matrix Covariance::unrotate(Matrix vectors) const {
  return rotates() ? turned(vectors, mixing_.transpose(), false, temporal_.vectors.transpose())
                   : std::move(vectors);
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
      return {is_whitened() ? RowVector(everywhere(mean_variance_))
                            : by_feature(toward_one(setting(1) * spatial_.values, setting(0)),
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
    const Matrix diagonal = shrunk->diagonal.asDiagonal();
    return (is_whitened() ? turned(diagonal, target_, false, {})
                          : unrotate(unrotate(diagonal).transpose())) +
           shrunk->share * space_.moments();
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

}  // namespace foldwise
