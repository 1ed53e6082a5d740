#pragma once

#include "foldwise/crossval/model.hpp"
#include "foldwise/posthoc/workbench.hpp"

namespace foldwise {

struct PostHocOptions {
  Task task = Task::regression;
  Recipe recipe;
  /// Any linear model. Without one it is least squares; classes are then coded so that the nearest
  /// class mean wins.
  std::shared_ptr<const Model> base;
  double penalty = 0;   ///< makes that least squares a ridge regression
  bool average = true;  ///< see `search`
};

/// Fits the base model, modifies its parts and puts them together again. Free parameters are tuned
/// on the training rows. Its settings are those of the base.
std::unique_ptr<Model> make_posthoc(PostHocOptions options);

/// The parts of a fitted model with the given weights and mean outputs, for the rows that it was
/// fitted to.
Parts decompose_fit(Matrix rows, const Matrix& weights, const RowVector& means);

/// The model of those parts after a recipe with no free parameter. Parts with a pattern of their
/// own, no weights and unit gain give the LCMV beamformer.
LinearFit reassemble_fit(Matrix rows, const Parts& parts, const Recipe& recipe);

/// The recipe's covariance of the rows, features × features.
Matrix covariance_matrix(Matrix rows, const Recipe& recipe);

}  // namespace foldwise
