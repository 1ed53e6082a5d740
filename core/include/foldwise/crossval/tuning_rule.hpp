#pragma once

#include "foldwise/crossval/model.hpp"
#include "foldwise/crossval/plan.hpp"

namespace foldwise {

/// The rule of `needs_inner_folds(Job)`, for those who describe a run and have no features.
bool needs_inner_folds(const Plan& plan, const ModelTraits& traits);

}  // namespace foldwise
