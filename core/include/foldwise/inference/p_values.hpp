#pragma once

#include "foldwise/linalg/matrix.hpp"

namespace foldwise {

/// Scores that differ by less than this share of their size are tied.
inline constexpr double kTie = 1e-10;

/// (1 + #{null ≥ observed}) / (1 + #null), where a difference of rounding error counts as a tie.
/// Undefined null scores are left out. It is NaN if there are no others, or no observed score.
double upper_tail(double observed, const Vector& null);

/// The same for many observed values and one null. Ties are judged relative to each observed value,
/// or to `scale` if that is greater.
RowVector upper_tails(const RowVector& observed, const Vector& null, double scale);

/// The size that a map's rounding errors are relative to: the median of the finite |scores|, or
/// |chance| if that is greater.
double tie_scale(const RowVector& scores, double chance);

/// The least value that `share` of the finite values do not exceed. NaN if there are none.
double quantile(std::vector<double> values, double share);

/// The adjusted p-values of Benjamini and Hochberg (1995). NaN takes no part.
RowVector false_discovery_rates(const RowVector& p_values);

}  // namespace foldwise
