#include "foldwise/posthoc/validation.hpp"

#include <Eigen/Cholesky>
#include <array>

#include "fixtures.hpp"
#include "foldwise/linalg/products.hpp"

namespace foldwise {
namespace {

constexpr Index kTimes = 5;
constexpr Index kFeatures = 3 * kTimes;
constexpr std::array<Index, 2> kRowCounts{10, 40};
constexpr std::array kKinds{CovarianceKind::l2, CovarianceKind::shrinkage,
                            CovarianceKind::kronecker, CovarianceKind::separable};

Recipe free_recipe(CovarianceKind kind, Index n_outputs = 1) {
  const bool two = kind == CovarianceKind::kronecker || kind == CovarianceKind::separable;
  const Matrix factors = noise(1, kFeatures, 4).cwiseAbs();
  return {.n_features = kFeatures,
          .times = Vector::LinSpaced(kTimes, 0, 4),
          .covariance = {kind, std::vector<Interval>(two ? 2 : 1), {}, {}},
          .patterns = {{PatternKind::window, std::vector<Interval>(2), {}, {}},
                       {PatternKind::blend, {{}}, noise(n_outputs, kFeatures, 3), {}},
                       {PatternKind::factors, {}, factors, {}}},
          .normalizer = {}};
}

Vector some_setting(const Recipe& recipe) {
  const Eigen::Matrix<double, 5, 1> all(0.6, 0.3, 1.7, 1.2, 0.25);
  return all.tail(3 + std::ssize(recipe.covariance.parameters));
}

Matrix centered(Matrix values) {
  center_columns(values);
  return values;
}

Workbench bench_of(const Recipe& recipe, Matrix rows, Index n_train) {
  return {recipe, std::move(rows), n_train, index_range(kFeatures), RowVector::Ones(kFeatures)};
}

RowSpace smaller_form(const Matrix& rows) {
  const bool wide = rows.rows() < rows.cols();
  return {wide ? RowSpace::Form::dual : RowSpace::Form::primal, wide ? gram_of(rows) : rows,
          rows.rows()};
}

double gradient_error(const Validation& validation, const Vector& setting) {
  constexpr double kStep = 1e-5;
  const auto score = [&](const Vector& at) {
    return validation.judge(validation.outputs({at})[0]).score;
  };
  Vector differences(setting.size());
  for (Index k = 0; k < setting.size(); ++k) {
    const Vector step = kStep * Vector::Unit(setting.size(), k);
    differences(k) = (score(setting + step) - score(setting - step)) / (2 * kStep);
  }
  return error_of(validation.differentiate(setting).gradient, differences);
}

/// Row i's output from a dense refit to the others, which are shrunk toward the target of all rows.
double refit_without(Index i, const Workbench& bench, const Matrix& target, double penalty,
                     const Vector& setting) {
  const Matrix all = bench.space().train();
  Indices others = index_range(all.rows());
  std::erase(others, i);
  Matrix rows = take_rows(all, others);
  const RowVector means = center_columns(rows);
  const Matrix own = scatter(rows);
  const Matrix ridge = own + std::max(penalty, 1e-9) * Matrix::Identity(kFeatures, kFeatures);
  const Matrix weights = ridge.ldlt().solve(cross_product(rows, take_rows(target, others)));
  const Parts parts = decompose(rows, product(rows, weights))[0];
  const Matrix covariance = bench.covariance().dense(setting) +
                            bench.precision(setting)->form().share * (own - scatter(all));
  const Matrix pattern = bench.modified_pattern(parts, setting).transpose();
  const Matrix filters = covariance.ldlt().solve(pattern);
  return product(all.row(i) - means, filters)(0, 0) * parts.normalizer(0, 0);
}

TEST(PostHocValidation, LeavingOneOutInClosedFormEqualsRefits) {
  for (const Index n : kRowCounts) {
    for (const CovarianceKind kind : kKinds) {
      const Recipe recipe = free_recipe(kind);
      const Matrix rows = centered(noise(n, kFeatures));
      const Matrix target = centered(noise(n, 1, 1));
      const Workbench bench = bench_of(recipe, rows, n);
      const Vector setting = some_setting(recipe);
      for (const double penalty : {0.0, 4.0}) {
        Matrix expected(n, 1);
        for (Index i = 0; i < n; ++i) {
          expected(i, 0) = refit_without(i, bench, target, penalty, setting);
        }
        const auto validation = leave_one_out(bench, smaller_form(rows), target, penalty);
        EXPECT_LT(error_of(validation->outputs({setting})[0], expected), 1e-8);
      }
    }
  }
}

TEST(PostHocValidation, GradientsOfLeavingOneOutEqualFiniteDifferences) {
  for (const Index n : kRowCounts) {
    for (const CovarianceKind kind : kKinds) {
      const Recipe recipe = free_recipe(kind);
      const Matrix rows = centered(noise(n, kFeatures));
      const Workbench bench = bench_of(recipe, rows, n);
      const auto validation = leave_one_out(bench, smaller_form(rows), centered(noise(n, 1, 1)), 2);
      EXPECT_LT(gradient_error(*validation, some_setting(recipe)), 1e-7);
    }
  }
}

TEST(PostHocValidation, GradientsOfInnerFoldsWithSeveralOutputsEqualFiniteDifferences) {
  for (const Index n : kRowCounts) {
    for (const CovarianceKind kind : kKinds) {
      const Recipe recipe = free_recipe(kind, 2);
      const Workbench first = bench_of(recipe, noise(n + 6, kFeatures), n);
      const Workbench second = bench_of(recipe, noise(n + 4, kFeatures, 1), n);
      std::vector<HeldOutFold> folds;
      for (const Workbench* bench : {&first, &second}) {
        const RowSpace& space = bench->space();
        folds.push_back(
            {bench, decompose(space.train(), noise(n, 2, 7))[0], noise(space.test().rows(), 2, 8)});
      }
      EXPECT_LT(gradient_error(*hold_out(std::move(folds)), some_setting(recipe)), 1e-7);
    }
  }
}

}  // namespace
}  // namespace foldwise
