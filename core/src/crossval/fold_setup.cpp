#include "foldwise/crossval/fold_setup.hpp"

#include <algorithm>

#include "foldwise/crossval/tuning_rule.hpp"
#include "foldwise/design/inner_folds.hpp"
#include "foldwise/preprocess/shared_grams.hpp"
#include "foldwise/preprocess/shared_scatter.hpp"
#include "foldwise/runtime/parallel.hpp"
#include "group_splines.hpp"

namespace foldwise {
namespace {

ConfoundFit fit_split(const Plan& plan, const Split& split, ConfoundModel model) {
  Indices rows = split.train;
  rows.insert(rows.end(), split.test.begin(), split.test.end());
  const Confounds& confounds = plan.study.confounds;
  return fit_confounds(take(plan.rows, rows), std::ssize(split.train),
                       {take_rows(confounds.values, rows), confounds.kinds, {}}, model);
}

/// Computes the Gram matrices that the model will ask for, of the splits that use nearly all of the
/// `n_rows` rows at hand. For the others, a product of their own rows is cheaper.
void share_grams(const Job& job, std::vector<FoldSetup>& setups, Index n_rows) {
  const Plan& plan = job.plan;
  const Indices& columns = plan.neighborhoods[0];
  std::vector<FoldSetup*> takers;
  std::vector<const RowFit*> fits;
  for (FoldSetup& setup : setups) {
    const RowFit& fit = setup.confounds.fit;
    if (is_wide(fit.n_train, std::ssize(columns)) && 10 * std::ssize(fit.rows) >= 9 * n_rows &&
        5 * fit.n_train >= 2 * n_rows) {
      takers.push_back(&setup);
      fits.push_back(&fit);
    }
  }
  if (fits.empty()) {
    return;
  }
  std::vector<FoldGram> grams =
      shared_grams(job.features, fits, columns, plan.preprocessing.standardize);
  for (Index k = 0; k < std::ssize(takers); ++k) {
    takers[k]->shared.gram = std::make_shared<const FoldGram>(std::move(grams[k]));
  }
}

/// The same for the scatter matrices of tall splits, which are computed only if they are asked for.
void share_scatters(const Job& job, std::vector<FoldSetup>& setups, const Indices& rows) {
  constexpr Index kLeastFeatures = 48;  // Fewer cost no more to multiply than to read.
  const Indices& columns = job.plan.neighborhoods[0];
  const auto shared =
      std::make_shared<const SharedScatter>(job.features, take(job.plan.rows, rows), columns);
  for (FoldSetup& setup : setups) {
    if (std::ssize(columns) >= kLeastFeatures && 4 * setup.split.train.size() >= 3 * rows.size()) {
      setup.shared.scatter = shared;
    }
  }
}

/// `rows` has every row of the splits.
std::vector<FoldSetup> set_up_among(const Job& job, std::vector<Split> splits,
                                    const Indices& rows) {
  std::vector<FoldSetup> setups(splits.size());
  std::vector<ConfoundFit*> undecided(splits.size());
  parallel_for(std::ssize(splits), [&](Index k) {
    ConfoundModel model = job.plan.preprocessing.confound_model;
    if (model == ConfoundModel::automatic) {
      if (const std::optional<bool> curved = groups_need_splines(job, splits[k].train)) {
        model = *curved ? ConfoundModel::spline : ConfoundModel::linear;
      }
    }
    setups[k].confounds = fit_split(job.plan, splits[k], model);
    setups[k].split = std::move(splits[k]);
    undecided[k] = model == ConfoundModel::automatic ? &setups[k].confounds : nullptr;
  });
  std::erase(undecided, nullptr);
  drop_needless_splines(job.features, job.plan.columns, undecided);
  if (!job.plan.preprocessing.depends_on_labels() && job.plan.mapping == Mapping::none) {
    if (job.model.traits().takes_gram) {
      share_grams(job, setups, std::ssize(rows));
    }
    share_scatters(job, setups, rows);
  }
  return setups;
}

}  // namespace

bool needs_inner_folds(const Job& job) { return needs_inner_folds(job.plan, job.model.traits()); }

bool needs_inner_folds(const Plan& plan, const ModelTraits& traits) {
  const bool plain = plan.study.confounds.empty() && plan.study.groups.empty() && !plan.serial &&
                     !plan.preprocessing.depends_on_labels();
  const bool one_output = plan.study.n_classes() <= 2 && plan.study.targets.cols() == 1;
  return (traits.n_settings > 1 && !(traits.tunes_itself && plain)) ||
         (traits.searches && !(traits.searches_itself && plain && one_output));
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

Split whole_split(const Plan& plan) {
  return restrict_to_uses({index_range(plan.study.n_rows()), {}}, plan.study);
}

std::vector<FoldSetup> set_up_folds(const Job& job, std::vector<Split> splits) {
  return set_up_among(job, std::move(splits), index_range(job.plan.study.n_rows()));
}

std::vector<FoldSetup> set_up_inner_folds(const Job& job, const Indices& train, Index fold,
                                          const Indices& sources) {
  if (!needs_inner_folds(job)) {
    return {};
  }
  const Plan& plan = job.plan;
  Indices partition = partition_around(plan.folds, fold, plan.study.n_rows());
  if (plan.relabelings.carries_folds) {
    partition = take(partition, sources);
  }
  return set_up_among(job, inner_splits(train, partition, plan.study, plan.serial, plan.seed),
                      train);
}

}  // namespace foldwise
