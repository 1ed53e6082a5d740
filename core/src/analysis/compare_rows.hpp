#pragma once

#include "foldwise/analysis/compare.hpp"
#include "foldwise/runtime/random.hpp"

namespace foldwise {

struct RowSpan {
  Index first = 0;
  Index size = 0;
};

/// The rows of a comparison, in an order that makes each fold one span and each block a few.
struct ComparedRows {
  Indices rows;  ///< of the input
  std::vector<RowSpan> folds;
  std::vector<std::vector<RowSpan>> blocks;
  Vector block_shares;
  std::vector<Finding> findings;

  std::vector<Indices> runs;  ///< the places that a null shifts together
  Index n_conditions = 0;
  Indices place_of_entry;  ///< in a dissimilarity matrix

  [[nodiscard]] Index size() const { return std::ssize(rows); }

  /// For each place, the one whose data it takes under the null.
  [[nodiscard]] Indices null_sources(Random random) const;
};

ComparedRows arrange_rows(const Predictions& predictions, const CompareOptions& options);

}  // namespace foldwise
