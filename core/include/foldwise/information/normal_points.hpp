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
  /// Gaussian Iccs then has about a quarter of the error of 100,000 random draws.
  static constexpr Index kDefaultCount = Index{1} << 17U;
  static constexpr Index kMixtureCount = Index{1} << 19U;

  /// The count of all nets together is rounded up to a power of 2.
  explicit NormalPoints(Index n_points = kDefaultCount, std::uint64_t seed = 0);

  /// Gets a batch of points in the columns, under which is a row of ones. Adds each integrand's sum
  /// over them to a row of sums.
  using Integrands = std::function<void(const Matrix& points, MatrixSpan sums)>;

  /// A row of the integrands' means for each net.
  [[nodiscard]] Matrix average(Index n_dimensions, Index n_integrands, const Integrands& add) const;

 private:
  [[nodiscard]] const Matrix& quantiles() const;

  unsigned n_bits_;  ///< each net has 2 to this power points
  std::uint64_t seed_;
  Lazy<Matrix> quantiles_;
};

}  // namespace foldwise
