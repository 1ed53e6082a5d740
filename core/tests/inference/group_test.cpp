#include "foldwise/analysis/group.hpp"

#include <cmath>
#include <numbers>

#include "fixtures.hpp"
#include "foldwise/inference/distributions.hpp"
#include "foldwise/inference/first_level.hpp"

namespace foldwise {
namespace {

TEST(Distributions, BetaMassEqualsAPowerFarOutInEitherTail) {
  EXPECT_NEAR(log_beta_mass(0.9, 1, 1, 5000), 5000 * std::log(0.1), 1e-8);
  EXPECT_NEAR(log_beta_mass(0, 0.1, 5000, 1), 5000 * std::log(0.1), 1e-8);
}

TEST(Distributions, StudentThresholdWithOneDegreeOfFreedomIsATangent) {
  EXPECT_NEAR(student_threshold(0.05, 1), std::tan(0.45 * std::numbers::pi), 1e-10);
}

TEST(Prevalence, SievesFindTheSameMinimaAsAFullScan) {
  const GroupScores group{.scores = noise(2, 700), .chance = Vector::Zero(2), .direction = -1};
  const std::vector<Matrix> nulls{noise(39, 700, 1), noise(49, 700, 2)};
  const Vector minima =
      greatest_minima({{group, 0, nulls[0]}, {group, 1, nulls[1]}}, 40 * 50 - 1, true, 0);
  const auto map = [&](Index k, Index pick) -> RowVector {
    return pick == 0 ? -group.scores.row(k) : -nulls[k].row(pick - 1);
  };
  for (Index draw = 1; draw <= minima.size(); ++draw) {
    ASSERT_EQ(minima(draw - 1), map(0, draw % 40).cwiseMin(map(1, draw / 40)).maxCoeff());
  }
}

TEST(SignFlips, OnlyTheObservedSignsReachAGroupThatIsAllAboveChance) {
  const GroupScores group{.scores = noise(7, 1).cwiseAbs(), .chance = Vector::Zero(7)};
  EXPECT_EQ(group_sign_flips(group, {}).inference.p_value(0), 1.0 / 128);
}

}  // namespace
}  // namespace foldwise
