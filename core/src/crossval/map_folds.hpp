#pragma once

#include <memory>

#include "batches.hpp"
#include "foldwise/crossval/tuning.hpp"
#include "foldwise/preprocess/bundle_design.hpp"

/// All about a map's folds that its neighbourhoods share.
namespace foldwise {

/// A batch as one split sees it.
struct SplitTargets {
  FoldOutcome outcome;  ///< without outputs
  /// For bundles: see `held_columns` and `TargetMoments`.
  Matrix held;
  Matrix counts;
};

struct MapSplit {
  const FoldSetup* setup = nullptr;
  Index number = 0;  ///< in the `BundleDesign`
  bool for_first_batch = false;
  std::vector<SplitTargets> targets;  ///< for each batch of the round
};

struct MapFold {
  MapSplit outer;
  std::vector<FoldSetup> inner_setups;
  std::vector<MapSplit> inner;  ///< for bundles
  Matrix transfer;              ///< see `transfer_rows`
};

/// Batches that have the same folds: all of them or, if relabellings carry the folds along, one.
struct Round {
  std::span<const Batch> batches;
  std::unique_ptr<BundleDesign> design;  ///< if the model can take small neighbourhoods in bundles
  std::vector<Matrix> columns;           ///< for bundles, the `summed_columns` of each batch
  std::vector<FoldSetup> setups;
  std::vector<MapFold> folds;
  std::unique_ptr<MapFold> whole;  ///< the split of all rows, for the first batch alone
};

Round set_up_round(const Job& job, std::span<const Batch> batches, bool with_whole);

}  // namespace foldwise
