#pragma once

#include <optional>

#include "foldwise/information/pair.hpp"
#include "foldwise/preprocess/features.hpp"
#include "foldwise/runtime/error.hpp"
#include "foldwise/runtime/parallel.hpp"

namespace foldwise {

/// Numbers of models.
struct ModelPair {
  Index model = 0;
  Index benchmark = 1;
  Index joint = -1;  ///< the one that was fitted to the features of both, if any
};

/// Every array is samples × targets, or has one column that serves all targets.
struct Predictions {
  std::vector<FeatureView> models;  ///< held out
  std::vector<std::string> names;
  FeatureView observed;
  Indices folds;   ///< that tested each row, from 0; −1 for none. By default there is one
  Indices trials;  ///< inside which rows are consecutive in time. By default there is one
  /// If not 0, the rows are instead the entries of square dissimilarity matrices.
  Index n_conditions = 0;
};

struct CompareOptions {
  std::vector<ModelPair> pairs{{}};
  PairOptions pair;
  bool copula = true;
  /// Each fold's data have trained the others' models, so the folds' chance correlations go
  /// together, which up to doubles their variance. The null and the bias then allow for that.
  bool cross_validated = true;
  /// Of the jackknife; 0 for none. By default 20, or down to 5 where the series are slow.
  std::optional<Index> n_blocks;
  Index n_permutations = 0;
  std::uint64_t seed = 0;
};

enum ModelFigure : std::uint8_t { kCorrelation, kMi, kRSquared, kModelFigures };

/// A table has the `ModelFigure`s of each model and then the `PairFigure`s of each pair in its
/// rows, and the targets in its columns.
struct Comparison {
  Matrix estimate;  ///< from the folds' mean correlations, which have less bias than any one's
  Matrix per_fold;  ///< the folds' tables, one under the other
  Matrix standard_error;
  Matrix debiased;
  /// Against shifts of the data inside each trial, or permutations of the conditions. An atom must
  /// also pass the tests of the correlations that it implies, and a unique one the jackknife's test
  /// of its share of its model's information. The correction is over the targets.
  Matrix p_value;
  Matrix p_corrected;
  std::vector<Finding> findings;
  Index n_samples = 0;
  Index n_folds = 0;
  Index n_blocks = 0;
};

/// Decomposes what pairs of models predict of each target (Daube, Ince and Gross 2019),
/// after a Gaussian copula inside each fold.
Comparison compare(const Predictions& predictions, const CompareOptions& options,
                   const Execution& execution = {});

}  // namespace foldwise
