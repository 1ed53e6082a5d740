#include "map_folds.hpp"

#include "foldwise/preprocess/transfer.hpp"
#include "foldwise/runtime/parallel.hpp"

namespace foldwise {
namespace {

void fill_split(MapSplit& split, const FoldSetup& setup, const Job& job, const Round& round,
                Index n_batches) {
  split.setup = &setup;
  if (takes_bundles(job)) {
    split.bundled.emplace(setup.split.train, setup.split.test, job.plan.study.n_rows(),
                          setup.confounds.fit.basis);
  }
  for (Index batch = 0; batch < n_batches; ++batch) {
    checkpoint();
    const FoldTargets targets = fold_targets(job.plan, setup, round.batches[batch].targets);
    SplitTargets& own = split.targets.emplace_back();
    own.outcome = targets.outcome();
    if (split.bundled) {
      own.held = held_columns(*split.bundled, round.columns[batch]);
      own.counts = targets.train.n_classes > 0 ? targets.train.class_counts() : Matrix();
    }
  }
}

void fill_fold(MapFold& fold, const FoldSetup& setup, Index number, const Job& job,
               const Round& round) {
  const bool whole = setup.split.test.empty();
  const Index n_batches = whole ? 1 : std::ssize(round.batches);
  fill_split(fold.outer, setup, job, round, n_batches);
  fold.inner_setups = set_up_inner_folds(job, setup.split.train, number, round.batches[0].sources);
  fold.inner.resize(takes_bundles(job) ? fold.inner_setups.size() : 0);
  for (Index k = 0; k < std::ssize(fold.inner); ++k) {
    fill_split(fold.inner[k], fold.inner_setups[k], job, round, n_batches);
  }
  if (job.plan.mapping == Mapping::generalization) {
    fold.transfer = transfer_rows(job.features, setup.confounds.fit, job.plan.neighborhoods);
  }
}

}  // namespace

bool takes_bundles(const Job& job) {
  const ModelTraits traits = job.model.traits();
  return traits.takes_bundles && !job.plan.preprocessing.depends_on_labels() &&
         (traits.n_settings == 1 || needs_inner_folds(job));
}

Round set_up_round(const Job& job, std::span<const Batch> batches, bool with_whole) {
  Round round;
  round.batches = batches;
  for (Index batch = 0; takes_bundles(job) && batch < std::ssize(batches); ++batch) {
    round.columns.push_back(summed_columns(batches[batch].targets));
  }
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
    round.whole.emplace();
  }
  round.setups = set_up_folds(job, std::move(splits));
  parallel_for(std::ssize(numbers), [&](Index k) {
    fill_fold(k < std::ssize(round.folds) ? round.folds[k] : *round.whole, round.setups[k],
              numbers[k], job, round);
  });
  return round;
}

}  // namespace foldwise
