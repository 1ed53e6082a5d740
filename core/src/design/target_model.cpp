#include "foldwise/design/target_model.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "foldwise/design/confound_terms.hpp"
#include "foldwise/linalg/products.hpp"
#include "foldwise/solvers/basis.hpp"
#include "foldwise/solvers/logistic.hpp"
#include "foldwise/solvers/ridge.hpp"
#include "predictors.hpp"

namespace foldwise {
namespace {

/// On standardised columns.
constexpr std::array kCurvaturePenalties{1e6, 300.0, 60.0, 12.0, 2.5, 0.5, 0.1};

/// The log odds of each class against the first, with the penalty of least corrected AIC.
Matrix fit_log_odds(const ModeledUnits& units, const Indices& labels, const Matrix& members) {
  const Index n = members.rows();
  const Index n_free = units.n_classes - 1;
  const Predictors predictors = make_predictors(units, members.rightCols(n_free), 1);
  // Centring makes each unit of a stratum echo the others. In pairs, that would count all evidence
  // twice and double the log odds (Breslow and Day 1980, section 7.1).
  const Array weights = own_shares(units.strata);
  // Taken before the fit: one that separates the classes has no curvature, and would seem free.
  const double curvature =
      (1 - (column_sums(members) / real(n)).squaredNorm()) / real(std::max<Index>(n_free, 2));
  Matrix best;
  double least = kInfinity;
  for (const double penalty : kCurvaturePenalties) {
    const RowSpace space(RowSpace::Form::primal, predictors.scaled(curvature, penalty), n);
    const double spent = RidgePath(space).degrees_of_freedom(1 / curvature);
    const LinearSolution fit =
        LogisticSolver(space, 1).solve(labels, units.n_classes, Array::Ones(n));
    const Matrix outputs = product(space.train(), fit.coefficients).rowwise() + fit.intercepts;
    const Array chances = class_probabilities(outputs).cwiseProduct(members).rowwise().sum();
    const double aic =
        real(n_free) * spent / predictors.share_left(spent) - (weights * chances.log()).sum();
    if (best.size() == 0 || aic < least) {
      least = aic;
      best = n_free == 1 ? outputs : Matrix(outputs.rightCols(n_free).colwise() - outputs.col(0));
    }
  }
  return weights.matrix().asDiagonal() * best;
}

struct Smooth {
  Array fitted;
  double share_left = 1;  ///< of the degrees of freedom
};

/// A penalised regression, with the penalty of least generalised cross-validation error.
/// `shrink_linear` gives the linear terms a quarter of the curvature's penalty.
Smooth smooth(const Predictors& predictors, Matrix response, bool shrink_linear) {
  // Without degrees of freedom in reserve, the criterion often prefers a fit through every unit.
  constexpr double kReserve = 2;
  const double level = center_columns(response)(0);
  Smooth best{.fitted = Array::Constant(response.rows(), level)};
  double least = kInfinity;
  for (const double penalty : kCurvaturePenalties) {
    Matrix columns = predictors.scaled(1, penalty);
    if (shrink_linear) {
      columns.leftCols(predictors.linear.cols()) = predictors.linear / std::sqrt(penalty / 4);
    }
    const RowSpace space(RowSpace::Form::primal, std::move(columns), response.rows());
    const RidgePath path(space);
    const Matrix fitted = product(space.train(), path.coefficients(path.rotate(response), 1));
    const double spent = path.degrees_of_freedom(1);
    if (least < kInfinity && spent + kReserve >= predictors.freedom) {
      break;
    }
    const double left = predictors.share_left(spent + kReserve);
    const double error = (response - fitted).squaredNorm() / (left * left);
    if (error < least) {
      least = error;
      best = {.fitted = fitted.col(0).array() + level, .share_left = predictors.share_left(spent)};
    }
  }
  return best;
}

GaussianModel fit_scores(const ModeledUnits& units, const Matrix& scores, bool serial) {
  constexpr int kScoringSteps = 4;
  constexpr double kLeastVariance = 1e-12;
  GaussianModel model{.scores = scores, .mean = scores, .spread = scores};
  for (Index k = 0; k < scores.cols(); ++k) {
    const Predictors predictors =
        make_predictors(units, scores.col(k), serial ? independent_share(units, scores.col(k)) : 1);
    const Smooth mean = smooth(predictors, scores.col(k), false);
    model.mean.col(k) = mean.fitted;
    // Residuals are smaller than the noise by what the strata's levels and the fit took of it.
    const double kept = mean.share_left * std::max(own_shares(units.strata).mean(), 0.5);
    const Array squares = (scores.col(k).array() - mean.fitted).square() / kept + kLeastVariance;
    // Fisher scoring of a gamma regression with a log link, whose weights are all equal.
    const double level = std::log(squares.mean());
    Array log_variance = Array::Constant(squares.size(), level);
    for (int step = 0; step < kScoringSteps; ++step) {
      const Array working = log_variance + (squares * (-log_variance).exp()).min(20.0) - 1;
      log_variance =
          smooth(predictors, working.matrix(), true).fitted.max(level - 5).min(level + 5);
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

ModeledUnits model_units(const Study& study, const std::vector<Indices>& units, Indices strata,
                         const Matrix& product) {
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
          .strata = std::move(strata),
          .product = product.size() > 0 ? unit_means(product) : Matrix()};
}

ModeledUnits model_rows(const Study& study) {
  return model_units(study, sets_by_code(index_range(study.n_rows())), study.run_codes());
}

GaussianModel fit_gaussian_model(const ModeledUnits& units) {
  return fit_scores(units, normal_score_columns(units.targets), true);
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
      fit_scores(units, scores.cols() > 1 ? independent_components(units, scores) : scores, false);
  const Matrix precision = model.spread.cwiseAbs2().cwiseInverse();
  return {.statistics = side_by_side(model.scores, model.scores.cwiseAbs2()),
          .parameters = side_by_side(model.mean.cwiseProduct(precision), -precision / 2)};
}

}  // namespace foldwise
