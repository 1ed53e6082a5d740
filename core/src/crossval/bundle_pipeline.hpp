#pragma once

#include "foldwise/preprocess/bundle.hpp"
#include "map_folds.hpp"

namespace foldwise {

/// A bundle, with its sums against each batch of a round.
struct BundleData {
  BundleData(const Job& job, const Round& round, std::span<const Indices> neighborhoods);

  Bundle bundle;
  std::vector<Matrix> totals;
};

/// Whether a lane of what a `BundlePipeline` gives is not finite, which its last row shows.
bool has_failed(const Matrix& values, Index lane, Index width);

/// `TunedPipeline` for a bundle. Each column of that becomes one for every lane, and a lane that
/// could not be solved accurately has values that are not finite. References to all arguments are
/// kept.
class BundlePipeline {
 public:
  BundlePipeline(const Job& job, const BundleData& data, const MapFold& fold);

  [[nodiscard]] Prediction predict(Index batch, Yield yield);

  /// For each lane under the first batch, with a column for each row of the stacks.
  [[nodiscard]] std::vector<LinearFit> fit();

 private:
  [[nodiscard]] LinearSolution solve(Index batch);
  [[nodiscard]] Matrix weights_of(const LinearSolution& solution) const;

  const Job& job_;
  const BundleData& data_;
  const MapFold& fold_;
  BundleFold moments_;
  std::vector<std::unique_ptr<PreparedBundle>> prepared_;  ///< for each setting that was needed
  std::vector<Indices> chosen_;  ///< for each batch if tuned; −1 where that failed
};

}  // namespace foldwise
