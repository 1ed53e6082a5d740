#include "foldwise/inference/p_values.hpp"

#include <algorithm>
#include <cmath>

namespace foldwise {

double upper_tail(double observed, const Vector& null) {
  const auto defined = null.array().isFinite();
  const Index count = defined.count();
  if (count == 0 || std::isnan(observed)) {
    return kNaN;
  }
  const double typical = defined.select(null.array().abs(), 0).sum() / real(count);
  const double tolerance = 1e-10 * std::max(std::abs(observed), typical);
  return real(1 + (defined && null.array() >= observed - tolerance).count()) / real(1 + count);
}

}  // namespace foldwise
