#pragma once

#include <bitset>

#include "compare_rows.hpp"
#include "foldwise/information/copula.hpp"

namespace foldwise {

/// What can be amiss in one target: with a model, with a pair, or with the data.
enum Flaw : std::uint8_t {
  kConstant,
  kWrongSign,
  kIdentical,
  kNearlySingular,
  kDetermined,
  kWeakBenchmark,
  kFlaws,
};

/// One target's column of each table of a `Comparison`.
struct ComparedTarget {
  RowVector estimate;
  Matrix per_fold;  ///< folds × figures
  RowVector standard_error;
  RowVector debiased;
  Matrix statistics;  ///< that are tested: (observed, then permutations) × figures
  /// For each pair's two unique atoms, the jackknife's p-value that they are positive. Iccs can
  /// make them negative even for a model that adds to the other, which no null would show.
  RowVector p_positive;
  std::vector<std::bitset<kFlaws>> flaws;  ///< of each model, the data, and each pair
};

/// Where the figures of a pair start in a table.
constexpr Index pair_start(Index n_models, Index pair) {
  return n_models * kModelFigures + pair * kPairFigures;
}

/// `series` has a row for each model and then one for the data, arranged as `rows` says.
ComparedTarget compare_target(Matrix series, const ComparedRows& rows, const Copula& copula,
                              const CompareOptions& options);

/// Raises the p-value of each atom to those of the other tests that it must pass.
RowVector with_implied_tests(RowVector p_values, const RowVector& p_positive, Index n_models,
                             const std::vector<ModelPair>& pairs);

}  // namespace foldwise
