#pragma once

#include "lanes.hpp"

namespace foldwise {
namespace {

/// Twice the wins of `Count` rows of `high` over all rows of `low`, a tie being half a win.
template <Size Count>
LaneBits half_wins_of(const double* high, const double* low, Size n_low) {
  Lanes own[Count];
  LaneBits counts[Count] = {};
  for (Size r = 0; r < Count; ++r) {
    own[r] = load<Lanes>(high + r * kLanes);
  }
  for (Size i = 0; i < n_low; ++i) {
    const auto other = load<Lanes>(low + i * kLanes);
    for (Size r = 0; r < Count; ++r) {
      counts[r] -= (own[r] > other) + (own[r] >= other);  // A true comparison is −1.
    }
  }
  for (Size r = 1; r < Count; ++r) {
    counts[0] += counts[r];
  }
  return counts[0];
}

void count_wins(const double* high, Size n_high, const double* low, Size n_low, double* wins) {
  constexpr Size kCount = 4;
  LaneBits halves{};
  Size i = 0;
  for (; i + kCount <= n_high; i += kCount) {
    halves += half_wins_of<kCount>(high + i * kLanes, low, n_low);
  }
  for (; i < n_high; ++i) {
    halves += half_wins_of<1>(high + i * kLanes, low, n_low);
  }
  store(wins, __builtin_convertvector(halves, Lanes) / 2);
}

}  // namespace
}  // namespace foldwise
