#include "foldwise/crossval/driver.hpp"

#include <algorithm>

#include "batches.hpp"
#include "foldwise/linalg/stacks.hpp"
#include "foldwise/runtime/error.hpp"
#include "foldwise/runtime/parallel.hpp"

namespace foldwise {
namespace {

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

/// The results of the chunks: from the courier where it has them, and else run side by side.
std::vector<ChunkResult> collect(const Job& job, const std::vector<Chunk>& chunks,
                                 Courier& courier) {
  const Plan& plan = job.plan;
  std::vector<ChunkResult> results(chunks.size());
  Indices missing;
  for (Index k = 0; k < std::ssize(chunks); ++k) {
    const Chunk& chunk = chunks[k];
    if (is_delivered(courier, chunk.ticket(), [&](std::string_view bytes) {
          results[k] = deserialize_result(bytes, job, chunk);
        })) {
      advance_progress(job.share * real(chunk.neighborhoods.size() * chunk.relabelings.size()) /
                       real(std::ssize(plan.neighborhoods)) / real(plan.relabelings.count + 1));
    } else {
      missing.push_back(k);
    }
    checkpoint();
  }
  parallel_for(std::ssize(missing), [&](Index task) {
    const Index k = missing[task];
    results[k] = run_chunk(job, chunks[k]);
    courier.keep(chunks[k].ticket(), serialize(results[k]));
  });
  return results;
}

}  // namespace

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

void run_in_order(const Job& job, Courier* courier, const std::function<void(ChunkResult)>& take) {
  const std::vector<Chunk> wholes = cut_into_chunks(job.plan);
  const Index suitable = courier == nullptr ? 1 : suitable_chunks(job);
  if (courier == nullptr || (suitable == 1 && !courier->takes_short_runs())) {
    for (const Chunk& chunk : wholes) {
      take(run_chunk(job, chunk));
    }
    return;
  }
  const Index count = courier->open(serialize(job.plan), suitable);
  std::vector<std::vector<Chunk>> parts;
  std::vector<Ticket> tickets;
  for (const Chunk& whole : wholes) {
    parts.push_back(cut_further(
        job, whole, divide_up(count * whole.relabelings.size(), job.plan.relabelings.count + 1)));
    std::ranges::transform(parts.back(), std::back_inserter(tickets), &Chunk::ticket);
  }
  courier->expect(tickets);
  for (Index k = 0; k < std::ssize(wholes); ++k) {
    take(merge(job.plan, wholes[k].relabelings, collect(job, parts[k], *courier)));
  }
}

ChunkResult run_all_chunks(const Job& job, Courier* courier) {
  std::vector<ChunkResult> results;
  run_in_order(job, courier, [&](ChunkResult result) { results.push_back(std::move(result)); });
  return merge(job.plan, {0, job.plan.relabelings.count + 1}, std::move(results));
}

}  // namespace foldwise
