#include "bundle_pipeline.hpp"

#include <algorithm>

#include "foldwise/linalg/products.hpp"
#include "foldwise/linalg/stacks.hpp"
#include "foldwise/runtime/parallel.hpp"
#include "foldwise/solvers/patterns.hpp"

namespace foldwise {
namespace {

LinearSolution solve_with(const PreparedBundle& model, const Matrix& sums,
                          const SplitTargets& targets) {
  return model.solve({sums, targets.counts, targets.outcome.baseline});
}

/// For each batch, the test rows' outputs with every setting's lanes side by side.
std::vector<Matrix> try_settings(const Job& job, const BundleData& data, const MapSplit& split) {
  const BundleFold moments(data.bundle, split.number);
  const Index n_settings = job.model.traits().n_settings;
  const Index width = n_lanes();
  std::vector<Matrix> sums;
  for (Index batch = 0; batch < std::ssize(split.targets); ++batch) {
    sums.push_back(moments.sums(data.totals[batch], split.targets[batch].held));
  }
  std::vector<Matrix> outputs(sums.size());
  for (Index setting = 0; setting < n_settings; ++setting) {
    checkpoint();
    const auto model = job.model.prepare_bundle(moments, setting);
    for (Index batch = 0; batch < std::ssize(sums); ++batch) {
      const LinearSolution solution = solve_with(*model, sums[batch], split.targets[batch]);
      outputs[batch].resize(std::ssize(split.setup->split.test),
                            solution.intercepts.size() * n_settings);
      place_columns(outputs[batch],
                    moments.test_outputs(solution.coefficients, solution.intercepts),
                    {n_settings * width, width}, setting * width, width);
    }
  }
  return outputs;
}

}  // namespace

BundleData::BundleData(const Job& job, const Round& round, std::span<const Indices> neighborhoods)
    : bundle(job.features, *round.design, neighborhoods, job.plan.preprocessing.standardize) {
  for (const Matrix& columns : round.columns) {
    totals.push_back(bundle.total_sums(columns));
  }
}

BundlePipeline::BundlePipeline(const Job& job, const BundleData& data, const MapFold& fold)
    : job_(job),
      data_(data),
      fold_(fold),
      moments_(data.bundle, fold.outer.number),
      prepared_(job.model.traits().n_settings) {
  if (prepared_.size() > 1) {
    tune();
  }
}

void BundlePipeline::tune() {
  const Index n_settings = std::ssize(prepared_);
  const Index width = n_lanes();
  std::vector<Matrix> tallies(fold_.outer.targets.size());
  std::vector<bool> failed(width);
  for (const MapSplit& split : fold_.inner) {
    const std::vector<Matrix> outputs = try_settings(job_, data_, split);
    for (Index batch = 0; batch < std::ssize(outputs); ++batch) {
      const FoldOutcome& outcome = split.targets[batch].outcome;
      add_to(tallies[batch],
             tally(tuning_metric(job_.plan), outcome.truth, outputs[batch], outcome.baseline));
      for (Index column = 0; column < outputs[batch].cols(); ++column) {
        if (!std::isfinite(outputs[batch](0, column))) {
          failed[column % width] = true;
        }
      }
    }
  }
  for (const Matrix& sum : tallies) {
    const RowVector all = tuning_merits(job_.plan, sum);
    Matrix merits(n_settings, all.size() / n_settings);
    for (Index setting = 0; setting < n_settings; ++setting) {
      place_columns(merits.row(setting), all.tail(all.size() - setting * width),
                    {width, n_settings * width}, 0, width);
    }
    Indices& chosen = chosen_.emplace_back(best_settings(merits));
    for (Index column = 0; column < std::ssize(chosen); ++column) {
      chosen[column] = failed[column % width] ? -1 : chosen[column];
    }
  }
}

LinearSolution BundlePipeline::solve(Index batch) {
  const SplitTargets& targets = fold_.outer.targets[batch];
  const Matrix sums = moments_.sums(data_.totals[batch], targets.held);
  const auto solve_at = [&](Index setting) {
    if (!prepared_[setting]) {
      prepared_[setting] = job_.model.prepare_bundle(moments_, setting);
    }
    return solve_with(*prepared_[setting], sums, targets);
  };
  if (chosen_.empty()) {
    return solve_at(0);
  }
  LinearSolution all{Matrix::Constant(sums.rows(), sums.cols(), kNaN),
                     RowVector::Constant(sums.cols(), kNaN)};
  const std::vector<Indices> choosers = sets_by_code(chosen_[batch]);
  for (Index setting = 0; setting < std::ssize(choosers); ++setting) {
    const LinearSolution own = choosers[setting].empty() ? LinearSolution() : solve_at(setting);
    for (const Index chooser : choosers[setting]) {
      for (Index column = chooser; column < sums.cols(); column += std::ssize(chosen_[batch])) {
        all.coefficients.col(column) = own.coefficients.col(column);
        all.intercepts(column) = own.intercepts(column);
      }
    }
  }
  return all;
}

Matrix BundlePipeline::weights_of(const LinearSolution& solution) const {
  Matrix weights(solution.coefficients.rows() + 1, solution.coefficients.cols());
  weights << solution.coefficients,
      stack_product(Matrix(-moments_.centers()), solution.coefficients, solution.intercepts);
  return weights;
}

Prediction BundlePipeline::predict(Index batch, Yield yield) {
  const LinearSolution solution = solve(batch);
  return {.values = yield == Yield::weights
                        ? weights_of(solution)
                        : moments_.test_outputs(solution.coefficients, solution.intercepts),
          .settings = chosen_.empty() ? Indices() : chosen_[batch]};
}

std::vector<LinearFit> BundlePipeline::fit() {
  const LinearSolution solution = solve(0);
  const Matrix all_weights = weights_of(solution);
  std::vector<LinearFit> fits(n_lanes());
  for (Index lane = 0; lane < std::ssize(fits); ++lane) {
    const Matrix weights = lane_of(all_weights, lane);
    LinearFit& fit = fits[lane];
    fit.weights = weights.topRows(weights.rows() - 1).transpose();
    fit.intercepts = weights.bottomRows(1);
    if (weights.allFinite()) {
      Matrix scatter = lane_of(moments_.scatter(), lane);
      mirror_lower(scatter);
      const Matrix images = product(fit.weights, scatter);
      fit.patterns = product(pattern_mixing(row_products(images, fit.weights)), images);
      fit.covariances = images / real(moments_.n_train());
    }
  }
  return fits;
}

}  // namespace foldwise
