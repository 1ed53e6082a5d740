#include "bundle_pipeline.hpp"

#include <algorithm>
#include <cmath>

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

/// Scores the settings in inner folds.
class Trials {
 public:
  Trials(const Job& job, const BundleData& data, Index n_batches)
      : job_(job),
        data_(data),
        n_settings_(job.model.traits().n_settings),
        // One relabelling has too few columns to repay a tally for each setting.
        n_together_(n_batches == 1 ? n_settings_ : 1),
        tallies_(n_batches, std::vector<Matrix>(n_settings_ / n_together_)),
        failed_(n_lanes()) {}

  void add(const MapSplit& split) {
    const BundleFold moments(data_.bundle, split.number);
    const Index width = n_lanes();
    std::vector<Matrix> sums;
    sums.reserve(tallies_.size());
    for (Index batch = 0; batch < std::ssize(tallies_); ++batch) {
      sums.push_back(moments.sums(data_.totals[batch], split.targets[batch].held));
    }
    Matrix together;
    for (Index setting = 0; setting < n_settings_; ++setting) {
      checkpoint();
      const auto model = job_.model.prepare_bundle(moments, setting);
      for (Index batch = 0; batch < std::ssize(sums); ++batch) {
        const auto [weights, intercepts] = solve_with(*model, sums[batch], split.targets[batch]);
        const Matrix outputs = moments.test_outputs(weights, intercepts);
        for (Index lane = 0; lane < width; ++lane) {
          failed_[lane] = failed_[lane] || has_failed(outputs, lane, width);
        }
        if (n_together_ > 1) {
          together.resize(outputs.rows(), outputs.cols() * n_together_);
          place_columns(together, outputs, {n_together_ * width, width}, setting * width, width);
        }
        if ((setting + 1) % n_together_ == 0) {
          const FoldOutcome& outcome = split.targets[batch].outcome;
          add_to(tallies_[batch][setting / n_together_],
                 tally(tuning_metric(job_.plan), outcome.truth,
                       n_together_ > 1 ? together : outputs, outcome.baseline));
        }
      }
    }
  }

  /// For each relabelling and lane, or −1.
  [[nodiscard]] Indices best(Index batch) const {
    const Index width = n_lanes();
    Matrix merits(n_settings_, tallies_[batch][0].cols() / n_together_);
    for (Index first = 0; first < n_settings_; first += n_together_) {
      const RowVector all = tuning_merits(job_.plan, tallies_[batch][first / n_together_]);
      for (Index k = 0; k < n_together_; ++k) {
        place_columns(merits.row(first + k), all.tail(all.size() - k * width),
                      {width, n_together_ * width}, 0, width);
      }
    }
    Indices chosen = best_settings(merits);
    for (Index column = 0; column < std::ssize(chosen); ++column) {
      chosen[column] = failed_[column % width] ? -1 : chosen[column];
    }
    return chosen;
  }

 private:
  const Job& job_;
  const BundleData& data_;
  Index n_settings_;
  Index n_together_;
  std::vector<std::vector<Matrix>> tallies_;
  std::vector<bool> failed_;
};

}  // namespace

bool has_failed(const Matrix& values, Index lane, Index width) {
  for (Index column = lane; column < values.cols(); column += width) {
    if (!std::isfinite(values(values.rows() - 1, column))) {
      return true;
    }
  }
  return false;
}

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
    Trials trials(job, data, std::ssize(fold.outer.targets));
    for (const MapSplit& split : fold.inner) {
      trials.add(split);
    }
    for (Index batch = 0; batch < std::ssize(fold.outer.targets); ++batch) {
      chosen_.push_back(trials.best(batch));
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
