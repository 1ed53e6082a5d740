#include <atomic>
#include <cstring>

#include "fixtures.hpp"
#include "foldwise/analysis/decode.hpp"

namespace foldwise {
namespace {

/// Has every chunk run from the plan's bytes, and may spoil what comes back.
class FarCourier : public Courier {
 public:
  FarCourier(const Matrix& values, const Model& model) : values_(values), model_(model) {}

  [[nodiscard]] bool takes_short_runs() const override { return true; }
  Index open(std::string_view plan, Index /*n_chunks*/) override {
    runner_ = std::make_unique<ChunkRunner>(FeatureView::of(values_), plan, model_);
    return 3;
  }
  void expect(const std::vector<Ticket>& tickets) override { n_expected = std::ssize(tickets); }
  std::optional<std::string> fetch(const Ticket& ticket) override {
    return spoil(runner_->run(ticket));
  }
  void keep(const Ticket& /*ticket*/, std::string_view /*result*/) override { ++n_run_here; }

  std::function<std::string(std::string)> spoil = std::identity();
  Index n_expected = 0;
  std::atomic<Index> n_run_here = 0;

 private:
  const Matrix& values_;
  const Model& model_;
  std::unique_ptr<ChunkRunner> runner_;
};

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

  FarCourier courier(values, *model);
  const DecodeResult merged = decode(FeatureView::of(values), study, *model, options, {}, &courier);
  EXPECT_EQ(courier.n_expected, 3);
  EXPECT_EQ(courier.n_run_here, 0);
  EXPECT_EQ(merged.metrics[0].score, whole.metrics[0].score);
  EXPECT_EQ(error_of(merged.metrics[0].null, whole.metrics[0].null), 0);
  EXPECT_EQ(error_of(merged.outputs, whole.outputs), 0);
}

TEST(Driver, AChunkThatIsCutShortIsRunAgain) {
  const Matrix values = noise(40, 5);
  const auto model = make_lda();
  FarCourier courier(values, *model);
  courier.spoil = [](const std::string& bytes) { return bytes.substr(0, bytes.size() - 1); };
  const auto null_by = [&](Courier* own) {
    return decode(FeatureView::of(values), class_study(40), *model, {}, {}, own).metrics[0].null;
  };
  EXPECT_EQ(null_by(&courier), null_by(nullptr));
  EXPECT_EQ(courier.n_run_here, 3);
}

TEST(Driver, NoSizeOrIndexInAChunksBytesIsBelieved) {
  const Matrix values = noise(12, 2);
  const auto model = make_lda();
  DecodeOptions options;
  options.n_permutations = 0;
  options.folds.n_folds = 2;
  const Planned planned = plan_decoding(FeatureView::of(values), class_study(12), {}, options);
  const Features features(FeatureView::of(values));
  const Job job{planned.plan, features, *model};
  const Chunk chunk{{0, 1}, {0, 1}};
  const std::string sound = serialize(run_chunk(job, chunk));
  Index n_refused = 0;
  for (const Index wrong : {Index{-1}, Index{0}, Index{13}, Index{1} << 61U}) {
    for (std::size_t place = 0; place + sizeof(wrong) <= sound.size(); ++place) {
      std::string bytes = sound;
      std::memcpy(&bytes[place], &wrong, sizeof(wrong));
      try {
        const DecodeResult result = summarize(planned, deserialize_result(bytes, job, chunk));
        ASSERT_EQ(result.tested, index_range(12));
        ASSERT_EQ(result.confusion.rows(), 2);
      } catch (const InputError&) {
        ++n_refused;
      }
    }
  }
  EXPECT_GT(n_refused, 1000);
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
