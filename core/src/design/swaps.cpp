#include "foldwise/design/swaps.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

namespace foldwise {
namespace {

constexpr int kSweeps = 50;

/// Standard logistic noise: 12 random bits pick one of its quantiles, five from each draw.
class LogisticNoise {
 public:
  explicit LogisticNoise(Random& random) : random_(random), quantiles_(quantiles().data()) {}

  float next() {
    if (left_ == 0) {
      bits_ = random_.bits();
      left_ = 5;
    }
    const float noise = quantiles_[bits_ % kCount];
    bits_ /= kCount;
    --left_;
    return noise;
  }

 private:
  static constexpr std::uint64_t kCount = 4096;

  static const std::array<float, kCount>& quantiles() {
    static const std::array<float, kCount> table = [] {
      std::array<float, kCount> values{};
      for (std::uint64_t k = 0; k < kCount; ++k) {
        const double below = static_cast<double>(k) + 0.5;
        values[k] = static_cast<float>(std::log(below / (kCount - below)));
      }
      return values;
    }();
    return table;
  }

  Random& random_;
  const float* quantiles_;
  std::uint64_t bits_ = 0;
  int left_ = 0;
};

/// Sweeps over one stratum, whose k-th unit has row k of `parameters` and the target of held[k].
/// `Width` is the number of statistics if it is known at compile time, else 0.
template <Index Width>
void sweep(const Matrix& statistics, const Matrix& parameters, Indices& held, Random& random) {
  const Index size = std::ssize(held);
  const Index width = Width > 0 ? Width : statistics.cols();
  LogisticNoise noise(random);
  const auto pair_off = [&](Index low, Index high) {
    for (; low < high; ++low, --high) {
      const Index a = held[low];
      const Index b = held[high];
      double log_odds = 0;
      for (Index k = 0; k < width; ++k) {
        log_odds += (statistics.data()[a * width + k] - statistics.data()[b * width + k]) *
                    (parameters.data()[high * width + k] - parameters.data()[low * width + k]);
      }
      // A mask in place of a branch, which would be mispredicted half of the time.
      const Index difference = (a ^ b) & -static_cast<Index>(noise.next() < log_odds);
      held[low] = a ^ difference;
      held[high] = b ^ difference;
    }
  };
  for (int round = 0; round < kSweeps; ++round) {
    // Positions pair up when they sum to this, modulo the size: each meets a random partner.
    const Index sum = random.below(size);
    pair_off(0, sum);
    pair_off(sum + 1, size - 1);
  }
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

Indices sweep_within(const std::vector<Indices>& strata, const TargetDensity& density, Indices start,
                     Random& random) {
  const Index width = density.statistics.cols();
  const auto sweep_stratum = width == 1 ? sweep<1> : (width == 2 ? sweep<2> : sweep<0>);
  for (const Indices& units : strata) {
    Indices held = take(start, units);
    sweep_stratum(density.statistics, take_rows(density.parameters, units), held, random);
    put(start, units, held);
  }
  return start;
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
    Indices& permutation = permutations.emplace_back(values.size());
    for (Index s = 0; s < std::ssize(strata); ++s) {
      put(permutation, strata[s], sources_for(arrangement[s], strata[s], values, random));
    }
  }
  return permutations;
}

}  // namespace foldwise
