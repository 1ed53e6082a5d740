#include "foldwise/analysis/decode_map.hpp"

#include <algorithm>

#include "fixtures.hpp"
#include "foldwise/linalg/instruction_sets.hpp"

namespace foldwise {
namespace {

constexpr Index kRows = 60;

struct Case {
  const char* name;
  Index n_classes;
  std::function<std::unique_ptr<Model>()> model;
  Metric metric;
  Index n_repeats = 1;
};

/// Features with offsets, units and an effect. Feature 3 is constant, 5 has a gross outlier, 8
/// varies in one row only, and 16 equals 17.
Matrix awkward_features(const Study& study) {
  Matrix values = noise(kRows, 150) + study.targets * noise(1, 150, 1) / 3 +
                  noise(kRows, 1, 2) * noise(1, 150, 3);
  values = (values * noise(1, 150, 4).array().exp().matrix().asDiagonal()).array() + 100;
  values.col(3).setConstant(14.62);
  values(7, 5) = 1e9;
  values.col(8).setConstant(0.1);
  values(20, 8) = 1;
  values.col(16) = values.col(17);
  return values;
}

Study study_for(const Case& setting) {
  Study study = class_study(kRows, std::max<Index>(setting.n_classes, 2));
  if (setting.n_classes == 0) {
    study.task = Task::regression;
    study.targets = side_by_side(study.targets + noise(kRows, 1, 5), noise(kRows, 1, 6));
  }
  return study;
}

DecodeOptions options_for(const Case& setting) {
  DecodeOptions options;
  options.n_permutations = setting.n_repeats > 1 ? 3 : 50;
  options.metrics = {setting.metric};
  options.preprocessing.confound_model = ConfoundModel::spline;
  options.independent_rows = true;
  options.folds.n_repeats = setting.n_repeats;
  return options;
}

/// Consecutive features, in sets of the given sizes.
std::vector<Indices> runs_of(const Indices& sizes) {
  std::vector<Indices> sets;
  Index next = 0;
  for (const Index size : sizes) {
    std::ranges::generate(sets.emplace_back(size), [&] { return next++; });
  }
  return sets;
}

class EachModel : public testing::TestWithParam<std::tuple<Case, std::string>> {
 protected:
  void SetUp() override { use_instruction_set(std::get<1>(GetParam())); }
  void TearDown() override { use_instruction_set(instruction_sets().back()); }

