#pragma once

#include "foldwise/analysis/decode.hpp"

namespace foldwise {

enum class LabelDraw : std::uint8_t {
  balanced,  ///< every class equally often, in random order
  random,    ///< each label on its own; drawn again until every class has two samples
};

struct SimulationOptions {
  Index n_samples = 0;
  Index n_features = 0;
  Index n_datasets = 200;
  Index n_classes = 2;  ///< a model of numbers gets a standard normal target instead
  LabelDraw labels = LabelDraw::balanced;
  /// The distance between the means of any two classes, or the length of the slope on a number, in
  /// standard deviations of the noise.
  double effect = 0;
  FoldOptions folds;
  bool stratify = true;  ///< if not, a count of folds cuts the rows at random
  bool standardize = true;
  std::optional<Metric> metric;
  double level = 0.05;
  std::uint64_t seed = 0;
};

struct Simulation {
  Metric metric = Metric::balanced_accuracy;
  double chance = kNaN;
  Vector scores;            ///< of data sets with the effect
  Vector null_scores;       ///< of others without it; the same if there is no effect
  double mean = kNaN;       ///< of the scores
  double spread = kNaN;     ///< their standard deviation
  double threshold = kNaN;  ///< what a score must beat to pass the null at the level
  double power = kNaN;      ///< the share of the scores that do
};

/// Decodes data sets of independent standard normal features.
Simulation simulate_null(const Model& model, const SimulationOptions& options,
                         Execution execution = {});

}  // namespace foldwise
