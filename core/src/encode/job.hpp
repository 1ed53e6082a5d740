#pragma once

#include "foldwise/runtime/index.hpp"

namespace foldwise {

/// One decomposition, and the folds that it serves. Sets of rows are lists of cells.
struct RidgeJob {
  Index mix = 0;
  Indices train;
  Indices folds;
  /// The rows that each fold holds out. If it does not tune, the job fits its only fold.
  std::vector<Indices> tests;
  bool tunes = true;
};

}  // namespace foldwise
