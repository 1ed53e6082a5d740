#include "interactions.hpp"

#include <algorithm>

#include "foldwise/linalg/products.hpp"
#include "foldwise/runtime/parallel.hpp"
#include "foldwise/solvers/basis.hpp"
#include "predictors.hpp"

namespace foldwise {
namespace {

constexpr Index kMostFactors = 40;
constexpr double kTimesTheMedian = 4;

struct Candidate {
  double explained;
  Index first;
  Index second;
};

}  // namespace

Matrix product_in_features(const Study& study, const FeatureSample& features) {
  const ModeledUnits rows = model_rows(study);
  const Matrix linear = standardized(rows.linear);
  const Index n = linear.rows();
  if (linear.cols() < 3) {
    return {};
  }
  Matrix basis = extend_basis(constant_basis(n, n), linear, n);
  basis = extend_basis(basis, study.target_columns(), n);
  if (!study.has_one_target_per_group()) {
    basis = extend_basis(basis, one_hot(rows.strata, std::ranges::max(rows.strata) + 1), n);
  }
  if (2 * (basis.cols() + rows.curvature.cols()) < n) {
    basis = extend_basis(basis, rows.curvature, n);
  }
  const Matrix left = standardized(residuals(basis, features(), n));

  std::vector<Candidate> candidates;
  for (Index a = 1; a < std::min(linear.cols(), kMostFactors); ++a) {
    checkpoint();
    const Matrix products = residuals(basis, linear.col(a).asDiagonal() * linear.leftCols(a), n);
    const RowVector sizes = column_dots(products, products);
    const Matrix sums = cross_product(products, left);
    for (Index b = 0; b < a; ++b) {
      if (sizes(b) > 1e-9 * real(n)) {  // Two levels of one category leave nothing.
        candidates.push_back({sums.row(b).squaredNorm() / sizes(b), a, b});
      }
    }
  }
  if (candidates.size() < 3) {
    return {};
  }
  std::ranges::stable_sort(candidates, std::greater(), &Candidate::explained);
  const Candidate& best = candidates[0];
  if (!(best.explained > kTimesTheMedian * candidates[candidates.size() / 2].explained)) {
    return {};
  }
  return linear.col(best.first).cwiseProduct(linear.col(best.second));
}

}  // namespace foldwise
