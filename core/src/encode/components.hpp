#pragma once

#include "foldwise/encode/banded_ridge.hpp"

/// The half of ridge regression that needs no targets, in double precision.
namespace foldwise {

/// Ridge on one training set, for every penalty α. With z = rotationᵀ·input, the weights of the
/// columns [design, nuisance] are back·(g∘z). The gain g is 1/(value + α/size) for the first
/// components, and 1 for the others, which are the nuisance columns made orthonormal.
///
/// The input is [design, nuisance]ᵀ·Y over the training rows, or in the dual form those rows of Y.
struct Components {
  Vector values;  ///< ascending, up to 1
  double size = 1;
  Matrix rotation;
  Matrix back;          ///< in the dual form, if asked for; else it is the rotation
  RowVector penalties;  ///< of each space, for α = 1

  /// For each validation set: the Gram matrix of what the components predict there. In the dual
  /// form also those predictions, which are that set's rotation.
  std::vector<Matrix> overlaps;
  std::vector<Matrix> outputs;

  [[nodiscard]] double condition(double alpha) const {
    return values.size() == 0 ? 1 : 1 / (values(0) + alpha / size);
  }
};

class Decomposer {
 public:
  explicit Decomposer(const RidgeProblem& problem);

  /// `train` and each of `checks` list cells.
  [[nodiscard]] Components decompose(const Indices& train, const RowVector& mix,
                                     const std::vector<Indices>& checks) const;

  /// [design, nuisance] in the given rows.
  template <class Value>
  [[nodiscard]] MatrixOf<Value> load(Rows rows) const {
    MatrixOf<Value> values(std::ssize(rows), n_columns);
    problem_.design.load<Value>(rows, values);
    for (Index i = 0; i < values.rows(); ++i) {
      values.row(i).tail(problem_.nuisance.cols()) = problem_.nuisance.row(rows[i]).cast<Value>();
    }
    return values;
  }

  const Index n_columns;  ///< with the nuisance
  const Index n_rows;     ///< of the largest training set
  const bool is_dual;

 private:
  struct Residuals;

  [[nodiscard]] Matrix gram(const Indices& cells) const;
  void choose_factors(Residuals& fit, const RowVector& squares, const RowVector& left, Index count,
                      const RowVector& mix) const;
  [[nodiscard]] Components primal(const Indices& train, const RowVector& mix,
                                  const std::vector<Indices>& checks) const;
  [[nodiscard]] Components dual(const Indices& train, const RowVector& mix,
                                const std::vector<Indices>& checks) const;

  const RidgeProblem& problem_;
  std::vector<Matrix> grams_;  ///< of each cell, if they fit
};

}  // namespace foldwise
