#pragma once

#include "foldwise/crossval/driver.hpp"

/// What single decodings and maps both make of their folds' reports.
namespace foldwise {

struct Chance {
  double score;
  bool pooled;  ///< see `scores`
};

Chance chance_of(Metric metric, const std::vector<FoldReport>& folds, Index n_classes);

struct HeldOut {
  Indices rows;    ///< of the input, ascending
  Matrix outputs;  ///< averaged over the folds that tested the row
};

HeldOut held_out_outputs(const Plan& plan, const std::vector<FoldReport>& folds);

}  // namespace foldwise
