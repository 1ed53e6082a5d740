#include "foldwise/information/normal_points.hpp"

#include <algorithm>
#include <bit>

#include "foldwise/runtime/error.hpp"
#include "foldwise/runtime/parallel.hpp"
#include "foldwise/runtime/random.hpp"

namespace foldwise {
namespace {

using Bits = std::uint32_t;

constexpr Index kNets = 16;
constexpr Index kBatch = 256;

unsigned degree_of(Bits polynomial) { return std::bit_width(polynomial) - 1; }

/// Over the field of two elements: whether the powers of x pass through all remainders but 0.
bool is_primitive(Bits polynomial) {
  const Bits top = 1U << degree_of(polynomial);
  Bits power = 1;
  Bits order = 0;
  do {
    power *= 2;
    power ^= (power & top) != 0 ? polynomial : 0;
    ++order;
  } while (power != 1);
  return order == top - 1;
}

/// The odd number that starts digit k: Joe and Kuo's (2008) in the first dimensions, then random.
Bits start_of(std::size_t dimension, unsigned k, Random& random) {
  static const std::vector<std::vector<Bits>> starts{{},
                                                     {1},
                                                     {1, 3},
                                                     {1, 3, 1},
                                                     {1, 1, 1},
                                                     {1, 1, 3, 3},
                                                     {1, 3, 5, 13},
                                                     {1, 1, 5, 5, 17},
                                                     {1, 1, 5, 5, 5},
                                                     {1, 1, 7, 11, 19},
                                                     {1, 1, 5, 1, 1},
                                                     {1, 1, 1, 3, 11},
                                                     {1, 3, 5, 5, 31}};
  if (dimension >= starts.size()) {
    return static_cast<Bits>(2 * random.below(Index{1} << k) + 1);
  }
  return dimension == 0 ? 1 : starts[dimension][k];
}

/// Sobol's recurrence. The polynomial 1 gives van der Corput's sequence.
std::vector<Bits> direction_numbers(std::size_t dimension, Bits polynomial, unsigned n_bits,
                                    Random& random) {
  const unsigned degree = degree_of(polynomial);
  std::vector<Bits> numbers(n_bits);
  for (unsigned k = 0; k < n_bits; ++k) {
    if (k < degree || degree == 0) {
      numbers[k] = start_of(dimension, k, random) << (n_bits - 1 - k);
      continue;
    }
    numbers[k] = numbers[k - degree] >> degree;
    for (unsigned back = 1; back <= degree; ++back) {
      numbers[k] ^= (polynomial >> (degree - back)) % 2 == 1 ? numbers[k - back] : 0;
    }
  }
  // Matoušek's scramble: each digit is added to a random choice of the finer ones.
  for (unsigned digit = 1; digit < n_bits; ++digit) {
    const auto finer = static_cast<Bits>(random.below(Index{1} << digit));
    for (Bits& number : numbers) {
      number ^= (number >> digit) % 2 == 1 ? finer : 0;
    }
  }
  return numbers;
}

}  // namespace

NormalPoints::NormalPoints(Index n_points, std::uint64_t seed)
    : n_bits_(std::bit_width(static_cast<std::size_t>(std::max(n_points / kNets, kBatch) - 1))),
      seed_(seed) {
  constexpr Index kMost = Index{1} << 25U;
  if (n_points < 1 || n_points > kMost) {
    throw InputError("n_points must be between 1 and ", kMost, ", not ", n_points, ".");
  }
}

Matrix NormalPoints::average(Index n_dimensions,
                             const std::function<RowVector(const Matrix&)>& sum) const {
  const Index n_cells = Index{1} << n_bits_;
  const Matrix& quantiles = quantiles_.get([&] {
    Matrix table(kNets, n_cells);
    for (Index k = 0; k < table.size() / 2; ++k) {
      const double quantile = normal_quantile((real(k) + 0.5) / real(table.size()));
      table(k % kNets, k / kNets) = quantile;
      table(kNets - 1 - k % kNets, n_cells - 1 - k / kNets) = -quantile;
    }
    return table;
  });
  std::vector<Bits> polynomials{1};
  for (Bits candidate = 3; std::ssize(polynomials) < n_dimensions; candidate += 2) {
    if (is_primitive(candidate)) {
      polynomials.push_back(candidate);
    }
  }
  std::vector<Matrix> sums(kNets);
  parallel_for(kNets, [&](Index net) {
    Random random(seed_, Stream::quadrature, net);
    std::vector<std::vector<Bits>> directions;
    std::vector<Bits> cells;
    for (const Bits polynomial : polynomials) {
      directions.push_back(direction_numbers(cells.size(), polynomial, n_bits_, random));
      directions.back().push_back(0);
      cells.push_back(static_cast<Bits>(random.below(n_cells)));
    }
    Matrix points(n_dimensions, kBatch);
    for (Index first = 0; first < n_cells; first += kBatch) {
      checkpoint();
      for (Index d = 0; d < n_dimensions; ++d) {
        for (Index k = 0; k < kBatch; ++k) {
          points(d, k) = quantiles(net, cells[d]);
          cells[d] ^= directions[d][std::countr_one(static_cast<Bits>(first + k))];
        }
      }
      add_to(sums[net], sum(points));
    }
  });
  Matrix means(kNets, sums[0].cols());
  for (Index net = 0; net < kNets; ++net) {
    means.row(net) = sums[net] / real(n_cells);
  }
  return means;
}

}  // namespace foldwise
