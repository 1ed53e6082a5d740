#include "foldwise/design/neighborhoods.hpp"

#include "fixtures.hpp"

namespace foldwise {
namespace {

Indices list(const FeatureLists& lists, Index k) { return {lists[k].begin(), lists[k].end()}; }

TEST(Neighborhoods, TwoVoxelsRadiusGives33InsideAnd11AtACorner) {
  const VoxelGrid grid{{5, 5, 5}, 1.1 * Eigen::Matrix3d::Identity()};
  const FeatureLists spheres = spheres_on_grid(grid, index_range(125), {62, 0}, 2.2);
  EXPECT_EQ(spheres[0].size(), 33);
  EXPECT_EQ(spheres[1].size(), 11);
}

TEST(Neighborhoods, SpheresOnAShearedGridHoldThePointsWithinTheRadius) {
  const VoxelGrid grid{{4, 5, 6}, 2 * Eigen::Matrix3d::Identity() + 0.6 * noise(3, 3)};
  Indices places;
  Matrix points(60, 3);
  for (Index voxel = 1; voxel < 120; voxel += 2) {
    const Eigen::Vector3d place(real(voxel / 30), real(voxel / 6 % 5), real(voxel % 6));
    points.row(std::ssize(places)) = grid.steps * place;
    places.push_back(voxel);
  }
  const FeatureLists spheres = spheres_on_grid(grid, places, places, 5);
  const FeatureLists expected = points_within(points, 5);
  EXPECT_EQ(spheres.starts, expected.starts);
  EXPECT_EQ(spheres.features, expected.features);
}

TEST(Neighborhoods, DiscsDoNotJumpAcrossAFold) {
  // Two triangles, folded along the edge 1-2 until their tips 0 and 3 almost touch.
  const Matrix points{{0, 3, 0}, {-4, 0, 0}, {4, 0, 0}, {0, 3, 0.1}};
  const FeatureLists adjacent = adjacent_vertices(4, {0, 1, 2, 1, 2, 3});
  EXPECT_EQ(list(adjacent, 1), (Indices{0, 2, 3}));
  EXPECT_EQ(list(discs_on_mesh(points, adjacent, index_range(4), {0}, 5), 0), (Indices{0, 1, 2}));
  EXPECT_EQ(list(discs_on_mesh(points, adjacent, {0, 3}, {0}, 10.1), 0), (Indices{0, 1}));
}

TEST(Neighborhoods, APointIsAmongItsOwnNearestWhereOthersShareItsPlace) {
  const FeatureLists nearest = nearest_points(Matrix{{0.0}, {0.0}, {0.0}, {7.0}}, 1);
  EXPECT_EQ(nearest.features, (Indices{0, 1, 0, 1, 0, 2, 0, 3}));
}

TEST(Neighborhoods, CrossedListsRunThroughTheInnerAxisFirst) {
  const FeatureLists crossed = cross_lists({{0, 1, 3}, {0, 1, 2}}, {{0, 2, 3}, {0, 1, 4}}, 10);
  EXPECT_EQ(crossed.starts, (Indices{0, 2, 3, 7, 9}));
  EXPECT_EQ(crossed.features, (Indices{0, 1, 4, 10, 11, 20, 21, 14, 24}));
}

TEST(Neighborhoods, AnAbsurdRadiusIsRefusedWithItsMemory) {
  const Indices all = index_range(125'000);
  EXPECT_TRUE(is_refused([&] { spheres_on_grid({{50, 50, 50}}, all, all, 1e300); }, "125 GB"));
}

}  // namespace
}  // namespace foldwise
