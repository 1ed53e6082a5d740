#pragma once

#include "foldwise/analysis/decode.hpp"
#include "foldwise/inference/map_test.hpp"

namespace foldwise {

/// A map has a cell for each neighbourhood or, if it generalises, for each pair of them:
/// cell = trained · neighbourhoods + tested.
struct MapOptions {
  std::vector<Indices> neighborhoods;  ///< columns of the features
  /// Test each neighbourhood's model on all of them, whose features correspond by position.
  bool generalize = false;
  Edges edges;  ///< between cells, for clusters and TFCE
  CorrectionOptions correction;
  bool keep_null = false;
};

/// Cells are NaN where a neighbourhood has no feature that varies.
struct MapScores {
  Metric metric = Metric::balanced_accuracy;
  RowVector score;
  double chance = kNaN;
  Matrix fold_scores;  ///< folds × cells
  Matrix null;         ///< relabellings × cells, if it is kept
  bool pooled = false;
  MapInference inference;
};

struct MapResult {
  Planned planned;
  std::vector<MapScores> metrics;
  std::vector<FoldReport> folds;
  Matrix settings;  ///< folds × neighbourhoods: the number of the setting that was chosen

  /// The rest is as in `DecodeResult`, and only for neighbourhoods that do not overlap.
  Indices tested;
  Matrix outputs;            ///< column = output · neighbourhoods + neighbourhood
  Matrix predicted_classes;  ///< −1 where the cell is NaN
  /// Each feature's weight and pattern in its own neighbourhood's model. It has no intercepts.
  std::optional<LinearFit> linear;
};

/// `decode` in every cell of a map, all with the same folds, choice of splines and relabellings.
/// The null is tested piece by piece, and kept only if asked for.
MapResult decode_map(const FeatureView& features, const Study& study, const Model& model,
                     const DecodeOptions& options, MapOptions map, Execution execution = {},
                     Courier* courier = nullptr);

}  // namespace foldwise
