#include "foldwise/inference/bayesian_prevalence.hpp"

#include <algorithm>
#include <cmath>

#include "foldwise/inference/distributions.hpp"

namespace foldwise {

PrevalencePosterior::PrevalencePosterior(Index n_significant, Index n_participants, double alpha,
                                         double sensitivity)
    : hits_(real(n_significant)),
      misses_(real(n_participants - n_significant)),
      alpha_(alpha),
      sensitivity_(sensitivity),
      log_total_(log_beta_mass(alpha, sensitivity, hits_ + 1, misses_ + 1)) {}

double PrevalencePosterior::rate(double prevalence) const {
  return std::lerp(alpha_, sensitivity_, prevalence);
}

double PrevalencePosterior::log_likelihood(double prevalence) const {
  const double theta = rate(prevalence);
  return hits_ * std::log(theta) + (misses_ > 0 ? misses_ * std::log1p(-theta) : 0);
}

double PrevalencePosterior::mode() const {
  return std::clamp((hits_ / (hits_ + misses_) - alpha_) / (sensitivity_ - alpha_), 0.0, 1.0);
}

double PrevalencePosterior::log_mass(double low, double high) const {
  return log_beta_mass(rate(low), rate(high), hits_ + 1, misses_ + 1) - log_total_;
}

double PrevalencePosterior::lower_bound(double mass) const {
  return bisect(0, 1, [&](double low) { return log_mass(low, 1) > std::log(mass); });
}

std::pair<double, double> PrevalencePosterior::interval(double mass) const {
  const auto end_from = [&](double low) {
    return bisect(low, 1, [&](double high) { return log_mass(low, high) < std::log(mass); });
  };
  const double latest = lower_bound(mass);
  const double low = bisect(0, latest, [&](double start) {
    return log_likelihood(start) < log_likelihood(end_from(start));
  });
  return {low, low == latest ? 1 : end_from(low)};
}

Vector binned(const PrevalencePosterior& posterior) {
  constexpr Index kBins = 1000;
  return Vector::NullaryExpr(kBins, [&](Index bin) {
    return std::exp(posterior.log_mass(real(bin) / kBins, real(bin + 1) / kBins));
  });
}

PrevalenceDifference prevalence_difference(const Vector& first, const Vector& second, double mass) {
  const Index n_bins = first.size();
  const Index zero = n_bins - 1;
  Vector masses = Vector::Zero(2 * n_bins - 1);
  for (Index bin = 0; bin < n_bins; ++bin) {
    masses.segment(zero - bin, n_bins) += second(bin) * first;
  }
  Index peak = 0;
  double covered = masses.maxCoeff(&peak);
  // Both posteriors are log-concave, so the difference has one peak to grow the interval from.
  Index low = peak;
  Index high = peak;
  while (covered < mass && high - low + 1 < masses.size()) {
    const bool downwards =
        high + 1 == masses.size() || (low > 0 && masses(low - 1) > masses(high + 1));
    covered += masses(downwards ? --low : ++high);
  }
  const auto value = [&](Index bin) { return real(bin - zero) / real(n_bins); };
  return {.mode = value(peak),
          .low = value(low),
          .high = value(high),
          .probability_greater = std::min(masses.tail(zero).sum() + masses(zero) / 2, 1.0)};
}

}  // namespace foldwise
