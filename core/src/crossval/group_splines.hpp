#pragma once

#include <optional>

#include "foldwise/crossval/fold_setup.hpp"

namespace foldwise {

/// Whether these training rows need splines, if a numeric confound is the same throughout each
/// group, as a participant's age is. Otherwise there is no answer.
///
/// The usual criterion counts rows, so it would take each group's own level for curvature, and the
/// splines would then absorb whatever differs between groups. Such a confound is judged on the
/// groups' means instead, and any others inside the groups.
std::optional<bool> groups_need_splines(const Job& job, const Indices& train);

}  // namespace foldwise
