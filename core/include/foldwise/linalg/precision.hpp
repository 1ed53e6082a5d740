#pragma once

#include "foldwise/linalg/matrix.hpp"

/// Matrices and their product in either precision: `Value` is float or double.
namespace foldwise {

template <class Value>
using MatrixOf = Eigen::Matrix<Value, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
template <class Value>
using MatrixViewOf = Eigen::Ref<const MatrixOf<Value>>;
template <class Value>
using MatrixSpanOf = Eigen::Ref<MatrixOf<Value>>;

/// result = keep · result + scale · op(A)·op(B), in one call of the BLAS.
template <class Value>
void general_product(MatrixSpanOf<Value> result, MatrixViewOf<Value> a, bool transpose_a,
                     MatrixViewOf<Value> b, bool transpose_b, Value scale = 1, Value keep = 0);

/// op(A)·B
template <class Value>
MatrixOf<Value> product_of(MatrixViewOf<Value> a, bool transpose_a, MatrixViewOf<Value> b) {
  MatrixOf<Value> result(transpose_a ? a.cols() : a.rows(), b.cols());
  general_product<Value>(result, a, transpose_a, b, false);
  return result;
}

}  // namespace foldwise