  const Case& setting_ = std::get<0>(GetParam());
  Study study_ = study_for(setting_);
  Matrix values_ = awkward_features(class_study(kRows));
  std::unique_ptr<Model> model_ = setting_.model();
  DecodeOptions options_ = options_for(setting_);
};

INSTANTIATE_TEST_SUITE_P(
    Maps, EachModel,
    testing::Combine(
        testing::Values(Case{"lda", 2, [] { return make_lda(); }, Metric::roc_auc},
                        Case{"repeats", 2, [] { return make_lda(); }, Metric::f1, 2},
                        Case{"classes", 4, [] { return make_lda(); }, Metric::balanced_accuracy},
                        Case{"tuned", 3, [] { return make_lda({0.1, 0.9}); }, Metric::roc_auc},
                        Case{"ridge", 0, [] { return make_ridge(); }, Metric::correlation},
                        Case{"fixed", 0, [] { return make_ridge({2}); }, Metric::r2},
                        Case{"bayes", 2, make_naive_bayes, Metric::accuracy}),
        testing::ValuesIn(instruction_sets())),
    [](const auto& info) { return std::get<0>(info.param).name + std::get<1>(info.param); });

TEST_P(EachModel, EachCellEqualsADecodingOfItsNeighborhood) {
  MapOptions map;
  map.neighborhoods = runs_of({5, 3, 2, 4, 1, 7, 8, 12, 9, 6, 70, 2, 3});
  map.keep_null = true;
  const MapResult result = decode_map(FeatureView::of(values_), study_, *model_, options_, map);
  const Index n_places = std::ssize(map.neighborhoods);
  for (Index k = 0; k < n_places; ++k) {
    SCOPED_TRACE(k);
    const Matrix part = take_columns(values_, map.neighborhoods[k]);
    const DecodeResult alone = decode(FeatureView::of(part), study_, *model_, options_);
    const MapScores& scores = result.metrics[0];
    EXPECT_NEAR(scores.score(k) / alone.metrics[0].score, 1, 1e-9);
    EXPECT_LT(error_of(scores.null.col(k), alone.metrics[0].null), 1e-9);
    EXPECT_LT(error_of(scores.fold_scores.col(k), alone.metrics[0].fold_scores), 1e-9);
    EXPECT_LT(error_of(result.outputs(Eigen::indexing::all,
                                      Eigen::seqN(k, alone.outputs.cols(), n_places)),
                       alone.outputs),
              1e-9);
    ASSERT_EQ(result.linear.has_value(), alone.linear.has_value());
    if (result.linear && alone.linear) {
      EXPECT_LT(error_of(take_columns(result.linear->weights, map.neighborhoods[k]),
                         alone.linear->weights),
                1e-9);
      EXPECT_LT(error_of(take_columns(result.linear->patterns, map.neighborhoods[k]),
                         alone.linear->patterns),
                1e-9);
    }
  }
}

TEST_P(EachModel, TheDiagonalOfAGeneralizationIsThePlainMap) {
  MapOptions map;
  map.neighborhoods = runs_of(Indices(11, 4));
  map.keep_null = true;
  const Matrix plain =
      decode_map(FeatureView::of(values_), study_, *model_, options_, map).metrics[0].null;
  map.generalize = true;
  const Matrix all =
      decode_map(FeatureView::of(values_), study_, *model_, options_, map).metrics[0].null;
  EXPECT_LT(error_of(all(Eigen::indexing::all, Eigen::seqN(0, 11, 12)), plain), 1e-9);
}

TEST_P(EachModel, ChunksOfADeserializedPlanGiveTheSameBits) {
  const Plan plan =
      deserialize_plan(serialize(plan_map(FeatureView::of(values_), study_, model_->traits(),
                                          options_, runs_of(Indices(70, 2)), false)
                                     .plan));
  const Features features(FeatureView::of(values_));
  const Job job{plan, features, *model_};
  const Range all{0, plan.relabelings.count + 1};
  const ChunkResult whole = run_chunk(job, {{0, 70}, all});
  std::vector<ChunkResult> parts;
  for (const Chunk& chunk : cut_further(job, whole.chunk, 1000)) {
    parts.push_back(deserialize_result(serialize(run_chunk(job, chunk)), job, chunk));
  }
  EXPECT_GE(parts.size(), 4);
  std::ranges::reverse(parts);
  const ChunkResult merged = merge(plan, all, std::move(parts));
  EXPECT_EQ(error_of(merged.scores[0], whole.scores[0]), 0);
  EXPECT_EQ(error_of(merged.fold_scores[0], whole.fold_scores[0]), 0);
  EXPECT_EQ(error_of(merged.folds[2].outcome.outputs, whole.folds[2].outcome.outputs), 0);
  EXPECT_EQ(merged.settings, whole.settings);
}

TEST(Maps, ANeighborhoodInWhichNothingVariesIsUndefined) {
  Matrix values = awkward_features(class_study(kRows));
  values.col(0).setConstant(kNaN);
  MapOptions map;
  map.neighborhoods = {{0, 3}, {}, {0, 1, 3}};
  const RowVector score =
      decode_map(FeatureView::of(values), class_study(kRows), *make_lda(), {}, map)
          .metrics[0]
          .score;
  const Matrix alone = values.col(1);
  EXPECT_TRUE(score.head(2).array().isNaN().all());
  EXPECT_NEAR(score(2),
              decode(FeatureView::of(alone), class_study(kRows), *make_lda()).metrics[0].score,
              1e-12);
}

TEST(Maps, AHugeNullComesInChunksOfAtMost300Megabytes) {
  const Matrix values = noise(kRows, 500);
  DecodeOptions options;
  options.n_permutations = 10'000;
  const Plan plan = plan_map(FeatureView::of(values), class_study(kRows), {}, options,
                             runs_of(Indices(500, 1)), true)
                        .plan;
  const std::vector<Chunk> chunks = cut_into_chunks(plan);
  EXPECT_EQ(chunks.back().relabelings.end, 10'001);
  for (const Chunk& chunk : chunks) {
    EXPECT_LE(8 * chunk.relabelings.size() * plan.n_cells(), 300'000'000);
  }
}

TEST(Maps, ListsThatCannotBeDecodedAreRefused) {
  const Matrix values = noise(kRows, 4);
  const auto refuses = [&](std::vector<Indices> lists, const std::string& cause) {
    MapOptions map;
    map.neighborhoods = std::move(lists);
    map.generalize = true;
    return is_refused(
        [&] { decode_map(FeatureView::of(values), class_study(kRows), *make_lda(), {}, map); },
        cause);
  };
  EXPECT_TRUE(refuses({{0, 4}}, "feature 4"));
  EXPECT_TRUE(refuses({{1, 1}}, "twice"));
  EXPECT_TRUE(refuses({{0}, {1, 2}}, "one size"));
  EXPECT_TRUE(refuses({}, "None of the 0"));
}

}  // namespace
}  // namespace foldwise
