#include <algorithm>
#include <bit>

#include "foldwise/linalg/stacks.hpp"
#include "foldwise/runtime/parallel.hpp"
#include "squad.hpp"

namespace foldwise {
namespace {

/// How many neighbourhoods are scored together: enough to spread the cost of a call, but so few
/// that their outputs stay in the cache and every thread gets some.
Index patch_width(const Job& job, Index capacity) {
  const Plan& plan = job.plan;
  const bool weighs = Squad::yield(job) == Yield::weights;
  if (plan.mapping == Mapping::generalization && !weighs) {
    return 1;
  }
  const Index n_columns = (plan.relabelings.count + 1) * target_width(plan.study);
  const Index width = std::min({kWidestPatch, std::ssize(plan.neighborhoods) / (weighs ? 6 : 24),
                                (Index{1} << 17U) / (plan.n_tests() * n_columns)});
  return std::max(static_cast<Index>(std::bit_floor(static_cast<std::size_t>(width))),
                  weighs ? n_lanes() : capacity);
}

/// Some neighbourhoods in one round. It writes their part of the chunk's result.
class Patch {
 public:
  Patch(const Job& job, const Round& round, Range places, Index width, ChunkResult& result)
      : job_(job),
        round_(round),
        places_(places),
        offset_(places.first - result.chunk.neighborhoods.first),
        width_(width),
        n_tested_(job.plan.n_tested_neighborhoods()),
        result_(result),
        tallies_(round.batches.size() * n_tested_ * job.plan.metrics.size()) {}

  void run() {
    const Index capacity = Squad::capacity(round_);
    if (capacity == width_) {
      run_squad(0,
                [&](Index fold, Index batch, const Matrix& values) { score(fold, batch, values); });
    } else {
      std::vector<Lazy<std::unique_ptr<Matrix>>> gathered(round_.folds.size() * n_batches());
      const auto gathered_for = [&](Index fold, Index batch, const Matrix& like) -> Matrix& {
        return *gathered[fold * n_batches() + batch].get([&] {
          return std::make_unique<Matrix>(
              Matrix::Zero(like.rows(), like.cols() / capacity * width_));
        });
      };
      parallel_for(divide_up(places_.size(), capacity), [&](Index squad) {
        run_squad(squad * capacity, [&](Index fold, Index batch, const Matrix& values) {
          place_columns(gathered_for(fold, batch, values), values, {width_, capacity},
                        squad * capacity, capacity);
        });
      });
      for (Index k = 0; k < std::ssize(gathered); ++k) {
        score(k / n_batches(), k % n_batches(), gathered_for(k / n_batches(), k % n_batches(), {}));
      }
    }
    write_scores();
  }

 private:
  [[nodiscard]] Index n_batches() const { return std::ssize(round_.batches); }
  [[nodiscard]] bool is_observed(Index batch) const {
    return round_.batches[batch].relabelings.first == 0;
  }

  Matrix& tally_of(Index batch, Index tested, Index metric) {
    return tallies_[(batch * n_tested_ + tested) * job_.plan.metrics.size() + metric];
  }

  void run_squad(Index first, const std::function<void(Index, Index, const Matrix&)>& take) {
    const Plan& plan = job_.plan;
    const Index count = std::min(Squad::capacity(round_), places_.size() - first);
    const double share = job_.share * real(count) / real(std::ssize(plan.neighborhoods)) /
                         real(plan.relabelings.count + 1);
    Squad squad(job_, round_, std::span(plan.neighborhoods).subspan(places_.first + first, count));
    Index fold = 0;
    const std::function<void(Index, const Prediction&)> take_batch =
        [&](Index batch, const Prediction& prediction) {
          for (Index lane = 0; is_observed(batch) && !prediction.settings.empty() && lane < count;
               ++lane) {
            result_.settings(fold, offset_ + first + lane) = real(prediction.settings[lane]);
          }
          take(fold, batch, prediction.values);
        };
    for (; fold < std::ssize(round_.folds); ++fold) {
      squad.predict(round_.folds[fold], take_batch);
    }
    advance_progress(
        share * real(round_.batches.back().relabelings.end - round_.batches[0].relabelings.first));
    if (round_.whole) {
      std::ranges::move(squad.fit(), result_.wholes.begin() + offset_ + first);
    }
  }

  void score(Index fold, Index batch, const Matrix& values) {
    const MapFold& own = round_.folds[fold];
    const Index n_test = own.outer.targets[batch].outcome.truth.n_rows();
    const bool weighs = Squad::yield(job_) == Yield::weights;
    const Index size = values.rows() - 1;
    const RowVector intercepts = weighs ? RowVector(values.row(size)) : RowVector();
    constexpr Index kTestedTogether = 32;
    parallel_for(divide_up(n_tested_, kTestedTogether), [&](Index part) {
      const Index first = part * kTestedTogether;
      for (Index tested = first; tested < std::min(first + kTestedTogether, n_tested_); ++tested) {
        if (weighs) {
          add_tallies(fold, batch, tested,
                      shared_product(own.transfer.middleRows(tested * n_test, n_test),
                                     values.topRows(size), intercepts));
        } else {
          add_tallies(fold, batch, tested, values.middleRows(tested * n_test, n_test));
        }
      }
    });
    if (is_observed(batch) && job_.plan.mapping == Mapping::partition) {
      place_columns(result_.folds[fold].outcome.outputs, values,
                    {result_.chunk.neighborhoods.size(), width_}, offset_, places_.size());
    }
  }

