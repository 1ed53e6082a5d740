#include "foldwise/analysis/encode.hpp"

#include <Eigen/Cholesky>

#include "fixtures.hpp"
#include "foldwise/encode/design_products.hpp"

namespace foldwise {
namespace {

constexpr Index kRows = 9000;

Indices unequal_trials() {
  Indices trials(kRows, 0);
  std::fill(trials.begin() + 7, trials.begin() + 3000, 1);
  return trials;
}

Matrix plain_lagged(const Matrix& values, const Indices& trials, Lags lags) {
  Matrix lagged = Matrix::Zero(values.rows(), values.cols() * lags.count);
  for (Index row = 0; row < values.rows(); ++row) {
    for (Index k = 0; k < lags.count; ++k) {
      const Index from = row - lags.first - k * lags.step;
      const auto [low, high] = std::minmax(row, from);
      if (low >= 0 && high < values.rows() &&
          std::count(&trials[low], &trials[high], trials[high]) == high - low) {
        lagged.row(row).segment(k * values.cols(), values.cols()) = values.row(from);
      }
    }
  }
  return lagged;
}

TEST(LaggedDesign, ItsProductsEqualThoseOfTheWholeMatrix) {
  const Matrix values = noise(kRows, 6);
  const Matrix extra = noise(kRows, 2, 1);
  const Matrix targets = noise(kRows, 3, 2);
  Indices rows = index_range(kRows);
  std::erase_if(rows, [](Index row) { return row % 2000 == 1 || row % 2000 == 3; });
  const Leveled leveled(FeatureView::of(values), index_range(kRows), "X");
  const auto load = [&](Rows own) { return take_rows(targets, {own.begin(), own.end()}); };
  for (const Lags lags : {Lags{}, Lags{-4, 3, 4}, Lags{2, 1, 30}}) {
    const LaggedDesign design({&leveled}, unequal_trials(), lags);
    const Matrix whole = design.load<double>(rows, extra);
    EXPECT_LT(error_of(design.gram(rows, extra), whole.transpose() * whole), 1e-12);
    EXPECT_LT(error_of(cross_design<double>(design, extra, rows, 3, load),
                       whole.transpose() * load(rows)),
              1e-12);
  }
}

TEST(Encode, WeightsSolveTheNormalEquations) {
  const Matrix values = noise(kRows, 2);
  const Matrix responses = noise(kRows, 3, 1);
  EncodeOptions options;
  options.lags = {-1, 2, 3};
  options.trials = unequal_trials();
  options.alphas = {500};
  options.standardize = false;
  Matrix predictions(kRows, 3);
  Matrix weights(6, 3);
  const EncodeResult result = encode({{"a", FeatureView::of(values)}}, FeatureView::of(responses),
                                     {}, options, {{predictions.data()}, {weights.data()}, {}});

  Matrix lagged = plain_lagged(values, options.trials, options.lags);
  center_columns(lagged);
  const Matrix system = lagged.transpose() * lagged + 500 * Matrix::Identity(6, 6);
  EXPECT_LT(error_of(weights, system.llt().solve(lagged.transpose() * responses)), 1e-10);
  EXPECT_EQ(result.models[0].scores.rows(), 5);
}

}  // namespace
}  // namespace foldwise
