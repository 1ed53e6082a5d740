#pragma once

#include "foldwise/inference/prevalence.hpp"
#include "foldwise/inference/sign_flips.hpp"
#include "foldwise/runtime/error.hpp"
#include "foldwise/runtime/parallel.hpp"

/// Inference over participants, for single scores and maps. All throw `InputError` for bad input.
namespace foldwise {

struct GroupOptions {
  /// By default 10,000 sign flips, or a million combinations for the correction of prevalence.
  std::optional<Index> n_permutations;
  std::uint64_t seed = 0;
  CorrectionOptions correction;  ///< for sign flips
  double alpha = 0.05;
  double prevalence_threshold = 0.5;  ///< the share of people that is to be exceeded
  /// In Bayesian prevalence: the power of each participant's test, and the mass of the intervals.
  double sensitivity = 1;
  double credibility = 0.95;
};

/// Of the participants' scores in each cell.
struct GroupMean {
  RowVector score, standard_error;
  double chance = kNaN;
};

struct SignFlipResult : SignFlipTest {
  std::vector<Finding> findings;
};

struct PrevalenceResult : PrevalenceTest {
  std::vector<Finding> findings;
};

/// For each cell; see `PrevalencePosterior`.
struct BayesianResult {
  RowVector n_significant;
  RowVector prevalence;  ///< the posterior's mode
  RowVector lower_bound, interval_low, interval_high;
  RowVector log_odds;  ///< that the prevalence exceeds the threshold

  /// Only with a second group. The difference is the first group's prevalence less the second's.
  RowVector n_significant_against, difference, difference_low, difference_high, probability_greater;
};

GroupMean group_mean(const GroupScores& group);

SignFlipResult group_sign_flips(const GroupScores& group, const Edges& edges,
                                const GroupOptions& options = {}, const Execution& execution = {});

/// `nulls` has each participant's relabellings × cells.
PrevalenceResult group_prevalence(const GroupScores& group, const std::vector<MatrixView>& nulls,
                                  const GroupOptions& options = {},
                                  const Execution& execution = {});

/// `p_values` is participants × cells. `against` is the same for a second group, or has no rows.
BayesianResult group_bayesian(MatrixView p_values, MatrixView against,
                              const GroupOptions& options = {}, const Execution& execution = {});

}  // namespace foldwise