  void add_tallies(Index fold, Index batch, Index tested, MatrixView outputs) {
    const Plan& plan = job_.plan;
    const FoldOutcome& outcome = round_.folds[fold].outer.targets[batch].outcome;
    for (Index metric = 0; metric < std::ssize(plan.metrics); ++metric) {
      const Matrix own = tally(plan.metrics[metric], outcome.truth, outputs, outcome.baseline);
      add_to(tally_of(batch, tested, metric), own);
      if (is_observed(batch)) {
        write_cells(result_.fold_scores[metric].row(fold), tested,
                    fold_scores(plan.metrics[metric], own, plan.study.n_classes()));
      }
    }
  }

  /// `values` has the patch's neighbourhoods for each row of `cells` in turn.
  void write_cells(MatrixSpan cells, Index tested, const RowVector& values) const {
    const std::vector<Indices>& all = job_.plan.neighborhoods;
    for (Index k = 0; k < places_.size(); ++k) {
      const bool defined =
          !all[places_.first + k].empty() && (n_tested_ == 1 || !all[tested].empty());
      for (Index row = 0; row < cells.rows(); ++row) {
        cells(row, (offset_ + k) * n_tested_ + tested) = defined ? values(row * width_ + k) : kNaN;
      }
    }
  }

  void write_scores() {
    const Plan& plan = job_.plan;
    for (Index batch = 0; batch < n_batches(); ++batch) {
      const Range& rows = round_.batches[batch].relabelings;
      for (Index metric = 0; metric < std::ssize(plan.metrics); ++metric) {
        for (Index tested = 0; tested < n_tested_; ++tested) {
          const Matrix& sum = tally_of(batch, tested, metric);
          write_cells(result_.scores[metric].middleRows(
                          rows.first - result_.chunk.relabelings.first, rows.size()),
                      tested,
                      sum.size() > 0 ? scores(plan.metrics[metric], sum, plan.study.n_classes())
                                     : RowVector::Constant(rows.size() * width_, kNaN));
        }
      }
    }
  }

  const Job& job_;
  const Round& round_;
  Range places_;
  Index offset_;  ///< of its first neighbourhood in the chunk
  Index width_;
  Index n_tested_;
  ChunkResult& result_;
  std::vector<Matrix> tallies_;
};

std::vector<Round> set_up_rounds(const Job& job, std::span<const Batch> batches) {
  const bool carried = job.plan.relabelings.carries_folds;
  std::vector<Round> rounds(carried ? batches.size() : 1);
  parallel_for(std::ssize(rounds), [&](Index k) {
    const bool with_whole = batches[k].relabelings.first == 0 && job.fits_whole &&
                            job.plan.mapping == Mapping::partition &&
                            job.model.traits().may_have_weights;
    rounds[k] = set_up_round(job, carried ? batches.subspan(k, 1) : batches, with_whole);
  });
  return rounds;
}

/// The result of the chunk, with room for all that the patches write.
ChunkResult blank_result(const Plan& plan, const Chunk& chunk, const Round& first_round) {
  const Index n_places = chunk.neighborhoods.size();
  const Index n_cells = n_places * plan.n_tested_neighborhoods();
  const Index n_folds = std::ssize(first_round.folds);
  ChunkResult result;
  result.chunk = chunk;
  for (Index metric = 0; metric < std::ssize(plan.metrics); ++metric) {
    result.scores.push_back(allocate(chunk.relabelings.size(), n_cells));
  }
  if (chunk.relabelings.first == 0) {
    result.fold_scores.assign(plan.metrics.size(), Matrix(n_folds, n_cells));
    result.settings = Matrix::Zero(n_folds, n_places);
    result.wholes.resize(first_round.whole ? n_places : 0);
    for (const MapFold& fold : first_round.folds) {
      FoldOutcome outcome = fold.outer.targets[0].outcome;
      outcome.outputs.resize(outcome.truth.n_rows(), plan.mapping == Mapping::partition
                                                         ? outcome.truth.n_outputs() * n_places
                                                         : 0);
      result.folds.push_back({fold.outer.setup->split, std::move(outcome),
                              fold.outer.setup->confounds.uses_splines()});
    }
  }
  return result;
}

}  // namespace

Index widest_patch(const Job& job) {
  return patch_width(job, job.model.traits().takes_bundles ? n_lanes() : 1);
}

ChunkResult run_map_chunk(const Job& job, const Chunk& chunk) {
  const std::vector<Batch> batches = draw_batches(job, chunk.relabelings);
  const std::vector<Round> rounds = set_up_rounds(job, batches);
  ChunkResult result = blank_result(job.plan, chunk, rounds[0]);
  const Index width = patch_width(job, Squad::capacity(rounds[0]));
  parallel_for(divide_up(chunk.neighborhoods.size(), width), [&](Index patch) {
    const Index first = chunk.neighborhoods.first + patch * width;
    const Range places{first, std::min(first + width, chunk.neighborhoods.end)};
    parallel_for(std::ssize(rounds),
                 [&](Index round) { Patch(job, rounds[round], places, width, result).run(); });
  });
  return result;
}

}  // namespace foldwise
