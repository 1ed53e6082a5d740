#include "fixtures.hpp"
#include "foldwise/linalg/products.hpp"
#include "foldwise/solvers/basis.hpp"
#include "foldwise/solvers/logistic.hpp"
#include "foldwise/solvers/svm.hpp"

namespace foldwise {
namespace {

Matrix centered_noise(Index n_rows, Index n_columns) {
  Matrix rows = noise(n_rows, n_columns);
  center_columns(rows);
  return rows;
}

TEST(Ridge, TheClosedFormEqualsLeavingEachRowOut) {
  for (const Index p : {4, 30}) {
    const Matrix rows = centered_noise(12, p);
    Matrix target = noise(12, 1, 1);
    center_columns(target);
    double expected = 0;
    for (Index out = 0; out < 12; ++out) {
      Indices others = index_range(12);
      std::erase(others, out);
      Matrix x = take_rows(rows, others);
      Matrix y = take_rows(target, others);
      const RowVector x_mean = center_columns(x);
      const double y_mean = center_columns(y)(0);
      const Matrix weights = Cholesky(scatter(x), 1, 2).solve(cross_product(x, y));
      expected +=
          std::pow(target(out, 0) - y_mean - (rows.row(out) - x_mean).dot(weights.col(0)), 2);
    }
    const RowSpace space(p > 12 ? RowSpace::Form::dual : RowSpace::Form::primal,
                         p > 12 ? row_products(rows, rows) : rows, 12);
    const RidgePath path(space);
    EXPECT_NEAR(path.leave_one_out_error(target, path.rotate(target), 2)(0), expected, 1e-10);
  }
}

TEST(Logistic, TheGradientVanishesInBothForms) {
  const Matrix rows = 10 * centered_noise(40, 25);
  for (const Index n_classes : {2, 4}) {
    const Indices labels = class_study(40, n_classes).labels();
    for (const bool dual : {false, true}) {
      const RowSpace space(dual ? RowSpace::Form::dual : RowSpace::Form::primal,
                           dual ? row_products(rows, rows) : rows, 40);
      const auto [coefficients, intercepts] =
          LogisticSolver(space, 0.1).solve(labels, n_classes, Array::Ones(40));
      const Matrix weights = dual ? cross_product(rows, coefficients) : coefficients;
      const Matrix errors = one_hot(labels, n_classes) -
                            class_probabilities(product(rows, weights).rowwise() + intercepts);
      EXPECT_LT(error_of(cross_product(rows, errors.rightCols(weights.cols())), 0.1 * weights),
                1e-4);
      EXPECT_LT(column_sums(errors).norm(), 1e-5);
    }
  }
}

TEST(Svm, TheDualAndInteriorPointMethodsAgree) {
  const Matrix rows = centered_noise(80, 6);
  const Array costs = 2 * (rows.col(0) + noise(80, 1, 1).col(0)).array().sign() + 0.5;
  const Matrix gram = row_products(rows, rows);
  const SvmSolution dual = solve_svm_kernel(gram, costs);
  const SvmSolution primal = solve_svm_primal(rows, costs);
  EXPECT_LT(error_of(primal.coefficients, cross_product(rows, Matrix(dual.coefficients))), 1e-3);
  EXPECT_NEAR(primal.intercept, dual.intercept, 1e-3);
}

TEST(Svm, TheRowsNearTheMarginGiveTheOptimumOfAll) {
  const Matrix rows = centered_noise(3000, 7);
  for (const double effect : {0.0, 1.0, 100.0}) {
    for (const double cost : {1e-4, 1.0, 100.0}) {
      const Array costs =
          cost * ((effect * rows.col(0) + noise(3000, 1, 1).col(0)).array().sign() + 0.3);
      const SvmSolution all = solve_svm_interior(rows, costs);
      const SvmSolution near = solve_svm_primal(rows, costs);
      EXPECT_LT((near.coefficients - all.coefficients).norm(), 1e-3) << effect << ' ' << cost;
      EXPECT_NEAR(near.intercept, all.intercept, 1e-3) << effect << ' ' << cost;
    }
  }
}

TEST(Cholesky, SolvesOneAFewAndManyRightSides) {
  const Matrix square = scatter(noise(200, 130));
  const Cholesky factor(square);
  for (const Index count : {1, 3, 10, 11}) {
    const Matrix expected = noise(130, count, 1);
    EXPECT_LT(error_of(factor.solve(square.lazyProduct(expected)), expected), 1e-11);
  }
}

TEST(Basis, NormalScoresGiveTiesTheirMeanRank) {
  const Vector scores = normal_scores(Eigen::Vector4d(5, 1, 5, 9));
  EXPECT_LT(error_of(scores, Eigen::Vector4d(0, -1.150349380376, 0, 1.150349380376)), 1e-10);
}

}  // namespace
}  // namespace foldwise
