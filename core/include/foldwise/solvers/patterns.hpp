#pragma once

#include "foldwise/linalg/matrix.hpp"

namespace foldwise {

/// (ŶᵀŶ)⁺ from ŶᵀŶ, for centred outputs Ŷ. The patterns are ZᵀŶ times this (Haufe et al. 2014).
/// The outputs of several classes are dependent, while those of several targets may be in any
/// units.
Matrix pattern_mixing(const Matrix& output_scatter);

}  // namespace foldwise
