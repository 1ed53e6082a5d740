#pragma once

#include "foldwise/crossval/model.hpp"
#include "foldwise/posthoc/recipe.hpp"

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

}  // namespace foldwise
