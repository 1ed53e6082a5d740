#pragma once

#include "space_kernels.hpp"

/// The half of ridge regression that needs no targets, in double precision.
namespace foldwise {

/// Ridge on one training set, for every penalty α. With z = rotationᵀ·input, the solution is
/// rotation·(g∘z). The gain g is 1/(value + α/size) for the first components, and 1 for the others,
/// which are the nuisance columns made orthonormal.
///
/// The input is [design, nuisance]ᵀ·Y over the training rows, and the solution has the weights of
/// those columns. In the dual form the input is those rows of Y: see `Residuals::from_dual`.
struct Components {
  Vector values;  ///< ascending, up to 1
  double size = 1;
  Matrix rotation;
  Residuals fit;

  /// For each test set: in tuning, the Gram matrix of what the components predict there; in the
  /// dual form, those predictions, which are that set's rotation.
  std::vector<Matrix> overlaps;
  std::vector<Matrix> outputs;

  [[nodiscard]] double condition(double alpha) const {
    return values.size() == 0 ? 1 : 1 / (values(0) + alpha / size);
  }
};

/// The primal form of one training set. For a few targets, a factorisation for each penalty costs
/// less than `Components`.
struct NormalEquations {
  Residuals fit;
  Matrix gram;  ///< of the residuals

  /// The weights of [design, nuisance], from the input of `Components`.
  [[nodiscard]] Matrix solve(double alpha, const Matrix& input, bool with_nuisance) const;
};

class Decomposer {
 public:
  explicit Decomposer(const RidgeProblem& problem);

  [[nodiscard]] Components decompose(const RidgeJob& job) const;
  [[nodiscard]] NormalEquations equations(const RidgeJob& job) const;

  /// Of [design, nuisance].
  [[nodiscard]] Matrix gram(const Indices& cells) const;

  const Index n_columns;  ///< with the nuisance
  const Index n_rows;     ///< of the largest training set
  const bool is_dual;

 private:
  [[nodiscard]] Components primal(const RidgeJob& job) const;
  [[nodiscard]] Components dual(const RidgeJob& job, const SpaceKernels& shared) const;

  const RidgeProblem& problem_;
  std::vector<Matrix> grams_;  ///< of each cell, if they fit
  std::optional<KernelMaker> kernels_;
};

}  // namespace foldwise
