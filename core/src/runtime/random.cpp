#include "foldwise/runtime/random.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace foldwise {

double Random::normal() {
  const double radius = std::sqrt(-2 * std::log(1 - uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

double normal_quantile(double probability) {
  const double tail = std::min(probability, 1 - probability);
  // Abramowitz and Stegun 26.2.22 is within 3e-3; each Halley step triples the correct digits.
  const double t = std::sqrt(-2 * std::log(tail));
  double x = (2.30753 + 0.27061 * t) / (1 + t * (0.99229 + 0.04481 * t)) - t;
  for (int step = 0; step < 2; ++step) {
    const double density = std::exp(-x * x / 2) / std::sqrt(2 * std::numbers::pi);
    const double newton = (std::erfc(-x / std::numbers::sqrt2) / 2 - tail) / density;
    x -= newton / (1 + x * newton / 2);
  }
  return probability < 0.5 ? x : -x;
}

}  // namespace foldwise
