#include "foldwise/linalg/stacks.hpp"

#include <algorithm>
#include <utility>

#include "foldwise/linalg/tiles.hpp"

namespace foldwise {
namespace {

/// The rows in reverse order.
template <class Value>
Stack<Value> upside_down(Stack<Value> a) {
  return {a.data + (a.n_rows - 1) * a.row_step, a.n_rows, a.n_columns, -a.row_step, a.column_step};
}

Stack<const double> in_every_row(const RowVector& row) {
  return {row.size() > 0 ? row.data() : nullptr, 0, 0, 0, n_lanes()};
}

Matrix result_of(StackProduct product) {
  Matrix result = allocate(product.left.n_rows, product.right.n_columns * n_lanes());
  product.result = stack(result);
  multiply(product);
  return result;
}

}  // namespace

void multiply(StackProduct product) {
  // Long sums advance in pieces whose operands stay in the cache.
  constexpr Index kDepth = 50;
  for (Index rest = product.left.n_columns;; rest -= product.left.n_columns) {
    product.left.n_columns = rest < 2 * kDepth ? rest : kDepth;
    kernels().multiply_stacks(product);
    if (rest == product.left.n_columns) {
      return;
    }
    product.left.data += kDepth * product.left.column_step;
    product.right.data += kDepth * product.right.row_step;
    const Stack<double> sums = product.result;
    product.start = {sums.data, sums.n_rows, sums.n_columns, sums.row_step, sums.column_step};
  }
}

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
  return result_of({.left = stack(a), .right = stack(b), .start = in_every_row(start)});
}

Matrix stack_cross_product(MatrixView a, MatrixView b) {
  return result_of({.left = transposed(stack(a)), .right = stack(b)});
}

Matrix shared_product(MatrixView y, MatrixView a, const RowVector& start) {
  return result_of(
      {.left = shared(y), .right = stack(a), .start = in_every_row(start), .shared = Shared::left});
}

Matrix shared_cross_product(MatrixView y, MatrixView a) {
  return result_of({.left = transposed(shared(y)), .right = stack(a), .shared = Shared::left});
}

StackCholesky::StackCholesky(MatrixView symmetric, const Pack& scales, const Pack& shifts,
                             const Eigen::Ref<const RowVector>& diagonal)
    : lower_(symmetric.rows(), symmetric.cols()) {
  kernels().factor_stack(stack(symmetric), scales.data(), shifts.data(), diagonal.data(),
                         stack(lower_));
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
