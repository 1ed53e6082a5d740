#pragma once

#include "foldwise/linalg/matrix.hpp"

namespace foldwise {

/// The posterior of the share γ of people with an effect, when k of n participants are significant
/// in a test of level α (Ince, Paton, Kay and Schyns 2021). With a uniform prior,
/// θ = α + (sensitivity − α)·γ follows Beta(k + 1, n − k + 1), truncated to its range.
class PrevalencePosterior {
 public:
  PrevalencePosterior(Index n_significant, Index n_participants, double alpha, double sensitivity);

  [[nodiscard]] double mode() const;
  /// log P(low < γ < high)
  [[nodiscard]] double log_mass(double low, double high) const;
  /// The value that γ exceeds with this probability.
  [[nodiscard]] double lower_bound(double mass) const;
  /// The shortest interval with this probability.
  [[nodiscard]] std::pair<double, double> interval(double mass) const;

 private:
  [[nodiscard]] double rate(double prevalence) const;
  [[nodiscard]] double log_likelihood(double prevalence) const;

  double hits_, misses_, alpha_, sensitivity_;
  double log_total_ = 0;
};

/// The posterior of γ₁ − γ₂ for two independent groups.
struct PrevalenceDifference {
  double mode = kNaN;
  double low = kNaN;  ///< with `high`, the shortest interval
  double high = kNaN;
  double probability_greater = kNaN;
};

/// The probabilities of 1000 equal spans of γ.
Vector binned(const PrevalencePosterior& posterior);

/// From two `binned` posteriors, and so to about 0.001.
PrevalenceDifference prevalence_difference(const Vector& first, const Vector& second, double mass);

}  // namespace foldwise
