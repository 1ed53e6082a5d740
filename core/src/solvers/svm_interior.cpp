#include <algorithm>
#include <cmath>

#include "foldwise/linalg/factorizations.hpp"
#include "foldwise/linalg/products.hpp"
#include "foldwise/linalg/tiles.hpp"
#include "foldwise/solvers/basis.hpp"
#include "foldwise/solvers/svm.hpp"

// With A = diag(signs)·[Z, 1] and v = (w, b), the optimum satisfies
//   (w, 0) = Aᵀ·alpha,   A·v + loss − 1 = excess,   alpha + mu = cost,
//   alpha·excess = mu·loss = 0,   alpha, mu, excess, loss ≥ 0.
// Newton's equations reduce to (diag(1, ..., 1, 0) + Aᵀ·diag(theta)·A)·Δv = .... The margins are
// A·v, and mu is kept although it is cost − alpha, for its digits near zero.
namespace foldwise {
namespace {

constexpr int kMostIterations = 100;
/// The duality gap, as a share of the objective.
constexpr double kGapTolerance = 1e-9;

Matrix normal_matrix(const Matrix& a, const Array& theta) {
  Matrix normal = Matrix::Identity(a.cols(), a.cols());
  normal.bottomRightCorner(1, 1).setZero();
  add_scatter(normal, a, theta);
  // Collinear features would otherwise lose the identity to rounding near the optimum.
  normal.diagonal() *= 1 + 1e-14;
  return normal;
}

Matrix starting_state(const Array& costs) {
  using namespace interior;
  const Index n = costs.size();
  const Index width = kernels().n_lanes;
  // An odd number of packs keeps the rows from competing for a few sets of the cache.
  Matrix state = Matrix::Ones(kRows, (divide_up(n, 2 * width) * 2 + 1) * width);
  state.middleRows(kMargin, kMu - kMargin).setZero();
  state.row(kAlpha).head(n) = state.row(kMu).head(n) = costs.abs() / 2;
  state.row(kLoss).setConstant(2);
  state.row(kIsRow).tail(state.cols() - n).setZero();
  return state;
}

}  // namespace

// At each crossing, the loss's slope rises by that row's cost. Where the loss is flat at its least,
// the middle of that range serves.
double best_svm_intercept(const Vector& crossings, const Array& costs) {
  const Indices order = ascending_order(crossings);
  double slope = -costs.max(0.0).sum();
  const double rounding = -1e-11 * slope;
  Index k = 0;
  while ((slope += std::abs(costs(order[k]))) < -rounding) {
    ++k;
  }
  const bool flat = slope <= rounding && k + 1 < costs.size();
  return (crossings(order[k]) + crossings(order[flat ? k + 1 : k])) / 2;
}

SvmSolution solve_svm_interior(MatrixView rows, const Array& costs) {
  const Index n = rows.rows();
  const Index p = rows.cols();
  Matrix a = allocate(n, p + 1);
  a.leftCols(p) = costs.sign().matrix().asDiagonal() * rows;
  a.col(p) = costs.sign();
  const Kernels& simd = kernels();
  Matrix state = starting_state(costs);
  const auto column = [&](interior::Row row) { return Eigen::Map<Matrix>(&state(row, 0), n, 1); };
  Matrix v = Matrix::Zero(p + 1, 1);
  Matrix change = v;
  double length = 0;

  for (int iteration = 0;; ++iteration) {
    v += length * change;
    const auto [gap, loss] = simd.interior_move(tile(state), length);
    if (iteration == kMostIterations ||
        gap <= kGapTolerance * (v.topRows(p).squaredNorm() / 2 + loss)) {
      break;
    }
    const Cholesky factor(normal_matrix(a, column(interior::kTheta).col(0)));
    if (!factor.succeeded()) {
      break;
    }
    const auto step_to = [&](double aim, double correction) {
      simd.interior_aim(tile(state), aim, correction);
      change = cross_product(a, column(interior::kPull));
      change.topRows(p) -= v.topRows(p);
      change = factor.solve(std::move(change));
      column(interior::kMarginStep) = product(a, change);
      return simd.interior_step(tile(state));
    };
    const InteriorStep probe = step_to(0, 0);
    const double reach = 1 / std::max(probe.steepest, 1.0);
    const double shrunk =
        std::max(1 + reach * (probe.gap_slope + reach * probe.gap_curvature) / gap, 0.0);
    constexpr double kShare = 0.995;  // of the way to the nearest bound
    length = kShare /
             std::max(step_to(shrunk * shrunk * shrunk * gap / real(2 * n), 1).steepest, kShare);
  }
  const Array crossings = costs.sign() * (1 - column(interior::kMargin).col(0).array()) + v(p, 0);
  return {.coefficients = v.col(0).head(p), .intercept = best_svm_intercept(crossings, costs)};
}

}  // namespace foldwise
