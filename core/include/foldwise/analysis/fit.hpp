#pragma once

#include "foldwise/crossval/tuning.hpp"
#include "foldwise/runtime/parallel.hpp"

namespace foldwise {

/// Fits a model to all rows as they are, without confounds or scaling, for use on other data.
/// Several settings are tuned in stratified folds. Only the study's task and targets are used.
TunedPipeline::Fit fit(const FeatureView& features, const Study& study, const Model& model,
                       const Execution& execution = {});

}  // namespace foldwise
