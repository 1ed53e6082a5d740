#pragma once

#include "foldwise/linalg/matrix.hpp"

namespace foldwise {

/// The scores of several participants in the cells that all have. A single score is one cell.
struct GroupScores {
  Matrix scores;         ///< participants × cells, all finite
  Vector chance;         ///< of each participant
  double direction = 1;  ///< +1 if a greater score is better, else −1

  /// How much better than chance each score is. Rounding errors become 0.
  [[nodiscard]] Matrix heights() const;
};

}  // namespace foldwise
