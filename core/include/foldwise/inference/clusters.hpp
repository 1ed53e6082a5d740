#pragma once

#include "foldwise/inference/adjacency.hpp"
#include "foldwise/linalg/matrix.hpp"

namespace foldwise {

/// The mass Σ height of each connected set of cells above the threshold, in the order of their
/// first cells (Maris and Oostenveld 2007). `heights` is overwritten. If `labels` is given, each
/// cell in a cluster gets that cluster's position.
std::vector<double> cluster_masses(RowVector& heights, double threshold, const Adjacency& adjacency,
                                   Indices* labels = nullptr);

}  // namespace foldwise
