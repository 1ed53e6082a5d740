#include "foldwise/analysis/decode.hpp"

#include "fixtures.hpp"
#include "foldwise/linalg/products.hpp"

namespace foldwise {
namespace {

testing::AssertionResult refuses(const Matrix& values, const Study& study,
                                 const std::string& cause) {
  return is_refused([&] { decode(FeatureView::of(values), study, *make_lda()); }, cause);
}

TEST(Decode, AConfoundAloneScoresUntilItIsControlled) {
  Study study = class_study(200);
  study.confounds.values += study.targets;
  const Matrix values = noise(200, 30) + product(study.confounds.values, noise(1, 30, 1));
  const MetricResult controlled = decode(FeatureView::of(values), study, *make_lda()).metrics[0];
  study.confounds = {};
  const MetricResult naive = decode(FeatureView::of(values), study, *make_lda()).metrics[0];
  EXPECT_GT(naive.score, 0.7);
  EXPECT_EQ(naive.p_value, 1.0 / 1001);
  EXPECT_NEAR(controlled.score, 0.5, 0.1);
  EXPECT_GT(controlled.p_value, 0.05);
}

TEST(Decode, LengthsThatDifferAreNamed) {
  EXPECT_TRUE(refuses(noise(30, 3), class_study(29),
                      "X has 30 samples, but there are 29 rows of the target"));
  Study study = class_study(30);
  study.groups.codes = Indices(31, 0);
  EXPECT_TRUE(refuses(noise(30, 3), study, "31 rows of groups"));
}

TEST(Decode, ASingleClassIsNamed) {
  Study study = class_study(30, 1);
  study.class_names = {"face"};
  EXPECT_TRUE(refuses(noise(30, 3), study, "only one class, \"face\""));
}

TEST(Decode, ConfoundsThatDetermineTheTargetAreNamed) {
  Study study = class_study(30);
  study.confounds = {.values = 1.5 * study.targets, .kinds = {}, .names = {"site"}};
  EXPECT_TRUE(refuses(noise(30, 3), study, "(\"site\") determine the target"));
}

TEST(Decode, TheFirstNaNIsNamed) {
  Matrix values = noise(30, 3);
  values(9, 0) = values(4, 2) = kNaN;
  EXPECT_TRUE(refuses(values, class_study(30), "NaN at row 4, feature 2"));
}

}  // namespace
}  // namespace foldwise
