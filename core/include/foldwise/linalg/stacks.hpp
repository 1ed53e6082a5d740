#pragma once

#include "foldwise/linalg/matrix.hpp"

/// Many small problems at once, one to a SIMD lane.
///
/// A stack holds one matrix for each lane, interleaved: entry (i, j) of the matrix in lane l is at
/// (i, j · n_lanes() + l). So what is done to each column of a matrix serves stacks as it is.
namespace foldwise {

Index n_lanes();

/// The matrix in one lane.
Matrix lane_of(MatrixView stack, Index lane);

/// Each column `times` in a row. With `n_lanes()`, that is the stack of the matrix in every lane.
Matrix repeat_columns(MatrixView matrix, Index times);

/// Both matrices have the same number of groups of columns, of these widths. Copies `count` columns
/// from the start of each narrow group to position `first` of the wide one.
struct Widths {
  Index wide;
  Index narrow;
};
void place_columns(MatrixSpan wide, MatrixView narrow, Widths widths, Index first, Index count);

/// start + A·B, where `start` is one row for all rows of the product, or empty.
Matrix stack_product(MatrixView a, MatrixView b, const RowVector& start = {});

/// Aᵀ·B
Matrix stack_cross_product(MatrixView a, MatrixView b);

/// The lower triangle of Aᵀ·A, or of total − Aᵀ·A.
Matrix stack_scatter(MatrixView a);
Matrix stack_scatter_from(MatrixView total, MatrixView a);

/// start + Y·A, for an ordinary matrix Y that all lanes share.
Matrix shared_product(MatrixView y, MatrixView a, const RowVector& start);

/// Yᵀ·A, or total − Yᵀ·A, for such a Y.
Matrix shared_cross_product(MatrixView y, MatrixView a);
Matrix shared_cross_product_from(MatrixView total, MatrixView y, MatrixView a);

/// The transpose of the matrix in each lane, with row j then multiplied by pack j of `factors`.
Matrix stack_transpose(MatrixView stack, const RowVector& factors);

/// L·Lᵀ = scale · A + shift · I in each lane, for the lower triangle of A. A lane whose pivots lose
/// more than six digits gives NaN.
class StackCholesky {
 public:
  StackCholesky(MatrixView symmetric, const RowVector& scales, const RowVector& shifts);

  /// (L·Lᵀ)⁻¹·B
  [[nodiscard]] Matrix solve(MatrixView right_sides) const;

 private:
  Matrix lower_;  ///< with the reciprocals of its diagonal
};

}  // namespace foldwise
