#include "foldwise/linalg/matrix.hpp"

#include <algorithm>
#include <cmath>
#include <memory>

#include "foldwise/linalg/tiles.hpp"
#include "foldwise/runtime/error.hpp"
#include "foldwise/runtime/memory.hpp"

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace foldwise {

Matrix allocate(Index n_rows, Index n_columns) {
  if (const double size = sizeof(double) * real(n_rows) * real(n_columns); size > kAlwaysFits) {
    require_memory(size, sentence("A matrix of ", n_rows, " × ", n_columns, " numbers"),
                   "Use fewer samples or features.");
  }
  Matrix matrix(n_rows, n_columns);
#ifdef __linux__
  constexpr std::size_t kPage = 4096;
  constexpr std::size_t kLarge = std::size_t{4} << 20U;
  void* start = matrix.data();
  std::size_t bytes = matrix.size() * sizeof(double);
  if (bytes >= kLarge && std::align(kPage, kPage, start, bytes) != nullptr) {
    madvise(start, bytes, MADV_HUGEPAGE);
  }
#endif
  return matrix;
}

Matrix take_rows(MatrixView matrix, const Indices& rows) {
  Matrix taken = allocate(std::ssize(rows), matrix.cols());
  for (Index i = 0; i < taken.rows(); ++i) {
    taken.row(i) = matrix.row(rows[i]);
  }
  return taken;
}

Matrix take_columns(MatrixView matrix, const Indices& columns) {
  Matrix taken(matrix.rows(), std::ssize(columns));
  for (Index i = 0; i < taken.rows(); ++i) {
    for (Index j = 0; j < taken.cols(); ++j) {
      taken(i, j) = matrix(i, columns[j]);
    }
  }
  return taken;
}

Matrix spread_columns(MatrixView matrix, const Indices& columns, Index n_columns) {
  Matrix spread = Matrix::Zero(matrix.rows(), n_columns);
  spread(Eigen::indexing::all, columns) = matrix;
  return spread;
}

Matrix side_by_side(MatrixView left, MatrixView right) {
  if (left.cols() == 0 || right.cols() == 0) {
    return right.cols() == 0 ? left : right;
  }
  Matrix joined(left.rows(), left.cols() + right.cols());
  for (Index i = 0; i < joined.rows(); ++i) {
    const double* const row = right.row(i).data();
    std::copy_n(row, right.cols(), std::copy_n(left.row(i).data(), left.cols(), &joined(i, 0)));
  }
  return joined;
}

RowVector column_sums(MatrixView matrix) {
  if (matrix.cols() < 4) {
    return matrix.colwise().sum();
  }
  RowVector sums = RowVector::Zero(matrix.cols());
  kernels().add_column_sums(tile(matrix), sums.data());
  return sums;
}

RowVector column_dots(MatrixView left, MatrixView right) {
  if (left.cols() < 4) {
    return left.cwiseProduct(right).colwise().sum();
  }
  RowVector dots = RowVector::Zero(left.cols());
  kernels().add_column_dots(tile(left), tile(right), dots.data());
  return dots;
}

void scale_columns(MatrixSpan matrix, const RowVector& factors) {
  kernels().scale_columns(tile(matrix), factors.data());
}

void add_to(Matrix& sum, const Matrix& term) {
  if (sum.size() == 0) {
    sum = term;
  } else if (term.size() > 0) {
    sum += term;
  }
}

double sum_of_logs(const Eigen::Ref<const RowVector>& values) {
  constexpr Index kFactors = 16;
  const double unit = values.maxCoeff();
  double sum = real(values.size()) * std::log(unit);
  for (Index first = 0; first < values.size(); first += kFactors) {
    sum += std::log(
        (values.segment(first, std::min(kFactors, values.size() - first)) * (1 / unit)).prod());
  }
  return sum;
}

RowVector center_columns(MatrixSpan matrix) {
  RowVector means = column_sums(matrix) / real(matrix.rows());
  matrix.rowwise() -= means;
  return means;
}

}  // namespace foldwise
