#pragma once

#include "foldwise/information/gaussian.hpp"
#include "foldwise/information/lattice.hpp"
#include "foldwise/information/normal_points.hpp"

/// Partial information decompositions of given distributions, in bits. Nothing is clipped.
namespace foldwise {

/// Throws unless Gaussian variables with this many sources have the measure.
void require_gaussian_measure(PidMeasure measure, Index n_sources);

/// The redundancy of two scalar sources. NaN if together they determine the target.
double scalar_redundancy(Correlations r, PidMeasure measure);

/// The variables are the sources, with `sizes` components each, and then the target. Iccs is
/// integrated over `points` unless there are two sources and all three are scalars. The atoms are
/// NaN if the information is infinite. Throws if no variables have this covariance.
Pid gaussian_pid(MatrixView covariance, const Indices& sizes, PidMeasure measure,
                 const NormalPoints& points);

/// `pmf` is a row-major table of probabilities or counts, whose last axis is the target.
Pid discrete_pid(const RowVector& pmf, const Indices& shape, PidMeasure measure);

/// The same from the samples' codes, with the target last.
Pid discrete_pid(const std::vector<Indices>& codes, PidMeasure measure);

}  // namespace foldwise
