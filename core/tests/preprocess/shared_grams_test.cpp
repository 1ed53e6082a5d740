#include "foldwise/preprocess/shared_grams.hpp"

#include "fixtures.hpp"
#include "foldwise/linalg/products.hpp"
#include "foldwise/preprocess/confound_regression.hpp"
#include "foldwise/preprocess/shared_scatter.hpp"

namespace foldwise {
namespace {

TEST(SharedGrams, EqualTheProductsOfEachFoldsOwnRows) {
  const Matrix confounds = noise(30, 2, 1);
  Matrix values = noise(30, 2100).array() + 50;
  values.col(3).setConstant(14.62);
  values.col(700) += 1e6 * confounds.col(0);
  values.col(701) = 2 * confounds.col(1);
  values.col(1500).head(29).setZero();
  const Features features(FeatureView::of(values));
  const Indices columns = index_range(2100);
  std::vector<RowFit> fits;
  for (Index k = 0; k < 6; ++k) {
    const Indices rows = Random(0, Stream::folds, k).permutation(30);
    const Confounds own = resolve({take_rows(confounds, rows), {}, {}});
    fits.push_back(fit_confounds(rows, 20, own, ConfoundModel::linear).fit);
  }
  std::vector<const RowFit*> pointers;
  pointers.reserve(fits.size());
  for (const RowFit& fit : fits) {
    pointers.push_back(&fit);
  }
  for (const bool standardize : {true, false}) {
    const std::vector<FoldGram> grams = shared_grams(features, pointers, columns, standardize);
    for (Index k = 0; k < 6; ++k) {
      const auto [rows, scaling] =
          ResidualFeatures(features, fits[k], columns, standardize).dense();
      EXPECT_LT(error_of(grams[k].products, row_products(rows, rows.topRows(20))), 1e-11);
      EXPECT_LT(error_of(grams[k].test_norms, rows.bottomRows(10).rowwise().squaredNorm()), 1e-11);
      EXPECT_EQ(grams[k].n_varying, scaling.n_varying());
    }
  }
}

TEST(SharedScatter, EqualsThatOfAFoldsOwnRowsUnlessItHoldsOutAnOutlier) {
  const Matrix confounds = noise(300, 2, 1);
  Matrix values = noise(300, 9).array() + 1e6;
  values.col(3).setConstant(14.62);
  values.col(4) += 3 * confounds.col(0);
  values.col(5).head(299).setZero();
  values(298, 6) = 1e12;
  const Features features(FeatureView::of(values));
  const Indices rows = index_range(300);
  const Indices columns = index_range(9);
  const SharedScatter shared(features, rows, columns);
  for (const Index n_train : {280, 299, 300}) {
    const RowFit fit =
        fit_confounds(rows, n_train, resolve({confounds, {}, {}}), ConfoundModel::linear).fit;
    const auto [own, scaling] = ResidualFeatures(features, fit, columns, true).dense();
    const std::optional<Matrix> found = shared.of(fit, scaling);
    ASSERT_EQ(found.has_value(), n_train > 298);
    if (found) {
      EXPECT_LT(error_of(*found, scatter(own.topRows(n_train))), 1e-12);
    }
  }
}

}  // namespace
}  // namespace foldwise
