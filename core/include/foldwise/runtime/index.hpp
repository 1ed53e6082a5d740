#pragma once

#include <cstddef>
#include <vector>

namespace foldwise {

using Index = std::ptrdiff_t;
using Indices = std::vector<Index>;

/// 0, 1, ..., count − 1.
Indices index_range(Index count);

/// The positions that hold each code 0, 1, ..., max(codes). Negative codes belong to no set.
std::vector<Indices> sets_by_code(const Indices& codes);

/// Numbers the distinct pairs (first[i], second[i]) in their order of appearance.
Indices cross_codes(const Indices& first, const Indices& second);

/// values[at[0]], values[at[1]], ...
template <class Value>
std::vector<Value> take(const std::vector<Value>& values, const Indices& at) {
  std::vector<Value> taken;
  taken.reserve(at.size());
  for (const Index position : at) {
    taken.push_back(values[position]);
  }
  return taken;
}

constexpr Index divide_up(Index total, Index part) { return (total + part - 1) / part; }

}  // namespace foldwise
