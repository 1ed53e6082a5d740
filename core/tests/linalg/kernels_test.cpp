#include <cmath>

#include "fixtures.hpp"
#include "foldwise/linalg/instruction_sets.hpp"
#include "foldwise/linalg/panels.hpp"
#include "foldwise/linalg/products.hpp"
#include "foldwise/linalg/rough.hpp"
#include "foldwise/linalg/stacks.hpp"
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
    const Matrix rows = noise(n, n == 1 ? kGramWidth : 2 * n);
    const RowVector weights = noise(1, rows.cols(), 1);
    Panels panels(n, kGramWidth);
    panels.pack(rows);
    Matrix sums;
    panels.add_gram(sums, weights.data());
    panels.add_gram(sums, weights.data());
    const Matrix expected = 2 * (rows * weights.asDiagonal()).lazyProduct(rows.transpose());
    EXPECT_LT(error_of(sums.topLeftCorner(n, n).triangularView<Eigen::Lower>(),
                       expected.triangularView<Eigen::Lower>()),
              1e-13);
  }
}

TEST_P(EachSet, ARoughProductHasSixDigitsInAnyUnit) {
  for (Index n_few = 1; n_few <= 11; ++n_few) {
    const Matrix many = 1e-50 * noise(7 + n_few, 9 * n_few);
    const Matrix few = 1e50 * noise(n_few, many.rows(), 1);
    const Matrix expected = few.lazyProduct(many);
    EXPECT_LT(error_of(RoughMatrix(many, false).after(few), expected), 1e-6);
    EXPECT_LT(error_of(RoughMatrix(many.transpose(), true).after(few), expected), 1e-6);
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

TEST_P(EachSet, SmallProductsEqualPlainOnesAtEverySize) {
  for (Index size = 1; size <= 9; ++size) {
    for (Index width = 1; width <= 42; ++width) {
      const Matrix full = noise(size, size);
      const Matrix lower = full.triangularView<Eigen::Lower>();
      const Matrix right = noise(size, width, 1);
      Matrix out(size, width);
      for (const Matrix* left : {&full, &lower}) {
        kernels().multiply_small(tile(*left), tile(right), left == &lower, tile(out));
        EXPECT_LT(error_of(out, left->lazyProduct(right)), 1e-14);
      }
    }
  }
}

TEST_P(EachSet, TheChannelScatterIsThatOfAllEpochsSideBySide) {
  for (Index n_channels = 1; n_channels <= 7; ++n_channels) {
    for (const Index n_times : {1, 3, 8, 13, 150}) {
      const Matrix epochs = noise(5, n_channels * n_times);
      Matrix joined;
      for (Index i = 0; i < epochs.rows(); ++i) {
        joined = side_by_side(joined, Eigen::Map<const Matrix>(&epochs(i, 0), n_channels, n_times));
      }
      Matrix sums = Matrix::Zero(n_channels, n_channels);
      kernels().add_channel_scatter(tile(epochs), tile(sums));
      mirror_lower(sums);
      EXPECT_LT(error_of(sums, row_products(joined, joined)), 1e-14);
    }
  }
}

TEST_P(EachSet, LogSharesEqualThePlainFormula) {
  for (const Index n_rows : {1, 2, 40}) {
    Matrix logs = 2 * noise(n_rows, kPointGroup);
    const Matrix expected =
        logs.row(0).array() - column_sums(Matrix(logs.array().exp())).array().log();
    Matrix shares(1, kPointGroup);
    kernels().log_share(tile(logs), 0, shares.data());
    EXPECT_LT((shares - expected).cwiseAbs().maxCoeff(), 1e-14);
  }
}

TEST_P(EachSet, AWeightedScatterEqualsAPlainProductAtEverySize) {
  const Array weights = noise(300, 1, 1).array().square();
  for (const Index size : {1, 2, 3, 4, 7, 12, 13, 26, 81, 321}) {
    const Matrix rows = noise(300, size);
    Matrix sums = Matrix::Ones(size, size);
    add_scatter(sums, rows, weights);
    const Matrix expected =
        rows.transpose().lazyProduct(weights.matrix().asDiagonal() * rows).array() + 1;
    EXPECT_LT(
        error_of(sums.triangularView<Eigen::Lower>(), expected.triangularView<Eigen::Lower>()),
        1e-13);
  }
}

TEST_P(EachSet, AStackOfSystemsIsSolvedLaneByLane) {
  for (Index size = 1; size <= 11; ++size) {
    const Matrix rows = noise(120, size * n_lanes());
    const Matrix right = noise(size, (1 + size % 5) * n_lanes(), 1);
    const Pack scales = Pack::LinSpaced(n_lanes(), 1, 2);
    const RowVector diagonal = noise(1, rows.cols(), 2).cwiseAbs();
    const Matrix solution =
        StackCholesky(stack_cross_product(rows, rows), scales, 3 * scales, diagonal).solve(right);
    for (Index lane = 0; lane < n_lanes(); ++lane) {
      const Matrix own = lane_of(rows, lane);
      Matrix system = own.transpose().lazyProduct(own);
      system.diagonal() += 3 * lane_of(diagonal, lane).row(0);
      EXPECT_LT(error_of(scales(lane) * system.lazyProduct(lane_of(solution, lane)),
                         lane_of(right, lane)),
                1e-13);
    }
  }
}

TEST_P(EachSet, WinsAreExactWhereSinglePrecisionWouldTie) {
  for (const double spread : {1.0, 1e-10, 0.0}) {
    const Matrix high = (spread * noise(7, n_lanes())).array() + 1;
    const Matrix low = (spread * noise(9, n_lanes(), 1)).array() + 1;
    RowVector wins(n_lanes());
    kernels().count_wins(high.data(), high.rows(), low.data(), low.rows(), wins.data());
    for (Index lane = 0; lane < n_lanes(); ++lane) {
      double expected = 0;
      for (const double own : high.col(lane)) {
        expected +=
            real((own > low.col(lane).array()).count() + (own >= low.col(lane).array()).count()) /
            2;
      }
      EXPECT_EQ(wins(lane), expected);
    }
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
