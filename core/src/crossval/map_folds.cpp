#include "map_folds.hpp"

#include <algorithm>

#include "foldwise/preprocess/transfer.hpp"
#include "foldwise/runtime/parallel.hpp"

namespace foldwise {
namespace {

/// The user's own folds may draw a row twice, as a bootstrap does.
bool repeats_rows(const FoldSetup& setup) {
  Indices rows = setup.confounds.fit.rows;
  std::ranges::sort(rows);
  return std::ranges::adjacent_find(rows) != rows.end();
}

bool takes_bundles(const Job& job, const Round& round) {
  const ModelTraits traits = job.model.traits();
  return traits.takes_bundles && !job.plan.preprocessing.depends_on_labels() &&
         (traits.n_settings == 1 || needs_inner_folds(job)) && !round.folds.empty() &&
         std::ranges::none_of(round.setups, repeats_rows);
}

void set_up_fold(MapFold& fold, const FoldSetup& setup, Index number, const Job& job,
                 const Indices& sources) {
  fold.outer.setup = &setup;
  fold.inner_setups = set_up_inner_folds(job, setup.split.train, number, sources);
  if (job.plan.mapping == Mapping::generalization) {
    fold.transfer = transfer_rows(job.features, setup.confounds.fit, job.plan.neighborhoods);
  }
}

void design_bundles(Round& round, const Plan& plan, const std::vector<MapSplit*>& all) {
  std::vector<const Split*> splits;
  std::vector<const Matrix*> bases;
  for (MapSplit* split : all) {
    split->number = std::ssize(splits);
    splits.push_back(&split->setup->split);
    bases.push_back(&split->setup->confounds.fit.basis);
  }
  round.design = std::make_unique<BundleDesign>(plan.rows, splits, bases);
  for (const Batch& batch : round.batches) {
    round.columns.push_back(round.design->summed_columns(batch.targets));
  }
}

void take_targets(MapSplit& split, const Plan& plan, const Round& round) {
  for (Index batch = 0; batch < std::ssize(round.batches); ++batch) {
    checkpoint();
    const FoldTargets targets = fold_targets(plan, *split.setup, round.batches[batch].targets);
    SplitTargets& own = split.targets.emplace_back();
    own.outcome = targets.outcome();
    if (round.design) {
      own.held = round.design->held_columns(split.number, round.columns[batch]);
      own.counts = targets.train.n_classes > 0 ? targets.train.class_counts() : Matrix();
    }
    if (split.for_first_batch) {
      return;
    }
  }
}

}  // namespace

Round set_up_round(const Job& job, std::span<const Batch> batches, bool with_whole) {
  Round round;
  round.batches = batches;
  std::vector<Split> splits;
  Indices numbers;
  for (Index fold = 0; fold < std::ssize(job.plan.folds.splits); ++fold) {
    if (Split split = split_under(job.plan, fold, batches[0].sources); can_run(split)) {
      splits.push_back(std::move(split));
      numbers.push_back(fold);
    }
  }
  round.folds.resize(splits.size());
  if (with_whole) {
    splits.push_back(whole_split(job.plan));
    numbers.push_back(0);
    round.whole = std::make_unique<MapFold>();
  }
  round.setups = set_up_folds(job, std::move(splits));
  const auto fold_at = [&](Index k) -> MapFold& {
    return k < std::ssize(round.folds) ? round.folds[k] : *round.whole;
  };
  parallel_for(std::ssize(numbers), [&](Index k) {
    set_up_fold(fold_at(k), round.setups[k], numbers[k], job, batches[0].sources);
  });
  const bool bundled = takes_bundles(job, round);
  // The outer splits come first, so that their test sets become the parts.
  std::vector<MapSplit*> all(numbers.size());
  for (Index k = 0; k < std::ssize(numbers); ++k) {
    all[k] = &fold_at(k).outer;
    all[k]->for_first_batch = k == std::ssize(round.folds);
    fold_at(k).inner.resize(bundled ? fold_at(k).inner_setups.size() : 0);
    for (Index j = 0; j < std::ssize(fold_at(k).inner); ++j) {
      MapSplit* const inner = all.emplace_back(&fold_at(k).inner[j]);
      inner->setup = &fold_at(k).inner_setups[j];
      inner->for_first_batch = all[k]->for_first_batch;
    }
  }
  if (bundled) {
    design_bundles(round, job.plan, all);
  }
  parallel_for(std::ssize(all), [&](Index k) { take_targets(*all[k], job.plan, round); });
  return round;
}

}  // namespace foldwise
