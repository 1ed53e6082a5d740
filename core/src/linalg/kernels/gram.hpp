#pragma once

#include "lanes.hpp"

namespace foldwise {
namespace {

/// Twelve accumulators and four operands fill sixteen registers.
constexpr Size kTileRows = 3;
constexpr Size kTileColumns = 4;
/// This many weighted rows stay in the first-level cache while the others stream past.
constexpr Size kHeldRows = 16;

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

void add_tile(const double* rows, const double* weighted, double* sums, Size sums_stride) {
  Lanes totals[kTileRows][kTileColumns] = {};
#pragma GCC unroll 2
  for (Size k = 0; k < kGramWidth; k += kLanes) {
    Lanes own[kTileRows];
    for (Size r = 0; r < kTileRows; ++r) {
      own[r] = load<Lanes>(rows + r * kGramWidth + k);
    }
    for (Size c = 0; c < kTileColumns; ++c) {
      const auto other = load<Lanes>(weighted + c * kGramWidth + k);
      for (Size r = 0; r < kTileRows; ++r) {
        totals[r][c] += own[r] * other;
      }
    }
  }
#pragma GCC unroll 3
  for (Size r = 0; r < kTileRows; ++r) {
    add_totals(sums + r * sums_stride, totals[r]);
  }
}

void add_weighted_gram(const double* rows, Size n_rows, const double* weights, Tile<double> sums) {
  alignas(64) double weighted[kHeldRows * kGramWidth];
  for (Size first = 0; first < n_rows; first += kHeldRows) {
    const Size count = smaller(kHeldRows, (n_rows - first + kTileColumns - 1) / kTileColumns * kTileColumns);
    for (Size r = 0; r < count; ++r) {
      for (Size k = 0; k < kGramWidth; ++k) {
        weighted[r * kGramWidth + k] = rows[(first + r) * kGramWidth + k] * weights[k];
      }
    }
    for (Size i = first; i < n_rows; i += kTileRows) {
      const Size end = smaller(count, i + kTileRows - first);
      for (Size j = 0; j < end; j += kTileColumns) {
        add_tile(rows + i * kGramWidth, weighted + j * kGramWidth,
                 sums.data + i * sums.stride + first + j, sums.stride);
      }
    }
  }
}

}  // namespace
}  // namespace foldwise
