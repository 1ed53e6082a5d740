#include "predictors.hpp"

#include <algorithm>
#include <cmath>

#include "foldwise/linalg/products.hpp"
#include "foldwise/runtime/parallel.hpp"
#include "foldwise/solvers/basis.hpp"
#include "foldwise/solvers/ridge.hpp"

namespace foldwise {
namespace {

/// On a standardised column, this only keeps the fit finite.
constexpr double kLeastPenalty = 0.01;
/// The share of the degrees of freedom that linear columns may take without any evidence.
constexpr double kFreeShare = 0.2;
/// The ridge that predicts best is this many times too strong for a valid test.
constexpr double kUndersmoothing = 4;
constexpr Index kUnitsPerProduct = 4;
constexpr Index kMostProducts = 200;

/// Each row replaced by the mean of its stratum.
Matrix stratum_means(const Matrix& values, const Indices& strata) {
  Matrix means(values.rows(), values.cols());
  for (const Indices& rows : sets_by_code(strata)) {
    const RowVector mean = column_sums(take_rows(values, rows)) / real(std::ssize(rows));
    for (const Index row : rows) {
      means.row(row) = mean;
    }
  }
  return means;
}

Matrix within_strata(const Matrix& values, const Indices& strata) {
  return values - stratum_means(values, strata);
}

/// The columns that predict the response better than the best of `n_tried` would by luck, chosen
/// one by one. Both are centred, and are left with what the chosen columns do not explain.
Indices take_outstanding(Matrix& columns, Matrix& response, double freedom, Index n_tried) {
  // A bound on the upper tail of chi-squared (Laurent and Massart 2000).
  const double width = real(response.cols());
  const double surprise = std::log(real(n_tried));
  const double luck = width + 2 * std::sqrt((width - 1) * surprise) + 2 * surprise;
  const double negligible = 1e-9 * real(columns.rows());
  Indices chosen;
  while (std::ssize(chosen) < columns.cols() && real(std::ssize(chosen)) + 2 < freedom &&
         response.squaredNorm() > negligible) {
    checkpoint();
    const double left = freedom - real(std::ssize(chosen)) - 1;
    const RowArray sizes = column_dots(columns, columns).array().max(negligible);
    const RowArray gains = cross_product(response, columns).colwise().squaredNorm().array() / sizes;
    Index best = 0;
    if (gains.maxCoeff(&best) < -std::expm1(-luck / (width * left)) * response.squaredNorm()) {
      break;
    }
    chosen.push_back(best);
    const Matrix direction = columns.col(best).normalized();
    response -= product(direction, cross_product(direction, response));
    columns -= product(direction, cross_product(direction, columns));
  }
  return chosen;
}

/// The ridge for centred columns of which none stands out: the one that leaves them their free
/// share, or a weaker one if together they predict the response.
///
/// That is judged by the marginal likelihood, times a prior of (1 − R²)^1.5, since more columns
/// than units can always explain everything.
double shared_ridge(const Matrix& columns, const Matrix& response, double freedom) {
  const Spectrum spectrum = positive_spectrum(scatter(columns), 1e-9);
  const Array sizes = spectrum.values;
  const Array explained = cross_product(spectrum.vectors, cross_product(columns, response))
                              .rowwise()
                              .squaredNorm()
                              .array() /
                          sizes;
  const double total = response.squaredNorm();
  double affordable = kInfinity;
  double likeliest = kInfinity;
  double least = kInfinity;
  double ridge = 100 * sizes.sum();
  while (ridge > kLeastPenalty) {
    const Array fitted = sizes / (sizes + ridge);
    if (fitted.sum() <= kFreeShare * freedom) {
      affordable = ridge;
    }
    const double deviance =
        freedom * std::log(total - (fitted * explained).sum()) + (sizes / ridge).log1p().sum();
    const double cost =
        real(response.cols()) * deviance + 3 * std::log1p(sizes.sum() / ridge / freedom);
    if (cost < least) {
      least = cost;
      likeliest = ridge;
    }
    ridge /= 1.25;
  }
  return std::min(affordable, likeliest / kUndersmoothing);
}

/// None for few columns. Of many, none for those that stand out, and one for all the others.
RowArray choose_ridges(Matrix columns, Matrix response, double freedom) {
  RowArray ridges = RowArray::Zero(columns.cols());
  if (real(columns.cols()) <= std::max(kFreeShare * freedom, 1.0)) {
    return ridges;
  }
  // The penalty is on a column's spread inside strata, however far their levels lie apart.
  const RowArray variances = column_dots(columns, columns).array() / real(columns.rows()) + 1e-12;
  columns *= variances.rsqrt().matrix().asDiagonal();
  const Indices outstanding = take_outstanding(columns, response, freedom, 2 * columns.cols());
  ridges = variances * shared_ridge(columns, response, freedom - real(std::ssize(outstanding)));
  for (const Index column : outstanding) {
    ridges(column) = 0;
  }
  return ridges;
}

/// The pairwise products, or as many as `kMostProducts` of those that best predict `left`.
Matrix pairwise_products(const Matrix& linear, const Matrix& left) {
  const Index n = linear.rows();
  Matrix strength = Matrix::Zero(linear.cols(), linear.cols());
  for (Index k = 0; k < left.cols(); ++k) {
    strength += cross_product(linear, left.col(k).asDiagonal() * linear).cwiseAbs2();
  }
  std::vector<std::pair<Index, Index>> pairs;
  for (Index a = 0; a < linear.cols(); ++a) {
    for (Index b = 0; b < a; ++b) {
      pairs.emplace_back(a, b);
    }
  }
  std::ranges::stable_sort(pairs, {},
                           [&](auto pair) { return -strength(pair.first, pair.second); });
  Matrix products(n, std::min(std::ssize(pairs), kMostProducts));
  for (Index j = 0; j < products.cols(); ++j) {
    products.col(j) = linear.col(pairs[j].first).cwiseProduct(linear.col(pairs[j].second));
  }
  return standardized(products);
}

struct Products {
  Matrix outstanding;
  Matrix penalized;
};

/// Confound regression removes no products, so one that seems to matter is not shrunk. The others
/// come all or none: the best of many fit by luck, which no later choice of a penalty could see.
Products choose_products(const Matrix& linear, Matrix left, const Indices& strata, double freedom) {
  const Index n = linear.rows();
  const Index n_pairs = linear.cols() * (linear.cols() - 1) / 2;
  const Matrix products = pairwise_products(linear, left);
  Matrix centered = within_strata(products, strata);
  const bool all_fit = n_pairs <= std::min(n / kUnitsPerProduct, kMostProducts);
  return {.outstanding = take_columns(products, take_outstanding(centered, left, freedom, n_pairs)),
          .penalized = all_fit ? products : Matrix(n, 0)};
}

/// The correlation between neighbours in a stratum, over all columns.
double autocorrelation(const Matrix& values, const Indices& strata) {
  const Matrix centered = standardized(within_strata(values, strata));
  double sum = 0;
  for (const Indices& units : sets_by_code(strata)) {
    for (Index t = 1; t < std::ssize(units); ++t) {
      sum += centered.row(units[t]).dot(centered.row(units[t - 1]));
    }
  }
  return sum / real(std::max<Index>(centered.size(), 1));
}

}  // namespace

Matrix Predictors::scaled(double loss_curvature, double curvature_penalty) const {
  const RowVector factors = (loss_curvature * ridges).max(kLeastPenalty).rsqrt();
  return side_by_side(linear * factors.asDiagonal(), curved / std::sqrt(curvature_penalty));
}

double Predictors::share_left(double spent) const { return std::max(1 - spent / freedom, 1e-3); }

Predictors make_predictors(const ModeledUnits& units, const Matrix& response, double independence) {
  const Index n = response.rows();
  const Indices& strata = units.strata;
  const double freedom = std::max(independence * own_shares(strata).sum(), 1.0);
  const Matrix linear = standardized(units.linear);
  const Matrix basis = extend_basis(constant_basis(n, n), linear, n);
  const Matrix contrasts = within_strata(response, strata);
  const Products products = choose_products(
      linear, within_strata(residuals(basis, contrasts, n), strata), strata, freedom);
  // Curvature is what the linear terms cannot do. It is rescaled only in part, so that what they
  // can do entirely stays at zero.
  Matrix curved =
      residuals(basis, standardized(side_by_side(units.curvature, products.penalized)), n);
  const RowArray left = column_dots(curved, curved) / real(n);
  curved *= (left + 1e-3).rsqrt().matrix().asDiagonal();

  Predictors predictors{.linear = within_strata(linear, strata),
                        .ridges = {},
                        .curved = within_strata(curved, strata),
                        .freedom = freedom};
  const RowArray ridges = choose_ridges(predictors.linear, contrasts, freedom);
  // Each stratum gets its own level, at the price of one column and not one per stratum.
  const Matrix means = stratum_means(response, strata);
  const bool differ = (means.rowwise() - means.row(0)).norm() > 1e-9;
  const Matrix levels = differ ? standardized(means) : Matrix(n, 0);
  const Matrix trusted = side_by_side(
      units.product.size() > 0 ? standardized(units.product) : Matrix(), products.outstanding);
  predictors.linear =
      side_by_side(predictors.linear, side_by_side(within_strata(trusted, strata), levels));
  predictors.freedom += real(levels.cols());
  predictors.ridges = RowArray::Zero(predictors.linear.cols());
  predictors.ridges.head(ridges.size()) = ridges;
  return predictors;
}

double independent_share(const ModeledUnits& units, const Matrix& response) {
  const double both = std::max(
      autocorrelation(response, units.strata) * autocorrelation(units.linear, units.strata), 0.0);
  return (1 - both) / (1 + both);
}

Array own_shares(const Indices& strata) {
  Array shares(std::ssize(strata));
  for (const Indices& units : sets_by_code(strata)) {
    for (const Index unit : units) {
      shares(unit) = 1 - 1 / real(std::ssize(units));
    }
  }
  return shares;
}

Matrix standardized(Matrix columns) {
  const RowVector sizes = column_dots(columns, columns);
  center_columns(columns);
  const RowVector squares = column_dots(columns, columns);
  Indices varying = index_range(columns.cols());
  std::erase_if(varying, [&](Index j) { return squares(j) <= 1e-26 * sizes(j); });
  const RowVector factors = (real(columns.rows()) / squares.array()).sqrt();
  return take_columns(columns * factors.asDiagonal(), varying);
}

}  // namespace foldwise
