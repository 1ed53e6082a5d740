#pragma once

#include "lanes.hpp"

// Products of small matrices that lie ready in memory, such as the epochs of a recording. The BLAS
// would spend as long repacking them as multiplying.
namespace foldwise {
namespace {

/// The last pack of a row steps back so as to end with the row.
template <Size Rows, Size Packs, class Pack>
[[gnu::always_inline]] inline void multiply_block(Tile<const double> left, Tile<const double> right,
                                                  Size first, Size depth, double* out,
                                                  Size out_stride) {
  Size places[Packs];
  for (Size c = 0; c < Packs; ++c) {
    places[c] = smaller(first + c * kWidth<Pack>, right.n_columns - kWidth<Pack>);
  }
  Pack sums[Rows][Packs] = {};
#pragma GCC unroll 2
  for (Size k = 0; k < depth; ++k) {
    Pack others[Packs];
    for (Size c = 0; c < Packs; ++c) {
      others[c] = load<Pack>(right.data + k * right.stride + places[c]);
    }
#pragma GCC unroll 6
    for (Size r = 0; r < Rows; ++r) {
      for (Size c = 0; c < Packs; ++c) {
        sums[r][c] += left.data[r * left.stride + k] * others[c];
      }
    }
  }
#pragma GCC unroll 6
  for (Size r = 0; r < Rows; ++r) {
    for (Size c = 0; c < Packs; ++c) {
      store(out + r * out_stride + places[c], sums[r][c]);
    }
  }
}

template <Size Packs, class Pack>
[[gnu::noinline]] void multiply_strip(Tile<const double> left, Tile<const double> right, bool lower,
                                      Size first, Tile<double> out) {
  constexpr Size kRows = Packs == 2 ? 6 : 4;
  Size row = 0;
  for (; row + kRows <= left.n_rows; row += kRows) {
    multiply_block<kRows, Packs, Pack>(from(left, row, 0), right, first,
                                       lower ? row + kRows : left.n_columns,
                                       out.data + row * out.stride, out.stride);
  }
  for (; row < left.n_rows; ++row) {
    multiply_block<1, Packs, Pack>(from(left, row, 0), right, first,
                                   lower ? row + 1 : left.n_columns, out.data + row * out.stride,
                                   out.stride);
  }
}

void multiply_small(Tile<const double> left, Tile<const double> right, bool lower,
                    Tile<double> out) {
  for (Size first = 0; first < right.n_columns;) {
    const Size n_packs = (right.n_columns - first + kLanes - 1) / kLanes;
    if (right.n_columns < kLanes) {
      multiply_strip<1, double>(left, right, lower, first++, out);
    } else if (n_packs == 3 || n_packs > 4) {
      multiply_strip<3, Lanes>(left, right, lower, first, out);
      first += 3 * kLanes;
    } else {
      multiply_strip<2, Lanes>(left, right, lower, first, out);
      first += 2 * kLanes;
    }
  }
}

/// Twelve accumulators and four operands fill sixteen registers.
constexpr Size kChannelRows = 4;
constexpr Size kChannelColumns = 3;

/// The products of a few channels from `row` on with a few from `column` on.
template <class Pack>
[[gnu::flatten]] void add_channel_block(Tile<const double> epochs, Size n_times, Size row,
                                        Size column, Tile<double> sums) {
  const Size packed = n_times / kWidth<Pack> * kWidth<Pack>;
  double fresh[kWidth<Pack>];
  for (Size lane = 0; lane < kWidth<Pack>; ++lane) {
    fresh[lane] = n_times - kWidth<Pack> + lane >= packed ? 1 : 0;
  }
  Size rows[kChannelRows];
  Size columns[kChannelRows];
  for (Size k = 0; k < kChannelRows; ++k) {
    rows[k] = smaller(row + k, sums.n_rows - 1) * n_times;
    columns[k] = smaller(column + k, sums.n_rows - 1) * n_times;
  }
  Pack totals[kChannelRows][kChannelColumns] = {};
  const auto add = [&](const double* values, Pack counted) {
    Pack others[kChannelColumns];
    for (Size c = 0; c < kChannelColumns; ++c) {
      others[c] = load<Pack>(values + columns[c]) * counted;
    }
#pragma GCC unroll 4
    for (Size r = 0; r < kChannelRows; ++r) {
      const auto own = load<Pack>(values + rows[r]);
      for (Size c = 0; c < kChannelColumns; ++c) {
        totals[r][c] += own * others[c];
      }
    }
  };
  for (Size i = 0; i < epochs.n_rows; ++i) {
    const double* const epoch = epochs.data + i * epochs.stride;
    for (Size time = 0; time < packed; time += kWidth<Pack>) {
      add(epoch + time, broadcast<Pack>(1));
    }
    if (packed < n_times) {
      add(epoch + n_times - kWidth<Pack>, load<Pack>(fresh));
    }
  }
#pragma GCC unroll 4
  for (Size r = 0; r < kChannelRows; ++r) {
#pragma GCC unroll 4
    for (Size c = 0; c < kChannelColumns; ++c) {
      if (row + r < sums.n_rows && column + c <= row + r) {
        sums.data[(row + r) * sums.stride + column + c] += sum_of_lanes(totals[r][c]);
      }
    }
  }
}

void add_channel_scatter(Tile<const double> epochs, Tile<double> sums) {
  constexpr Size kCachedValues = 32768;
  constexpr Size kLongestSum = 400;
  const Size n_times = epochs.n_columns / sums.n_rows;
  const Size count = 1 + smaller(kCachedValues / epochs.n_columns, kLongestSum / n_times);
  const auto add_block = n_times < kLanes ? add_channel_block<double> : add_channel_block<Lanes>;
  for (Size first = 0; first < epochs.n_rows; first += count) {
    Tile<const double> some = from(epochs, first, 0);
    some.n_rows = smaller(count, epochs.n_rows - first);
    for (Size row = 0; row < sums.n_rows; row += kChannelRows) {
      for (Size column = 0; column < row + kChannelRows; column += kChannelColumns) {
        add_block(some, n_times, row, column, sums);
      }
    }
  }
}

}  // namespace
}  // namespace foldwise
