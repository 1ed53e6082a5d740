#pragma once

#include <array>
#include <span>

#include "foldwise/linalg/matrix.hpp"

namespace foldwise {

/// Lists of features, end to end: list k is features[starts[k]], ..., features[starts[k + 1] − 1].
///
/// The functions below give each list in ascending order. Their radii are inclusive, up to the
/// rounding in a file's header. They throw `InputError`, with an estimate and before the work, if
/// the lists would take more than 2 GB.
struct FeatureLists {
  Indices starts{0};
  Indices features;

  [[nodiscard]] Index size() const { return std::ssize(starts) - 1; }
  [[nodiscard]] std::span<const Index> operator[](Index k) const {
    return {features.begin() + starts[k], features.begin() + starts[k + 1]};
  }
};

/// Voxels, numbered in C order.
struct VoxelGrid {
  std::array<Index, 3> shape{};
  Eigen::Matrix3d steps = Eigen::Matrix3d::Identity();  ///< column a: one voxel along axis a, in mm
};

/// For each voxel in `centers`, the features within `radius` of it. Feature j is at voxel
/// `places[j]`, and `places` ascends.
FeatureLists spheres_on_grid(const VoxelGrid& grid, const Indices& places, const Indices& centers,
                             double radius);

/// The same on a mesh, by the shortest path along its edges, which may pass any vertex. `points` is
/// vertices × 3, and `adjacent` has each vertex's neighbours.
FeatureLists discs_on_mesh(MatrixView points, const FeatureLists& adjacent, const Indices& places,
                           const Indices& centers, double radius);

/// For each vertex, the others that share a triangle with it. `corners` has three per triangle.
FeatureLists adjacent_vertices(Index n_vertices, const Indices& corners);

/// For each row of `points`, the rows within `radius` of it.
FeatureLists points_within(MatrixView points, double radius);

/// For each row of `points`, itself and the `count` nearest others. Of equals, the first is taken.
FeatureLists nearest_points(MatrixView points, Index count);

/// Lists on two axes, as lists on their C-order product: list i·inner.size() + j has the features
/// a·n_inner + b for a in outer[i] and b in inner[j].
FeatureLists cross_lists(const FeatureLists& outer, const FeatureLists& inner, Index n_inner);

}  // namespace foldwise
