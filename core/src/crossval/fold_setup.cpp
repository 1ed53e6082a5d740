#include "foldwise/crossval/fold_setup.hpp"

#include "foldwise/design/inner_folds.hpp"
#include "foldwise/runtime/parallel.hpp"

namespace foldwise {
namespace {

FoldSetup set_up_split(const Job& job, Split split) {
  const Plan& plan = job.plan;
  Indices rows = split.train;
  rows.insert(rows.end(), split.test.begin(), split.test.end());
  const Confounds confounds{take_rows(plan.study.confounds.values, rows), plan.study.confounds.kinds, {}};
  ConfoundFit fit = fit_confounds(job.features, plan.columns, take(plan.rows, rows),
                                  std::ssize(split.train), confounds, plan.preprocessing.confound_model);
  return {.split = std::move(split), .confounds = std::move(fit), .inner = {}};
}

FoldSetup set_up_nested(const Job& job, Split split, Index fold, const Indices& sources) {
  const Plan& plan = job.plan;
  FoldSetup setup = set_up_split(job, std::move(split));
  if (needs_inner_folds(job)) {
    Indices partition = partition_around(plan.folds, fold, plan.study.n_rows());
    if (plan.relabelings.carries_folds) {
      partition = take(partition, sources);
    }
    const std::vector<Split> splits =
        inner_splits(setup.split.train, partition, plan.study, plan.serial, plan.seed);
    setup.inner.resize(splits.size());
    parallel_for(std::ssize(splits), [&](Index k) { setup.inner[k] = set_up_split(job, splits[k]); });
  }
  return setup;
}

}  // namespace

bool needs_inner_folds(const Job& job) {
  const ModelTraits traits = job.model.traits();
  const Plan& plan = job.plan;
  const bool plain = plan.study.confounds.empty() && plan.study.groups.empty() && !plan.serial &&
                     plan.preprocessing.select == 0 && plan.preprocessing.pseudo_trials == 1;
  return traits.n_settings > 1 && !(traits.tunes_itself && plain);
}

Split split_under(const Plan& plan, Index fold, const Indices& sources) {
  const Split& original = plan.folds.splits[fold];
  if (!plan.relabelings.carries_folds) {
    return restrict_to_uses(original, plan.study);
  }
  const Indices roles = roles_of(original, plan.study.n_rows());
  Split carried;
  for (Index row = 0; row < plan.study.n_rows(); ++row) {
    if (const Index role = roles[sources[row]]; role != kUnused) {
      (role == kTrain ? carried.train : carried.test).push_back(row);
    }
  }
  return restrict_to_uses(std::move(carried), plan.study);
}

FoldSetup set_up_fold(const Job& job, Index fold, const Indices& sources) {
  return set_up_nested(job, split_under(job.plan, fold, sources), fold, sources);
}

FoldSetup set_up_whole(const Job& job) {
  const Indices all = index_range(job.plan.study.n_rows());
  return set_up_nested(job, restrict_to_uses({all, {}}, job.plan.study), 0, all);
}

}  // namespace foldwise
