#pragma once

#include "lanes.hpp"

// Sums down the columns of row-major matrices.
namespace foldwise {
namespace {

/// Each column is summed in the order of its rows, wherever it lies.
template <class Pack, Size Packs, bool WithRight>
void add_strip(Tile<const double> left, Tile<const double> right, double* sums) {
  Pack totals[Packs];
  for (Size v = 0; v < Packs; ++v) {
    totals[v] = load<Pack>(sums + v * kWidth<Pack>);
  }
  for (Size i = 0; i < left.n_rows; ++i) {
    for (Size v = 0; v < Packs; ++v) {
      const auto own = load<Pack>(left.data + i * left.stride + v * kWidth<Pack>);
      totals[v] +=
          WithRight ? own * load<Pack>(right.data + i * right.stride + v * kWidth<Pack>) : own;
    }
  }
  for (Size v = 0; v < Packs; ++v) {
    store(sums + v * kWidth<Pack>, totals[v]);
  }
}

template <bool WithRight>
void add_columns(Tile<const double> left, Tile<const double> right, double* sums) {
  constexpr Size kBand = 40;
  constexpr Size kPacks = 6;
  const Size n_rows = left.n_rows;
  const Size wide = left.n_columns / (kPacks * kLanes) * (kPacks * kLanes);
  for (Size first = 0; first < n_rows; first += kBand) {
    left.n_rows = smaller(kBand, n_rows - first);
    for (Size column = 0; column < wide; column += kPacks * kLanes) {
      add_strip<Lanes, kPacks, WithRight>(from(left, first, column), from(right, first, column),
                                          sums + column);
    }
    for_each_pack(left.n_columns - wide, [&]<class Pack>(Pack, Size column) {
      add_strip<Pack, 1, WithRight>(from(left, first, wide + column),
                                    from(right, first, wide + column), sums + wide + column);
    });
  }
}

void add_column_sums(Tile<const double> values, double* sums) {
  add_columns<false>(values, values, sums);
}

void scale_columns(Tile<double> values, const double* __restrict factors) {
  for (Size i = 0; i < values.n_rows; ++i) {
    double* __restrict const row = values.data + i * values.stride;
    for (Size j = 0; j < values.n_columns; ++j) {
      row[j] *= factors[j];
    }
  }
}

}  // namespace
}  // namespace foldwise
