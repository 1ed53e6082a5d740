#include "foldwise/linalg/stacks.hpp"

#include <algorithm>
#include <utility>

#include "foldwise/linalg/tiles.hpp"

namespace foldwise {
namespace {

template <class Value>
Stack<Value> transposed(Stack<Value> a) {
  return {a.data, a.n_columns, a.n_rows, a.column_step, a.row_step};
}

/// The rows in reverse order.
template <class Value>
Stack<Value> upside_down(Stack<Value> a) {
  return {a.data + (a.n_rows - 1) * a.row_step, a.n_rows, a.n_columns, -a.row_step, a.column_step};
}

Stack<const double> shared(const MatrixView& matrix) {
  return {matrix.data(), matrix.rows(), matrix.cols(), matrix.outerStride(), 1};
}

Stack<const double> in_every_row(const RowVector& row) {
  return {row.size() > 0 ? row.data() : nullptr, 0, 0, 0, n_lanes()};
}

/// Long sums advance in pieces whose operands stay in the cache.
Matrix multiply(StackProduct product) {
  constexpr Index kDepth = 80;
  Matrix result = allocate(product.left.n_rows, product.right.n_columns * n_lanes());
  product.result = stack(result);
  for (Index rest = product.left.n_columns;; rest -= kDepth) {
    product.left.n_columns = std::min(rest, kDepth);
    kernels().multiply_stacks(product);
    if (rest <= kDepth) {
      return result;
    }
    product.left.data += kDepth * product.left.column_step;
    product.right.data += kDepth * product.right.row_step;
    product.start = stack(std::as_const(result));
  }
}

}  // namespace

Index n_lanes() { return kernels().n_lanes; }

Matrix lane_of(MatrixView stack, Index lane) {
  Matrix matrix(stack.rows(), stack.cols() / n_lanes());
  place_columns(matrix, stack.rightCols(stack.cols() - lane), {1, n_lanes()}, 0, 1);
  return matrix;
}

Matrix repeat_columns(MatrixView matrix, Index times) {
  Matrix repeated = allocate(matrix.rows(), matrix.cols() * times);
  double* to = repeated.data();
  for (Index i = 0; i < matrix.rows(); ++i) {
    for (Index j = 0; j < matrix.cols(); ++j) {
      to = std::fill_n(to, times, matrix(i, j));
    }
  }
  return repeated;
}

void place_columns(MatrixSpan wide, MatrixView narrow, Widths widths, Index first, Index count) {
  const Index n_groups = wide.cols() / widths.wide;
  for (Index i = 0; i < wide.rows(); ++i) {
    for (Index group = 0; group < n_groups; ++group) {
      wide.row(i).segment(group * widths.wide + first, count) =
          narrow.row(i).segment(group * widths.narrow, count);
    }
  }
}

Matrix stack_product(MatrixView a, MatrixView b, const RowVector& start) {
  return multiply({.left = stack(a), .right = stack(b), .start = in_every_row(start)});
}

Matrix stack_cross_product(MatrixView a, MatrixView b) {
  return multiply({.left = transposed(stack(a)), .right = stack(b)});
}

Matrix stack_scatter(MatrixView a) {
  return multiply({.left = transposed(stack(a)), .right = stack(a), .lower = true});
}

Matrix stack_scatter_from(MatrixView total, MatrixView a) {
  return multiply({.left = transposed(stack(a)),
                   .right = stack(a),
                   .start = stack(total),
                   .subtracts = true,
                   .lower = true});
}

Matrix shared_product(MatrixView y, MatrixView a, const RowVector& start) {
  return multiply(
      {.left = shared(y), .right = stack(a), .start = in_every_row(start), .shares_left = true});
}

Matrix shared_cross_product(MatrixView y, MatrixView a) {
  return multiply({.left = transposed(shared(y)), .right = stack(a), .shares_left = true});
}

Matrix shared_cross_product_from(MatrixView total, MatrixView y, MatrixView a) {
  return multiply({.left = transposed(shared(y)),
                   .right = stack(a),
                   .start = stack(total),
                   .shares_left = true,
                   .subtracts = true});
}

Matrix stack_transpose(MatrixView stack, const RowVector& factors) {
  const Index width = n_lanes();
  Matrix result(stack.cols() / width, stack.rows() * width);
  for (Index j = 0; j < result.rows(); ++j) {
    for (Index i = 0; i < stack.rows(); ++i) {
      for (Index lane = 0; lane < width; ++lane) {
        result(j, i * width + lane) = stack(i, j * width + lane) * factors(j * width + lane);
      }
    }
  }
  return result;
}

StackCholesky::StackCholesky(MatrixView symmetric, const RowVector& scales, const RowVector& shifts)
    : lower_(symmetric.rows(), symmetric.cols()) {
  kernels().factor_stack(stack(symmetric), scales.data(), shifts.data(), stack(lower_));
}

Matrix StackCholesky::solve(MatrixView right_sides) const {
  Matrix solution(right_sides.rows(), right_sides.cols());
  kernels().substitute(stack(lower_), stack(right_sides), stack(solution));
  // With its rows and columns reversed, Lᵀ is a lower triangle too.
  kernels().substitute(upside_down(transposed(upside_down(stack(lower_)))),
                       upside_down(stack(std::as_const(solution))), upside_down(stack(solution)));
  return solution;
}

}  // namespace foldwise
