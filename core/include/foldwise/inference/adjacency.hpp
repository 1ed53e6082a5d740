#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include "foldwise/runtime/index.hpp"

namespace foldwise {

/// The pairs of a map's cells that touch. Their order does not matter.
using Edges = std::vector<std::pair<Index, Index>>;

/// Each cell's neighbours, in ascending order and without repeats.
class Adjacency {
 public:
  /// Narrow, since sweeps over a map wait for the cache.
  using Cell = std::int32_t;

  Adjacency() = default;
  /// Throws `InputError` if an edge names a cell that does not exist.
  Adjacency(const Edges& edges, Index n_cells);

  [[nodiscard]] Index n_cells() const { return std::ssize(starts_) - 1; }
  [[nodiscard]] std::span<const Cell> neighbors(Index cell) const {
    return {neighbors_.data() + starts_[cell], neighbors_.data() + starts_[cell + 1]};
  }

 private:
  Indices starts_{0};
  std::vector<Cell> neighbors_;
};

}  // namespace foldwise
