#pragma once

#include "foldwise/linalg/matrix.hpp"

namespace foldwise {

/// Turns the inner products between two sets of rows into exp(−γ‖a − b‖²).
void to_gaussian_kernel(MatrixSpan products, const Vector& row_norms, const Vector& column_norms,
                        double gamma);

/// exp(−γ‖a − b‖²)·coefficients for each row a, over the rows b of `support`, in bounded memory.
Matrix gaussian_kernel_times(MatrixView rows, MatrixView support, double gamma,
                             const Matrix& coefficients);

/// The rows of a Gaussian kernel matrix that is too large to hold. They are computed when asked
/// for, and the most recently used are kept, in 256 MB at most.
class GaussianKernelCache {
 public:
  GaussianKernelCache(Matrix rows, double gamma);

  const double* row(Index index);

 private:
  Matrix rows_;
  Vector norms_;
  double gamma_;
  Matrix slots_;
  Indices slot_of_row_;
  Indices row_of_slot_;
  Indices last_use_;
  Index clock_ = 0;
};

}  // namespace foldwise
