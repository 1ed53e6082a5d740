#pragma once

#include <array>
#include <memory>

#include "foldwise/solvers/ridge.hpp"

namespace foldwise {

/// Minimises Σ_i weight_i · (−log P(label_i | z_i)) + penalty/2 · ‖W‖² with free intercepts: a
/// sigmoid of one output for two classes, else a softmax of one output per class.
///
/// The method is L-BFGS. Its first guess at the Hessian is c·ZᵀZ + penalty·I, with c near the rows'
/// mean curvature. That needs no labels, so all calls to `solve` share its factorisations.
class LogisticSolver {
 public:
  LogisticSolver(const RowSpace& space, double penalty) : space_(&space), penalty_(penalty) {}

  [[nodiscard]] LinearSolution solve(const Indices& labels, Index n_classes,
                                     const Array& weights) const;

 private:
  [[nodiscard]] Matrix precondition(const Matrix& gradient, double curvature) const;

  const RowSpace* space_;
  double penalty_;
  std::array<Lazy<std::unique_ptr<RidgeSystem>>, 12> ladder_;
};

/// Class probabilities (n × classes) from one output for two classes, or from one per class.
Matrix class_probabilities(MatrixView outputs);

}  // namespace foldwise
