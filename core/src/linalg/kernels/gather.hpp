#pragma once

#include "lanes.hpp"

namespace foldwise {
namespace {

constexpr Size kGatheredRows = 20;

/// Where a band's rows start, and those of the next band.
struct RowOffsets {
  Size count;
  Size own[kGatheredRows];
  Size ahead[kGatheredRows];
};

/// Two packs of doubles are one of floats, and a whole line of the cache.
constexpr Size kGatheredColumns = 2 * kLanes;
using TwoLanes = double __attribute__((vector_size(2 * sizeof(Lanes))));

template <class Value>
void gather_strip(const Gathered<Value>& from, const RowOffsets& rows, Size first,
                  const double* shift, Tile<double> out) {
  using Values [[gnu::vector_size(kGatheredColumns * sizeof(Value))]] = Value;
  const Value* starts[kGatheredColumns];
  for (Size j = 0; j < kGatheredColumns; ++j) {
    starts[j] = from.data + from.columns[first + j] * from.column_stride;
  }
  const Lanes levels[] = {load<Lanes>(shift + first), load<Lanes>(shift + first + kLanes)};
  for (Size i = 0; i < rows.count; ++i) {
    __builtin_prefetch(starts[i % kGatheredColumns] + rows.ahead[i], 0, 2);
    Values values{};
    for (Size j = 0; j < kGatheredColumns; ++j) {
      values[j] = starts[j][rows.own[i]];
    }
    const TwoLanes exact = __builtin_convertvector(values, TwoLanes);
    for (Size half = 0; half < 2; ++half) {
      Lanes pack{};
      for (Size lane = 0; lane < kLanes; ++lane) {
        pack[lane] = exact[half * kLanes + lane];
      }
      store(out.data + i * out.stride + first + half * kLanes, pack - levels[half]);
    }
  }
}

/// Goes down a band of rows for each few columns, which suits either order of the input.
template <class Value>
void gather_values(Gathered<Value> values, const double* shift, Tile<double> out) {
  RowOffsets rows{};
  for (Size first = 0; first < out.n_rows; first += kGatheredRows) {
    rows.count = smaller(kGatheredRows, out.n_rows - first);
    for (Size i = 0; i < rows.count; ++i) {
      rows.own[i] = values.rows[first + i] * values.row_stride;
      rows.ahead[i] =
          values.rows[smaller(first + kGatheredRows + i, out.n_rows - 1)] * values.row_stride;
    }
    const Tile<double> band = from(out, first, 0);
    if (out.n_columns >= kGatheredColumns) {
      for (Size j = 0; j < out.n_columns; j += kGatheredColumns) {
        gather_strip(values, rows, smaller(j, out.n_columns - kGatheredColumns), shift, band);
      }
      continue;
    }
    for (Size j = 0; j < out.n_columns; ++j) {
      const Value* const start = values.data + values.columns[j] * values.column_stride;
      for (Size i = 0; i < rows.count; ++i) {
        band.data[i * band.stride + j] = start[rows.own[i]] - shift[j];
      }
    }
  }
}

}  // namespace
}  // namespace foldwise
