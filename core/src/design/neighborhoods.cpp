#include "foldwise/design/neighborhoods.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>

#include "foldwise/runtime/error.hpp"
#include "foldwise/runtime/parallel.hpp"

namespace foldwise {
namespace {

constexpr double kMostBytes = 2e9;
constexpr double kRounding = 1e-4;  // of a radius; headers hold single precision, or fewer digits
constexpr Index kProbes = 32;

double reach_of(double radius) {
  if (!std::isfinite(radius) || radius < 0) {
    throw InputError("The radius must be a distance of 0 or more, not ", radius, ".");
  }
  return radius * (1 + kRounding);
}

void check_points(MatrixView points) {
  if (!points.allFinite()) {
    throw InputError("Some positions are NaN or infinite. Give every point its coordinates.");
  }
}

void check_range(const Indices& numbers, Index count, const char* what) {
  for (const Index number : numbers) {
    if (number < 0 || number >= count) {
      throw InputError(what, " must be numbered from 0 to ", count - 1, ", not ", number, ".");
    }
  }
}

/// For each place, and one past the last, the number of features before it.
Indices features_before(Index n_places, const Indices& places) {
  check_range(places, n_places, "The features' places");
  if (std::ranges::adjacent_find(places, std::greater_equal{}) != places.end()) {
    throw InputError("The features' places must ascend.");
  }
  Indices before(n_places + 1, 0);
  for (const Index place : places) {
    before[place + 1] = 1;
  }
  std::partial_sum(before.begin(), before.end(), before.begin());
  return before;
}

/// `append(k, features)` adds list k. A few lists are made first, to foresee the memory.
template <class Append>
FeatureLists collect(Index count, const Append& append) {
  FeatureLists lists;
  const Index n_probes = std::min(count, kProbes);
  double foreseen = 0;
  for (Index probe = 0; probe < n_probes; ++probe) {
    append((2 * probe + 1) * count / (2 * n_probes), lists.features);
    foreseen += real(std::ssize(lists.features)) * real(count) / real(n_probes);
    lists.features.clear();
    if (foreseen * sizeof(Index) > kMostBytes) {
      const double total = foreseen * real(n_probes) / real(probe + 1);
      throw InputError("These ", count, " neighbourhoods of about ",
                       std::llround(total / real(count)), " features would need ",
                       total * sizeof(Index) / 1e9, " GB just to list, and the limit is ",
                       kMostBytes / 1e9, " GB. Use a smaller radius or window, or fewer centres.");
    }
  }
  lists.starts.reserve(count + 1);
  lists.features.reserve(static_cast<std::size_t>(1.25 * foreseen));
  for (Index k = 0; k < count; ++k) {
    if (k % 256 == 0) {
      checkpoint();
    }
    append(k, lists.features);
    lists.starts.push_back(std::ssize(lists.features));
  }
  return lists;
}

/// The offsets (x, y, first_z), ..., (x, y, last_z) from a sphere's centre.
struct Chord {
  Index x, y, first_z, last_z;
};

std::vector<Chord> chords_of_sphere(const VoxelGrid& grid, double reach) {
  const Eigen::Matrix3d& steps = grid.steps;
  if (!steps.allFinite() || steps.colwise().norm().minCoeff() == 0) {
    throw InputError("The image's affine gives its voxels no size. Repair the header.");
  }
  const auto [n_x, n_y, n_z] = grid.shape;
  const double step_squared = steps.col(2).squaredNorm();
  std::vector<Chord> chords;
  for (Index x = 1 - n_x; x < n_x; ++x) {
    for (Index y = 1 - n_y; y < n_y; ++y) {
      // The z for which |start + z·step| ≤ reach lie around that of the closest approach.
      const Eigen::Vector3d start = real(x) * steps.col(0) + real(y) * steps.col(1);
      const double closest = -start.dot(steps.col(2)) / step_squared;
      const double slack = reach * reach - (start + closest * steps.col(2)).squaredNorm();
      if (slack < 0) {
        continue;
      }
      const double half = std::sqrt(slack / step_squared);
      const double first = std::max(std::ceil(closest - half), real(-n_z));
      const double last = std::min(std::floor(closest + half), real(n_z));
      if (first <= last) {
        chords.push_back({x, y, static_cast<Index>(first), static_cast<Index>(last)});
      }
    }
  }
  return chords;
}

Vector distances_from(MatrixView points, Index center) {
  return (points.rowwise() - points.row(center)).rowwise().norm();
}

}  // namespace

FeatureLists spheres_on_grid(const VoxelGrid& grid, const Indices& places, const Indices& centers,
                             double radius) {
  const Index n_x = grid.shape[0];
  const Index n_y = grid.shape[1];
  const Index n_z = grid.shape[2];
  check_range(centers, n_x * n_y * n_z, "The centres");
  const std::vector<Chord> chords = chords_of_sphere(grid, reach_of(radius));
  const Indices before = features_before(n_x * n_y * n_z, places);
  return collect(std::ssize(centers), [&](Index k, Indices& features) {
    const Index center_x = centers[k] / (n_y * n_z);
    const Index center_y = centers[k] / n_z % n_y;
    const Index center_z = centers[k] % n_z;
    for (const Chord& chord : chords) {
      const Index x = center_x + chord.x;
      const Index y = center_y + chord.y;
      if (x < 0 || x >= n_x || y < 0 || y >= n_y) {
        continue;
      }
      const Index* row = &before[(x * n_y + y) * n_z];
      const Index first = row[std::clamp<Index>(center_z + chord.first_z, 0, n_z)];
      const Index end = row[std::clamp<Index>(center_z + chord.last_z + 1, 0, n_z)];
      for (Index feature = first; feature < end; ++feature) {
        features.push_back(feature);
      }
    }
  });
}

FeatureLists discs_on_mesh(MatrixView points, const FeatureLists& adjacent, const Indices& places,
                           const Indices& centers, double radius) {
  check_points(points);
  check_range(centers, points.rows(), "The centres");
  const double reach = reach_of(radius);
  const Indices before = features_before(points.rows(), places);
  using Arrival = std::pair<double, Index>;
  std::priority_queue<Arrival, std::vector<Arrival>, std::greater<>> frontier;
  std::vector<double> shortest(points.rows(), kInfinity);
  Indices reached;
  // Dijkstra's algorithm, stopped at the radius.
  return collect(std::ssize(centers), [&](Index k, Indices& features) {
    shortest[centers[k]] = 0;
    frontier.emplace(0, centers[k]);
    while (!frontier.empty()) {
      const auto [distance, vertex] = frontier.top();
      frontier.pop();
      if (distance > shortest[vertex]) {
        continue;
      }
      reached.push_back(vertex);
      for (const Index next : adjacent[vertex]) {
        const double onward = distance + (points.row(next) - points.row(vertex)).norm();
        if (onward <= reach && onward < shortest[next]) {
          shortest[next] = onward;
          frontier.emplace(onward, next);
        }
      }
    }
    std::ranges::sort(reached);
    for (const Index vertex : reached) {
      shortest[vertex] = kInfinity;
      if (before[vertex + 1] > before[vertex]) {
        features.push_back(before[vertex]);
      }
    }
    reached.clear();
  });
}

FeatureLists adjacent_vertices(Index n_vertices, const Indices& corners) {
  check_range(corners, n_vertices, "The corners of the mesh's triangles");
  if (corners.size() % 3 != 0) {
    throw InputError("Each triangle of the mesh must have three corners.");
  }
  std::vector<Indices> corners_at = sets_by_code(corners);
  corners_at.resize(n_vertices);
  Indices others;
  return collect(n_vertices, [&](Index vertex, Indices& features) {
    others.clear();
    for (const Index corner : corners_at[vertex]) {
      const auto triangle = corners.begin() + corner / 3 * 3;
      std::remove_copy(triangle, triangle + 3, std::back_inserter(others), vertex);
    }
    std::ranges::sort(others);
    std::ranges::unique_copy(others, std::back_inserter(features));
  });
}

FeatureLists points_within(MatrixView points, double radius) {
  check_points(points);
  const double reach = reach_of(radius);
  return collect(points.rows(), [&](Index center, Indices& features) {
    const Vector distances = distances_from(points, center);
    for (Index point = 0; point < points.rows(); ++point) {
      if (distances[point] <= reach) {
        features.push_back(point);
      }
    }
  });
}

FeatureLists nearest_points(MatrixView points, Index count) {
  check_points(points);
  if (count < 0 || count >= points.rows()) {
    throw InputError("n_neighbors must be from 0 to ", points.rows() - 1,
                     ", the number of other sensors, not ", count, ".");
  }
  Indices order = index_range(points.rows());
  return collect(points.rows(), [&](Index center, Indices& features) {
    Vector distances = distances_from(points, center);
    distances[center] = -1;  // ahead of others in the same place
    std::ranges::nth_element(order, order.begin() + count, {},
                             [&](Index point) { return std::pair(distances[point], point); });
    features.insert(features.end(), order.begin(), order.begin() + count + 1);
    std::sort(features.end() - count - 1, features.end());
  });
}

FeatureLists cross_lists(const FeatureLists& outer, const FeatureLists& inner, Index n_inner) {
  return collect(outer.size() * inner.size(), [&](Index k, Indices& features) {
    for (const Index slow : outer[k / inner.size()]) {
      for (const Index fast : inner[k % inner.size()]) {
        features.push_back(slow * n_inner + fast);
      }
    }
  });
}

}  // namespace foldwise
