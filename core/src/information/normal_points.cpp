#include "foldwise/information/normal_points.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "foldwise/runtime/error.hpp"
#include "foldwise/runtime/parallel.hpp"
#include "foldwise/runtime/random.hpp"

namespace foldwise {
namespace {

using Bits = std::uint32_t;

constexpr Index kNets = 16;
constexpr Index kFewestCells = 256;
constexpr Index kLongestBatch = 512;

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

/// One dimension of a net, which passes through its cells in the order of the Gray code.
class Axis {
 public:
  Axis(std::vector<Bits> directions, Bits start, Index batch)
      : directions_(std::move(directions)), offsets_(batch), cell_(start) {
    directions_.push_back(0);
    for (Index k = 1; k < batch; ++k) {
      offsets_[k] = offsets_[k - 1] ^ direction_to(k);
    }
  }

  /// Every batch takes the same steps from its first cell.
  void next_batch(const double* quantiles, double* out) {
    for (const Bits offset : offsets_) {
      *out++ = quantiles[cell_ ^ offset];
    }
    n_passed_ += std::ssize(offsets_);
    cell_ ^= offsets_.back() ^ direction_to(n_passed_);
  }

 private:
  [[nodiscard]] Bits direction_to(Index point) const {
    return directions_[std::countr_zero(static_cast<Bits>(point))];
  }

  std::vector<Bits> directions_;
  std::vector<Bits> offsets_;
  Bits cell_;
  Index n_passed_ = 0;
};

/// Nets × cells: each net has its own place inside the cells.
Matrix make_quantiles(Index n_cells) {
  Matrix table(kNets, n_cells);
  for (Index k = 0; k < table.size() / 2; ++k) {
    const double quantile = normal_quantile((real(k) + 0.5) / real(table.size()));
    table(k % kNets, k / kNets) = quantile;
    table(kNets - 1 - k % kNets, n_cells - 1 - k / kNets) = -quantile;
  }
  return table;
}

}  // namespace

NormalPoints::NormalPoints(Index n_points, std::uint64_t seed)
    : n_bits_(
          std::bit_width(static_cast<std::size_t>(std::max(n_points / kNets, kFewestCells) - 1))),
      seed_(seed) {
  constexpr Index kMost = Index{1} << 25U;
  if (n_points < 1 || n_points > kMost) {
    throw InputError("n_points must be between 1 and ", kMost, ", not ", n_points, ".");
  }
}

const Matrix& NormalPoints::quantiles() const {
  const Index n_cells = Index{1} << n_bits_;
  // A table takes as long as several integrations, so calls share those of the usual sizes.
  static const std::array<Lazy<Matrix>, std::bit_width(std::size_t{kMixtureCount / kNets})>
      kShared{};
  const Lazy<Matrix>& table = n_bits_ < kShared.size() ? kShared.at(n_bits_) : quantiles_;
  return table.get([&] { return make_quantiles(n_cells); });
}

Matrix NormalPoints::average(Index n_dimensions, Index n_integrands, const Integrands& add) const {
  const Matrix& table = quantiles();
  const Index batch = std::min(kLongestBatch, table.cols());
  std::vector<Bits> polynomials{1};
  for (Bits candidate = 3; std::ssize(polynomials) < n_dimensions; candidate += 2) {
    if (is_primitive(candidate)) {
      polynomials.push_back(candidate);
    }
  }
  Matrix means(kNets, n_integrands);
  parallel_for(kNets, [&](Index net) {
    Random random(seed_, Stream::quadrature, net);
    std::vector<Axis> axes;
    for (const Bits polynomial : polynomials) {
      std::vector<Bits> directions = direction_numbers(axes.size(), polynomial, n_bits_, random);
      axes.emplace_back(std::move(directions), random.below(table.cols()), batch);
    }
    Matrix points = Matrix::Ones(n_dimensions + 1, batch);
    Matrix sums = Matrix::Zero(1, n_integrands);
    for (Index first = 0; first < table.cols(); first += batch) {
      checkpoint();
      for (Index d = 0; d < n_dimensions; ++d) {
        axes[d].next_batch(table.row(net).data(), &points(d, 0));
      }
      add(points, sums);
    }
    means.row(net) = sums / real(table.cols());
  });
  return means;
}

}  // namespace foldwise
