#include "foldwise/information/gaussian.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "foldwise/information/copula.hpp"
#include "foldwise/linalg/products.hpp"
#include "foldwise/runtime/error.hpp"
#include "foldwise/runtime/parallel.hpp"

namespace foldwise {
namespace {

double digamma(double x) {
  double sum = 0;
  while (x < 20) {
    sum -= 1 / x;
    x += 1;
  }
  const double s = 1 / (x * x);
  return sum + std::log(x) - 0.5 / x - s * (1.0 / 12 - s * (1.0 / 120 - s * (1.0 / 252 - s / 240)));
}

}  // namespace

Matrix covariance_of(Matrix series) {
  for (auto row : series.rowwise()) {
    center(row);
  }
  return row_products(series, series) / real(series.cols() - 1);
}

Matrix covariance_among(MatrixView covariance, const Indices& variables) {
  return take_columns(take_rows(covariance, variables), variables);
}

GaussianFactor::GaussianFactor(MatrixView covariance)
    : root(Matrix::Zero(covariance.rows(), covariance.rows())) {
  // Covariances that were rounded to single precision still pass as valid.
  constexpr double kSlack = 1e-6;
  const Index size = covariance.rows();
  for (Index j = 0; j < size; ++j) {
    const Index rank = std::ssize(kept);
    const Vector left = covariance.col(j).tail(size - j) -
                        root.bottomLeftCorner(size - j, rank) * root.row(j).head(rank).transpose();
    if (left(0) > kDependent * covariance(j, j)) {
      root.col(rank).tail(size - j) = left / std::sqrt(left(0));
      kept.push_back(j);
      continue;
    }
    const Array bounds = kSlack * covariance(j, j) * covariance.diagonal().tail(size - j);
    is_valid &= left(0) >= -kSlack * covariance(j, j) && (left.array().square() <= bounds).all();
  }
  root.conservativeResize(size, std::ssize(kept));
}

double GaussianFactor::log_volume() const {
  double sum = 0;
  for (Index k = 0; k < root.cols(); ++k) {
    sum += std::log(root(kept[k], k));
  }
  return sum;
}

Matrix GaussianFactor::whitener() const {
  const Matrix lower = take_rows(root, kept);
  Matrix inverse = Matrix::Identity(lower.rows(), lower.rows());
  for (Index i = 0; i < lower.rows(); ++i) {
    for (Index k = 0; k < i; ++k) {
      inverse.row(i) -= lower(i, k) * inverse.row(k);
    }
    inverse.row(i) /= lower(i, i);
  }
  return inverse;
}

void check_covariance(MatrixView covariance) {
  const Vector scales = covariance.diagonal().cwiseAbs().cwiseSqrt();
  if (covariance.cols() != covariance.rows() ||
      !((covariance - covariance.transpose()).array().abs() <=
        1e-5 * scales.lazyProduct(scales.transpose()).array())
           .all() ||
      !GaussianFactor(covariance).is_valid) {
    throw InputError(
        "No variables have this covariance: it is not symmetric and positive semi-definite. Take "
        "all of its entries from the same samples.");
  }
}

double gaussian_entropy(const GaussianFactor& factor, Index n_samples) {
  const Index size = std::ssize(factor.kept);
  double entropy =
      factor.log_volume() + real(size) * std::log(2 * std::numbers::pi * std::numbers::e) / 2;
  for (Index j = 1; j <= size && n_samples > 0; ++j) {
    entropy -= (std::log(2 / real(n_samples - 1)) + digamma(real(n_samples - j) / 2)) / 2;
  }
  return entropy;
}

double scalar_information(double r_squared) {
  return 1 - r_squared <= kDependent ? kInfinity : -kBitsPerNat * std::log1p(-r_squared) / 2;
}

double Correlations::joint_r_squared() const {
  if (has_identical_sources()) {
    return std::max(first * first, second * second);
  }
  const double added = second - first * between;
  return first * first + added * added / ((1 - between) * (1 + between));
}

RowVector partition_variance(const RowVector& r_squared) {
  const auto all = static_cast<std::size_t>(r_squared.size());
  if (all == 0 || !std::has_single_bit(all + 1)) {
    throw InputError("Variance is partitioned from the R² of all 2ⁿ − 1 sets of n predictors, but ",
                     "there are ", all, " values.");
  }
  // What the others cannot explain is the sum of the parts inside a set, which Möbius inverts.
  RowVector parts = RowVector::Zero(r_squared.size() + 1);
  for (std::size_t set = 1; set <= all; ++set) {
    parts(set) = r_squared(all - 1) - (set == all ? 0 : r_squared((all ^ set) - 1));
  }
  for (std::size_t bit = 1; bit <= all; bit *= 2) {
    for (std::size_t set = 1; set <= all; ++set) {
      parts(set) -= (set & bit) != 0 ? parts(set ^ bit) : 0;
    }
  }
  return parts.tail(r_squared.size());
}

RowVector r_squared_of_sets(MatrixView covariance) {
  constexpr Index kMostPredictors = 16;
  const Index n = covariance.rows() - 1;
  if (n < 1 || n > kMostPredictors) {
    throw InputError("Commonality analysis has 2ⁿ − 1 parts, and takes 1 to ", kMostPredictors,
                     " predictors, not ", n, ".");
  }
  RowVector table = RowVector::Constant((Index{1} << n) - 1, kNaN);
  if (!covariance.allFinite()) {
    return table;
  }
  check_covariance(covariance);
  for (Index set = 1; set <= table.size(); ++set) {
    checkpoint();
    Indices variables = index_range(n + 1);
    std::erase_if(variables, [&](Index j) { return j < n && (set >> j) % 2 == 0; });
    const GaussianFactor factor(covariance_among(covariance, variables));
    const Index target = std::ssize(variables) - 1;
    const Index n_used = std::ranges::count_if(factor.kept, [&](Index j) { return j < target; });
    table(set - 1) = factor.root.row(target).head(n_used).squaredNorm() / covariance(n, n);
  }
  return table;
}

}  // namespace foldwise
