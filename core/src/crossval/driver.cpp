#include "foldwise/crossval/driver.hpp"

#include <algorithm>
#include <map>

#include "foldwise/crossval/tuning.hpp"
#include "foldwise/runtime/error.hpp"
#include "foldwise/runtime/parallel.hpp"
#include "foldwise/runtime/random.hpp"

namespace foldwise {
namespace {

/// How many numbers the targets of a batch, and the targets and tallies of a chunk, may take.
constexpr Index kBatchValues = Index{1} << 23U;
constexpr Index kChunkValues = Index{1} << 24U;

Index width_of(const Study& study) { return std::max(study.n_classes(), study.targets.cols()); }

/// The observed labels are a batch of their own, and the others start at multiples of this plus 1.
/// So a relabelling always has the same companions in a matrix product, and the same rounding.
Index batch_length(const Plan& plan) {
  if (plan.relabelings.carries_folds) {
    return 1;
  }
  return std::clamp<Index>(kBatchValues / (plan.study.n_rows() * width_of(plan.study)), 1, 128);
}

/// How many splits are set up together. Each may hold a Gram matrix.
Index wave_length(const Plan& plan) {
  const Index n = plan.study.n_rows();
  return std::clamp<Index>(kChunkValues / (n * std::min(n, std::ssize(plan.columns))), 1, 16);
}

struct Batch {
  Range relabelings;
  Targets targets;
  Indices sources;  ///< of its first relabelling
};

std::vector<Batch> draw_batches(const Plan& plan, const Range& range) {
  const Index length = batch_length(plan);
  std::vector<Batch> batches;
  for (Index first = range.first; first < range.end; first = batches.back().relabelings.end) {
    const Index end = first == 0 ? 1 : first + length - (first - 1) % length;
    batches.push_back(
        {.relabelings = {first, std::min(end, range.end)}, .targets = {}, .sources = {}});
  }
  parallel_for(std::ssize(batches), [&](Index k) {
    Batch& batch = batches[k];
    std::vector<Indices> sources;
    for (Index b = batch.relabelings.first; b < batch.relabelings.end; ++b) {
      checkpoint();
      sources.push_back(plan.relabelings.sources(b, plan.study.n_rows()));
    }
    batch.targets = relabeled_targets(plan.study, sources);
    batch.sources = std::move(sources[0]);
  });
  return batches;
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

class ChunkRun {
 public:
  ChunkRun(const Job& job, const Chunk& chunk)
      : job_(job),
        chunk_(chunk),
        n_folds_(std::ssize(job.plan.folds.splits)),
        batches_(draw_batches(job.plan, chunk.relabelings)),
        tallies_(chunk.neighborhoods.size() * batches_.size() * n_folds_),
        reports_(chunk.neighborhoods.first == 0 && chunk.relabelings.first == 0 ? n_folds_ : 0) {}

  ChunkResult run() {
    std::vector<std::vector<Trial>> groups = group_by_split(job_, batches_);
    if (!reports_.empty() && job_.model.traits().may_have_weights) {
      groups.emplace_back();  // The fit to all rows shares the folds' passes over the features.
    }
    const Index length = wave_length(job_.plan);
    parallel_for(divide_up(std::ssize(groups), length), [&](Index wave) {
      run_wave(std::span(groups).subspan(wave * length,
                                         std::min(length, std::ssize(groups) - wave * length)));
    });
    ChunkResult result{
        .chunk = chunk_, .scores = {}, .folds = std::move(reports_), .whole = std::move(whole_)};
    for (Index metric = 0; metric < std::ssize(job_.plan.metrics); ++metric) {
      result.scores.push_back(final_scores(metric));
    }
    return result;
  }

 private:
  std::vector<Matrix>& tallies_of(Index place, Trial trial) {
    return tallies_[(place * batches_.size() + trial.batch) * n_folds_ + trial.fold];
  }

  void run_wave(std::span<const std::vector<Trial>> groups) {
    std::vector<Split> splits;
    std::vector<const std::vector<Trial>*> runnable;
    for (const std::vector<Trial>& trials : groups) {
      Split split = trials.empty()
                        ? whole_split(job_.plan)
                        : split_under(job_.plan, trials[0].fold, batches_[trials[0].batch].sources);
      // In cross-decoding, a carried fold can be left with nothing.
      if (trials.empty() || (!split.test.empty() && !split.train.empty())) {
        splits.push_back(std::move(split));
        runnable.push_back(&trials);
      }
    }
    const std::vector<FoldSetup> setups = set_up_folds(job_, std::move(splits));
    parallel_for(std::ssize(setups), [&](Index task) {
      const Index k = std::ssize(setups) - 1 - task;  // The fit to all rows takes longest.
      if (runnable[k]->empty()) {
        whole_ = fit_whole(job_, setups[k]).model;
      } else {
        run_split(setups[k], *runnable[k]);
      }
    });
  }

  void run_split(const FoldSetup& setup, const std::vector<Trial>& trials) {
    const std::vector<FoldSetup> inner = set_up_inner_folds(job_, setup.split.train, trials[0].fold,
                                                            batches_[trials[0].batch].sources);
    parallel_for(chunk_.neighborhoods.size(), [&](Index place) {
      const TunedPipeline pipeline(job_, setup, inner,
                                   job_.plan.neighborhoods[chunk_.neighborhoods.first + place]);
      parallel_for(std::ssize(trials),
                   [&](Index k) { run_trial(pipeline, setup, place, trials[k]); });
    });
  }

  void run_trial(const TunedPipeline& pipeline, const FoldSetup& setup, Index place, Trial trial) {
    const Plan& plan = job_.plan;
    const Batch& batch = batches_[trial.batch];
    auto [outcome, settings] = pipeline.predict(batch.targets);
    for (const Metric metric : plan.metrics) {
      tallies_of(place, trial).push_back(tally(metric, outcome));
    }
    if (!reports_.empty() && place == 0 && trial.batch == 0) {
      reports_[trial.fold] = {setup.split, std::move(outcome), settings[0],
                              setup.confounds.uses_splines()};
    }
    advance_progress(real(batch.relabelings.size()) / real(plan.relabelings.count + 1) /
                     real(n_folds_ * std::ssize(plan.neighborhoods)));
  }

  /// Folds are added in their order, whichever thread finished first.
  Matrix final_scores(Index metric) {
    Matrix all = Matrix::Constant(chunk_.relabelings.size(), chunk_.neighborhoods.size(), kNaN);
    for (Index place = 0; place < all.cols(); ++place) {
      for (Index batch = 0; batch < std::ssize(batches_); ++batch) {
        Matrix sum;
        for (Index fold = 0; fold < n_folds_; ++fold) {
          if (const auto& own = tallies_of(place, {batch, fold}); !own.empty()) {
            add_to(sum, own[metric]);
          }
        }
        if (sum.size() > 0) {
          all.col(place).segment(batches_[batch].relabelings.first - chunk_.relabelings.first,
                                 sum.cols()) =
              scores(job_.plan.metrics[metric], sum, job_.plan.study.n_classes()).transpose();
        }
      }
    }
    return all;
  }

  const Job& job_;
  Chunk chunk_;
  Index n_folds_;
  std::vector<Batch> batches_;
  std::vector<std::vector<Matrix>> tallies_;
  std::vector<FoldReport> reports_;
  FittedModel whole_;
};

}  // namespace

std::vector<Chunk> cut_into_chunks(const Plan& plan, Index most_relabelings) {
  const Index n_relabelings = plan.relabelings.count + 1;
  const Index tally_values =
      std::ssize(plan.folds.splits) * std::ssize(plan.metrics) * (3 + 8 * width_of(plan.study));
  const Index fitting =
      kChunkValues / (plan.study.targets.size() + plan.study.n_rows() + tally_values);
  const Index batch = batch_length(plan);
  const Index length = std::max<Index>(std::min(fitting, most_relabelings) / batch, 1) * batch;
  const Index width =
      std::max<Index>(kChunkValues / (tally_values * std::min(length, n_relabelings)), 1);
  std::vector<Chunk> chunks;
  for (Index place = 0; place < std::ssize(plan.neighborhoods); place += width) {
    const Range places{place, std::min(place + width, std::ssize(plan.neighborhoods))};
    for (Index first = 0; first < n_relabelings; first = chunks.back().relabelings.end) {
      chunks.push_back(
          {places, {first, std::min(std::max<Index>(first, 1) + length, n_relabelings)}});
    }
  }
  return chunks;
}

ChunkResult run_chunk(const Job& job, const Chunk& chunk) { return ChunkRun(job, chunk).run(); }

ChunkResult merge(const Plan& plan, std::vector<ChunkResult> results) {
  const Index n_places = std::ssize(plan.neighborhoods);
  const Index n_relabelings = plan.relabelings.count + 1;
  ChunkResult merged{.chunk = {{0, n_places}, {0, n_relabelings}},
                     .scores = {plan.metrics.size(), Matrix(n_relabelings, n_places)},
                     .folds = {},
                     .whole = {}};
  Matrix covered = Matrix::Zero(n_relabelings, n_places);
  for (ChunkResult& result : results) {
    const auto [places, relabelings] = result.chunk;
    if (places.end > n_places || relabelings.end > n_relabelings ||
        result.scores.size() != merged.scores.size()) {
      throw InputError("A chunk belongs to another plan.");
    }
    const auto part_of = [&, &places = places, &relabelings = relabelings](Matrix& matrix) {
      return matrix.block(relabelings.first, places.first, relabelings.size(), places.size());
    };
    part_of(covered).setOnes();
    for (Index metric = 0; metric < std::ssize(merged.scores); ++metric) {
      part_of(merged.scores[metric]) = result.scores[metric];
    }
    if (!result.folds.empty()) {
      merged.folds = std::move(result.folds);
      merged.whole = std::move(result.whole);
    }
  }
  if (covered.minCoeff() == 0) {
    throw InputError("Some chunks of the plan are missing.");
  }
  return merged;
}

}  // namespace foldwise
