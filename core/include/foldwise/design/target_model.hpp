#pragma once

#include "foldwise/design/study.hpp"

/// Flexible models of the target given the confounds, from which relabellings are drawn.
///
/// Linear terms are all but unpenalised, unless they are many for the units and predict little.
/// Splines and pairwise products are penalised, by an amount that the data choose.
namespace foldwise {

/// The rows, blocks or groups that are relabelled.
struct ModeledUnits {
  Matrix targets;
  Index n_classes = 0;
  Matrix linear;     ///< the confounds' linear columns
  Matrix curvature;  ///< their spline columns
  Indices strata;    ///< units compare only within these
  Matrix product{};  ///< of two confounds, if the features follow one
};

/// For units of one target each. Their confound columns are averaged, as is any `product`.
ModeledUnits model_units(const Study& study, const std::vector<Indices>& units, Indices strata,
                         const Matrix& product = {});

/// Every row on its own, compared within its run.
ModeledUnits model_rows(const Study& study);

/// log density(target of unit a | confounds of unit b) = statistics.row(a) · parameters.row(b),
/// up to terms that depend on only one of a and b.
struct TargetDensity {
  Matrix statistics;
  Matrix parameters;
};

/// Multinomial logistic for classes. For numbers, Gaussian on normal scores as in `GaussianModel`,
/// and several targets are first turned into uncorrelated components.
TargetDensity fit_target_density(const ModeledUnits& units);

/// score = mean + spread · standard normal noise, with one column for each target.
struct GaussianModel {
  Matrix scores;
  Matrix mean;
  Matrix spread;
};

/// Fits the mean and the log variance of each target's normal scores.
GaussianModel fit_gaussian_model(const ModeledUnits& units);

}  // namespace foldwise
