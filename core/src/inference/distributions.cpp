#include "foldwise/inference/distributions.hpp"

#include <algorithm>
#include <cmath>

namespace foldwise {
namespace {

/// log(1 − eˣ)
double log_complement(double x) {
  return x < -1 ? std::log1p(-std::exp(x)) : std::log(-std::expm1(x));
}

/// log P(X < x), by the hypergeometric series F(a + b, 1; a + 1; x). Its terms are positive, and
/// they fall from the first on if x is below the switch to the other tail.
double log_beta_below(double x, double a, double b) {
  if (x > (a + 1) / (a + b + 2)) {
    return log_complement(log_beta_below(std::min(1 - x, (b + 1) / (a + b + 2)), b, a));
  }
  double sum = 0;
  double term = 1;
  for (Index k = 0; term > kEpsilon * sum; ++k) {
    sum += term;
    term *= x * (a + b + real(k)) / (a + 1 + real(k));
  }
  return a * std::log(x) + b * std::log1p(-x) + std::log(sum / a) + std::lgamma(a + b) -
         std::lgamma(a) - std::lgamma(b);
}

}  // namespace

double log_beta_mass(double low, double high, double a, double b) {
  if (low >= high) {
    return -kInfinity;
  }
  const bool mirrored = low > a / (a + b);
  const double outer = mirrored ? log_beta_below(1 - low, b, a) : log_beta_below(high, a, b);
  const double inner = mirrored ? log_beta_below(1 - high, b, a) : log_beta_below(low, a, b);
  return outer + log_complement(std::min(inner - outer, 0.0));
}

double student_threshold(double tail, double degrees_of_freedom) {
  // t² / (t² + ν) follows Beta(1/2, ν/2).
  const double share = bisect(0, 1, [&](double x) {
    return log_beta_mass(x, 1, 0.5, degrees_of_freedom / 2) > std::log(2 * tail);
  });
  return std::sqrt(degrees_of_freedom * share / (1 - share));
}

}  // namespace foldwise
