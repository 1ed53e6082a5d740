#pragma once

#include <cstddef>
#include <cstdint>

#include "foldwise/linalg/kernels.hpp"

// Everything in this folder has internal linkage and calls no standard template, so that no code
// for a wide instruction set can be linked into a narrower one.
namespace foldwise {
namespace {

using Size = std::ptrdiff_t;

#if defined(__AVX512F__)
constexpr Size kLanes = 8;
#elif defined(__AVX2__)
constexpr Size kLanes = 4;
#else
constexpr Size kLanes = 2;
#endif

/// One register of doubles. Kernels are templates over this and `double`, which serves the tail.
using Lanes = double __attribute__((vector_size(kLanes * sizeof(double))));
using LaneBits = std::int64_t __attribute__((vector_size(kLanes * sizeof(double))));

template <class Pack>
constexpr Size kWidth = sizeof(Pack) == sizeof(Lanes) ? kLanes : 1;

template <Size Value>
struct Constant {
  static constexpr Size kValue = Value;
};

constexpr double kHuge = __builtin_inf();
constexpr double kUndefined = __builtin_nan("");

/// The tile from the given entry on.
template <class Value>
Tile<Value> from(Tile<Value> tile, Size row, Size column) {
  tile.data += row * tile.stride + column;
  return tile;
}

/// Calls run(a zero pack, its first column) for packs, and then single values, that cover `count`.
template <class Run>
[[gnu::always_inline]] inline void for_each_pack(Size count, const Run& run) {
  const Size packed = count / kLanes * kLanes;
  for (Size column = 0; column < packed; column += kLanes) {
    run(Lanes{}, column);
  }
  for (Size column = packed; column < count; ++column) {
    run(0.0, column);
  }
}

template <class Pack, class Value>
Pack load(const Value* from) {
  Pack pack;
  __builtin_memcpy(&pack, from, sizeof(pack));
  return pack;
}

template <class Pack>
void store(double* to, Pack pack) {
  __builtin_memcpy(to, &pack, sizeof(pack));
}

template <class Pack>
Pack broadcast(double value) {
  return value - Pack{};
}

template <class Pack>
Pack larger(Pack a, Pack b) {
  return a > b ? a : b;
}

template <class Pack>
Pack smaller(Pack a, Pack b) {
  return a < b ? a : b;
}

template <class Pack>
double sum_of_lanes(Pack pack) {
  double values[kWidth<Pack>];
  store(values, pack);
  for (Size half = kWidth<Pack> / 2; half > 0; half /= 2) {
    for (Size lane = 0; lane < half; ++lane) {
      values[lane] += values[lane + half];
    }
  }
  return values[0];
}

[[gnu::always_inline]] inline Lanes root(Lanes values) {
  for (Size lane = 0; lane < kLanes; ++lane) {
    values[lane] = __builtin_sqrt(values[lane]);
  }
  return values;
}

}  // namespace
}  // namespace foldwise
