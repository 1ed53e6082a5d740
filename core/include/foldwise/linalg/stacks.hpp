#pragma once

#include "foldwise/linalg/kernels.hpp"
#include "foldwise/linalg/matrix.hpp"

/// Many small problems at once, one to a SIMD lane.
///
/// A stack holds one matrix for each lane, interleaved: entry (i, j) of the matrix in lane l is at
/// (i, j · n_lanes() + l). So what is done to each column of a matrix serves stacks as it is.
namespace foldwise {

Index n_lanes();

/// One value for each lane.
using Pack = Eigen::Matrix<double, 1, Eigen::Dynamic, Eigen::RowMajor, 1, 8>;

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

/// Any product, on the views of `tiles.hpp`.
void multiply(StackProduct product);

/// start + A·B, where `start` is one row for all rows of the product, or empty.
Matrix stack_product(MatrixView a, MatrixView b, const RowVector& start = {});

/// Aᵀ·B
Matrix stack_cross_product(MatrixView a, MatrixView b);

/// start + Y·A, for an ordinary matrix Y that all lanes share.
Matrix shared_product(MatrixView y, MatrixView a, const RowVector& start);

/// Yᵀ·A, for such a Y.
Matrix shared_cross_product(MatrixView y, MatrixView a);

/// L·Lᵀ = scale · A + shift · diag(diagonal) in each lane, for the lower triangle of A. A lane
/// whose pivots lose more than six digits gives NaN.
class StackCholesky {
 public:
  StackCholesky(MatrixView symmetric, const Pack& scales, const Pack& shifts,
                const Eigen::Ref<const RowVector>& diagonal);

  /// (L·Lᵀ)⁻¹·B
  [[nodiscard]] Matrix solve(MatrixView right_sides) const;

 private:
  Matrix lower_;  ///< with the reciprocals of its diagonal
};

}  // namespace foldwise
