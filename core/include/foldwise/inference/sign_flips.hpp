#pragma once

#include "foldwise/inference/group_scores.hpp"
#include "foldwise/inference/map_test.hpp"

namespace foldwise {

struct SignFlipTest {
  /// Of the heights against 0. Infinite where all participants have the same height, unless it is
  /// 0.
  RowVector t_value;
  MapInference inference;  ///< in units of t, and without a description of the null
  Index n_flips = 0;       ///< besides the observed signs
  bool exhaustive = false;
};

/// Tests whether the heights are symmetric about 0 against their being greater, by flipping the
/// signs of whole participants (Nichols and Holmes 2002). If at most `n_flips` other patterns
/// exist, all are used. Clusters form by default above the t of one-sided p = 0.05.
SignFlipTest flip_signs(const GroupScores& group, const Edges& edges, CorrectionOptions correction,
                        Index n_flips, std::uint64_t seed);

}  // namespace foldwise
