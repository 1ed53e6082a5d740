#include "foldwise/crossval/driver.hpp"

#include <algorithm>

#include "batches.hpp"
#include "foldwise/linalg/stacks.hpp"
#include "foldwise/runtime/error.hpp"

namespace foldwise {
namespace {

/// How many relabellings fit in memory at once.
Index fitting_relabelings(const Plan& plan) {
  const Study& study = plan.study;
  const Index n_folds = std::ssize(plan.folds.splits);
  const Index tally_values = std::ssize(plan.metrics) * (3 + 8 * target_width(study));
  if (plan.mapping == Mapping::none) {
    return kChunkValues / (study.targets.size() + study.n_rows() + n_folds * tally_values);
  }
  // A map holds the targets, and any carried folds, of all its outer and inner splits at once.
  constexpr Index kSplitsToAFold = 6;
  const Index n_split_rows = kSplitsToAFold * n_folds * study.n_rows();
  Index own_values =
      n_split_rows * target_width(study) / 2 + 8 * plan.n_tested_neighborhoods() * tally_values;
  if (plan.relabelings.carries_folds) {
    own_values += n_split_rows * (4 + 10 * study.confounds.size());
    if (plan.mapping == Mapping::generalization) {
      for (const Indices& columns : plan.neighborhoods) {
        own_values += plan.n_tests() * std::ssize(columns);
      }
    }
  }
  return std::min(kChunkValues / own_values,
                  kMapValues / (plan.n_cells() * std::ssize(plan.metrics)));
}

/// Writes a part's columns into those of the whole, each of whose groups has `n_places` of them.
void join_columns(Matrix& whole, const Matrix& part, Range places, Index n_places) {
  if (part.cols() > 0) {
    whole.resize(part.rows(), part.cols() / places.size() * n_places);
    place_columns(whole, part, {n_places, places.size()}, places.first, places.size());
  }
}

void join_observed(ChunkResult& merged, ChunkResult& part, const Plan& plan) {
  const Range places = part.chunk.neighborhoods;
  const Index n_places = std::ssize(plan.neighborhoods);
  const Index n_tested = plan.n_tested_neighborhoods();
  merged.folds.resize(part.folds.size());
  for (Index fold = 0; fold < std::ssize(part.folds); ++fold) {
    Matrix outputs = std::move(merged.folds[fold].outcome.outputs);
    join_columns(outputs, part.folds[fold].outcome.outputs, places, n_places);
    merged.folds[fold] = std::move(part.folds[fold]);
    merged.folds[fold].outcome.outputs = std::move(outputs);
  }
  merged.fold_scores.resize(part.fold_scores.size());
  for (Index metric = 0; metric < std::ssize(part.fold_scores); ++metric) {
    join_columns(merged.fold_scores[metric], part.fold_scores[metric],
                 {places.first * n_tested, places.end * n_tested}, plan.n_cells());
  }
  join_columns(merged.settings, part.settings, places, n_places);
  if (!part.wholes.empty()) {
    merged.wholes.resize(n_places);
    std::ranges::move(part.wholes, merged.wholes.begin() + places.first);
  }
}

}  // namespace

std::vector<Chunk> cut_into_chunks(const Plan& plan, Index most_relabelings,
                                   Index most_neighborhoods) {
  const Index n_relabelings = plan.relabelings.count + 1;
  const Index n_places = std::ssize(plan.neighborhoods);
  const Index batch = batch_length(plan);
  const Index length =
      std::max<Index>(std::min(fitting_relabelings(plan), most_relabelings) / batch, 1) * batch;
  const Index width = std::max<Index>(most_neighborhoods / kWidestPatch, 1) * kWidestPatch;
  std::vector<Chunk> chunks;
  for (Index first = 0; first < n_relabelings; first = chunks.back().relabelings.end) {
    const Range relabelings{first, std::min(std::max<Index>(first, 1) + length, n_relabelings)};
    for (Index place = 0; place < n_places; place += width) {
      chunks.push_back({{place, std::min(place + width, n_places)}, relabelings});
    }
  }
  return chunks;
}

ChunkResult run_chunk(const Job& job, const Chunk& chunk) {
  return job.plan.mapping == Mapping::none ? run_single_chunk(job, chunk)
                                           : run_map_chunk(job, chunk);
}

ChunkResult merge(const Plan& plan, Range relabelings, std::vector<ChunkResult> results) {
  const Index n_places = std::ssize(plan.neighborhoods);
  const Index n_tested = plan.n_tested_neighborhoods();
  ChunkResult merged;
  merged.chunk = {{0, n_places}, relabelings};
  merged.scores.assign(plan.metrics.size(), Matrix(relabelings.size(), plan.n_cells()));
  std::vector<bool> covered(relabelings.size() * n_places);
  for (ChunkResult& result : results) {
    const auto [places, rows] = result.chunk;
    if (places.end > n_places || rows.first < relabelings.first || rows.end > relabelings.end ||
        result.scores.size() != merged.scores.size() ||
        result.scores[0].cols() != places.size() * n_tested) {
      throw InputError("A chunk belongs to another plan.");
    }
    for (Index row = rows.first - relabelings.first; row < rows.end - relabelings.first; ++row) {
      std::fill_n(covered.begin() + row * n_places + places.first, places.size(), true);
    }
    for (Index metric = 0; metric < std::ssize(merged.scores); ++metric) {
      merged.scores[metric].block(rows.first - relabelings.first, places.first * n_tested,
                                  rows.size(), places.size() * n_tested) = result.scores[metric];
    }
    if (rows.first == 0) {
      join_observed(merged, result, plan);
    }
  }
  if (std::find(covered.begin(), covered.end(), false) != covered.end()) {
    throw InputError("Some chunks of the plan are missing.");
  }
  return merged;
}

ChunkResult run_all_chunks(const Job& job) {
  std::vector<ChunkResult> results;
  for (const Chunk& chunk : cut_into_chunks(job.plan)) {
    results.push_back(run_chunk(job, chunk));
  }
  return merge(job.plan, {0, job.plan.relabelings.count + 1}, std::move(results));
}

}  // namespace foldwise
