#pragma once

#include "exponential.hpp"

// The integrands of information measures, with a point in each column.
namespace foldwise {
namespace {

/// log(2ᵏ·m) = k·ln 2 + 2·atanh((m − 1)/(m + 1)) with m within a factor of √2 of 1.
Lanes logarithm(Lanes x) {
  constexpr double kLn2 = 0.6931471805599453;
  constexpr double kRounder = 0x1.8p52;
  constexpr std::int64_t kRootHalf = 0x3fe6a09e667f3bcd;
  constexpr std::int64_t kExponent = std::int64_t{0x7ff} << 52;
  using Unsigned = std::uint64_t __attribute__((vector_size(sizeof(Lanes))));
  const auto bits = __builtin_bit_cast(LaneBits, x);
  const LaneBits scale = (bits - kRootHalf) & kExponent;
  const auto m = __builtin_bit_cast(Lanes, bits - scale);
  const Lanes k = __builtin_bit_cast(Lanes, (__builtin_bit_cast(Unsigned, scale) >> 52U) +
                                                __builtin_bit_cast(std::uint64_t, kRounder)) -
                  kRounder;
  const Lanes s = (m - 1) / (m + 1);
  Lanes series{};
#pragma GCC unroll 9
  for (int power = 17; power > 0; power -= 2) {
    series = series * (s * s) + 2.0 / power;
  }
  return k * kLn2 + s * series;
}

void subtract_squares(double level, Tile<const double> map, Tile<const double> points,
                      double* out) {
  constexpr Size kPacks = kPointGroup / kLanes;
  for (Size first = 0; first < points.n_columns; first += kPointGroup) {
    Lanes sums[kPacks] = {};
    for (Size i = 0; i < map.n_rows; ++i) {
      Lanes values[kPacks] = {};
      for (Size k = 0; k < map.n_columns; ++k) {
        const double entry = map.data[i * map.stride + k];
        for (Size c = 0; c < kPacks; ++c) {
          values[c] += entry * load<Lanes>(points.data + k * points.stride + first + c * kLanes);
        }
      }
      for (Size c = 0; c < kPacks; ++c) {
        sums[c] += values[c] * values[c];
      }
    }
    for (Size c = 0; c < kPacks; ++c) {
      store(out + first + c * kLanes, level - sums[c]);
    }
  }
}

void log_share(Tile<double> logs, Size row, double* out) {
  const auto at = [&](Size i, Size j) { return logs.data + i * logs.stride + j; };
  // Short loops, one after the other, let the processor overlap the long series of several points.
  for (Size j = 0; j < logs.n_columns; j += kLanes) {
    const auto own = load<Lanes>(at(row, j));
    auto peak = load<Lanes>(at(0, j));
    for (Size i = 1; i < logs.n_rows; ++i) {
      const auto other = load<Lanes>(at(i, j));
      store(at(i, j), smaller(peak, other));
      peak = larger(peak, other);
    }
    store(at(0, j), peak);
    store(out + j, own - peak);
  }
  for (Size i = 1; i < logs.n_rows; ++i) {
    for (Size j = 0; j < logs.n_columns; j += kLanes) {
      const Lanes before = i == 1 ? broadcast<Lanes>(1) : load<Lanes>(at(1, j));
      store(at(1, j), before + exponential(load<Lanes>(at(i, j)) - load<Lanes>(at(0, j))));
    }
  }
  for (Size j = 0; j < logs.n_columns && logs.n_rows > 1; j += kLanes) {
    store(out + j, load<Lanes>(out + j) - logarithm(load<Lanes>(at(1, j))));
  }
}

template <bool Three>
double sum_changes(Tile<const double> logs, const unsigned* sets, bool tests_union,
                   const double* weights) {
  constexpr double kZero = 1e-9;
  const unsigned a = sets[0];
  const unsigned b = sets[1];
  const unsigned c = sets[Three ? 2 : 1];
  const unsigned last_tested = tests_union ? a | b | c : a;
  Lanes packed{};
  double rest = 0;
  for_each_pack(logs.n_columns, [&]<class Pack>(Pack zero, Size j) {
    const auto local = [&](unsigned set) {
      return load<Pack>(logs.data + set * logs.stride + j) - load<Pack>(logs.data + j);
    };
    Pack change = local(a) + local(b) - local(a | b);
    if constexpr (Three) {
      change += local(c) - local(a | c) - local(b | c) + local(a | b | c);
    }
    Pack least = change;
    Pack most = change;
    const unsigned tested[] = {a, b, c, last_tested};
#pragma GCC unroll 4
    for (const unsigned set : tested) {
      least = smaller(least, local(set));
      most = larger(most, local(set));
    }
    change = larger(least, -most) > kZero ? change : zero;
    change = weights == nullptr ? change : change * load<Pack>(weights + j);
    if constexpr (kWidth<Pack> == 1) {
      rest += change;
    } else {
      packed += change;
    }
  });
  return sum_of_lanes(packed) + rest;
}

double sum_common_changes(Tile<const double> logs, const unsigned* sets, Size n_sets,
                          bool tests_union, const double* weights) {
  return (n_sets == 3 ? sum_changes<true> : sum_changes<false>)(logs, sets, tests_union, weights);
}

}  // namespace
}  // namespace foldwise
