#include "foldwise/design/target_model.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "foldwise/design/confound_terms.hpp"
#include "foldwise/linalg/products.hpp"
#include "foldwise/solvers/basis.hpp"
#include "foldwise/solvers/logistic.hpp"
#include "foldwise/solvers/ridge.hpp"

namespace foldwise {
namespace {

/// Penalties on standardised columns.
constexpr double kLinearPenalty = 0.01;
constexpr std::array kCurvaturePenalties{1e6, 300.0, 60.0, 12.0, 2.5, 0.5, 0.1};
constexpr Index kUnitsPerProduct = 4;
constexpr Index kMostProducts = 200;

/// Centred columns of unit variance. Those that are constant to rounding are dropped.
Matrix standardized(Matrix columns) {
  const RowVector sizes = column_dots(columns, columns);
  center_columns(columns);
  const RowVector squares = column_dots(columns, columns);
  Indices varying = index_range(columns.cols());
  std::erase_if(varying, [&](Index j) { return squares(j) <= 1e-26 * sizes(j); });
  const RowVector factors = (real(columns.rows()) / squares.array()).sqrt();
  return take_columns(columns * factors.asDiagonal(), varying);
}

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

/// As many pairwise products as the sample allows: those that best predict what `basis` leaves of
/// the response.
Matrix pairwise_products(const Matrix& linear, const Matrix& basis, const Matrix& response) {
  const Index n = linear.rows();
  const Matrix left = residuals(basis, response, n);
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
  Matrix products(n, std::min({std::ssize(pairs), n / kUnitsPerProduct, kMostProducts}));
  for (Index j = 0; j < products.cols(); ++j) {
    products.col(j) = linear.col(pairs[j].first).cwiseProduct(linear.col(pairs[j].second));
  }
  return products;
}

/// The columns of the model, in two sets with their own penalties.
struct Predictors {
  Matrix linear;
  Matrix curved;

