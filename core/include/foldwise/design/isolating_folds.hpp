#pragma once

#include "foldwise/design/folds.hpp"

namespace foldwise {

struct IsolatingFolds {
  std::vector<Split> splits;
  /// For each, the largest correlation that is left between a target and a confound in its test
  /// rows.
  Vector dependence;
};

/// Folds whose test rows have the target independent of the confounds, and which train on all other
/// rows (Chyzhyk et al. 2022). Candidates leave one by one, the more likely the greater
/// f(y, c) / (f(y)·f(c)) is by kernel estimates. Test sets overlap, and keep the shares of the
/// classes or quarters of the target.
IsolatingFolds isolate_confounds(const Study& study, Index n_folds, double test_share,
                                 std::uint64_t seed);

}  // namespace foldwise
