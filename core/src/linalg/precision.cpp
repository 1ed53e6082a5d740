#include "foldwise/linalg/precision.hpp"

#include <tuple>

#include "blas_size.hpp"
#include "foldwise/linalg/blas.hpp"

namespace foldwise {

template <class Value>
void general_product(MatrixSpanOf<Value> result, MatrixViewOf<Value> a, bool transpose_a,
                     MatrixViewOf<Value> b, bool transpose_b, Value scale, Value keep) {
  const Index depth = transpose_a ? a.rows() : a.cols();
  if (result.size() == 0 || depth == 0) {
    if (keep == 0) {
      result.setZero();
    }
    result *= keep;
    return;
  }
  const auto gemm = std::get<std::is_same_v<Value, float>>(std::pair(blas().dgemm, blas().sgemm));
  gemm(transpose_b ? "T" : "N", transpose_a ? "T" : "N", BlasSize(result.cols()),
       BlasSize(result.rows()), BlasSize(depth), &scale, b.data(), BlasSize::stride(b), a.data(),
       BlasSize::stride(a), &keep, result.data(), BlasSize::stride(result));
}

template void general_product<float>(MatrixSpanOf<float>, MatrixViewOf<float>, bool,
                                     MatrixViewOf<float>, bool, float, float);
template void general_product<double>(MatrixSpan, MatrixView, bool, MatrixView, bool, double,
                                      double);

}  // namespace foldwise
