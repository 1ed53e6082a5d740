#pragma once

#include "foldwise/linalg/matrix.hpp"

namespace foldwise {

/// (1 + #{null ≥ observed}) / (1 + #null), where a difference of rounding error counts as a tie.
/// Undefined null scores are left out. It is NaN if there are no others, or no observed score.
double upper_tail(double observed, const Vector& null);

}  // namespace foldwise
