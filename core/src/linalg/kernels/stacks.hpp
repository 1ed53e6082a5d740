#pragma once

#include "lanes.hpp"

// Many small problems at once, one to a lane. All of them work on blocks of 3 × 3 packs: nine
// accumulators and four operands fit in sixteen registers.
namespace foldwise {
namespace {

template <class Value>
Value* entry(const Stack<Value>& stack, Size row, Size column) {
  return stack.data + row * stack.row_step + column * stack.column_step;
}

/// Calls run(Constant<size>, first) for the blocks that cover `count`.
template <class Run>
[[gnu::always_inline]] inline void for_each_block(Size count, const Run& run) {
  const Size whole = count / kBlock * kBlock;
  for (Size first = 0; first < whole; first += kBlock) {
    run(Constant<kBlock>(), first);
  }
  if (count - whole == 2) {
    run(Constant<2>(), whole);
  } else if (count - whole == 1) {
    run(Constant<1>(), whole);
  }
}

/// A triangle leaves the entries above its diagonal out of products.
template <Size Rows, Size Columns, bool Triangle = false>
struct Block {
  Lanes at[Rows][Columns] = {};

  [[gnu::always_inline]] void read(const double* from, Size row_step) {
    for (Size r = 0; r < Rows; ++r) {
      for (Size c = 0; c < Columns; ++c) {
        at[r][c] = load<Lanes>(from + r * row_step + c * kLanes);
      }
    }
  }

  [[gnu::always_inline]] void add(const Block& other, double sign) {
    for (Size r = 0; r < Rows; ++r) {
      for (Size c = 0; c < Columns; ++c) {
        at[r][c] += sign * other.at[r][c];
      }
    }
  }

  [[gnu::always_inline]] void write(double* to, Size row_step) const {
    for (Size r = 0; r < Rows; ++r) {
      for (Size c = 0; c < Columns; ++c) {
        store(to + r * row_step + c * kLanes, at[r][c]);
      }
    }
  }

