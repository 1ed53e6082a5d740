#pragma once

#include "foldwise/design/study.hpp"
#include "foldwise/runtime/random.hpp"

namespace foldwise {

/// How alike neighbouring rows are, as a z-score against shuffles inside groups.
///
/// The statistic is Σ ⟨row, next row of its group⟩ after centring each group. Its mean and variance
/// over all shuffles are exact (Mantel 1967).
double neighbor_likeness(const Matrix& values, const Indices& groups);

/// The same for a study's targets: classes as indicators, numbers as normal scores.
double target_likeness(const Study& study);

/// The same for standardised features, less what the target and the confounds explain of them.
double feature_likeness(const Study& study, Matrix features);

/// Numbers the stretches of consecutive rows that have one group, use and target.
Indices stretches_of_one_target(const Study& study);

/// Whether a product of two confounds predicts the classes beyond the confounds' own splines, at
/// p < 0.2 against circular shifts. Confound regression has no such products, and cannot remove
/// them.
bool classes_follow_interactions(const Study& study, Random& random);

/// Whether there are several groups, and the targets follow each other in the same order in all.
bool has_same_order_in_every_group(const Study& study);

/// The share of the targets' variance inside groups that a straight line through each explains.
double trend_share(const Study& study, const Indices& times);

}  // namespace foldwise
