#pragma once

#include "foldwise/preprocess/residualize.hpp"

namespace foldwise {

/// A difference of sums of squares keeps about 13 digits if this much of them is left.
inline constexpr double kLeastShareLeft = 1e-3;

/// basisᵀ·x and Σx² over some rows, for each feature of a block.
struct Projection {
  Matrix coefficients;
  RowArray squares;

  Projection(Index n_terms, Index width)
      : coefficients(Matrix::Zero(n_terms, width)), squares(RowArray::Zero(width)) {}

  /// Adds the given rows of `values`, the i-th of which goes with row i of `basis`.
  void add(MatrixView values, std::span<const Index> rows, MatrixView basis);

  /// The residual sum of squares after the first columns. It cancels where they explain nearly all.
  [[nodiscard]] RowArray left_after(Index n_terms) const;

  /// Whether that sum keeps its digits for the given feature.
  [[nodiscard]] bool is_accurate(const RowArray& left, Index feature) const {
    return left(feature) >= kLeastShareLeft * squares(feature);
  }

  /// The training means, if `shift` was taken off the values.
  [[nodiscard]] RowVector centers(const RowVector& shift, Index n_train) const;

  /// The sum of squares up to which a residual is only rounding error.
  [[nodiscard]] RowArray rounding(const Features& features, const RowVector& shift,
                                  Index n_train) const;
};

/// Room for a block of features, whose rows do not compete for a few sets of the cache.
inline Matrix padded_block(Index n_rows, Index width) {
  return allocate(n_rows, divide_up(width, 16) * 16 + 8);
}

/// A value near the middle of each feature, without a pass over the rows.
RowVector typical_row(const Features& features, const Indices& rows, Columns columns);

/// The rows that several fits use, which are then read once for all of them.
class SharedRows {
 public:
  SharedRows(const Features& features, std::span<const RowFit* const> fits);

  [[nodiscard]] Index size() const { return std::ssize(rows_); }

  /// Where the rows of fit number `fit` are among these.
  [[nodiscard]] const Indices& positions(Index fit) const { return positions_[fit]; }

  /// Fills `out` with the columns' values less their `typical_row`, which is returned.
  RowVector load(Columns columns, MatrixSpan out) const;

  /// The projection of one fit's training rows of a loaded block.
  [[nodiscard]] Projection project(MatrixView block, Index fit) const;

 private:
  const Features& features_;
  std::span<const RowFit* const> fits_;
  Indices rows_;
  std::vector<Indices> positions_;
};

}  // namespace foldwise
