#pragma once

#include "foldwise/preprocess/features.hpp"

namespace foldwise {

/// Folds × targets. R² is against the fold's own mean. NaN where a score is undefined.
struct FoldScores {
  Matrix correlations;
  Matrix r2;
};

/// Scores each target in each fold's rows, in one pass over arrays of any size.
FoldScores score_folds(const FeatureView& predicted, const FeatureView& observed,
                       const std::vector<Indices>& folds);

}  // namespace foldwise
