#pragma once

#include "lanes.hpp"

namespace foldwise {
namespace {

/// exp(x) = 2ᵏ·exp(r) with k = round(x / ln 2) and |r| ≤ 0.35, where 13 Taylor terms reach 2e-16.
template <int Degree = 12>
Lanes exponential(Lanes x) {
  constexpr double kLog2E = 1.4426950408889634;
  constexpr double kLn2High = 0x1.62e42feep-1;
  constexpr double kLn2Low = 0x1.a39ef35793c76p-33;
  // Adding this rounds to a whole number, and leaves that number in the low bits.
  constexpr double kRounder = 0x1.8p52;
  x = larger(x, broadcast<Lanes>(-700));
  const Lanes shifted = x * kLog2E + kRounder;
  const Lanes k = shifted - kRounder;
  const Lanes r = x - k * kLn2High - k * kLn2Low;
  double factorial = 1;
#pragma GCC unroll 12
  for (int power = 2; power <= Degree; ++power) {
    factorial *= power;
  }
  double coefficient = 1 / factorial;
  auto series = broadcast<Lanes>(coefficient);
#pragma GCC unroll 12
  for (int power = Degree; power > 0; --power) {
    coefficient *= power;
    series = series * r + coefficient;
  }
  const LaneBits two_to_k = (__builtin_bit_cast(LaneBits, shifted) + 1023) << 52;
  return series * __builtin_bit_cast(Lanes, two_to_k);
}

void exponentiate(double* values, Size count) {
  Size j = 0;
  for (; j + kLanes <= count; j += kLanes) {
    store(values + j, exponential(load<Lanes>(values + j)));
  }
  for (; j < count; ++j) {
    values[j] = exponential(broadcast<Lanes>(values[j]))[0];
  }
}

}  // namespace
}  // namespace foldwise
