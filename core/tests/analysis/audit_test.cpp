#include "foldwise/analysis/audit.hpp"

#include "fixtures.hpp"
#include "foldwise/analysis/simulate.hpp"
#include "foldwise/audit/association.hpp"

namespace foldwise {
namespace {

TEST(Audit, AnUndeclaredConfoundIsFoundAndControlled) {
  const Study declared = class_study(120);
  Study study = declared;
  study.confounds = {};
  const Matrix values = noise(120, 40) + declared.confounds.values * noise(1, 40, 1);
  AuditOptions options;
  options.columns = declared.confounds;
  const AuditResult result = audit(FeatureView::of(values), study, *make_lda(), options);
  ASSERT_EQ(result.verdict.findings.size(), 1);
  EXPECT_EQ(result.verdict.findings[0].code, "confounded");
  EXPECT_EQ(result.controls.foldwise,
            decode(FeatureView::of(values), declared, *make_lda()).metrics[0].score);
  EXPECT_LT(result.controls.whole_data, result.controls.foldwise);
}

TEST(Audit, TheSketchOfManyRowsKeepsTheFeaturesEnergy) {
  const Matrix values = noise(1100, 600);
  const auto model = make_lda();
  const Plan plan =
      plan_decoding(FeatureView::of(values), class_study(1100), model->traits(), {}).plan;
  const Features features(FeatureView::of(values));
  const Sketch sketch = sketch_features({plan, features, *model});
  EXPECT_EQ(sketch.factor.cols(), 256);
  EXPECT_NEAR(sketch.factor.squaredNorm() / real(values.size()), 1, 0.01);
}

TEST(Audit, ASequentialTestRejectsAtItsLevel) {
  Index n_rejected = 0;
  for (Index study = 0; study < 4000; ++study) {
    const double observed = Random(1, Stream::simulation, study).uniform();
    Random random(2, Stream::simulation, study);
    const auto draws = [&](Range range) {
      return Vector(Vector::NullaryExpr(range.size(), [&] { return random.uniform(); }));
    };
    n_rejected += is_significant(observed, 0.05, draws) ? 1 : 0;
  }
  EXPECT_NEAR(real(n_rejected) / 4000, 0.05, 0.01);
}

TEST(Simulation, StratifiedFoldsLeaveNoiseAtChance) {
  SimulationOptions options;
  options.n_samples = 40;
  options.n_features = 3;
  options.n_datasets = 400;
  const Simulation result = simulate_null(*make_lda(), options);
  EXPECT_NEAR(result.mean, 0.5, 3 * result.spread / 20);
  EXPECT_LE(result.power, 0.05);
}

}  // namespace
}  // namespace foldwise
