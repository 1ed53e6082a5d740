#pragma once

#include <cstdint>

#include "foldwise/inference/group_scores.hpp"

namespace foldwise {

/// For each cell. With one cell, the corrected figures are the plain ones.
struct PrevalenceTest {
  /// Of the null that nobody has an effect.
  RowVector p_value, p_corrected;
  /// Of the null that the share of people with an effect is at most the threshold.
  RowVector p_prevalence, p_prevalence_corrected;
  /// The greatest threshold that is rejected. NaN if not even 0 is.
  RowVector lower_bound, lower_bound_corrected;
  RowVector typical_score;       ///< the median where the corrected threshold is rejected, else NaN
  double greatest_bound = kNaN;  ///< the corrected bound that the best possible data would give
  Index n_draws = 0;             ///< for the correction, besides the observed maps
  bool exhaustive = true;
};

/// Prevalence inference with the minimum statistic (Allefeld, Görgen and Haynes 2016). `nulls` has
/// each participant's relabellings × cells, and their numbers may differ.
///
/// The uncorrected p-value is exact: the product of the shares of each participant's maps that
/// reach the observed minimum. The correction draws `n_draws` combinations, or takes all if no more
/// exist.
PrevalenceTest test_prevalence(const GroupScores& group, const std::vector<MatrixView>& nulls,
                               double threshold, double alpha, Index n_draws, std::uint64_t seed);

}  // namespace foldwise
