#pragma once

#include <array>
#include <memory>

#include "foldwise/linalg/rough.hpp"
#include "foldwise/solvers/ridge.hpp"

namespace foldwise {

/// Minimises Σ_i weight_i · (−log P(label_i | z_i)) + penalty/2 · ‖W‖² with free intercepts: a
/// sigmoid of one output for two classes, else a softmax of one output per class.
///
/// The method is L-BFGS. Its first guess at the Hessian is c·ZᵀZ + penalty·I, with c near the rows'
/// mean curvature. That needs no labels, so all calls to `solve` share its factorisations. Where
/// they are dear and few calls share them, a multiple of the identity is tried first.
///
/// With many classes, the products that give each step's changes are in single precision. The
/// outputs and gradient are made exact again on the way, and the last steps are all exact.
class LogisticSolver {
 public:
  LogisticSolver(const RowSpace& space, double penalty) : space_(&space), penalty_(penalty) {}

  /// `n_alike` is the number of calls that this is one of.
  [[nodiscard]] LinearSolution solve(const Indices& labels, Index n_classes, const Array& weights,
                                     Index n_alike = 1) const;

 private:
  class Loss;
  class Search;

  const RowSpace* space_;
  double penalty_;
  Lazy<double> mean_square_;
  Lazy<RoughMatrix> rough_rows_;
  Lazy<RoughMatrix> rough_columns_;
  std::array<Lazy<std::unique_ptr<RidgeSystem>>, 12> ladder_;
};

/// Class probabilities (n × classes) from one output for two classes, or from one per class.
Matrix class_probabilities(MatrixView outputs);

}  // namespace foldwise
