#pragma once

#include "foldwise/preprocess/features.hpp"
#include "foldwise/scoring/metrics.hpp"

namespace foldwise {

/// Folds × targets, in one pass over arrays of any size: correlation, or R² against the fold's own
/// mean. NaN where that is undefined.
Matrix score_folds(Metric metric, const FeatureView& predicted, const FeatureView& observed,
                   const std::vector<Indices>& folds);

}  // namespace foldwise
