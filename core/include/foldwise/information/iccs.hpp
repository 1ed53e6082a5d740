#pragma once

#include "foldwise/information/gaussian.hpp"

namespace foldwise {

/// The Iccs redundancy (Ince 2017) of two scalar Gaussian sources about a scalar target, in bits,
/// within 1e-4. The three variables' covariance must have full rank.
///
/// Given the target, each local information is positive in a strip of the sources' plane, and the
/// local co-information is a quadratic there. One axis of the plane is integrated exactly, and the
/// other by Gauss-Legendre rules between the places where the region changes its shape.
double scalar_iccs(Correlations correlations, bool tests_union = true);

}  // namespace foldwise
