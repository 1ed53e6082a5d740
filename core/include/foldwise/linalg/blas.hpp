#pragma once

namespace foldwise {

/// The BLAS and LAPACK routines in use, with Fortran's conventions and 32-bit integers.
/// They are called from several threads at once, so the library should not start its own.
struct Blas {
  void (*dgemm)(const char* trans_a, const char* trans_b, const int* m, const int* n, const int* k,
                const double* alpha, const double* a, const int* lda, const double* b,
                const int* ldb, const double* beta, double* c, const int* ldc);
  void (*dgemv)(const char* trans, const int* m, const int* n, const double* alpha, const double* a,
                const int* lda, const double* x, const int* incx, const double* beta, double* y,
                const int* incy);
  void (*dsyrk)(const char* uplo, const char* trans, const int* n, const int* k,
                const double* alpha, const double* a, const int* lda, const double* beta, double* c,
                const int* ldc);
  void (*dtrsm)(const char* side, const char* uplo, const char* trans, const char* diag,
                const int* m, const int* n, const double* alpha, const double* a, const int* lda,
                double* b, const int* ldb);
  void (*dpotrf)(const char* uplo, const int* n, double* a, const int* lda, int* info);
  void (*dsyevd)(const char* job, const char* uplo, const int* n, double* a, const int* lda,
                 double* values, double* work, const int* n_work, int* int_work,
                 const int* n_int_work, int* info);
  void (*sgemm)(const char* trans_a, const char* trans_b, const int* m, const int* n, const int* k,
                const float* alpha, const float* a, const int* lda, const float* b, const int* ldb,
                const float* beta, float* c, const int* ldc);
};

/// The system's LAPACK if the library was built with one, else `eigen_blas`.
const Blas& blas();

/// Replaces the routines. Call it at start-up, before any other thread uses the library.
void use_blas(const Blas& routines);

/// The routines written with Eigen, for upper triangles only.
Blas eigen_blas();

}  // namespace foldwise
