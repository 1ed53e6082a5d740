#pragma once

#include "lanes.hpp"

namespace foldwise {
namespace {

using Floats = float __attribute__((vector_size(sizeof(Lanes))));
constexpr Size kFloats = 2 * kLanes;

template <Size Rows>
void multiply_rough_rows(Tile<const float> few, const float* panel, Tile<double> out) {
  Floats totals[Rows][kRoughPacks] = {};
#pragma GCC unroll 2
  for (Size k = 0; k < few.n_rows; ++k) {
    Floats others[kRoughPacks];
#pragma GCC unroll 3
    for (Size v = 0; v < kRoughPacks; ++v) {
      others[v] = load<Floats>(panel + (k * kRoughPacks + v) * kFloats);
    }
#pragma GCC unroll 4
    for (Size r = 0; r < Rows; ++r) {
      for (Size v = 0; v < kRoughPacks; ++v) {
        totals[r][v] += few.data[k * few.stride + r] * others[v];
      }
    }
  }
  using Doubles = double __attribute__((vector_size(kFloats * sizeof(double))));
#pragma GCC unroll 4
  for (Size r = 0; r < Rows; ++r) {
#pragma GCC unroll 3
    for (Size v = 0; v < kRoughPacks; ++v) {
      const Doubles wide = __builtin_convertvector(totals[r][v], Doubles);
      __builtin_memcpy(out.data + r * out.stride + v * kFloats, &wide, sizeof(wide));
    }
  }
}

void multiply_rough(Tile<const float> few, const float* panel, Tile<double> out) {
  for (Size first = 0; first < few.n_columns;) {
    // Five or six rows go as three and the rest, since fewer sums would wait for each other.
    const Size left = few.n_columns - first;
    const Size count = left == 5 || left == 6 ? 3 : smaller<Size>(left, 4);
    constexpr decltype(&multiply_rough) kByCount[] = {
        multiply_rough_rows<1>, multiply_rough_rows<2>, multiply_rough_rows<3>,
        multiply_rough_rows<4>};
    kByCount[count - 1](from(few, 0, first), panel, from(out, first, 0));
    first += count;
  }
}

}  // namespace
}  // namespace foldwise
