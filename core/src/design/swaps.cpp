#include "foldwise/design/swaps.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "foldwise/runtime/parallel.hpp"

namespace foldwise {
namespace {

constexpr int kSweeps = 50;

constexpr std::uint64_t kQuantiles = 4096;

/// Of the standard logistic distribution. Twelve random bits pick one.
const std::array<float, kQuantiles>& logistic_quantiles() {
  static const std::array<float, kQuantiles> table = [] {
    std::array<float, kQuantiles> values{};
    for (std::uint64_t k = 0; k < kQuantiles; ++k) {
      const double below = static_cast<double>(k) + 0.5;
      values[k] = static_cast<float>(std::log(below / (kQuantiles - below)));
    }
    return values;
  }();
  return table;
}

/// Sweeps over one stratum, whose k-th unit has row k of `parameters` and the target of held[k].
/// `Width` is the number of statistics if it is known at compile time, else 0.
template <Index Width>
void sweep(const Matrix& statistics, const Matrix& parameters, Indices& held, Random& random) {
  const Index size = std::ssize(held);
  const Index width = Width > 0 ? Width : statistics.cols();
  const float* const quantiles = logistic_quantiles().data();
  const double* const statistic = statistics.data();
  const double* const parameter = parameters.data();
  Index* const targets = held.data();
  Random own = random;  // A local copy stays in a register.
  for (int round = 0; round < kSweeps; ++round) {
    // Positions pair up when they sum to this, modulo the size: each meets a random partner.
    const Index sum = own.below(size);
    Index low = (sum + 1) / 2;
    Index high = sum / 2;
    std::uint64_t bits = 0;
    for (Index pair = 0; pair < size / 2; ++pair) {
      bits = pair % 4 == 0 ? own.bits() : bits / kQuantiles;
      low += (size & -static_cast<Index>(low == 0)) - 1;
      high = (high + 1) & -static_cast<Index>(high + 1 != size);
      const Index a = targets[low];
      const Index b = targets[high];
      double log_odds = 0;
      for (Index k = 0; k < width; ++k) {
        log_odds += (statistic[a * width + k] - statistic[b * width + k]) *
                    (parameter[high * width + k] - parameter[low * width + k]);
      }
      // Masks in place of branches, which would be mispredicted half of the time.
      const Index difference =
          (a ^ b) & -static_cast<Index>(quantiles[bits % kQuantiles] < log_odds);
      targets[low] = a ^ difference;
      targets[high] = b ^ difference;
    }
  }
  random = own;
}

void put(Indices& permutation, const Indices& units, const Indices& sources) {
  for (Index k = 0; k < std::ssize(units); ++k) {
    permutation[units[k]] = sources[k];
  }
}

double log_arrangements(const Indices& values) {
  std::map<Index, Index> counts;
  double log_count = 0;
  for (Index k = 0; k < std::ssize(values); ++k) {
    log_count += std::log(real(k + 1) / real(++counts[values[k]]));
  }
  return log_count;
}

/// A random choice of the units, in the order that gives them the `wanted` values.
Indices sources_for(const Indices& wanted, Indices units, const Indices& values, Random& random) {
  random.shuffle(units);
  std::ranges::stable_sort(units, {}, [&](Index unit) { return values[unit]; });
  Indices places = index_range(std::ssize(wanted));
  std::ranges::stable_sort(places, {}, [&](Index place) { return wanted[place]; });
  Indices sources(units.size());
  put(sources, places, units);
  return sources;
}

}  // namespace

Indices shuffle_within(const std::vector<Indices>& strata, Index n_units, Random& random) {
  Indices permutation(n_units);
  for (const Indices& units : strata) {
    Indices sources = units;
    random.shuffle(sources);
    put(permutation, units, sources);
  }
  return permutation;
}

Indices sweep_within(const std::vector<Indices>& strata, const TargetDensity& density,
                     Indices start, Random& random) {
  const Index width = density.statistics.cols();
  const auto sweep_stratum = width == 2 ? sweep<2> : sweep<0>;
  for (const Indices& units : strata) {
    Indices held = take(start, units);
    sweep_stratum(density.statistics, take_rows(density.parameters, units), held, random);
    put(start, units, held);
  }
  return start;
}

Matrix selection_chances(const Indices& units, const TargetDensity& density) {
  const auto n_ones = static_cast<Index>(take_rows(density.statistics, units).sum());
  // The log of the summed odds of all ways to choose k of the units from i on.
  Vector log_ways = Vector::Constant(n_ones + 1, -kInfinity);
  log_ways(0) = 0;
  Matrix chances = Matrix::Zero(std::ssize(units), n_ones + 1);
  for (Index i = std::ssize(units) - 1; i >= 0; --i) {
    for (Index k = std::min(n_ones, std::ssize(units) - i); k > 0; --k) {
      const double with = density.parameters(units[i], 0) + log_ways(k - 1);
      const double ratio = std::exp(-std::abs(with - log_ways(k)));
      chances(i, k) = (with > log_ways(k) ? 1 : ratio) / (1 + ratio);
      log_ways(k) = std::max(with, log_ways(k)) + std::log1p(ratio);
    }
  }
  return chances;
}

Indices select_within(const std::vector<Indices>& strata, const std::vector<Matrix>& chances,
                      const TargetDensity& density, Random& random) {
  Indices permutation(density.statistics.rows());
  Indices shuffled;
  Indices givers;
  for (Index s = 0; s < std::ssize(strata); ++s) {
    // Units of one class give their labels in a random order, which carried folds rely on.
    shuffled = givers = strata[s];
    random.shuffle(shuffled);
    Index n_ones = chances[s].cols() - 1;
    const std::array<Index, 2> first{n_ones, 0};
    std::array next = first;
    for (const Index unit : shuffled) {
      givers[next[static_cast<Index>(density.statistics(unit, 0))]++] = unit;
    }
    next = first;
    for (Index i = 0; i < std::ssize(givers); ++i) {
      const auto label = static_cast<Index>(random.uniform() < chances[s](i, n_ones));
      permutation[strata[s][i]] = givers[next[label]++];
      n_ones -= label;
    }
  }
  return permutation;
}

std::vector<Indices> subdivide(const std::vector<Indices>& strata, Index most, Random& random) {
  std::vector<Indices> parts;
  for (Indices units : strata) {
    const Index size = std::ssize(units);
    const Index n_parts = divide_up(size, most);
    random.shuffle(units);
    for (Index part = 0; part < n_parts; ++part) {
      parts.emplace_back(units.begin() + part * size / n_parts,
                         units.begin() + (part + 1) * size / n_parts);
    }
  }
  return parts;
}

std::optional<std::vector<Indices>> enumerate_within(const std::vector<Indices>& strata,
                                                     const Indices& values, Index limit,
                                                     Random& random) {
  std::vector<Indices> arrangement;
  double log_count = 0;
  for (const Indices& units : strata) {
    arrangement.push_back(take(values, units));
    log_count += log_arrangements(arrangement.back());
  }
  if (log_count > std::log(real(limit) + 1.5)) {
    return std::nullopt;
  }
  // Like an odometer, each stratum turns the next when it comes back round to where it began.
  const auto advance = [&] {
    for (Index s = 0; s < std::ssize(strata); ++s) {
      std::ranges::next_permutation(arrangement[s]);
      if (arrangement[s] != take(values, strata[s])) {
        return true;
      }
    }
    return false;
  };
  std::vector<Indices> permutations;
  while (advance()) {
    checkpoint();
    Indices& permutation = permutations.emplace_back(values.size());
    for (Index s = 0; s < std::ssize(strata); ++s) {
      put(permutation, strata[s], sources_for(arrangement[s], strata[s], values, random));
    }
  }
  return permutations;
}

}  // namespace foldwise
