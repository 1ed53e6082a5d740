#pragma once

#include "foldwise/design/targets.hpp"
#include "foldwise/preprocess/fold_features.hpp"

namespace foldwise {

/// For each relabelling, the positions of the `count` features of which the training targets
/// explain most: by the F statistic for classes, or by the squared correlation, summed over
/// targets.
std::vector<Indices> select_features(const FoldFeatures& features, const Targets& train,
                                     Index count);

}  // namespace foldwise
