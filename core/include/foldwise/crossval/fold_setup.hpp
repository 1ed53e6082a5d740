#pragma once

#include "foldwise/crossval/model.hpp"
#include "foldwise/crossval/plan.hpp"

namespace foldwise {

/// A plan with what it is run on.
struct Job {
  const Plan& plan;
  const Features& features;
  const Model& model;
};

/// All about one fold that is the same for every neighbourhood and relabelling.
struct FoldSetup {
  Split split;
  ConfoundFit confounds;
  std::vector<FoldSetup> inner;  ///< for tuning, each with its own confound fit
};

/// Whether tuning needs inner folds. Leave-one-out in closed form would ignore groups and serial
/// dependence, and leave the left-out row in the confound fit and the selection.
bool needs_inner_folds(const Job& job);

/// The split of fold number `fold` under the relabelling that has the given sources.
Split split_under(const Plan& plan, Index fold, const Indices& sources);

FoldSetup set_up_fold(const Job& job, Index fold, const Indices& sources);

/// A fold that trains on every row that may train, and tests on none.
FoldSetup set_up_whole(const Job& job);

}  // namespace foldwise
