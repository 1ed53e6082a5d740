#pragma once

#include "foldwise/design/target_model.hpp"
#include "foldwise/runtime/random.hpp"

/// Relabellings that keep a target's dependence on its neighbours. Each gives, for every row, the
/// row whose target it takes. A run is a list of rows in their order in time.
namespace foldwise {

/// Rotates run r by shifts[r] places.
Indices shift_runs(const std::vector<Indices>& runs, const Indices& shifts, Index n_rows);

Indices random_shifts(const std::vector<Indices>& runs, Random& random);

/// Reorders each run's values to follow a new time course with the same spectrum and the same
/// dependence on the confounds: the model's mean, plus its noise with each cosine's sign drawn
/// anew.
///
/// A circular shift would join the two ends of a slow target in a step, which no real one has.
/// The result has n_rows entries for each target. All targets get the same signs.
Indices flip_cosines(const std::vector<Indices>& runs, const GaussianModel& model, Random& random);

}  // namespace foldwise
