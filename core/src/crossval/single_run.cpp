#include <algorithm>
#include <map>

#include "batches.hpp"
#include "foldwise/crossval/tuning.hpp"
#include "foldwise/runtime/parallel.hpp"
#include "foldwise/runtime/random.hpp"

namespace foldwise {
namespace {

/// How many splits are set up together. Each may hold a Gram matrix.
Index wave_length(const Plan& plan) {
  const Index n = plan.study.n_rows();
  return std::clamp<Index>(kChunkValues / (n * std::min(n, std::ssize(plan.columns))), 1, 16);
}

/// One fold of one batch.
struct Trial {
  Index batch;
  Index fold;
};

std::uint64_t fingerprint(const Split& split) {
  std::uint64_t hash = Random::mix(split.train.size() + 1);
  for (const Indices* rows : {&split.train, &split.test}) {
    for (const Index row : *rows) {
      hash = Random::mix(hash + row + 1);
    }
  }
  return hash;
}

/// Gathers the trials that have the same split, and so share all that needs no labels. Carried
/// folds differ between relabellings, but a few groups can be split in only so many ways.
std::vector<std::vector<Trial>> group_by_split(const Job& job, const std::vector<Batch>& batches) {
  const Index n_folds = std::ssize(job.plan.folds.splits);
  const bool carried = job.plan.relabelings.carries_folds;
  const bool may_coincide = carried && !needs_inner_folds(job);
  std::map<std::uint64_t, Index> known;
  std::vector<std::vector<Trial>> groups;
  for (Index batch = 0; batch < std::ssize(batches); ++batch) {
    checkpoint();
    for (Index fold = 0; fold < n_folds; ++fold) {
      const std::uint64_t key =
          may_coincide ? fingerprint(split_under(job.plan, fold, batches[batch].sources))
                       : fold + (carried ? batch * n_folds : 0);
      const auto [entry, is_new] = known.try_emplace(key, std::ssize(groups));
      if (is_new) {
        groups.emplace_back();
      }
      groups[entry->second].push_back({batch, fold});
    }
  }
  return groups;
}

/// With one neighbourhood, threads share out the folds and batches.
class SingleRun {
 public:
  SingleRun(const Job& job, const Chunk& chunk)
      : job_(job),
        n_folds_(std::ssize(job.plan.folds.splits)),
        batches_(draw_batches(job, chunk.relabelings)),
        tallies_(batches_.size() * n_folds_) {
    result_.chunk = chunk;
    if (chunk.relabelings.first == 0) {
      result_.folds.resize(n_folds_);
      result_.fold_scores.assign(job.plan.metrics.size(), Matrix(n_folds_, 1));
      result_.settings.resize(n_folds_, 1);
    }
  }

  ChunkResult run() {
    std::vector<std::vector<Trial>> groups = group_by_split(job_, batches_);
    if (!result_.folds.empty() && job_.fits_whole && job_.model.traits().may_have_weights) {
      groups.emplace_back();  // The fit to all rows shares the folds' passes over the features.
    }
    const Index length = wave_length(job_.plan);
    parallel_for(divide_up(std::ssize(groups), length), [&](Index wave) {
      run_wave(std::span(groups).subspan(wave * length,
                                         std::min(length, std::ssize(groups) - wave * length)));
    });
    for (Index metric = 0; metric < std::ssize(job_.plan.metrics); ++metric) {
      result_.scores.push_back(final_scores(metric));
    }
    return std::move(result_);
  }

 private:
  std::vector<Matrix>& tallies_of(Trial trial) {
    return tallies_[trial.batch * n_folds_ + trial.fold];
  }

  void run_wave(std::span<const std::vector<Trial>> groups) {
    std::vector<Split> splits;
    std::vector<const std::vector<Trial>*> runnable;
    for (const std::vector<Trial>& trials : groups) {
      Split split = trials.empty()
                        ? whole_split(job_.plan)
                        : split_under(job_.plan, trials[0].fold, batches_[trials[0].batch].sources);
      if (trials.empty() || can_run(split)) {
        splits.push_back(std::move(split));
        runnable.push_back(&trials);
      }
    }
    const std::vector<FoldSetup> setups = set_up_folds(job_, std::move(splits));
    parallel_for(std::ssize(setups), [&](Index task) {
      const Index k = std::ssize(setups) - 1 - task;  // The fit to all rows takes longest.
      if (runnable[k]->empty()) {
        result_.wholes.push_back(fit_whole(job_, setups[k]).model);
      } else {
        run_split(setups[k], *runnable[k]);
      }
    });
  }

  void run_split(const FoldSetup& setup, const std::vector<Trial>& trials) {
    const std::vector<FoldSetup> inner = set_up_inner_folds(job_, setup.split.train, trials[0].fold,
                                                            batches_[trials[0].batch].sources);
    const TunedPipeline pipeline(job_, setup, inner, job_.plan.neighborhoods[0]);
    parallel_for(std::ssize(trials), [&](Index k) { run_trial(pipeline, setup, trials[k]); });
  }

  void run_trial(const TunedPipeline& pipeline, const FoldSetup& setup, Trial trial) {
    const Plan& plan = job_.plan;
    const Batch& batch = batches_[trial.batch];
    const FoldTargets targets = fold_targets(plan, setup, batch.targets);
    Prediction prediction = pipeline.predict(batch.targets, targets, Yield::outputs);
    FoldOutcome outcome = targets.outcome();
    outcome.outputs = std::move(prediction.values);
    std::vector<Matrix>& tallies = tallies_of(trial);
    for (const Metric metric : plan.metrics) {
      tallies.push_back(tally(metric, outcome));
    }
    if (batch.relabelings.first == 0) {
      result_.folds[trial.fold] = {setup.split, std::move(outcome), setup.confounds.uses_splines()};
      result_.settings(trial.fold, 0) = real(prediction.settings[0]);
      for (Index k = 0; k < std::ssize(tallies); ++k) {
        result_.fold_scores[k].row(trial.fold) =
            fold_scores(plan.metrics[k], tallies[k], plan.study.n_classes());
      }
    }
    advance_progress(job_.share * real(batch.relabelings.size()) /
                     real(plan.relabelings.count + 1) / real(n_folds_));
  }

  /// Folds are added in their order, whichever thread finished first.
  Matrix final_scores(Index metric) {
    const Range& relabelings = result_.chunk.relabelings;
    Matrix all = Matrix::Constant(relabelings.size(), 1, kNaN);
    for (Index batch = 0; batch < std::ssize(batches_); ++batch) {
      Matrix sum;
      for (Index fold = 0; fold < n_folds_; ++fold) {
        if (const auto& own = tallies_of({batch, fold}); !own.empty()) {
          add_to(sum, own[metric]);
        }
      }
      if (sum.size() > 0) {
        all.middleRows(batches_[batch].relabelings.first - relabelings.first, sum.cols()) =
            scores(job_.plan.metrics[metric], sum, job_.plan.study.n_classes()).transpose();
      }
    }
    return all;
  }

  const Job& job_;
  Index n_folds_;
  std::vector<Batch> batches_;
  std::vector<std::vector<Matrix>> tallies_;
  ChunkResult result_;
};

}  // namespace

ChunkResult run_single_chunk(const Job& job, const Chunk& chunk) {
  return SingleRun(job, chunk).run();
}

}  // namespace foldwise
