#pragma once

#include <cstdint>
#include <utility>

#include "foldwise/runtime/index.hpp"

namespace foldwise {

/// What a random stream is for. Streams of different purposes are independent.
enum class Stream : std::uint8_t {
  folds,
  inner_folds,
  relabeling,
  pseudo_trials,
  checks,
  simulation,
  ties,
  quadrature,
};

/// The SplitMix64 generator (Steele, Lea and Flood 2014). A stream is named by its task, never by
/// its thread, and gives the same numbers with every standard library.
class Random {
 public:
  Random(std::uint64_t seed, Stream stream, Index task = 0)
      : state_(mix(mix(mix(seed + kStep) + static_cast<std::uint64_t>(stream)) + task)) {}

  std::uint64_t bits() { return mix(state_ += kStep); }

  /// Uniform on [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11U) * 0x1p-53; }

  /// Uniform on 0, 1, ..., count − 1.
  Index below(Index count) { return static_cast<Index>(uniform() * static_cast<double>(count)); }

  double normal();

  void shuffle(Indices& values) {
    for (Index last = std::ssize(values) - 1; last > 0; --last) {
      std::swap(values[last], values[below(last + 1)]);
    }
  }

  Indices permutation(Index count) {
    Indices order = index_range(count);
    shuffle(order);
    return order;
  }

  /// A bijection that spreads every bit of `value` over all bits.
  static constexpr std::uint64_t mix(std::uint64_t value) {
    value = (value ^ (value >> 30U)) * 0xbf58476d1ce4e5b9U;
    value = (value ^ (value >> 27U)) * 0x94d049bb133111ebU;
    return value ^ (value >> 31U);
  }

 private:
  static constexpr std::uint64_t kStep = 0x9e3779b97f4a7c15U;
  std::uint64_t state_;
};

/// The inverse of the standard normal distribution function, for 0 < probability < 1.
double normal_quantile(double probability);

}  // namespace foldwise
