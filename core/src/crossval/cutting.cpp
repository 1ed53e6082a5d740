#include <algorithm>

#include "batches.hpp"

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

/// Cuts about evenly, at `origin` plus multiples of `grain`.
std::vector<Range> cut_range(Range range, Index origin, Index grain, Index count) {
  const Index n_grains = std::max<Index>(divide_up(range.end - origin, grain), 1);
  count = std::clamp<Index>(count, 1, n_grains);
  std::vector<Range> parts;
  for (Index k = 1; k <= count; ++k) {
    parts.push_back({parts.empty() ? range.first : parts.back().end,
                     std::min(origin + n_grains * k / count * grain, range.end)});
  }
  return parts;
}

/// Rough counts of one neighbourhood's operations, in all folds.
struct Effort {
  double n_rows;       ///< of all splits together
  double preparation;  ///< that needs no labels
  double relabeling;
};

Effort effort_of(const Job& job) {
  constexpr double kSplitsToAFold = 6;
  constexpr double kSteps = 50;  // of a solver or a search
  constexpr double kForeignCall = 2e7;
  const Plan& plan = job.plan;
  const ModelTraits model = job.model.traits();
  double n_features = 0;
  for (const Indices& columns : plan.neighborhoods) {
    n_features += real(std::ssize(columns)) / real(std::ssize(plan.neighborhoods));
  }
  const double n_splits =
      real(std::ssize(plan.folds.splits)) * (needs_inner_folds(job) ? kSplitsToAFold : 1);
  const double n_rows = n_splits * real(plan.study.n_rows());
  const double side = std::min(real(plan.study.n_rows()), n_features);
  const double width = real(target_width(plan.study));
  const double preparation = n_rows * n_features * side / 4;
  double fit =
      n_rows * side * width * real(model.n_settings) * (model.takes_bundles ? 0.4 : kSteps);
  fit *= model.searches ? kSteps : 1;
  fit += model.thread_safe ? 0 : n_splits * kForeignCall;
  if (plan.relabelings.carries_folds || plan.preprocessing.depends_on_labels()) {
    fit += preparation;
  }
  const double tests = real(plan.n_tests() * plan.n_tested_neighborhoods()) * n_features * width;
  return {n_rows, preparation, fit + (plan.mapping == Mapping::generalization ? tests / 2 : 0)};
}

}  // namespace

std::vector<Chunk> cut_into_chunks(const Plan& plan) {
  constexpr Index kMostRelabelings = 1 << 14;
  const Index n_relabelings = plan.relabelings.count + 1;
  const Index batch = batch_length(plan);
  const Index length =
      std::max<Index>(std::min(fitting_relabelings(plan), kMostRelabelings) / batch, 1) * batch;
  std::vector<Chunk> chunks;
  for (Index first = 0; first < n_relabelings; first = chunks.back().relabelings.end) {
    chunks.push_back({{0, std::ssize(plan.neighborhoods)},
                      {first, std::min(std::max<Index>(first, 1) + length, n_relabelings)}});
  }
  return chunks;
}

std::vector<Chunk> cut_further(const Job& job, const Chunk& chunk, Index count) {
  const std::vector<Range> stripes =
      cut_range(chunk.neighborhoods, chunk.neighborhoods.first, widest_patch(job), count);
  std::vector<Chunk> chunks;
  for (const Range& rows : cut_range(chunk.relabelings, std::max<Index>(chunk.relabelings.first, 1),
                                     batch_length(job), divide_up(count, std::ssize(stripes)))) {
    for (const Range& stripe : stripes) {
      chunks.push_back({stripe, rows});
    }
  }
  return chunks;
}

Index suitable_chunks(const Job& job) {
  constexpr double kMostChunks = 4096;
  const Plan& plan = job.plan;
  const auto [n_rows, preparation, relabeling] = effort_of(job);
  const Index n_places = std::ssize(plan.neighborhoods);
  const double n_relabelings = real(plan.relabelings.count + 1);
  const double total = real(n_places) * (preparation + n_relabelings * relabeling);
  // Chunks side by side repeat the drawing of the labels and the choice of splines. Chunks one
  // after the other repeat the preparation.
  const double shared =
      20 * n_rows * n_relabelings +
      (plan.study.confounds.empty() ? 0 : 5 * n_rows * real(std::ssize(plan.columns)));
  const double n_stripes =
      std::clamp(total / shared / kLeastGain, 1.0, real(divide_up(n_places, widest_patch(job))));
  const double n_bands = std::max(n_relabelings * relabeling / preparation / kLeastGain, 1.0);
  return static_cast<Index>(
      std::clamp(std::min(total / kChunkOperations, n_stripes * n_bands), 1.0, kMostChunks));
}

}  // namespace foldwise
