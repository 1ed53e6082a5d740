#pragma once

#include <array>

#include "foldwise/information/pid.hpp"

namespace foldwise {

/// What a model's and a benchmark's predictions say about the data. Information is in bits, without
/// bias correction, so that the atoms add up.
enum PairFigure : std::uint8_t {
  kRedundancy,
  kUniqueModel,
  kUniqueBenchmark,
  kSynergy,
  kNormalizedRedundancy,  ///< as a share of the benchmark's information
  kJointMi,
  kMiDifference,  ///< the model's less the benchmark's
  kCmiModel,
  kCmiBenchmark,
  kCoinformation,
  kPartialModel,  ///< its correlation with the data, given the other
  kPartialBenchmark,
  kSimilarity,  ///< the correlation of the two
  /// Variance in common, and explained by only one: by commonality analysis of the predictions,
  kCommon,
  kOnlyModel,
  kOnlyBenchmark,
  /// and from the held-out R² of both models and their joint fit.
  kFittedCommon,
  kFittedOnlyModel,
  kFittedOnlyBenchmark,
  kPairFigures,
};

struct PairOptions {
  PidMeasure measure = PidMeasure::iccs;
  /// Information is blind to sign, so a model that predicts the opposite of the data would score
  /// well. With this it has none of its own, and synergy is what both give beyond the sum of
  /// theirs.
  bool respects_sign = true;
};

/// The information of a prediction that has this correlation with the data.
double model_information(double correlation, const PairOptions& options);

/// The model is the first source. The figures from joint fits are NaN, and so are those that need
/// the joint information if that is infinite.
std::array<double, kPairFigures> pair_figures(Correlations r, const PairOptions& options);

}  // namespace foldwise
