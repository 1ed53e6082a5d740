#pragma once

#include "exponential.hpp"

namespace foldwise {
namespace {

constexpr double kNormalPeak = 0.3989422804014327;
constexpr int kDegree = 7;  // good to 1e-8, which is better than Φ below

[[gnu::always_inline]] inline bool any_lane(LaneBits mask) {
  std::int64_t any = 0;
  for (Size lane = 0; lane < kLanes; ++lane) {
    any |= mask[lane];
  }
  return any != 0;
}

/// ∫ (a + b·x + c·x²)·φ(x) dx up to v, with Φ from Abramowitz and Stegun 26.2.17.
[[gnu::always_inline]] inline Lanes integral_up_to(Lanes v, Lanes a, Lanes b, double c) {
  const Lanes density = kNormalPeak * exponential<kDegree>(-0.5 * v * v);
  const Lanes t = 1 / (1 + 0.2316419 * larger(v, -v));
  const Lanes tail =
      density * t *
      (0.319381530 + t * (-0.356563782 + t * (1.781477937 + t * (-1.821255978 + t * 1.330274429))));
  return (a + c) * (v > 0 ? 1 - tail : tail) - (b + c * v) * density;
}

/// Along v, each condition changes its sign at two ends. An end bounds the region where all other
/// conditions agree, so nothing is sorted. Equal ends count in the order of their numbers.
template <Size Strips>
double integrate_region(const StripRegion& region, const double* nodes, const double* weights,
                        Size count) {
  constexpr Size kEnds = 2 * Strips + 2;
  const double c = region.vv == 0 ? -1e-300 : region.vv;
  const LaneBits opens_up = broadcast<Lanes>(c) > 0;
  Lanes sum{};
  for (Size j = 0; j < count; j += kLanes) {
    const auto u = load<Lanes>(nodes + j);
    const Lanes a = region.constant + (region.u + region.uu * u) * u;
    const Lanes b = region.v + region.uv * u;
    Lanes root = larger(b * b - 4 * c * a, Lanes{});
    const LaneBits has_zeros = root > 0;
    for (Size lane = 0; lane < kLanes; ++lane) {
      root[lane] = __builtin_sqrt(root[lane]);
    }
    const Lanes half = -0.5 * (b + (b < 0 ? -root : root));
    const Lanes one_zero = has_zeros ? half * (1 / c) : broadcast<Lanes>(kHuge);
    const Lanes other_zero = has_zeros ? a / half : broadcast<Lanes>(kHuge);
    Lanes ends[kEnds];
#pragma GCC unroll 8
    for (Size end = 0; end < 2 * Strips; ++end) {
      ends[end] = region.edges[end] + region.slopes[end / 2] * u;
    }
    ends[kEnds - 2] = smaller(one_zero, other_zero);
    ends[kEnds - 1] = larger(one_zero, other_zero);

    Lanes line = c < 0 ? a + c : Lanes{};
#pragma GCC unroll 8
    for (Size end = 0; end < kEnds; ++end) {
      LaneBits all = ~LaneBits{};
      LaneBits some{};
#pragma GCC unroll 4
      for (Size other = 0; other < kEnds; other += 2) {
        if (other / 2 != end / 2) {
          LaneBits positive = other < end
                                  ? (ends[other] <= ends[end]) ^ (ends[other + 1] <= ends[end])
                                  : (ends[other] < ends[end]) ^ (ends[other + 1] < ends[end]);
          positive ^= other == kEnds - 2 ? opens_up : LaneBits{};
          all &= positive;
          some |= positive;
        }
      }
      const LaneBits bounds = all | ~some;
      if (any_lane(bounds)) {
        const Lanes v = smaller(larger(ends[end], broadcast<Lanes>(-9)), broadcast<Lanes>(9));
        const Lanes value = bounds ? integral_up_to(v, a, b, c) : Lanes{};
        const bool turns_positive = (end % 2 == 0) != (end >= 2 * Strips && c > 0);
        line += (turns_positive ? -1.0 : 1.0) * (all ? value : -value);
      }
    }
    sum += line * load<Lanes>(weights + j) * exponential<kDegree>(-0.5 * u * u);
  }
  return kNormalPeak * sum_of_lanes(sum);
}

double integrate_strips(const StripRegion& region, const double* nodes, const double* weights,
                        Size count) {
  return region.n_strips == 3 ? integrate_region<3>(region, nodes, weights, count)
                              : integrate_region<2>(region, nodes, weights, count);
}

}  // namespace
}  // namespace foldwise
