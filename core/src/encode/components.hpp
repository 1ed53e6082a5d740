#pragma once

#include <map>
#include <memory>

#include "foldwise/encode/banded_ridge.hpp"
#include "foldwise/runtime/lazy.hpp"

/// The half of ridge regression that needs no targets, in double precision.
namespace foldwise {

/// One decomposition, and the folds that it serves. Sets of rows are lists of cells.
struct Job {
  Index mix = 0;
  Indices train;
  Indices folds;
  /// The rows that each fold holds out. If it does not tune, the job fits its only fold.
  std::vector<Indices> tests;
  bool tunes = true;
  double least_alpha = 0;
};

/// Ridge on one training set, for every penalty α. With z = rotationᵀ·input, the weights of the
/// columns [design, nuisance] are back·(g∘z). The gain g is 1/(value + α/size) for the first
/// components, and 1 for the others, which are the nuisance columns made orthonormal.
///
/// The input is [design, nuisance]ᵀ·Y over the training rows, or in the dual form those rows of Y.
struct Components {
  Vector values;  ///< ascending, up to 1
  double size = 1;
  Matrix rotation;
  Matrix back;          ///< in the dual form, without a test set; in the primal it is the rotation
  RowVector penalties;  ///< of each space, for α = 1

  /// For each test set: in tuning, the Gram matrix of what the components predict there; in the
  /// dual form, those predictions, which are that set's rotation.
  std::vector<Matrix> overlaps;
  std::vector<Matrix> outputs;

  [[nodiscard]] double condition(double alpha) const {
    return values.size() == 0 ? 1 : 1 / (values(0) + alpha / size);
  }
};

/// What ridge sees of a design X: (X − Z·whitening·slopes)·diag(factors).
struct Residuals {
  Matrix whitening;
  Matrix slopes;
  RowVector factors;
  RowVector penalties;

  [[nodiscard]] Matrix to_columns(const Matrix& weights, double scale) const;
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

  [[nodiscard]] Components decompose(const Job& job) const;
  [[nodiscard]] NormalEquations equations(const Job& job) const;

  /// Of [design, nuisance].
  [[nodiscard]] Matrix gram(const Indices& cells) const;

  const Index n_columns;  ///< with the nuisance
  const Index n_rows;     ///< of the largest training set
  const bool is_dual;

 private:
  /// What all mixes of a dual job share. Matrices have the training rows, and then the test sets.
  struct SpaceKernels {
    Residuals fit;
    Matrix basis;                 ///< Z·whitening
    std::vector<Matrix> kernels;  ///< of each space, with a column for each training row
  };

  void choose_factors(Residuals& fit, const RowVector& squares, const RowVector& left,
                      Index count) const;
  [[nodiscard]] Residuals mixed(Residuals fit, Index mix) const;
  [[nodiscard]] SpaceKernels make_kernels(const Job& job) const;
  [[nodiscard]] std::shared_ptr<Lazy<SpaceKernels>> kernel_slot(const Job& job) const;
  [[nodiscard]] Components primal(const Job& job) const;
  [[nodiscard]] Components dual(const Job& job) const;

  const RidgeProblem& problem_;
  std::vector<Matrix> grams_;  ///< of each cell, if they fit
  mutable std::mutex mutex_;
  mutable std::map<std::pair<Indices, std::vector<Indices>>, std::shared_ptr<Lazy<SpaceKernels>>>
      kernels_;
};

}  // namespace foldwise
