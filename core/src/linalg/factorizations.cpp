#include "foldwise/linalg/factorizations.hpp"

#include <algorithm>
#include <stdexcept>

#include "blas_size.hpp"
#include "foldwise/linalg/blas.hpp"
#include "foldwise/linalg/products.hpp"
#include "foldwise/runtime/parallel.hpp"

namespace foldwise {
namespace {

/// Large problems advance in panels of this width, between which they can be stopped.
constexpr Index kPanel = 256;

/// Overwrites B with op(L)⁻¹·B, or with B·op(L)⁻¹ if `from_right`.
void solve_triangle(MatrixView lower, bool transpose, bool from_right, MatrixSpan b) {
  checkpoint();
  blas().dtrsm(from_right ? "L" : "R", "U", transpose ? "T" : "N", "N", BlasSize(b.cols()),
               BlasSize(b.rows()), &kOne, lower.data(), BlasSize::stride(lower), b.data(),
               BlasSize::stride(b));
}

/// One right side: the BLAS would repack the whole triangle for it.
void solve_vector(const Matrix& lower, Eigen::Map<RowVector> x) {
  for (Index i = 0; i < x.size(); ++i) {
    x(i) = (x(i) - lower.row(i).head(i).dot(x.head(i))) / lower(i, i);
  }
  for (Index i = x.size() - 1; i >= 0; --i) {
    x(i) /= lower(i, i);
    x.head(i) -= x(i) * lower.row(i).head(i);
  }
}

/// A few right sides: the same holds, so the BLAS gets only small triangles on the diagonal.
void solve_few(const Matrix& lower, Matrix& x) {
  constexpr Index kBand = 48;
  const Index size = lower.rows();
  for (Index first = 0; first < size; first += kBand) {
    const Index count = std::min(kBand, size - first);
    x.middleRows(first, count) -= product(lower.block(first, 0, count, first), x.topRows(first));
    solve_triangle(lower.block(first, first, count, count), false, false,
                   x.middleRows(first, count));
  }
  for (Index first = (size - 1) / kBand * kBand; first >= 0; first -= kBand) {
    const Index count = std::min(kBand, size - first);
    const MatrixSpan own = x.middleRows(first, count);
    solve_triangle(lower.block(first, first, count, count), true, false, own);
    x.topRows(first) -= cross_product(lower.block(first, 0, count, first), own);
  }
}

}  // namespace

Cholesky::Cholesky(MatrixView symmetric, double scale, double shift) : lower_(scale * symmetric) {
  lower_.diagonal().array() += shift;
  const Index size = lower_.rows();
  for (Index first = 0; first < size && succeeded_; first += kPanel) {
    const Index width = std::min(kPanel, size - first);
    const Index rest = size - first - width;
    MatrixSpan corner = lower_.block(first, first, width, width);
    int info = 0;
    blas().dpotrf("U", BlasSize(width), corner.data(), BlasSize::stride(corner), &info);
    succeeded_ = info == 0;
    if (succeeded_ && rest > 0) {
      const MatrixSpan panel = lower_.block(first + width, first, rest, width);
      solve_triangle(corner, true, true, panel);
      add_gram(lower_.bottomRightCorner(rest, rest), panel, -1);
    }
  }
}

Matrix Cholesky::solve(Matrix right_sides) const {
  if (right_sides.cols() == 1) {
    solve_vector(lower_, {right_sides.data(), right_sides.size()});
    return right_sides;
  }
  if (right_sides.cols() <= 10 && lower_.rows() > 100) {
    solve_few(lower_, right_sides);
    return right_sides;
  }
  for (Index first = 0; first < right_sides.cols() && lower_.size() > 0; first += kPanel) {
    const MatrixSpan panel =
        right_sides.middleCols(first, std::min(kPanel, right_sides.cols() - first));
    solve_triangle(lower_, false, false, panel);
    solve_triangle(lower_, true, false, panel);
  }
  return right_sides;
}

Matrix Cholesky::inverse_factor() const {
  // L⁻¹ is triangular, so each band of its columns involves only the trailing part of L.
  constexpr Index kBand = 64;
  const Index size = lower_.rows();
  Matrix half = Matrix::Identity(size, size);
  for (Index first = 0; first < size; first += kBand) {
    const Index rest = size - first;
    solve_triangle(lower_.bottomRightCorner(rest, rest), false, false,
                   half.block(first, first, rest, std::min(kBand, rest)));
  }
  return half;
}

Matrix Cholesky::inverse() const { return scatter(inverse_factor()); }

Spectrum positive_spectrum(MatrixView symmetric, double tolerance) {
  const Index size = symmetric.rows();
  if (size == 0) {
    return {};
  }
  checkpoint();
  Matrix rows = allocate(size, size);
  rows = symmetric;
  Vector values(size);
  Matrix work = allocate(1, 1 + 38 * size + 2 * size * size);
  std::vector<int> int_work(3 + 5 * size);
  int info = 0;
  blas().dsyevd("V", "U", BlasSize(size), rows.data(), BlasSize(size), values.data(), work.data(),
                BlasSize(work.size()), int_work.data(), BlasSize(std::ssize(int_work)), &info);
  if (info != 0) {
    throw std::runtime_error("An eigendecomposition did not converge.");
  }
  const double floor = std::max(tolerance, real(size) * kEpsilon) * std::max(values(size - 1), 0.0);
  const Index rank = (values.array() > floor).count();
  return {.values = values.tail(rank), .vectors = rows.bottomRows(rank).transpose()};
}

}  // namespace foldwise
