#pragma once

#include <cstdint>

#include "foldwise/inference/group_scores.hpp"

namespace foldwise {

/// One participant's maps: the observed one, then those under each relabelling that has a score.
/// It refers to the group and the null.
struct FirstLevel {
  FirstLevel(const GroupScores& group, Index participant, const MatrixView& null);

  [[nodiscard]] Index n_maps() const { return std::ssize(maps); }
  [[nodiscard]] double height(Index map, Index cell) const {
    return direction * (maps[map][cell] - chance);
  }

  std::vector<const double*> maps;
  Index n_cells;
  double chance;
  double direction;
};

/// For `count` ways to pick one map of each participant: the greatest, over the cells, of the least
/// height among those maps. A cell with NaN takes no part. The picks are random, or if `exhaustive`
/// those that follow the observed maps in counting order.
Vector greatest_minima(const std::vector<FirstLevel>& participants, Index count, bool exhaustive,
                       std::uint64_t seed);

}  // namespace foldwise
