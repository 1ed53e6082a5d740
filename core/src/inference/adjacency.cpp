#include "foldwise/inference/adjacency.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "foldwise/runtime/error.hpp"

namespace foldwise {

Adjacency::Adjacency(const Edges& edges, Index n_cells) {
  if (n_cells > std::numeric_limits<Cell>::max()) {
    throw InputError("A map of ", n_cells, " cells is too large for clusters. Use a mask.");
  }
  std::vector<std::pair<Cell, Cell>> arcs;
  arcs.reserve(2 * edges.size());
  for (const auto& [first, second] : edges) {
    if (std::min(first, second) < 0 || std::max(first, second) >= n_cells) {
      throw InputError("An edge joins cells ", first, " and ", second,
                       ", but the map's cells are numbered 0 to ", n_cells - 1, ".");
    }
    arcs.emplace_back(first, second);
    arcs.emplace_back(second, first);
  }
  std::ranges::sort(arcs);
  arcs.erase(std::unique(arcs.begin(), arcs.end()), arcs.end());
  starts_.resize(n_cells + 1);
  for (const auto& [cell, neighbor] : arcs) {
    ++starts_[cell + 1];
    neighbors_.push_back(neighbor);
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
}

}  // namespace foldwise
