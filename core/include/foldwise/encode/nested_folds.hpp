#pragma once

#include "foldwise/design/folds.hpp"

namespace foldwise {

/// A fit, and the splits of its training rows that tune it.
struct NestedFold {
  Split outer;
  std::vector<Split> inner;
};

/// Folds whose splits list cells, not rows. A cell's rows have the same role in every split, so
/// each split's moments are sums of a few cells' moments.
struct NestedFolds {
  std::vector<Indices> cells;
  std::vector<NestedFold> folds;  ///< the last one trains on all rows and tests none
  FoldKind kind = FoldKind::custom;

  [[nodiscard]] Indices rows_of(const Indices& chosen) const;
  [[nodiscard]] Index count_rows(const Indices& chosen) const;
};

struct NestingOptions {
  FoldOptions folds;
  Index gap = 0;  ///< no row trains that is this close to a tested row of its trial
  bool tunes = true;
  /// Whether the folds test a model. If not, they tune the one fit to all rows.
  bool tests = true;
  std::uint64_t seed = 0;
};

/// Whole groups if there are any, else contiguous spans. `trials` has a code for each of the
/// input's `n_rows` rows, or is empty.
NestedFolds nest_folds(const CompleteStudy& complete, const Indices& trials, Index n_rows,
                       const NestingOptions& options);

}  // namespace foldwise
