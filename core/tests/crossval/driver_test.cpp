#include <algorithm>

#include "fixtures.hpp"
#include "foldwise/analysis/decode.hpp"

namespace foldwise {
namespace {

ChunkResult run_in_chunks(const Job& job, Index most_relabelings) {
  std::vector<ChunkResult> results;
  for (const Chunk& chunk : cut_into_chunks(job.plan, most_relabelings)) {
    results.push_back(run_chunk(job, chunk));
  }
  std::ranges::reverse(results);
  return merge(job.plan, {0, job.plan.relabelings.count + 1}, std::move(results));
}

/// Features, repeats, and whether the target is continuous.
using Case = std::tuple<Index, Index, bool>;

class EachPlan : public testing::TestWithParam<Case> {};

INSTANTIATE_TEST_SUITE_P(Driver, EachPlan,
                         testing::Values(Case{5, 1, false}, Case{300, 1, true},
                                         Case{60, 2, false}));

TEST_P(EachPlan, ChunksOfADeserializedPlanGiveTheSameBits) {
  const auto [n_features, n_repeats, continuous] = GetParam();
  const Matrix values = noise(40, n_features);
  Study study = class_study(40);
  study.task = continuous ? Task::regression : Task::classification;
  const auto model = continuous ? make_ridge() : make_lda();
  DecodeOptions options;
  options.n_permutations = 300;
  options.folds.n_repeats = n_repeats;
  const DecodeResult whole = decode(FeatureView::of(values), study, *model, options);

  const Plan plan = deserialize_plan(serialize(whole.planned.plan));
  const Features features(FeatureView::of(values));
  EXPECT_GE(cut_into_chunks(plan, 100).size(), 3);
  const DecodeResult merged =
      summarize(whole.planned, run_in_chunks({plan, features, *model}, 100));
  EXPECT_EQ(merged.metrics[0].score, whole.metrics[0].score);
  EXPECT_EQ(error_of(merged.metrics[0].null, whole.metrics[0].null), 0);
  EXPECT_EQ(error_of(merged.outputs, whole.outputs), 0);
}

TEST(Driver, SplittingAfreshEqualsPermutingTheRowsOfTheFeatures) {
  const Matrix values = noise(40, 6);
  Study study = class_study(40);
  study.confounds = {};
  DecodeOptions options;
  options.n_permutations = 5;
  options.folds.n_repeats = 3;
  const DecodeResult result =
      decode(FeatureView::of(values), study, *make_lda({0.1, 0.9}), options);
  for (Index b = 1; b <= 5; ++b) {
    Matrix moved = values;
    const Indices sources = result.planned.plan.relabelings.sources(b, 40);
    for (Index row = 0; row < 40; ++row) {
      moved.row(sources[row]) = values.row(row);
    }
    EXPECT_NEAR(
        decode(FeatureView::of(moved), study, *make_lda({0.1, 0.9}), options).metrics[0].score,
        result.metrics[0].null(b - 1), 1e-12);
  }
}

TEST(Driver, MissingChunksAndTruncatedPlansAreRefused) {
  const Matrix values = noise(40, 3);
  const Plan plan = plan_decoding(FeatureView::of(values), class_study(40), {}, {}).plan;
  EXPECT_TRUE(is_refused([&] { merge(plan, {0, 1}, {}); }, "missing"));
  EXPECT_TRUE(is_refused([&] { deserialize_plan(serialize(plan).substr(0, 900)); }, "cut short"));
}

}  // namespace
}  // namespace foldwise
