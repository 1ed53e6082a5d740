#pragma once

#include <optional>

#include "foldwise/design/target_model.hpp"
#include "foldwise/runtime/random.hpp"

/// Permutations of units within strata. Unit u takes the target of unit permutation[u].
namespace foldwise {

/// Uniformly at random.
Indices shuffle_within(const std::vector<Indices>& strata, Index n_units, Random& random);

/// Fifty sweeps of the conditional permutation sampler (Berrett, Wang, Barber and Samworth 2020)
/// from `start`. A sweep pairs the units and swaps each pair with the odds that the density gives.
Indices sweep_within(const std::vector<Indices>& strata, const TargetDensity& density,
                     Indices start, Random& random);

/// For two classes, the distribution that those sweeps approach can be drawn from directly (Chen,
/// Dempster and Liu 1994). Entry (i, k) is the chance that unit i gets class 1, if k of the units
/// from i on are still to get it.
Matrix selection_chances(const Indices& units, const TargetDensity& density);

/// An independent draw, from the `selection_chances` of each stratum.
Indices select_within(const std::vector<Indices>& strata, const std::vector<Matrix>& chances,
                      const TargetDensity& density, Random& random);

/// Cuts each stratum at random into parts of at most `most` units. Relabelling stays valid, as it
/// merely keeps more counts fixed.
std::vector<Indices> subdivide(const std::vector<Indices>& strata, Index most, Random& random);

/// One permutation for each arrangement of `values` but the given one, unless there are more than
/// `limit`. Among those that give the same arrangement, the choice is random.
std::optional<std::vector<Indices>> enumerate_within(const std::vector<Indices>& strata,
                                                     const Indices& values, Index limit,
                                                     Random& random);

}  // namespace foldwise
