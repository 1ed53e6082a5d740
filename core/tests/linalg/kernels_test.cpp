#include <cmath>

#include "fixtures.hpp"
#include "foldwise/linalg/instruction_sets.hpp"
#include "foldwise/linalg/tiles.hpp"

namespace foldwise {
namespace {

class EachSet : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { use_instruction_set(GetParam()); }
  void TearDown() override { use_instruction_set(instruction_sets().back()); }
};

INSTANTIATE_TEST_SUITE_P(Kernels, EachSet, testing::ValuesIn(instruction_sets()));

TEST_P(EachSet, ProjectingAndSubtractingEqualPlainProducts) {
  for (Index n_terms = 1; n_terms <= 11; ++n_terms) {
    const Matrix values = noise(9, 37);
    const Matrix basis = noise(9, n_terms, 1);
    Matrix coefficients = Matrix::Zero(n_terms, 37);
    RowVector squares = RowVector::Zero(37);
    kernels().project(tile(values), index_range(9).data(), tile(basis), tile(coefficients),
                      squares.data());
    EXPECT_LT(error_of(coefficients, basis.transpose().lazyProduct(values)), 1e-14);
    EXPECT_LT(error_of(squares, values.colwise().squaredNorm()), 1e-14);

    Matrix left = values;
    kernels().subtract(tile(left), tile(basis), tile(std::as_const(coefficients)), squares.data());
    EXPECT_LT(error_of(left, (values - basis.lazyProduct(coefficients)) * squares.asDiagonal()),
              1e-14);
  }
}

TEST_P(EachSet, TheWeightedGramEqualsAPlainProductAtEverySize) {
  for (Index n = 1; n <= 37; ++n) {
    const Matrix rows = noise(n + kGramPadding, kGramWidth);
    const RowVector weights = noise(1, kGramWidth, 1);
    Matrix sums = Matrix::Ones(n + kGramPadding, n + kGramPadding);
    kernels().add_weighted_gram(rows.data(), n, weights.data(), tile(sums));
    const Matrix expected = (rows * weights.asDiagonal()).lazyProduct(rows.transpose()).array() + 1;
    EXPECT_LT(error_of(sums.topLeftCorner(n, n).triangularView<Eigen::Lower>(),
                       expected.topLeftCorner(n, n).triangularView<Eigen::Lower>()),
              1e-13);
  }
}

TEST_P(EachSet, InnerProductsEqualAPlainProduct) {
  for (Index n_few = 1; n_few <= 7; ++n_few) {
    const Matrix few = noise(n_few, 15 + n_few);
    const Matrix many = noise(9 + n_few, few.cols(), 1);
    Matrix sums = Matrix::Zero(n_few, many.rows());
    kernels().add_inner_products(tile(few), tile(many), tile(sums));
    EXPECT_LT(error_of(sums, few.lazyProduct(many.transpose())), 1e-14);
  }
}

TEST_P(EachSet, TheExponentialIsRightToRounding) {
  const Vector arguments = Vector::LinSpaced(10'001, -699, 699);
  Vector values = arguments;
  kernels().exponentiate(values.data(), values.size());
  for (Index k = 0; k < values.size(); ++k) {
    ASSERT_NEAR(values(k) / std::exp(arguments(k)), 1, 1e-15);
  }
}

}  // namespace
}  // namespace foldwise
