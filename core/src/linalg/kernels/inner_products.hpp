#pragma once

#include "lanes.hpp"

namespace foldwise {
namespace {

/// Twelve accumulators and four operands fill sixteen registers.
constexpr Size kTileRows = 3;
constexpr Size kTileColumns = 4;

using Quad = double __attribute__((vector_size(4 * sizeof(double))));

/// Adds the total of each of the four packs to to[0], ..., to[3].
void add_totals(double* to, const Lanes (&packs)[kTileColumns]) {
#ifdef __AVX2__
  Quad quads[kTileColumns];
  for (Size c = 0; c < kTileColumns; ++c) {
    quads[c] = __builtin_shufflevector(packs[c], packs[c], 0, 1, 2, 3);
#ifdef __AVX512F__
    quads[c] += __builtin_shufflevector(packs[c], packs[c], 4, 5, 6, 7);
#endif
  }
  const auto pair_sums = [](Quad a, Quad b) {
    return __builtin_shufflevector(a, b, 0, 4, 2, 6) + __builtin_shufflevector(a, b, 1, 5, 3, 7);
  };
  const Quad left = pair_sums(quads[0], quads[1]);
  const Quad right = pair_sums(quads[2], quads[3]);
  store(to, load<Quad>(to) + (__builtin_shufflevector(left, right, 0, 1, 6, 7) +
                              __builtin_shufflevector(left, right, 2, 3, 4, 5)));
#else
  for (Size c = 0; c < kTileColumns; ++c) {
    to[c] += packs[c][0] + packs[c][1];
  }
#endif
}

/// sums(r, c) += ⟨rows(r), others(c)⟩ over whole packs, for `Rows` rows and four others.
template <Size Rows>
[[gnu::always_inline]] inline void add_tile(Tile<const double> rows, Tile<const double> others,
                                            Tile<double> sums) {
  Lanes totals[Rows][kTileColumns] = {};
#pragma GCC unroll 2
  for (Size k = 0; k + kLanes <= rows.n_columns; k += kLanes) {
    Lanes own[Rows];
    for (Size r = 0; r < Rows; ++r) {
      own[r] = load<Lanes>(rows.data + r * rows.stride + k);
    }
    for (Size c = 0; c < kTileColumns; ++c) {
      const auto other = load<Lanes>(others.data + c * others.stride + k);
      for (Size r = 0; r < Rows; ++r) {
        totals[r][c] += own[r] * other;
      }
    }
  }
#pragma GCC unroll 3
  for (Size r = 0; r < Rows; ++r) {
    add_totals(sums.data + r * sums.stride, totals[r]);
  }
}

void add_inner_products(Tile<const double> few, Tile<const double> many, Tile<double> sums) {
  const Size packed = few.n_columns / kLanes * kLanes;
  const Size tiled = many.n_rows / kTileColumns * kTileColumns;
  for (Size j = 0; j < tiled; j += kTileColumns) {
    for (Size i = 0; i < few.n_rows; i += kTileRows) {
      switch (few.n_rows - i) {
        case 1:
          add_tile<1>(from(few, i, 0), from(many, j, 0), from(sums, i, j));
          break;
        case 2:
          add_tile<2>(from(few, i, 0), from(many, j, 0), from(sums, i, j));
          break;
        default:
          add_tile<kTileRows>(from(few, i, 0), from(many, j, 0), from(sums, i, j));
      }
    }
  }
  for (Size j = packed < few.n_columns ? 0 : tiled; j < many.n_rows; ++j) {
    for (Size i = 0; i < few.n_rows; ++i) {
      double rest = 0;
      for (Size k = j < tiled ? packed : 0; k < few.n_columns; ++k) {
        rest += few.data[i * few.stride + k] * many.data[j * many.stride + k];
      }
      sums.data[i * sums.stride + j] += rest;
    }
  }
}

}  // namespace
}  // namespace foldwise