  /// at −= left·right, or += unless `Subtracts`.
  template <bool Subtracts, Shared Side = Shared::neither>
  [[gnu::always_inline]] void multiply(const double* left, Size left_row, Size left_step,
                                       const double* right, Size right_step, Size right_column,
                                       Size depth) {
    const auto step = [&](Block& sums) {
      Lanes others[Columns];
      for (Size c = 0; c < Columns; ++c) {
        others[c] = Side == Shared::right ? broadcast<Lanes>(right[c])
                                          : load<Lanes>(right + c * right_column);
      }
#pragma GCC unroll 3
      for (Size r = 0; r < Rows; ++r) {
        const Lanes own = Side == Shared::left ? broadcast<Lanes>(left[r * left_row])
                                               : load<Lanes>(left + r * left_row);
#pragma GCC unroll 3
        for (Size c = 0; c < (Triangle ? r + 1 : Columns); ++c) {
          sums.at[r][c] += (Subtracts ? -own : own) * others[c];
        }
      }
      left += left_step;
      right += right_step;
    };
    if constexpr (Rows * Columns <= kBlock) {  // So few sums would wait for each other.
      Block second;
      for (; depth > 1; depth -= 2) {
        step(*this);
        step(second);
      }
      add(second, 1);
    }
    for (; depth > 0; --depth) {
      step(*this);
    }
  }
};

template <bool Subtracts, Shared Side>
[[gnu::flatten, gnu::noinline]] void multiply_as(const StackProduct& product) {
  const Stack<const double> left = product.left;
  const Stack<const double> right = product.right;
  const Stack<const double> start = product.start;
  const Stack<double> result = product.result;
  const Size n_columns = result.n_columns;
  for_each_block(result.n_rows, [&]<class Rows>(Rows, Size row) {
    for_each_block(n_columns, [&]<class Columns>(Columns, Size column) {
      Block<Rows::kValue, Columns::kValue> block;
      if (start.data != nullptr) {
        block.read(start.data + row * start.row_step + column * kLanes, start.row_step);
      }
      block.template multiply<Subtracts, Side>(entry(left, row, 0), left.row_step, left.column_step,
                                               entry(right, 0, column), right.row_step, kLanes,
                                               left.n_columns);
      block.write(result.data + row * result.row_step + column * kLanes, result.row_step);
    });
  });
}

template <Shared Side>
void multiply_sharing(const StackProduct& product) {
  product.subtracts ? multiply_as<true, Side>(product) : multiply_as<false, Side>(product);
}

void multiply_stacks(const StackProduct& product) {
  if (product.shared == Shared::neither) {
    multiply_sharing<Shared::neither>(product);
  } else if (product.shared == Shared::left) {
    multiply_sharing<Shared::left>(product);
  } else {
    multiply_sharing<Shared::right>(product);
  }
}

constexpr Size kBlockRow = kBlock * kLanes;

/// Calls run(a zero block, row, column, its place) for the blocks of a packed triangle.
template <class Run>
[[gnu::always_inline]] inline void for_each_packed(Size size, const Run& run) {
  Size place = 0;
  for (Size row = 0; row < size; row += kBlock, place += kBlock * kBlockRow) {
    for (Size column = 0; column < row; column += kBlock, place += kBlock * kBlockRow) {
      run(Block<kBlock, kBlock>(), row, column, place);
    }
    run(Block<kBlock, kBlock, true>(), row, row, place);
  }
}

[[gnu::flatten]] void add_packed_scatter(Stack<const double> rows, const double* start,
                                         double* result) {
  for_each_packed(rows.n_columns, [&](auto block, Size row, Size column, Size place) {
    block.read(start + place, kBlockRow);
    block.template multiply<false>(rows.data + row * kLanes, kLanes, rows.row_step,
                                   rows.data + column * kLanes, rows.row_step, kLanes, rows.n_rows);
    block.write(result + place, kBlockRow);
  });
}

[[gnu::flatten]] void unpack_scatter(const double* total, const double* less, const double* more,
                                     Stack<const double> rows, Stack<double> result) {
  for_each_packed(rows.n_columns, [&](auto block, Size row, Size column, Size place) {
    auto other = block;
    block.read(total + place, kBlockRow);
    other.read(less + place, kBlockRow);
    block.add(other, -1);
    other.read(more + place, kBlockRow);
    block.add(other, 1);
    block.template multiply<true>(rows.data + row * kLanes, kLanes, rows.row_step,
                                  rows.data + column * kLanes, rows.row_step, kLanes, rows.n_rows);
    block.write(result.data + row * result.row_step + column * kLanes, result.row_step);
  });
}

/// One block of L, from the columns before it. On the diagonal it is factored, and below it is
/// divided by that factor.
template <Size Rows, Size Columns, bool OnDiagonal>
[[gnu::always_inline]] inline void factor_block(const Stack<const double>& matrix, Lanes scale,
                                                Lanes shift, const double* diagonal,
                                                const Stack<double>& lower, Size row, Size column) {
  constexpr double kLeastPivot = 1e-6;
  Block<Rows, Columns, OnDiagonal> block;
  Lanes floors[Columns];
  block.read(entry(matrix, row, column), matrix.row_step);
  for (Size r = 0; r < Rows; ++r) {
    for (Size c = 0; c < Columns; ++c) {
      block.at[r][c] *= scale;
    }
    if constexpr (OnDiagonal) {
      block.at[r][r] += shift * load<Lanes>(diagonal + (row + r) * kLanes);
      floors[r] = kLeastPivot * block.at[r][r];
    }
  }
  block.template multiply<true>(entry(lower, row, 0), lower.row_step, kLanes,
                                entry(lower, column, 0), kLanes, lower.row_step, column);
#pragma GCC unroll 3
  for (Size c = 0; c < Columns; ++c) {
    if constexpr (OnDiagonal) {
      // The next pivot waits only for the division, and not for the root as well.
      const Lanes pivot = block.at[c][c];
      const Lanes reciprocal = 1 / pivot;
      block.at[c][c] = reciprocal * root(pivot > floors[c] ? pivot : broadcast<Lanes>(kUndefined));
#pragma GCC unroll 2
      for (Size r = Rows - 1; r > c; --r) {
#pragma GCC unroll 2
        for (Size later = c + 1; later <= r; ++later) {
          block.at[r][later] -= block.at[r][c] * block.at[later][c] * reciprocal;
        }
        block.at[r][c] *= block.at[c][c];
      }
    } else {
#pragma GCC unroll 3
      for (Size r = 0; r < Rows; ++r) {
        block.at[r][c] *= load<Lanes>(entry(lower, column + c, column + c));
#pragma GCC unroll 2
        for (Size later = c + 1; later < Columns; ++later) {
          block.at[r][later] -=
              block.at[r][c] * load<Lanes>(entry(lower, column + later, column + c));
        }
      }
    }
  }
  block.write(entry(lower, row, column), lower.row_step);
}

[[gnu::flatten]] void factor_stack(Stack<const double> matrix, const double* scales,
                                   const double* shifts, const double* diagonal,
                                   Stack<double> lower) {
  const auto scale = load<Lanes>(scales);
  const auto shift = load<Lanes>(shifts);
  for_each_block(lower.n_rows, [&]<class Columns>(Columns, Size column) {
    constexpr Size kColumns = Columns::kValue;
    factor_block<kColumns, kColumns, true>(matrix, scale, shift, diagonal, lower, column, column);
    const Size top = column + kColumns;
    for_each_block(lower.n_rows - top, [&]<class Rows>(Rows, Size offset) {
      factor_block<Rows::kValue, kColumns, false>(matrix, scale, shift, diagonal, lower,
                                                  top + offset, column);
    });
  });
}

[[gnu::flatten]] void substitute(Stack<const double> lower, Stack<const double> right,
                                 Stack<double> result) {
  for_each_block(result.n_columns, [&]<class Columns>(Columns, Size column) {
    for_each_block(result.n_rows, [&]<class Rows>(Rows, Size row) {
      Block<Rows::kValue, Columns::kValue> block;
      block.read(entry(right, row, column), right.row_step);
      block.template multiply<true>(entry(lower, row, 0), lower.row_step, lower.column_step,
                                    entry(result, 0, column), result.row_step, kLanes, row);
#pragma GCC unroll 3
      for (Size r = 0; r < Rows::kValue; ++r) {
#pragma GCC unroll 3
        for (Size c = 0; c < Columns::kValue; ++c) {
#pragma GCC unroll 2
          for (Size before = 0; before < r; ++before) {
            block.at[r][c] -=
                load<Lanes>(entry(lower, row + r, row + before)) * block.at[before][c];
          }
          block.at[r][c] *= load<Lanes>(entry(lower, row + r, row + r));
        }
      }
      block.write(entry(result, row, column), result.row_step);
    });
  });
}

}  // namespace
}  // namespace foldwise
