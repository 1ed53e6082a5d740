#include "batches.hpp"

#include <algorithm>

#include "foldwise/runtime/parallel.hpp"

namespace foldwise {

Index target_width(const Study& study) { return std::max(study.n_classes(), study.targets.cols()); }

Index batch_length(const Plan& plan) {
  constexpr Index kBatchValues = Index{1} << 23U;
  if (plan.relabelings.carries_folds) {
    return 1;
  }
  const Index width = target_width(plan.study);
  const Index fitting = kBatchValues / (plan.study.n_rows() * width);
  if (plan.mapping == Mapping::none) {
    return std::clamp<Index>(fitting, 1, 128);
  }
  // The stacks of a bundle must stay in the cache.
  const Index cached = width <= 2 ? 45 : std::max<Index>(45 / width, 3);
  return std::clamp<Index>(std::min(fitting / 8, kMapValues / plan.n_cells()), 1, cached);
}

Index batch_length(const Job& job) {
  const ModelTraits model = job.model.traits();
  return model.searches || !model.thread_safe ? 1 : batch_length(job.plan);
}

std::vector<Batch> draw_batches(const Job& job, const Range& range) {
  const Plan& plan = job.plan;
  const Index length = batch_length(job);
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

}  // namespace foldwise
