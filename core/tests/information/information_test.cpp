#include <gtest/gtest.h>

#include "foldwise/analysis/compare.hpp"
#include "foldwise/information/estimates.hpp"

namespace foldwise {
namespace {

TEST(Iccs, QuadratureAgreesWithQuasiMonteCarlo) {
  // The first source gets a second component that is pure noise, which forces the integration.
  const Matrix padded{{1, 0, 0, 0}, {0, 1, 0.3, 0.5}, {0, 0.3, 1, 0.4}, {0, 0.5, 0.4, 1}};
  const Pid integrated = gaussian_pid(padded, {2, 1, 1}, PidMeasure::iccs, NormalPoints());
  EXPECT_NEAR(scalar_redundancy({0.5, 0.4, 0.3}, PidMeasure::iccs), integrated.atoms(0),
              5 * integrated.standard_error(0));
}

TEST(Iccs, OfAndIsAsPublished) {
  const Pid pid = discrete_pid({{0, 0, 1, 1}, {0, 1, 0, 1}, {0, 0, 0, 1}}, PidMeasure::iccs);
  EXPECT_TRUE(pid.atoms.isApprox(RowVector{{0.1038, 0.2075, 0.2075, 0.2925}}, 1e-3));
}

TEST(Compare, GivesTheAtomsOfTheSamples) {
  Random random(0, Stream::simulation);
  const auto noise = [&] { return Matrix::NullaryExpr(200, 1, [&] { return random.normal(); }); };
  const Matrix observed = noise();
  const Matrix first = observed + noise();
  const Matrix second = first + noise();
  Predictions predictions;
  predictions.models = {FeatureView::of(first), FeatureView::of(second)};
  predictions.names = {"first", "second"};
  predictions.observed = FeatureView::of(observed);
  const Comparison result = compare(predictions, {});
  const Estimates plain =
      sample_pid({{predictions.models[0]}, {predictions.models[1]}, {predictions.observed}}, {});
  EXPECT_TRUE(result.estimate.middleRows(2 * Index{kModelFigures}, 4)
                  .transpose()
                  .isApprox(plain.values, 1e-9));
}

}  // namespace
}  // namespace foldwise