  /// Columns on which a penalty of 1 amounts to the two given.
  [[nodiscard]] Matrix scaled(double linear_penalty, double curvature_penalty) const {
    return side_by_side(linear / std::sqrt(linear_penalty), curved / std::sqrt(curvature_penalty));
  }
};

Predictors make_predictors(const ModeledUnits& units, const Matrix& response) {
  const Index n = response.rows();
  Predictors predictors{.linear = standardized(units.linear), .curved = {}};
  const Matrix basis = extend_basis(constant_basis(n, n), predictors.linear, n);
  const Matrix curved = standardized(
      side_by_side(units.curvature, pairwise_products(predictors.linear, basis, response)));
  // Curvature is what the linear terms cannot do. It is rescaled only in part, so that what they
  // can do entirely stays at zero.
  predictors.curved = residuals(basis, curved, n);
  const RowArray left = column_dots(predictors.curved, predictors.curved) / real(n);
  predictors.curved *= (left + 1e-3).rsqrt().matrix().asDiagonal();
  if (std::ranges::max(units.strata) > 0) {
    // Each stratum gets its own level, at the price of one column and not one per stratum.
    predictors.linear -= stratum_means(predictors.linear, units.strata);
    predictors.curved -= stratum_means(predictors.curved, units.strata);
    predictors.linear =
        side_by_side(predictors.linear, standardized(stratum_means(response, units.strata)));
  }
  return predictors;
}

/// The log odds of each class against the first, with the penalty of least AIC.
Matrix fit_log_odds(const ModeledUnits& units, const Indices& labels, const Matrix& members) {
  const Index n = members.rows();
  const Index n_free = units.n_classes - 1;
  const Predictors predictors = make_predictors(units, members.rightCols(n_free));
  Matrix best;
  double least = kInfinity;
  for (const double penalty : kCurvaturePenalties) {
    const RowSpace space(RowSpace::Form::primal, predictors.scaled(kLinearPenalty, penalty), n);
    const LinearSolution fit =
        LogisticSolver(space, 1).solve(labels, units.n_classes, Array::Ones(n));
    const Matrix outputs = product(space.train(), fit.coefficients).rowwise() + fit.intercepts;
    const Matrix chances = class_probabilities(outputs);
    const double curvature =
        (1 - chances.squaredNorm() / real(n)) / real(std::max<Index>(n_free, 2));
    const double aic = real(n_free) * RidgePath(space).degrees_of_freedom(1 / curvature) -
                       chances.cwiseProduct(members).rowwise().sum().array().log().sum();
    if (best.size() == 0 || aic < least) {
      least = aic;
      best = n_free == 1 ? outputs : Matrix(outputs.rightCols(n_free).colwise() - outputs.col(0));
    }
  }
  return best;
}

/// A penalised regression, with the penalties of least leave-one-out error. `shrink_linear` extends
/// the curvature's penalty to the linear terms.
Array smooth(const Predictors& predictors, Matrix response, bool shrink_linear) {
  const double level = center_columns(response)(0);
  Array best = Array::Zero(response.rows());
  double least = kInfinity;
  for (const double penalty : kCurvaturePenalties) {
    const RowSpace space(RowSpace::Form::primal,
                         predictors.scaled(shrink_linear ? penalty / 4 : kLinearPenalty, penalty),
                         response.rows());
    const RidgePath path(space);
    const Matrix rotated = path.rotate(response);
    const double error = path.generalized_error(column_dots(response, response), rotated, 1)(0);
    if (error < least) {
      least = error;
      best = product(space.train(), path.coefficients(rotated, 1)).col(0);
    }
  }
  return best + level;
}

GaussianModel fit_scores(const ModeledUnits& units, const Matrix& scores) {
  constexpr int kScoringSteps = 4;
  constexpr double kLeastVariance = 1e-12;
  GaussianModel model{.scores = scores, .mean = scores, .spread = scores};
  for (Index k = 0; k < scores.cols(); ++k) {
    const Predictors predictors = make_predictors(units, scores.col(k));
    model.mean.col(k) = smooth(predictors, scores.col(k), false);
    const Array squares = (scores.col(k) - model.mean.col(k)).array().square() + kLeastVariance;
    // Fisher scoring of a gamma regression with a log link, whose weights are all equal.
    const double level = std::log(squares.mean());
    Array log_variance = Array::Constant(squares.size(), level);
    for (int step = 0; step < kScoringSteps; ++step) {
      const Array working = log_variance + (squares * (-log_variance).exp()).min(20.0) - 1;
      log_variance = smooth(predictors, working.matrix(), true).max(level - 5).min(level + 5);
    }
    model.spread.col(k) = (log_variance / 2).exp();
  }
  return model;
}

Matrix normal_score_columns(const Matrix& targets) {
  Matrix scores(targets.rows(), targets.cols());
  for (Index k = 0; k < targets.cols(); ++k) {
    scores.col(k) = normal_scores(targets.col(k));
  }
  return scores;
}

/// The leading principal components of the scores, turned so that their residuals are uncorrelated.
Matrix independent_components(const ModeledUnits& units, Matrix scores) {
  const Index n = scores.rows();
  center_columns(scores);
  const Spectrum principal = positive_spectrum(scatter(scores), 1e-9);
  const Index kept = std::min(principal.values.size(), std::clamp<Index>(n / 10, 1, 20));
  const Matrix components = standardized(product(scores, principal.vectors.rightCols(kept)));
  const Matrix left = residuals(extend_basis(constant_basis(n, n), units.linear, n), components, n);
  // All that the confounds leave alone has one eigenvalue, and rounding would choose its axes.
  Matrix spread = scatter(left);
  spread.diagonal() += 1e-4 * real(n) * Vector::LinSpaced(left.cols(), 1, 2);
  return product(components, positive_spectrum(spread).vectors);
}

}  // namespace

ModeledUnits model_units(const Study& study, const std::vector<Indices>& units, Indices strata) {
  const auto unit_means = [&](const Matrix& values) {
    Matrix means = Matrix::Zero(std::ssize(units), values.cols());
    for (Index unit = 0; unit < means.rows(); ++unit) {
      for (const Index row : units[unit]) {
        means.row(unit) += values.row(row);
      }
      means.row(unit) /= real(std::ssize(units[unit]));
    }
    return means;
  };
  const Matrix& confounds = study.confounds.values;
  const ConfoundTerms terms = learn_terms(confounds, study.confounds.kinds);
  Indices first_rows(units.size());
  std::ranges::transform(units, first_rows.begin(), [](const Indices& rows) { return rows[0]; });
  return {.targets = take_rows(study.targets, first_rows),
          .n_classes = study.n_classes(),
          .linear = unit_means(linear_columns(terms, confounds)),
          .curvature = unit_means(curvature_columns(terms, confounds)),
          .strata = std::move(strata)};
}

ModeledUnits model_rows(const Study& study) {
  return model_units(study, sets_by_code(index_range(study.n_rows())), study.run_codes());
}

GaussianModel fit_gaussian_model(const ModeledUnits& units) {
  return fit_scores(units, normal_score_columns(units.targets));
}

TargetDensity fit_target_density(const ModeledUnits& units) {
  if (units.n_classes > 0) {
    const Indices labels(units.targets.data(), units.targets.data() + units.targets.size());
    const Matrix members = one_hot(labels, units.n_classes);
    return {.statistics = members.rightCols(units.n_classes - 1),
            .parameters = fit_log_odds(units, labels, members)};
  }
  const Matrix scores = normal_score_columns(units.targets);
  const GaussianModel model =
      fit_scores(units, scores.cols() > 1 ? independent_components(units, scores) : scores);
  const Matrix precision = model.spread.cwiseAbs2().cwiseInverse();
  return {.statistics = side_by_side(model.scores, model.scores.cwiseAbs2()),
          .parameters = side_by_side(model.mean.cwiseProduct(precision), -precision / 2)};
}

}  // namespace foldwise
