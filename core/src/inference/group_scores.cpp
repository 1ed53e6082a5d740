#include "foldwise/inference/group_scores.hpp"

#include "foldwise/inference/p_values.hpp"

namespace foldwise {

Matrix GroupScores::heights() const {
  Matrix heights = direction * (scores.colwise() - chance);
  for (Index row = 0; row < heights.rows(); ++row) {
    auto own = heights.row(row).array();
    own = (own.abs() > kTie * std::abs(chance(row))).select(own, 0);
  }
  return heights;
}

}  // namespace foldwise
