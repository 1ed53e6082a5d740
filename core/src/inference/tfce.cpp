#include "foldwise/inference/tfce.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "foldwise/runtime/error.hpp"

namespace foldwise {
namespace {

constexpr unsigned kDigitBits = 11;
constexpr unsigned kDigits = 1U << kDigitBits;
constexpr double kMostLevels = 1e6;
constexpr Adjacency::Cell kAhead = 8;

}  // namespace

Tfce::Tfce(const Adjacency& adjacency, const TfceOptions& options, double tolerance)
    : adjacency_(adjacency), options_(options), tolerance_(tolerance) {}

/// A radix sort on the leading bits leaves little but ties for comparisons.
void Tfce::sort_descending(const RowVector& heights) {
  sorted_.resize(heights.size());
  Index count = 0;
  for (Cell cell = 0; cell < heights.size(); ++cell) {
    sorted_[count] = {heights(cell), cell, 0};
    count += static_cast<Index>(heights(cell) > tolerance_);
  }
  sorted_.resize(count);
  spare_.resize(count);
  const double top = count == 0 ? 1 : heights.maxCoeff<Eigen::PropagateNumbers>();
  for (Entry& entry : sorted_) {
    entry.key = static_cast<std::uint32_t>((1 - entry.height / top) * (kDigits * kDigits - 1));
  }
  for (const unsigned shift : {0U, kDigitBits}) {
    std::array<Cell, kDigits> starts{};
    for (const Entry& entry : sorted_) {
      ++starts[(entry.key >> shift) % kDigits];
    }
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0);
    for (const Entry& entry : sorted_) {
      spare_[starts[(entry.key >> shift) % kDigits]++] = entry;
    }
    sorted_.swap(spare_);
  }
  const auto same_key = [](const Entry& a, const Entry& b) { return a.key == b.key; };
  for (auto end = sorted_.begin(); end != sorted_.end();) {
    const auto start = std::adjacent_find(end, sorted_.end(), same_key);
    end = std::find_if(start, sorted_.end(), [&](const Entry& e) { return !same_key(e, *start); });
    std::ranges::sort(start, end, std::greater(), &Entry::height);
  }
}

/// ∫ h^H dh up to each height, or the sum that stands for it.
void Tfce::integrate_heights() {
  const double power = options_.height_power;
  const double step = options_.step;
  integrals_.assign(sorted_.size() + 1, 0);
  for (Index rank = 0; rank < std::ssize(sorted_); ++rank) {
    const double height = sorted_[rank].height;
    if (step == 0) {
      integrals_[rank] =
          height * (power == 2 ? height * height : std::pow(height, power)) / (power + 1);
      continue;
    }
    const double levels = (height - tolerance_) / step;
    if (levels > kMostLevels) {
      throw InputError("A TFCE step of ", step, " cuts a height of ", height,
                       " into over a million levels. Leave step out for the exact integral.");
    }
    const auto level = static_cast<Index>(levels);
    for (Index k = std::ssize(level_sums_); k <= level; ++k) {
      level_sums_.push_back(level_sums_.back() + step * std::pow(real(k) * step, power));
    }
    integrals_[rank] = level_sums_[level];
  }
}

Tfce::Cell Tfce::root_of(Cell rank) {
  Cell root = nodes_[rank].leader;
  while (nodes_[root].leader != root) {
    root = nodes_[root].leader;
  }
  return nodes_[rank].leader = root;
}

/// Credits a component with the heights over which it kept its size: from its last cell to `next`.
void Tfce::close(Cell root, Cell next) {
  const Node& component = nodes_[root];
  for (Index size = std::ssize(extent_powers_); size <= component.size; ++size) {
    const double power = options_.extent_power;
    extent_powers_.push_back(power == 0.5 ? std::sqrt(real(size)) : std::pow(real(size), power));
  }
  nodes_[component.last].next = next;
  gains_[component.last] =
      extent_powers_[component.size] * (integrals_[component.last] - integrals_[next]);
}

/// Lowers the threshold cell by cell, merging components by size.
void Tfce::sweep() {
  const auto count = static_cast<Cell>(sorted_.size());
  nodes_.resize(count);
  gains_.assign(count + 1, 0);
  ranks_.assign(adjacency_.n_cells(), count);
  for (Cell rank = 0; rank < count; ++rank) {
    ranks_[sorted_[rank].cell] = rank;
  }
  for (Cell rank = 0; rank < count; ++rank) {
    __builtin_prefetch(
        adjacency_.neighbors(sorted_[std::min(rank + kAhead, count - 1)].cell).data());
    const auto neighbors = adjacency_.neighbors(sorted_[rank].cell);
    touched_.resize(std::max(touched_.size(), neighbors.size()));
    // Which neighbours are higher cannot be predicted, so they are gathered without a branch.
    Index n_touched = 0;
    for (const Cell neighbor : neighbors) {
      touched_[n_touched] = ranks_[neighbor];
      n_touched += static_cast<Index>(ranks_[neighbor] < rank);
    }
    nodes_[rank] = {.leader = rank, .size = 1, .last = rank, .next = count};
    Cell own = rank;
    for (Index k = 0; k < n_touched; ++k) {
      Cell other = root_of(touched_[k]);
      if (other != own) {
        close(other, rank);
        if (nodes_[other].size >= nodes_[own].size) {
          std::swap(own, other);
        }
        nodes_[other].leader = own;
        nodes_[own].size += nodes_[other].size;
      }
    }
    nodes_[own].last = rank;
  }
  for (Cell rank = 0; rank < count; ++rank) {
    if (nodes_[rank].leader == rank) {
      close(rank, count);
    }
  }
}

void Tfce::enhance(RowVector& heights) {
  sort_descending(heights);
  integrate_heights();
  sweep();
  heights.setZero();
  for (Index rank = std::ssize(sorted_) - 1; rank >= 0; --rank) {
    gains_[rank] += gains_[nodes_[rank].next];
    heights(sorted_[rank].cell) = gains_[rank];
  }
}

}  // namespace foldwise
