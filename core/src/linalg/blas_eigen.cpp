#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

#include "foldwise/linalg/blas.hpp"

namespace foldwise {
namespace {

template <class Value>
using Dense = Eigen::Matrix<Value, Eigen::Dynamic, Eigen::Dynamic>;
using Input = Eigen::Map<const Dense<double>, 0, Eigen::OuterStride<>>;
using Output = Eigen::Map<Dense<double>, 0, Eigen::OuterStride<>>;

template <class Value>
auto input(const Value* data, int n_rows, int n_columns, int stride) {
  return Eigen::Map<const Dense<Value>, 0, Eigen::OuterStride<>>(data, n_rows, n_columns, stride);
}

template <class Value>
auto output(Value* data, int n_rows, int n_columns, int stride) {
  return Eigen::Map<Dense<Value>, 0, Eigen::OuterStride<>>(data, n_rows, n_columns, stride);
}

/// Calls `use` with op(A), which is n_rows × n_columns.
template <class Value, class Use>
void with_operand(char trans, const Value* data, int n_rows, int n_columns, int stride,
                  const Use& use) {
  if (trans == 'N') {
    use(input(data, n_rows, n_columns, stride));
  } else {
    const int stored_rows = n_columns;
    const int stored_columns = n_rows;
    use(input(data, stored_rows, stored_columns, stride).transpose());
  }
}

template <class Result, class Value>
void rescale(Result result, Value beta) {
  if (beta == 0) {
    result.setZero();
  } else {
    result *= beta;
  }
}

template <class Value>
void gemm(const char* trans_a, const char* trans_b, const int* m, const int* n, const int* k,
          const Value* alpha, const Value* a, const int* lda, const Value* b, const int* ldb,
          const Value* beta, Value* c, const int* ldc) {
  auto result = output(c, *m, *n, *ldc);
  rescale(result, *beta);
  with_operand(*trans_a, a, *m, *k, *lda, [&](const auto& left) {
    with_operand(*trans_b, b, *k, *n, *ldb,
                 [&](const auto& right) { result.noalias() += *alpha * left * right; });
  });
}

void gemv(const char* trans, const int* m, const int* n, const double* alpha, const double* a,
          const int* lda, const double* x, const int* incx, const double* beta, double* y,
          const int* incy) {
  // As row vectors, the increments are strides between columns: yᵀ = xᵀ·op(A)ᵀ.
  const bool plain = *trans == 'N';
  const int one = 1;
  gemm("N", plain ? "T" : "N", &one, plain ? m : n, plain ? n : m, alpha, x, incx, a, lda, beta, y,
       incy);
}

void syrk(const char* /*uplo*/, const char* trans, const int* n, const int* k, const double* alpha,
          const double* a, const int* lda, const double* beta, double* c, const int* ldc) {
  Output result = output(c, *n, *n, *ldc);
  rescale(result.triangularView<Eigen::Upper>(), *beta);
  with_operand(*trans, a, *n, *k, *lda, [&](const auto& factor) {
    result.selfadjointView<Eigen::Upper>().rankUpdate(factor, *alpha);
  });
}

void trsm(const char* side, const char* /*uplo*/, const char* trans, const char* /*diag*/,
          const int* m, const int* n, const double* alpha, const double* a, const int* lda,
          double* b, const int* ldb) {
  const int size = *side == 'L' ? *m : *n;
  Output result = output(b, *m, *n, *ldb);
  result *= *alpha;
  const auto solve = [&](const auto& triangle) {
    if (*side == 'L') {
      triangle.solveInPlace(result);
    } else {
      triangle.template solveInPlace<Eigen::OnTheRight>(result);
    }
  };
  const Input factor = input(a, size, size, *lda);
  if (*trans == 'N') {
    solve(factor.triangularView<Eigen::Upper>());
  } else {
    solve(factor.transpose().triangularView<Eigen::Lower>());
  }
}

void potrf(const char* /*uplo*/, const int* n, double* a, const int* lda, int* info) {
  Output matrix = output(a, *n, *n, *lda);
  const Eigen::LLT<Eigen::MatrixXd> factor(matrix.transpose());
  matrix.triangularView<Eigen::Upper>() = factor.matrixU();
  *info = factor.info() == Eigen::Success ? 0 : 1;
}

void syevd(const char* /*job*/, const char* /*uplo*/, const int* n, double* a, const int* lda,
           double* values, double* /*work*/, const int* /*n_work*/, int* /*int_work*/,
           const int* /*n_int_work*/, int* info) {
  Output matrix = output(a, *n, *n, *lda);
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(Eigen::MatrixXd(matrix.transpose()));
  matrix = solver.eigenvectors();
  output(values, *n, 1, *n) = solver.eigenvalues();
  *info = solver.info() == Eigen::Success ? 0 : 1;
}

}  // namespace

Blas eigen_blas() { return {gemm<double>, gemv, syrk, trsm, potrf, syevd, gemm<float>}; }

}  // namespace foldwise
