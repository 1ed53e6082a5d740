#include "foldwise/linalg/products.hpp"

#include <algorithm>

#include "blas_size.hpp"
#include "foldwise/linalg/blas.hpp"
#include "foldwise/linalg/panels.hpp"
#include "foldwise/linalg/precision.hpp"
#include "foldwise/linalg/tiles.hpp"
#include "foldwise/runtime/parallel.hpp"

namespace foldwise {
namespace {

/// How much of one dimension makes a piece of about 2³¹ multiplications, a tenth of a second.
Index piece_length(Index work_per_step) {
  return std::max<Index>(64, (Index{1} << 31U) / std::max<Index>(work_per_step, 1));
}

/// result = keep · result + scale · op(A)·op(B), in one call.
void multiply_piece(MatrixSpan result, MatrixView a, bool transpose_a, MatrixView b,
                    bool transpose_b, double scale, double keep) {
  if (result.cols() == 1) {
    const Index step = transpose_b ? 1 : b.outerStride();
    blas().dgemv(transpose_a ? "N" : "T", BlasSize(a.cols()), BlasSize(a.rows()), &scale, a.data(),
                 BlasSize::stride(a), b.data(), BlasSize(step), &keep, result.data(),
                 BlasSize::stride(result));
    return;
  }
  general_product<double>(result, a, transpose_a, b, transpose_b, scale, keep);
}

void multiply(MatrixSpan result, MatrixView a, bool transpose_a, MatrixView b, bool transpose_b,
              double scale, double keep) {
  const Index depth = transpose_a ? a.rows() : a.cols();
  if (result.size() == 0 || depth == 0) {
    if (keep == 0) {
      result.setZero();
    }
    return;
  }
  const Index length = piece_length(depth * result.cols());
  if (length >= result.rows()) {
    multiply_piece(result, a, transpose_a, b, transpose_b, scale, keep);
    return;
  }
  parallel_for(divide_up(result.rows(), length), [&](Index piece) {
    const Index first = piece * length;
    const Index count = std::min(length, result.rows() - first);
    const MatrixView part = transpose_a ? MatrixView(a.middleCols(first, count))
                                        : MatrixView(a.middleRows(first, count));
    multiply_piece(result.middleRows(first, count), part, transpose_a, b, transpose_b, scale, keep);
  });
}

/// Whether a product is one of a few vectors with a matrix. The BLAS would spend most of its time
/// repacking that matrix, so the kernels do it. For a single vector it has a routine of its own.
bool is_thin(Index n_vectors, Index other_side) {
  constexpr Index kFew = 10;
  return n_vectors > 1 && n_vectors <= kFew && n_vectors <= other_side;
}

/// fewᵀ·many
Matrix thin_cross_product(const MatrixView& few, const MatrixView& many) {
  constexpr Index kBand = 24;
  static const Indices kRows = index_range(kBand);
  Matrix result = Matrix::Zero(few.cols(), many.cols());
  for (Index first = 0; first < few.rows(); first += kBand) {
    const Index count = std::min(kBand, few.rows() - first);
    kernels().project(tile(many.middleRows(first, count)), kRows.data(),
                      tile(few.middleRows(first, count)), tile(result), nullptr);
  }
  return result;
}

/// many·fewᵀ
Matrix thin_row_products(const MatrixView& many, const MatrixView& few) {
  Matrix transposed = Matrix::Zero(few.rows(), many.rows());
  kernels().add_inner_products(tile(few), tile(many), tile(transposed));
  return transposed.transpose();
}

/// The lower triangle of result += scale · op(A)·op(A)ᵀ.
void rank_update(MatrixSpan result, MatrixView a, bool transpose, double scale) {
  const Index depth = transpose ? a.rows() : a.cols();
  const Index length = piece_length(result.size() / 2);
  for (Index first = 0; first < depth && result.size() > 0; first += length) {
    checkpoint();
    const double* start = a.data() + first * (transpose ? a.outerStride() : 1);
    blas().dsyrk("U", transpose ? "N" : "T", BlasSize(result.rows()),
                 BlasSize(std::min(length, depth - first)), &scale, start, BlasSize::stride(a),
                 &kOne, result.data(), BlasSize::stride(result));
  }
}

}  // namespace

Matrix product(MatrixView a, MatrixView b) {
  if (is_thin(b.cols(), a.rows())) {
    return thin_row_products(a, Matrix(b.transpose()));
  }
  Matrix result = allocate(a.rows(), b.cols());
  multiply(result, a, false, b, false, 1, 0);
  return result;
}

Matrix cross_product(MatrixView a, MatrixView b) {
  if (a.cols() == 1 && b.cols() > 1) {
    return cross_product(b, a).transpose();
  }
  if (is_thin(a.cols(), b.cols())) {
    return thin_cross_product(a, b);
  }
  if (is_thin(b.cols(), a.cols())) {
    return thin_cross_product(b, a).transpose();
  }
  Matrix result = allocate(a.cols(), b.cols());
  multiply(result, a, true, b, false, 1, 0);
  return result;
}

Matrix row_products(MatrixView a, MatrixView b) {
  if (is_thin(b.rows(), a.rows())) {
    return thin_row_products(a, b);
  }
  Matrix result = allocate(a.rows(), b.rows());
  multiply(result, a, false, b, true, 1, 0);
  return result;
}

void add_row_products(MatrixSpan result, MatrixView a, MatrixView b, double scale) {
  multiply(result, a, false, b, true, scale, 1);
}

void add_gram(MatrixSpan result, MatrixView a, double scale) {
  rank_update(result, a, false, scale);
}

void add_scatter(MatrixSpan result, MatrixView a, const Array& weights) {
  // The BLAS has no weights, and with few columns it spends half of its time repacking them.
  constexpr Index kNarrow = 320;
  if (a.cols() > kNarrow && weights.size() == 0) {
    rank_update(result, a, true, 1);
    return;
  }
  static const Array kOnes = Array::Ones(kGramWidth);
  Panels panels(a.cols(), std::min(kGramWidth, a.rows()));
  Matrix sums;
  for (Index first = 0; first < a.rows(); first += kGramWidth) {
    checkpoint();
    panels.pack_transposed(a.middleRows(first, std::min(kGramWidth, a.rows() - first)));
    panels.add_gram(sums, weights.size() > 0 ? &weights(first) : kOnes.data());
  }
  for (Index i = 0; i < a.cols() && sums.size() > 0; ++i) {
    result.row(i).head(i + 1) += sums.row(i).head(i + 1);
  }
}

Matrix scatter(MatrixView a) {
  Matrix result = Matrix::Zero(a.cols(), a.cols());
  add_scatter(result, a);
  mirror_lower(result);
  return result;
}

void mirror_lower(MatrixSpan square) {
  constexpr Index kBand = 16;
  for (Index first = 0; first < square.rows(); first += kBand) {
    const Index end = std::min(first + kBand, square.rows());
    for (Index j = 0; j < end; ++j) {
      for (Index i = std::max(first, j + 1); i < end; ++i) {
        square(j, i) = square(i, j);
      }
    }
  }
}

}  // namespace foldwise
