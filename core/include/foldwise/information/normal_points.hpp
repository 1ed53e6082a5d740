#pragma once

#include <cstdint>
#include <functional>

#include "foldwise/linalg/matrix.hpp"
#include "foldwise/runtime/lazy.hpp"

namespace foldwise {

/// Quasi-Monte Carlo integration over a standard normal, by 16 independently randomised Sobol nets.
/// All problems of one dimension get the same points.
class NormalPoints {
 public:
  static constexpr Index kDefaultCount = Index{1} << 19U;

  /// The count of all nets together is rounded up to a power of 2.
  explicit NormalPoints(Index n_points = kDefaultCount, std::uint64_t seed = 0);

  /// `sum` gets dimensions × points, and returns the integrands' sums over those points.
  /// The result has a row of their means for each net.
  [[nodiscard]] Matrix average(Index n_dimensions,
                               const std::function<RowVector(const Matrix&)>& sum) const;

 private:
  unsigned n_bits_;  ///< each net has 2 to this power points
  std::uint64_t seed_;
  Lazy<Matrix> quantiles_;  ///< nets × cells: each net has its own place inside the cells
};

}  // namespace foldwise
