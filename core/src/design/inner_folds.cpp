#include "foldwise/design/inner_folds.hpp"

#include <algorithm>

#include "foldwise/runtime/random.hpp"

namespace foldwise {
namespace {

constexpr Index kMostInnerFolds = 5;

bool has_several(const Indices& codes) {
  return std::ranges::min(codes) >= 0 && std::ranges::min(codes) < std::ranges::max(codes);
}

/// A code for each training row, such that rows of one code must be held out together.
Indices inner_units(const Indices& train, const Indices& partition, const Study& study,
                    bool serial) {
  for (Indices codes : {take(partition, train), take(study.group_codes(), train)}) {
    if (has_several(codes)) {
      return codes;
    }
  }
  if (!study.blocks.empty() && has_several(take(study.block_codes(), train))) {
    return contiguous_parts(take(study.block_codes(), train), kMostInnerFolds);
  }
  return serial ? contiguous_parts(train, kMostInnerFolds) : train;
}

}  // namespace

Indices partition_around(const Folds& folds, Index fold, Index n_rows) {
  Indices parts(n_rows, -1);
  for (Index other = 0; other < std::ssize(folds.splits); ++other) {
    const Indices& test = folds.splits[other].test;
    if (std::ranges::any_of(test, [&](Index row) { return parts[row] >= 0; })) {
      if (other > fold) {
        break;
      }
      std::ranges::fill(parts, -1);
    }
    for (const Index row : test) {
      parts[row] = other;
    }
  }
  return parts;
}

std::vector<Split> inner_splits(const Indices& train, const Indices& partition, const Study& study,
                                bool serial, std::uint64_t seed) {
  std::vector<Indices> units = sets_by_code(inner_units(train, partition, study, serial));
  std::erase(units, Indices{});
  const Indices seats = Random(seed, Stream::inner_folds).permutation(std::ssize(units));
  Indices parts(study.n_rows(), -1);
  for (Index unit = 0; unit < std::ssize(units); ++unit) {
    for (const Index position : units[unit]) {
      parts[train[position]] = seats[unit] % kMostInnerFolds;
    }
  }
  return splits_of_partition(parts);
}

}  // namespace foldwise
