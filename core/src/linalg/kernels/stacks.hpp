#pragma once

#include "lanes.hpp"

// Many small problems at once, one to a lane. All of them work on blocks of 3 × 3 packs: nine
// accumulators and four operands fit in sixteen registers.
namespace foldwise {
namespace {

constexpr Size kBlock = 3;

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

template <Size Rows, Size Columns>
struct Block {
  Lanes at[Rows][Columns] = {};

  [[gnu::always_inline]] void read(const double* from, Size row_step, Size column_step) {
    for (Size r = 0; r < Rows; ++r) {
      for (Size c = 0; c < Columns; ++c) {
        at[r][c] = load<Lanes>(from + r * row_step + c * column_step);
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
  template <bool Subtracts, bool SharesLeft = false>
  [[gnu::always_inline]] void multiply(const double* left, Size left_row, Size left_step,
                                       const double* right, Size right_step, Size right_column,
                                       Size depth) {
    for (Size k = 0; k < depth; ++k, left += left_step, right += right_step) {
      Lanes others[Columns];
      for (Size c = 0; c < Columns; ++c) {
        others[c] = load<Lanes>(right + c * right_column);
      }
      for (Size r = 0; r < Rows; ++r) {
        const Lanes own =
            SharesLeft ? broadcast<Lanes>(left[r * left_row]) : load<Lanes>(left + r * left_row);
        for (Size c = 0; c < Columns; ++c) {
          at[r][c] = Subtracts ? at[r][c] - own * others[c] : at[r][c] + own * others[c];
        }
      }
    }
  }
};

template <bool Subtracts, bool SharesLeft>
void multiply_as(const StackProduct& product) {
  const Stack<const double> left = product.left;
  const Stack<const double> right = product.right;
  const Stack<const double> start = product.start;
  const Stack<double> result = product.result;
  const bool lower = product.lower;
  for_each_block(result.n_columns, [&]<class Columns>(Columns, Size column) {
    const Size top = lower ? column : 0;
    for_each_block(result.n_rows - top, [&]<class Rows>(Rows, Size offset) {
      const Size row = top + offset;
      Block<Rows::kValue, Columns::kValue> block;
      if (start.data != nullptr) {
        block.read(entry(start, row, column), start.row_step, start.column_step);
      }
      block.template multiply<Subtracts, SharesLeft>(entry(left, row, 0), left.row_step,
                                                     left.column_step, entry(right, 0, column),
                                                     right.row_step, kLanes, left.n_columns);
      block.write(entry(result, row, column), result.row_step);
    });
  });
}

[[gnu::flatten]] void multiply_stacks(const StackProduct& product) {
  if (product.shares_left) {
    product.subtracts ? multiply_as<true, true>(product) : multiply_as<false, true>(product);
  } else {
    product.subtracts ? multiply_as<true, false>(product) : multiply_as<false, false>(product);
  }
}

Lanes inverse_root(Lanes values) {
  for (Size lane = 0; lane < kLanes; ++lane) {
    values[lane] = __builtin_sqrt(values[lane]);
  }
  return 1 / values;
}

/// One block of L, from the columns before it. On the diagonal it is factored, and below it is
/// divided by that factor.
template <Size Rows, Size Columns, bool OnDiagonal>
[[gnu::always_inline]] inline void factor_block(const Stack<const double>& matrix, Lanes scale,
                                                Lanes shift, const Stack<double>& lower, Size row,
                                                Size column) {
  constexpr double kLeastPivot = 1e-6;
  Block<Rows, Columns> block;
  Lanes floors[Columns];
  block.read(entry(matrix, row, column), matrix.row_step, kLanes);
  for (Size r = 0; r < Rows; ++r) {
    for (Size c = 0; c < Columns; ++c) {
      block.at[r][c] *= scale;
    }
    if constexpr (OnDiagonal) {
      block.at[r][r] += shift;
      floors[r] = kLeastPivot * block.at[r][r];
    }
  }
  block.template multiply<true>(entry(lower, row, 0), lower.row_step, kLanes,
                                entry(lower, column, 0), kLanes, lower.row_step, column);
  const auto corner = [&](Size r, Size c) {
    if constexpr (OnDiagonal) {
      return block.at[r][c];
    } else {
      return load<Lanes>(entry(lower, column + r, column + c));
    }
  };
#pragma GCC unroll 3
  for (Size c = 0; c < Columns; ++c) {
    if constexpr (OnDiagonal) {
      const Lanes pivot = block.at[c][c];
      block.at[c][c] = inverse_root(pivot > floors[c] ? pivot : broadcast<Lanes>(kUndefined));
    }
#pragma GCC unroll 3
    for (Size r = OnDiagonal ? c + 1 : 0; r < Rows; ++r) {
      block.at[r][c] *= corner(c, c);
#pragma GCC unroll 2
      for (Size later = c + 1; later < (OnDiagonal ? r + 1 : Columns); ++later) {
        block.at[r][later] -= block.at[r][c] * corner(later, c);
      }
    }
  }
  block.write(entry(lower, row, column), lower.row_step);
}

[[gnu::flatten]] void factor_stack(Stack<const double> matrix, const double* scales,
                                   const double* shifts, Stack<double> lower) {
  const auto scale = load<Lanes>(scales);
  const auto shift = load<Lanes>(shifts);
  for_each_block(lower.n_rows, [&]<class Columns>(Columns, Size column) {
    constexpr Size kColumns = Columns::kValue;
    factor_block<kColumns, kColumns, true>(matrix, scale, shift, lower, column, column);
    const Size top = column + kColumns;
    for_each_block(lower.n_rows - top, [&]<class Rows>(Rows, Size offset) {
      factor_block<Rows::kValue, kColumns, false>(matrix, scale, shift, lower, top + offset,
                                                  column);
    });
  });
}

[[gnu::flatten]] void substitute(Stack<const double> lower, Stack<const double> right,
                                 Stack<double> result) {
  for_each_block(result.n_columns, [&]<class Columns>(Columns, Size column) {
    for_each_block(result.n_rows, [&]<class Rows>(Rows, Size row) {
      Block<Rows::kValue, Columns::kValue> block;
      block.read(entry(right, row, column), right.row_step, right.column_step);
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

void scale_symmetric(Stack<double> matrix, const double* factors, double* squared_norms) {
  Lanes total{};
  for (Size i = 0; i < matrix.n_rows; ++i) {
    double* const row = entry(matrix, i, 0);
    const auto own = load<Lanes>(factors + i * kLanes);
    Lanes squares{};
    Lanes last{};
    for (Size j = 0; j <= i * kLanes; j += kLanes) {
      last = load<Lanes>(row + j) * (own * load<Lanes>(factors + j));
      store(row + j, last);
      squares += last * last;
    }
    total += 2 * squares - last * last;
  }
  store(squared_norms, total);
}

/// Σ ‖z‖⁴ over `Rows` rows.
template <Size Rows>
Lanes fourth_powers_of(Tile<const double> values, const Size* rows, Tile<const double> basis,
                       Tile<const double> coefficients, const double* factors) {
  const double* starts[Rows];
  for (Size r = 0; r < Rows; ++r) {
    starts[r] = values.data + rows[r] * values.stride;
  }
  Lanes squares[Rows] = {};
  for (Size j = 0; j < values.n_columns; j += kLanes) {
    const auto factor = load<Lanes>(factors + j);
    const auto center = load<Lanes>(coefficients.data + j);
    Lanes z[Rows];
    for (Size r = 0; r < Rows; ++r) {
      z[r] = load<Lanes>(starts[r] + j) * factor - center;
    }
    for (Size k = 1; k < basis.n_columns; ++k) {
      const auto slope = load<Lanes>(coefficients.data + k * coefficients.stride + j);
      for (Size r = 0; r < Rows; ++r) {
        z[r] -= basis.data[r * basis.stride + k] * slope;
      }
    }
    for (Size r = 0; r < Rows; ++r) {
      squares[r] += z[r] * z[r];
    }
  }
  Lanes total{};
  for (Size r = 0; r < Rows; ++r) {
    total += squares[r] * squares[r];
  }
  return total;
}

void fourth_powers(Tile<const double> values, const Size* rows, Tile<const double> basis,
                   Tile<const double> coefficients, const double* factors, double* sums) {
  constexpr Size kRows = 6;
  Lanes total{};
  Size i = 0;
  for (; i + kRows <= basis.n_rows; i += kRows) {
    total += fourth_powers_of<kRows>(values, rows + i, from(basis, i, 0), coefficients, factors);
  }
  for (; i < basis.n_rows; ++i) {
    total += fourth_powers_of<1>(values, rows + i, from(basis, i, 0), coefficients, factors);
  }
  store(sums, total);
}

}  // namespace
}  // namespace foldwise
