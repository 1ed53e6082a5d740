#pragma once

#include "foldwise/preprocess/features.hpp"

namespace foldwise {

/// What is done to each feature inside each run. It uses no labels.
struct Cleaning {
  bool detrend = false;  ///< remove a straight line; the mean goes in any case
  bool scale = false;    ///< to unit variance
  Indices runs;          ///< for every row of the input; −1 if it belongs to none that is used

  [[nodiscard]] bool any() const { return detrend || scale; }
};

/// Each row's place in its run: 0, 1, 2, ....
Indices times_in_runs(const Indices& runs);

/// The features, with the given columns cleaned as they are read.
Features cleaned_features(const FeatureView& view, const Cleaning& cleaning, Columns columns);

}  // namespace foldwise
