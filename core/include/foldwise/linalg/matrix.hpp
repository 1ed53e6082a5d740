#pragma once

#include <Eigen/Core>
#include <limits>

#include "foldwise/runtime/index.hpp"

namespace foldwise {

/// Matrices are row-major, with samples in the rows.
using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using MatrixView = Eigen::Ref<const Matrix>;
using MatrixSpan = Eigen::Ref<Matrix>;
using Vector = Eigen::VectorXd;
using RowVector = Eigen::RowVectorXd;
using Array = Eigen::ArrayXd;
using RowArray = Eigen::Array<double, 1, Eigen::Dynamic>;

inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kEpsilon = std::numeric_limits<double>::epsilon();

/// A count, as it enters a formula.
constexpr double real(Index count) { return static_cast<double>(count); }

/// An uninitialised matrix, on huge pages if it is large and the system has them.
Matrix allocate(Index n_rows, Index n_columns);

/// Prefer these to Eigen's indexed views, whose sums are wrong for row-major matrices in 3.4.
Matrix take_rows(MatrixView matrix, const Indices& rows);
Matrix take_columns(MatrixView matrix, const Indices& columns);

/// The reverse of `take_columns`, with zeros in the other columns.
Matrix spread_columns(MatrixView matrix, const Indices& columns, Index n_columns);

/// [left, right]. A matrix without columns may have any number of rows.
Matrix side_by_side(MatrixView left, MatrixView right);

/// The sum of the rows. Eigen's own walks down each column of a row-major matrix.
RowVector column_sums(MatrixView matrix);

/// Σ_i left(i, j) · right(i, j) for each column j.
RowVector column_dots(MatrixView left, MatrixView right);

/// matrix = matrix·diag(factors)
void scale_columns(MatrixSpan matrix, const RowVector& factors);

/// sum += term, where an empty matrix counts as zero.
void add_to(Matrix& sum, const Matrix& term);

/// Σ log(values), for values within a factor of 1e18 of the greatest. It takes few logarithms.
double sum_of_logs(const Eigen::Ref<const RowVector>& values);

/// Subtracts each column's mean, and returns the means.
RowVector center_columns(MatrixSpan matrix);

}  // namespace foldwise
