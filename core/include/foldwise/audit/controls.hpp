#pragma once

#include "foldwise/audit/case.hpp"

/// Ways to control confounds, side by side.
namespace foldwise {

/// The scores of Snoek, Miletić and Scholte (2019). All but the counterbalanced one use the same
/// folds.
struct Controls {
  double none = kNaN;
  double confound_only = kNaN;
  double whole_data = kNaN;  ///< biased downwards
  double counterbalanced = kNaN;
  double foldwise = kNaN;
  Indices kept;          ///< the input's rows after counterbalancing
  HeldOut uncontrolled;  ///< the outputs without any control
};

Controls compare_controls(const Case& audited, const Confounds& confounds);

/// Rows in which the target and the confounds are unrelated. With classes and categories, each
/// combination of categories keeps as many of every class. Otherwise the rows that add most to the
/// relation leave, until it is no longer significant at 0.05.
Indices counterbalance(const Study& study, std::uint64_t seed);

/// The study's rows of all of the input's features, cleaned. Missing features are zero.
Matrix rows_as_read(const Job& job);

/// Shares of the target's variance, or of its deviance for classes (Dinga et al. 2020).
struct OutputControl {
  double unique_to_predictions = kNaN;
  double unique_to_confounds = kNaN;
  double shared = kNaN;   ///< may be negative
  double partial = kNaN;  ///< the predictions' share of what the confounds leave
};

/// For a complete study with confounds, which enter with their splines.
OutputControl control_outputs(const Study& study, const Matrix& predictions);

struct ConfounderTest {
  double r2 = kNaN;  ///< between the predictions and the variable that is permuted
  double p_value = kNaN;
};

/// The conditional permutation tests of Spisak (2022).
struct ConfounderTests {
  /// For each confound: do the predictions follow it beyond the target?
  std::vector<ConfounderTest> partial;
  /// Do they follow the target beyond all confounds?
  ConfounderTest full;
};

ConfounderTests test_confounders(const Study& study, const Matrix& predictions,
                                 Index n_permutations, std::uint64_t seed);

}  // namespace foldwise
