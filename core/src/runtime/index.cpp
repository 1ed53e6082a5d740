#include "foldwise/runtime/index.hpp"

#include <map>
#include <numeric>
#include <utility>

namespace foldwise {

Indices index_range(Index count) {
  Indices range(count);
  std::iota(range.begin(), range.end(), 0);
  return range;
}

std::vector<Indices> sets_by_code(const Indices& codes) {
  std::vector<Indices> sets;
  for (Index position = 0; position < std::ssize(codes); ++position) {
    const Index code = codes[position];
    if (code >= std::ssize(sets)) {
      sets.resize(code + 1);
    }
    if (code >= 0) {
      sets[code].push_back(position);
    }
  }
  return sets;
}

Indices cross_codes(const Indices& first, const Indices& second) {
  std::map<std::pair<Index, Index>, Index> known;
  Indices codes(first.size());
  for (Index i = 0; i < std::ssize(first); ++i) {
    codes[i] = known.try_emplace({first[i], second[i]}, std::ssize(known)).first->second;
  }
  return codes;
}

}  // namespace foldwise
