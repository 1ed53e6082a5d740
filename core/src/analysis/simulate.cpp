#include "foldwise/analysis/simulate.hpp"

#include <algorithm>
#include <cmath>

#include "checks.hpp"
#include "foldwise/crossval/held_out.hpp"
#include "foldwise/runtime/memory.hpp"
#include "foldwise/runtime/random.hpp"

namespace foldwise {
namespace {

void check_sizes(const SimulationOptions& options, Index n_classes) {
  constexpr double kValuesOfARow = 50;  // beside its features, in the folds
  require_memory(3 * sizeof(double) * real(options.n_datasets),
                 sentence("The scores of ", options.n_datasets, " data sets"),
                 "Use at most 10 million.");
  if (options.n_features < 1 || options.n_datasets < 1 || options.n_datasets > 10'000'000) {
    throw InputError("There must be a feature, and from 1 to 10 million data sets, not ",
                     options.n_features, " and ", options.n_datasets, ".");
  }
  if (n_classes == 1 || n_classes < 0 || options.n_samples / 2 < std::max<Index>(n_classes, 2)) {
    throw InputError("There must be two classes or more, with two samples each, not ",
                     options.n_classes, " classes in ", options.n_samples, " samples.");
  }
  require_memory(
      sizeof(double) * real(options.n_samples) * (real(options.n_features) + kValuesOfARow),
      "One data set", "Use fewer samples or features.");
  if (!(options.effect >= 0 && options.effect < 1e6) || !(options.level > 0 && options.level < 1)) {
    throw InputError("effect must be zero or positive, and alpha between 0 and 1, not ",
                     options.effect, " and ", options.level, ".");
  }
  if (options.effect > 0 && n_classes > 2 && options.n_features < n_classes) {
    throw InputError("An effect between ", n_classes, " classes needs as many features.");
  }
  if (options.folds.request == FoldRequest::custom) {
    throw InputError(
        "cv must be a count or a name here, since each data set has labels of its own.");
  }
}

Matrix draw_targets(const SimulationOptions& options, Index n_classes, Random& random) {
  Matrix targets(options.n_samples, 1);
  if (n_classes == 0) {
    std::ranges::generate(targets.col(0), [&] { return random.normal(); });
    return targets;
  }
  for (int attempt = 0; attempt < 10'000; ++attempt) {
    const Indices order = random.permutation(options.n_samples);
    for (Index row = 0; row < options.n_samples; ++row) {
      targets(row, 0) = real(options.labels == LabelDraw::balanced ? order[row] % n_classes
                                                                   : random.below(n_classes));
    }
    if (Targets{targets, 1, n_classes}.class_counts().minCoeff() >= 2) {
      return targets;
    }
  }
  throw InputError("Random labels hardly ever give each of ", n_classes,
                   " classes two samples. Use more samples.");
}

/// Each class has its own share of the features, and two classes or a number have all of them.
Matrix draw_features(const Study& study, Index n_features, double effect, Random& random) {
  Matrix values = allocate(study.n_rows(), n_features);
  std::generate_n(values.data(), values.size(), [&] { return random.normal(); });
  const Index n_classes = study.n_classes();
  for (Index row = 0; effect > 0 && row < values.rows(); ++row) {
    if (n_classes <= 2) {
      values.row(row).array() += study.targets(row, 0) * effect / std::sqrt(real(n_features));
    } else {
      const Index count = n_features / n_classes;
      values.row(row).segment(study.label(row) * count, count).array() +=
          effect / std::sqrt(real(2 * count));
    }
  }
  return values;
}

Folds draw_folds(const Study& study, const SimulationOptions& options, Random& random) {
  Folds folds = make_folds(study, options.folds, false, random.bits());
  if (!options.stratify && options.folds.request == FoldRequest::automatic) {
    Indices parts = random.permutation(study.n_rows());
    const Index n_folds =
        options.folds.n_folds > 0 ? options.folds.n_folds : std::ssize(folds.splits);
    std::ranges::transform(parts, parts.begin(), [&](Index place) { return place % n_folds; });
    return {FoldKind::custom, splits_of_partition(parts), 1};
  }
  return folds;
}

Scored simulate_one(const Model& model, const SimulationOptions& options, Metric metric,
                    double effect, Index number) {
  const Task task = model.traits().task;
  Random random(options.seed, Stream::simulation, 2 * number + (effect > 0 ? 1 : 0));
  Study study;
  study.task = task;
  study.targets =
      draw_targets(options, task == Task::classification ? options.n_classes : 0, random);
  Plan plan;
  plan.study = complete_rows(study, options.n_samples).study;
  plan.rows = index_range(options.n_samples);
  plan.columns = index_range(options.n_features);
  plan.neighborhoods = {plan.columns};
  plan.preprocessing.standardize = options.standardize;
  plan.metrics = {metric};
  plan.folds = draw_folds(plan.study, options, random);
  if (number == 0) {
    DecodeOptions decoding;
    decoding.metrics = plan.metrics;
    check_options(decoding, plan.study, model.traits());
    check_fold_sizes(plan);
  }
  const Matrix values = draw_features(plan.study, options.n_features, effect, random);
  const Features features(FeatureView::of(values));
  const double share = 1 / real(options.n_datasets * (options.effect > 0 ? 2 : 1));
  const ChunkResult result = run_chunk({plan, features, model, false, share}, {{0, 1}, {0, 1}});
  return {metric,
          result.scores[0](0, 0),
          number == 0 ? chance_of(metric, result.folds, plan.study.n_classes()).score : kNaN,
          {}};
}

}  // namespace

Simulation simulate_null(const Model& model, const SimulationOptions& options,
                         Execution execution) {
  const bool classes = model.traits().task == Task::classification;
  check_sizes(options, classes ? std::max<Index>(options.n_classes, 1) : 0);
  if (!model.traits().thread_safe) {
    execution.n_threads = 1;
  }
  Simulation result;
  result.metric =
      options.metric.value_or(classes ? Metric::balanced_accuracy : Metric::correlation);
  result.scores = result.null_scores = Vector(options.n_datasets);
  execute(execution, [&] {
    const auto run = [&](Index k) {
      const Scored null = simulate_one(model, options, result.metric, 0, k);
      result.null_scores(k) = null.score;
      result.scores(k) = options.effect > 0
                             ? simulate_one(model, options, result.metric, options.effect, k).score
                             : null.score;
      return null.chance;
    };
    result.chance = run(0);  // which checks the options
    parallel_for(options.n_datasets - 1, [&](Index k) { run(k + 1); });
  });
  const auto defined = result.scores.array().isFinite();
  result.mean = defined.select(result.scores.array(), 0).sum() / real(defined.count());
  result.spread = std::sqrt(defined.select(result.scores.array() - result.mean, 0).square().sum() /
                            real(defined.count() - 1));
  // With B null scores, p ≤ level means that at most level · (B + 1) − 1 of them do as well.
  const double sign = direction_of(result.metric);
  Vector sorted =
      (sign * result.null_scores.array()).isNaN().select(-kInfinity, sign * result.null_scores);
  std::ranges::sort(sorted, std::greater());
  if (const auto rank = static_cast<Index>(options.level * real(sorted.size() + 1) + 1e-9);
      rank > 0) {
    const double bar = sorted(rank - 1);
    result.threshold = sign * bar;
    result.power = real((sign * result.scores.array() > bar + 1e-10 * std::abs(bar)).count()) /
                   real(sorted.size());
  }
  return result;
}

}  // namespace foldwise
