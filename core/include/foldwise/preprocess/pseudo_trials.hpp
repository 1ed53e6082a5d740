#pragma once

#include "foldwise/preprocess/fold_features.hpp"
#include "foldwise/runtime/lazy.hpp"
#include "foldwise/runtime/random.hpp"

namespace foldwise {

/// Draws sets of `size` rows of one class, and gives the set of each row. Rows that are left over
/// join the sets of their class.
Indices draw_pseudo_trials(const Indices& labels, Index size, Random& random);

/// The means of sets of rows. Training and test rows are never in one set.
class AveragedFeatures final : public FoldFeatures {
 public:
  /// The sets are numbered from 0 in both lists. `source_gram` may be shared between different
  /// averages of one source. References to it and to the source are kept.
  AveragedFeatures(const FoldFeatures& source, const Indices& train_sets, const Indices& test_sets,
                   const Lazy<FoldGram>& source_gram);

  Scaling read(Index first, MatrixSpan out) const override;
  [[nodiscard]] bool is_only_centered() const override { return source_.is_only_centered(); }
  [[nodiscard]] std::optional<Matrix> original() const override;
  [[nodiscard]] bool is_standardized() const override { return false; }
  [[nodiscard]] FoldGram gram(bool whole) const override;

 private:
  [[nodiscard]] Matrix set_means(MatrixView rows) const;

  /// The sets' means, less the mean of the training sets.
  [[nodiscard]] Matrix averaged(MatrixView rows) const;

  const FoldFeatures& source_;
  const Lazy<FoldGram>& source_gram_;
  std::vector<Indices> sets_;
};

}  // namespace foldwise
