#pragma once

#include "lanes.hpp"

namespace foldwise {
namespace {

template <class Value>
Lanes gather_pack(const Value* const (&starts)[kLanes], Size offset) {
  using Values [[gnu::vector_size(kLanes * sizeof(Value))]] = Value;
  Values values;
  for (Size lane = 0; lane < kLanes; ++lane) {
    values[lane] = starts[lane][offset];
  }
  return __builtin_convertvector(values, Lanes);
}

/// Goes down a band of rows for each pack of columns, which suits either order of the input.
template <class Value>
void gather_values(Gathered<Value> from, const double* shift, Tile<double> out) {
  constexpr Size kBand = 20;
  Size offsets[kBand];
  Size ahead[kBand];
  for (Size first = 0; first < out.n_rows; first += kBand) {
    const Size count = smaller(kBand, out.n_rows - first);
    for (Size i = 0; i < count; ++i) {
      offsets[i] = from.rows[first + i] * from.row_stride;
      ahead[i] = from.rows[smaller(first + kBand + i, out.n_rows - 1)] * from.row_stride;
    }
    double* const band = out.data + first * out.stride;
    Size j = 0;
    for (; j + kLanes <= out.n_columns; j += kLanes) {
      const Value* starts[kLanes];
      for (Size lane = 0; lane < kLanes; ++lane) {
        starts[lane] = from.data + from.columns[j + lane] * from.column_stride;
      }
      const auto level = load<Lanes>(shift + j);
      for (Size i = 0; i < count; ++i) {
        __builtin_prefetch(starts[i % kLanes] + ahead[i], 0, 2);
        store(band + i * out.stride + j, gather_pack(starts, offsets[i]) - level);
      }
    }
    for (; j < out.n_columns; ++j) {
      for (Size i = 0; i < count; ++i) {
        band[i * out.stride + j] =
            from.data[from.columns[j] * from.column_stride + offsets[i]] - shift[j];
      }
    }
  }
}

}  // namespace
}  // namespace foldwise
