#include "foldwise/inference/clusters.hpp"

namespace foldwise {

std::vector<double> cluster_masses(RowVector& heights, double threshold, const Adjacency& adjacency,
                                   Indices* labels) {
  std::vector<double> masses;
  Indices frontier;
  const auto absorb = [&](Index cell) {
    masses.back() += std::exchange(heights(cell), kNaN);
    frontier.push_back(cell);
    if (labels != nullptr) {
      (*labels)[cell] = std::ssize(masses) - 1;
    }
  };
  for (Index seed = 0; seed < heights.size(); ++seed) {
    if (!(heights(seed) > threshold)) {
      continue;
    }
    masses.push_back(0);
    absorb(seed);
    while (!frontier.empty()) {
      const Index cell = frontier.back();
      frontier.pop_back();
      for (const Index neighbor : adjacency.neighbors(cell)) {
        if (heights(neighbor) > threshold) {
          absorb(neighbor);
        }
      }
    }
  }
  return masses;
}

}  // namespace foldwise
