#pragma once

#include <span>

#include "foldwise/design/folds.hpp"
#include "foldwise/design/targets.hpp"

/// How bundles lay out their rows, so that folds can share the products of those rows.
namespace foldwise {

/// One split, with rows numbered by their position in a bundle.
struct BundleSplit {
  Index n_train = 0;
  Index part = 0;  ///< one that does not train; it may be empty
  Indices loose;   ///< the other rows that do not train
  Indices test;
  bool tests_part = false;  ///< and nothing else
  double level = 0;         ///< the value of the basis's first column, which is constant
  Matrix basis;             ///< for every position; zero unless it trains
  Matrix test_basis;
  Index first_term = 0;  ///< the basis columns of the splits before it
};

class BundleDesign {
 public:
  /// `rows` has the input's row for each of the study's. The rows are sorted into consecutive
  /// parts: the test sets of the first splits, as far as those are disjoint and not tiny, and the
  /// rest.
  BundleDesign(const Indices& rows, std::span<const Split* const> splits,
               std::span<const Matrix* const> bases);

  /// The input's row at each position.
  [[nodiscard]] const Indices& rows() const { return rows_; }

  /// Where each part starts, and where the last ends. The first part is empty.
  [[nodiscard]] const Indices& bounds() const { return bounds_; }

  [[nodiscard]] const std::vector<BundleSplit>& splits() const { return splits_; }

  /// The columns of every split's basis but its first.
  [[nodiscard]] const Matrix& slopes() const { return slopes_; }

  /// A batch as columns to sum against the features: centred numbers, the codes of two classes, or
  /// the indicators of more.
  [[nodiscard]] Matrix summed_columns(const Targets& targets) const;

  /// What a split takes off those sums: the rows of its part, its loose rows, and the columns'
  /// coefficients on its basis.
  [[nodiscard]] Matrix held_columns(Index split, const Matrix& columns) const;

 private:
  void sort_rows(std::span<const Split* const> splits, Index n_rows);
  [[nodiscard]] BundleSplit renumbered(const Split& split, const Matrix& basis) const;

  Indices order_;  ///< the study's row at each position
  Indices positions_;
  Indices rows_;
  Indices bounds_{0, 0};
  std::vector<BundleSplit> splits_;
  Matrix slopes_;
};

}  // namespace foldwise
