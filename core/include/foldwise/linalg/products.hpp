#pragma once

#include "foldwise/linalg/matrix.hpp"

/// Matrix products through the BLAS, or the kernels if one side is only a few vectors. Long ones
/// are cut into pieces, the same on any number of threads, so that they can be stopped.
namespace foldwise {

/// A·B
Matrix product(MatrixView a, MatrixView b);

/// Aᵀ·B
Matrix cross_product(MatrixView a, MatrixView b);

/// A·Bᵀ
Matrix row_products(MatrixView a, MatrixView b);

/// result += scale · A·Bᵀ
void add_row_products(MatrixSpan result, MatrixView a, MatrixView b, double scale = 1);

/// The lower triangle of result += scale · A·Aᵀ.
void add_gram(MatrixSpan result, MatrixView a, double scale = 1);

/// The lower triangle of result += Aᵀ·diag(weights)·A. The weights are positive, or absent.
void add_scatter(MatrixSpan result, MatrixView a, const Array& weights = {});

/// Aᵀ·A
Matrix scatter(MatrixView a);

/// Copies the lower triangle over the upper.
void mirror_lower(MatrixSpan square);

}  // namespace foldwise
