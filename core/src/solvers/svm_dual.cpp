#include <algorithm>
#include <cmath>

#include "foldwise/linalg/factorizations.hpp"
#include "foldwise/linalg/kernels.hpp"
#include "foldwise/linalg/products.hpp"
#include "foldwise/runtime/parallel.hpp"
#include "foldwise/solvers/svm.hpp"

namespace foldwise {
namespace {

constexpr double kMarginTolerance = 1e-4;

/// Rows strictly inside their bounds lie on the margin, where the gradient is the intercept.
/// Without any, the middle of the feasible range serves.
double intercept(const Array& gradient, const Array& cannot_rise, const Array& cannot_fall) {
  const auto inside = cannot_rise + cannot_fall == 0;
  if (inside.any()) {
    return inside.select(gradient, 0).sum() / real(inside.count());
  }
  const double middle =
      ((gradient - cannot_rise).maxCoeff() + (gradient + cannot_fall).minCoeff()) / 2;
  return std::isfinite(middle) ? middle : gradient.mean();
}

}  // namespace

std::optional<SvmSolution> solve_svm_dual(const KernelRow& kernel_row, const Vector& diagonal,
                                          const Array& costs) {
  const Index n = costs.size();
  const Array upper = costs.max(0.0);
  const Array lower = costs.min(0.0);
  Vector a = Vector::Zero(n);
  Array gradient = costs.sign();
  Array cannot_rise(n);
  Array cannot_fall(n);
  const auto mark = [&](Index i) {
    cannot_rise(i) = a(i) < upper(i) ? 0 : kInfinity;
    cannot_fall(i) = a(i) > lower(i) ? 0 : kInfinity;
  };
  for (Index i = 0; i < n; ++i) {
    mark(i);
  }
  const SvmState state{n, gradient.data(), diagonal.data(), cannot_rise.data(), cannot_fall.data()};
  const Kernels& simd = kernels();

  const Index most_steps = std::max<Index>(10'000, n * n);
  Index i = simd.svm_step(state, diagonal.data(), diagonal.data(), 0);
  for (Index steps = 1; i >= 0; ++steps) {
    const double* rising = kernel_row(i);
    const auto [j, lowest] = simd.svm_partner(state, i, rising);
    if (j < 0 || gradient(i) - lowest < kMarginTolerance) {
      break;
    }
    const double curvature = std::max(diagonal(i) + diagonal(j) - 2 * rising[j], 1e-300);
    const double room_up = upper(i) - a(i);
    const double room_down = a(j) - lower(j);
    const double step = std::min({(gradient(i) - gradient(j)) / curvature, room_up, room_down});
    a(i) = step == room_up ? upper(i) : a(i) + step;
    a(j) = step == room_down ? lower(j) : a(j) - step;
    mark(i);
    mark(j);
    i = simd.svm_step(state, rising, kernel_row(j), step);
    if (steps % 256 == 0) {
      checkpoint();
    }
    if (steps == most_steps) {
      return std::nullopt;
    }
  }
  return SvmSolution{.coefficients = a, .intercept = intercept(gradient, cannot_rise, cannot_fall)};
}

SvmSolution solve_svm_kernel(MatrixView kernel, const Array& costs) {
  if (auto solution =
          solve_svm_dual([&](Index i) { return kernel.row(i).data(); }, kernel.diagonal(), costs)) {
    return *solution;
  }
  const auto [values, vectors] = positive_spectrum(kernel);
  const Vector roots = values.cwiseSqrt();
  SvmSolution solution = solve_svm_primal(vectors * roots.asDiagonal(), costs);
  solution.coefficients =
      product(vectors, Matrix(solution.coefficients.cwiseQuotient(roots))).col(0);
  return solution;
}

}  // namespace foldwise
