#include "foldwise/linalg/blas.hpp"

#include "fixtures.hpp"
#include "foldwise/linalg/factorizations.hpp"
#include "foldwise/linalg/precision.hpp"
#include "foldwise/linalg/products.hpp"

namespace foldwise {
namespace {

/// Runs once on the build's own routines, and once on Eigen's.
class EachBlas : public testing::TestWithParam<bool> {
 protected:
  void SetUp() override { use_blas(GetParam() ? eigen_blas() : own_); }
  void TearDown() override { use_blas(own_); }

 private:
  Blas own_ = blas();
};

INSTANTIATE_TEST_SUITE_P(Linalg, EachBlas, testing::Bool());

TEST_P(EachBlas, ProductsOfBlocksEqualPlainSums) {
  const Matrix pool = noise(60, 60);
  for (const Index height : {1, 3, 17}) {
    for (const Index width : {1, 2, 7, 40}) {
      const Matrix expected = pool.block(1, 2, height, 9).lazyProduct(pool.block(20, 3, 9, width));
      const Matrix turned = pool.transpose();
      EXPECT_LT(
          error_of(product(pool.block(1, 2, height, 9), pool.block(20, 3, 9, width)), expected),
          1e-13);
      EXPECT_LT(error_of(cross_product(turned.block(2, 1, 9, height), pool.block(20, 3, 9, width)),
                         expected),
                1e-13);
      EXPECT_LT(error_of(row_products(pool.block(1, 2, height, 9), turned.block(3, 20, width, 9)),
                         expected),
                1e-13);
    }
  }
}

TEST_P(EachBlas, SinglePrecisionProductsEqualPlainSums) {
  const Matrix pool = noise(30, 30);
  const MatrixOf<float> single = pool.cast<float>();
  const auto found = product_of<float>(single.block(1, 2, 9, 17), true, single.block(20, 3, 9, 7));
  const Matrix expected = pool.block(1, 2, 9, 17).transpose().lazyProduct(pool.block(20, 3, 9, 7));
  EXPECT_LT(error_of(found.cast<double>(), expected), 1e-6);
}

TEST_P(EachBlas, CholeskySolvesAcrossPanels) {
  const Matrix rows = noise(40, 300);
  const Matrix system = 2 * rows.transpose().lazyProduct(rows) + 3 * Matrix::Identity(300, 300);
  const Cholesky factor(scatter(rows), 2, 3);
  for (const Index width : {1, 5}) {
    EXPECT_LT(error_of(system.lazyProduct(factor.solve(noise(300, width))), noise(300, width)),
              1e-11);
  }
  EXPECT_LT(error_of(system.lazyProduct(factor.inverse()), Matrix::Identity(300, 300)), 1e-11);
  EXPECT_FALSE(Cholesky(scatter(rows), 1, -1).succeeded());
}

TEST_P(EachBlas, TheSpectrumLeavesOutTheNullSpace) {
  const Matrix moments = scatter(noise(5, 12));
  const auto [values, vectors] = positive_spectrum(moments);
  EXPECT_EQ(values.size(), 5);
  EXPECT_LT(error_of(row_products(vectors * values.asDiagonal(), vectors), moments), 1e-13);
}

}  // namespace
}  // namespace foldwise
