#pragma once

#include <vector>

#include "foldwise/linalg/matrix.hpp"

/// The columns of small regressions.
namespace foldwise {

/// The distinct values among the 5, 27.5, 50, 72.5 and 95% quantiles (Harrell's knots).
std::vector<double> spline_knots(const Vector& values);

/// The knots − 2 columns that turn a straight line into a natural cubic spline.
Matrix spline_curvature(const Vector& values, const std::vector<double>& knots);

/// One column for each code from 0 to n_codes − 1: 1 in the rows that have it, else 0.
Matrix one_hot(const Indices& codes, Index n_codes);

/// The normal quantile of each value's rank. Equal values share their mean rank.
Vector normal_scores(const Vector& values);

/// The positions of the values in ascending order. Equal values keep their order.
Indices ascending_order(const Vector& values);

/// Extends `basis`, which is orthonormal over its first `n_train` rows and starts with a constant
/// column, to span `columns` too. A column that adds nothing in those rows is dropped.
///
/// The other rows take no part, but undergo the same operations. So for any X, the fit learned on
/// the training rows is basis·(basis_trainᵀ·X_train), in training and test rows alike.
Matrix extend_basis(MatrixView basis, MatrixView columns, Index n_train);

/// The constant column 1/√n_train, which starts a basis.
Matrix constant_basis(Index n_rows, Index n_train);

/// What remains of `values` (one row for each row of `basis`) after that fit.
Matrix residuals(MatrixView basis, MatrixView values, Index n_train);

}  // namespace foldwise
