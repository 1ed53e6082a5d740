#pragma once

#include "foldwise/linalg/matrix.hpp"

namespace foldwise {

/// The x between `low` and `high` where `is_below(x)` turns false, or the end that is nearest to
/// it.
template <class Predicate>
double bisect(double low, double high, const Predicate& is_below) {
  const double first = low;
  const double last = high;
  for (int step = 0; step < 48; ++step) {
    const double middle = (low + high) / 2;
    (is_below(middle) ? low : high) = middle;
  }
  return low == first ? first : (high == last ? last : (low + high) / 2);
}

/// log P(low < X < high) for X ~ Beta(a, b). It stays accurate far out in either tail.
double log_beta_mass(double low, double high, double a, double b);

/// The t that Student's distribution exceeds with probability `tail`, which is below a half.
double student_threshold(double tail, double degrees_of_freedom);

}  // namespace foldwise
