#pragma once

#include "foldwise/posthoc/validation.hpp"

namespace foldwise {

struct Search {
  Ensemble ensemble;
  Vector scores;   ///< of its settings
  Vector weights;  ///< their say in the outputs, which sums to 1
};

/// Scores settings spread evenly over the parameters' ranges, and climbs from the best few by
/// L-BFGS. Gradients are analytic, or finite differences where the recipe has no closed form.
///
/// The best setting on a few hundred noisy rows owes much to luck. So if `average`, all are mixed,
/// at equal output variance and with weights exp(score / τ), where τ is 0.6 standard errors of a
/// correlation. The more rows or signal, the more the best prevails.
Search search(const Workbench& bench, const Validation& validation, bool average);

}  // namespace foldwise
