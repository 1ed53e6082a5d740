#pragma once

#include <utility>

#include "foldwise/runtime/index.hpp"

namespace foldwise {

/// The pairs of a map's cells that touch. Their order does not matter.
using Edges = std::vector<std::pair<Index, Index>>;

}  // namespace foldwise
