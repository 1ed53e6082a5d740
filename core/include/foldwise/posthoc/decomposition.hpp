#pragma once

#include "foldwise/crossval/model.hpp"
#include "foldwise/posthoc/workbench.hpp"

/// Between a fitted linear model and its parts.
namespace foldwise {

/// The parts of a fitted model with the given weights and mean outputs, for the rows that it was
/// fitted to.
Parts decompose_fit(Matrix rows, const Matrix& weights, const RowVector& means);

/// The model of those parts after a recipe with no free parameter. Parts with a pattern of their
/// own, no weights and unit gain give the LCMV beamformer.
LinearFit reassemble_fit(Matrix rows, const Parts& parts, const Recipe& recipe);

/// The recipe's covariance of the rows, features × features.
Matrix covariance_matrix(Matrix rows, const Recipe& recipe);

/// The fit in the input's units. Its patterns are those of the new weights, as for any model.
LinearFit in_input_units(const Workbench& bench, const RowVector& centers, const Parts& base,
                         const Parts& modified);

}  // namespace foldwise
