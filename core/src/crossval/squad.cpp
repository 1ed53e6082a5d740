#include "squad.hpp"

#include <algorithm>

#include "foldwise/linalg/stacks.hpp"
#include "foldwise/runtime/parallel.hpp"

namespace foldwise {
namespace {

/// The values up to which a neighbourhood is copied, so that its folds find them in the cache.
constexpr Index kMostCopied = Index{1} << 21U;

/// Above this, stacks outgrow the cache and the BLAS is faster on one matrix at a time.
constexpr Index kLargestBundled = 320;

bool suit_a_bundle(std::span<const Indices> neighborhoods, Index n_rows) {
  const auto size = std::ssize(*std::ranges::max_element(neighborhoods, {}, &Indices::size));
  return size > 0 && size <= std::min({kLargestBundled, 2 * n_rows, kMostCopied / n_rows});
}

}  // namespace

Squad::Member::Member(const Job& shared, const Indices& neighborhood)
    : copy(shared.features.view().n_rows * std::ssize(neighborhood) <= kMostCopied
               ? std::optional(shared.features.copy(shared.plan.rows, neighborhood, storage))
               : std::nullopt),
      columns(copy ? index_range(std::ssize(neighborhood)) : neighborhood),
      job{shared.plan, copy ? *copy : shared.features, shared.model} {}

Index Squad::capacity(const Round& round) { return round.design ? n_lanes() : 1; }

Yield Squad::yield(const Job& job) {
  const Plan& plan = job.plan;
  return plan.mapping == Mapping::generalization && !plan.preprocessing.depends_on_labels() &&
                 plan.study.n_classes() <= job.model.traits().most_linear_classes
             ? Yield::weights
             : Yield::outputs;
}

Squad::Squad(const Job& job, const Round& round, std::span<const Indices> neighborhoods)
    : job_(job), round_(round), neighborhoods_(neighborhoods), members_(neighborhoods.size()) {
  if (round.design && suit_a_bundle(neighborhoods, job.plan.study.n_rows())) {
    bundle_.emplace(job, round, neighborhoods);
  }
}

TunedPipeline Squad::pipeline_of(Index lane, const MapFold& fold) {
  std::optional<Member>& member = members_[lane];
  if (!member) {
    member.emplace(job_, neighborhoods_[lane]);
  }
  const bool transfers = fold.transfer.size() > 0 && yield(job_) == Yield::outputs;
  return {member->job, *fold.outer.setup, fold.inner_setups, member->columns,
          transfers ? &fold.transfer : nullptr};
}

void Squad::predict(const MapFold& fold,
                    const std::function<void(Index, const Prediction&)>& take) {
  const Index width = capacity(round_);
  const Yield wanted = yield(job_);
  const bool tunes = job_.model.traits().n_settings > 1;
  const Index n_rows = wanted == Yield::weights   ? fold.transfer.cols() + 1
                       : fold.transfer.size() > 0 ? fold.transfer.rows()
                                                  : std::ssize(fold.outer.setup->split.test);
  std::optional<BundlePipeline> together;
  if (bundle_) {
    together.emplace(job_, *bundle_, fold);
  }
  std::vector<std::unique_ptr<TunedPipeline>> alone;
  for (Index batch = 0; batch < std::ssize(round_.batches); ++batch) {
    checkpoint();
    const Targets& targets = round_.batches[batch].targets;
    const Index n_columns = targets.n_outputs() * targets.n_relabelings;
    Prediction all = together ? together->predict(batch, wanted)
                              : Prediction{Matrix(n_rows, n_columns * width),
                                           Indices(tunes ? targets.n_relabelings * width : 0)};
    if (all.values.rows() > n_rows) {  // The weights of the bundle's filling.
      all.values.row(n_rows - 1) = all.values.bottomRows(1);
      all.values.conservativeResize(n_rows, Eigen::NoChange);
    }
    for (Index lane = 0; lane < width; ++lane) {
      if (is_empty(lane)) {
        place_columns(all.values, Matrix::Zero(n_rows, n_columns), {width, 1}, lane, 1);
      } else if (!together || has_failed(all.values, lane, width)) {
        alone.resize(neighborhoods_.size());
        if (!alone[lane]) {
          alone[lane] = std::make_unique<TunedPipeline>(pipeline_of(lane, fold));
        }
        const Prediction own = alone[lane]->predict(
            targets, fold_targets(job_.plan, *fold.outer.setup, targets), wanted);
        place_columns(all.values, own.values, {width, 1}, lane, 1);
        for (Index b = 0; tunes && b < targets.n_relabelings; ++b) {
          all.settings[b * width + lane] = own.settings[b];
        }
      }
    }
    take(batch, all);
  }
}

std::vector<FittedModel> Squad::fit() {
  std::vector<LinearFit> together;
  if (bundle_) {
    together = BundlePipeline(job_, *bundle_, *round_.whole).fit();
  }
  std::vector<FittedModel> fits(neighborhoods_.size());
  for (Index lane = 0; lane < std::ssize(fits); ++lane) {
    if (is_empty(lane)) {
      continue;
    }
    if (bundle_ && together[lane].patterns.size() > 0) {
      for (Matrix* matrix : together[lane].by_feature()) {
        matrix->conservativeResize(Eigen::NoChange, std::ssize(neighborhoods_[lane]));
      }
      fits[lane] = std::move(together[lane]);
    } else {
      fits[lane] = pipeline_of(lane, *round_.whole).fit(round_.batches[0].targets).model;
    }
  }
  return fits;
}

}  // namespace foldwise
