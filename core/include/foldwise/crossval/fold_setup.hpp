#pragma once

#include "foldwise/crossval/model.hpp"
#include "foldwise/crossval/plan.hpp"

namespace foldwise {

/// A plan with what it is run on.
struct Job {
  const Plan& plan;
  const Features& features;
  const Model& model;
  bool fits_whole = true;  ///< fit all rows too, for the weights
  double share = 1;        ///< of the work that progress is reported for
};

/// All about one fold that is the same for every relabelling.
struct FoldSetup {
  Split split;
  ConfoundFit confounds;
  SharedProducts shared;  ///< of the only neighbourhood
};

/// Whether tuning needs inner folds. Leave-one-out in closed form would ignore groups and serial
/// dependence, and leave the left-out row in the confound fit and the selection.
bool needs_inner_folds(const Job& job);

/// The split of fold number `fold` under the relabelling that has the given sources.
Split split_under(const Plan& plan, Index fold, const Indices& sources);

/// In cross-decoding, a fold that a relabelling carries along can be left with nothing.
inline bool can_run(const Split& split) { return !split.test.empty() && !split.train.empty(); }

/// The split that trains on every row that may train, and tests on none.
Split whole_split(const Plan& plan);

/// Sets the splits up together, so that they share their passes over the features.
std::vector<FoldSetup> set_up_folds(const Job& job, std::vector<Split> splits);

/// The inner folds that tuning needs, if any, for the training rows of `split_under`. Each has its
/// own confound fit.
std::vector<FoldSetup> set_up_inner_folds(const Job& job, const Indices& train, Index fold,
                                          const Indices& sources);

}  // namespace foldwise
