#pragma once

#include <functional>
#include <optional>

#include "foldwise/linalg/matrix.hpp"

/// Two solvers of min ½‖w‖² + Σ_i |cost_i| · max(0, 1 − sign(cost_i)·(wᵀz_i + b)), with b free.
/// The sign of a row's cost is its class.
namespace foldwise {

struct SvmSolution {
  Vector coefficients;
  double intercept = 0;
};

/// Returns row i of the kernel matrix. The two rows returned last must stay valid.
using KernelRow = std::function<const double*(Index)>;

/// The a of w = Σ_i a_i·z_i, by sequential minimal optimisation with second-order choice of pairs
/// (Fan, Chen and Lin 2005). Margins are met to within 1e-4. An ill-conditioned problem can take
/// any number of steps, so it gives up after about as much work as the method below would need.
std::optional<SvmSolution> solve_svm_dual(const KernelRow& kernel_row, const Vector& diagonal,
                                          const Array& costs);

/// w itself, by Mehrotra's interior-point method. A step costs O(n·p²), and nothing is n × n.
SvmSolution solve_svm_interior(MatrixView rows, const Array& costs);

/// The same w. With many rows to a feature, that method gets only the rows near the margin.
SvmSolution solve_svm_primal(MatrixView rows, const Array& costs);

/// The best intercept for given weights. Row i is on its margin at the intercept crossings(i).
double best_svm_intercept(const Vector& crossings, const Array& costs);

/// The a of w for a whole kernel matrix: by the dual method or, failing that, by the primal on a
/// square root of the matrix.
SvmSolution solve_svm_kernel(MatrixView kernel, const Array& costs);

}  // namespace foldwise
