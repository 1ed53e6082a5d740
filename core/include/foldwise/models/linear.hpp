#pragma once

#include <functional>

#include "foldwise/crossval/model.hpp"
#include "foldwise/solvers/row_space.hpp"

namespace foldwise {

/// What linear models share: the dual form for more features than training rows and the primal form
/// otherwise, predictions, weights and patterns. A model adds `solve`.
class PreparedLinear : public PreparedModel {
 public:
  explicit PreparedLinear(const FoldFeatures& features);

  [[nodiscard]] std::vector<Matrix> predict(const Targets& train,
                                            const Indices& settings) const override;
  [[nodiscard]] FittedModel fit(const Targets& train, Index setting) const override;
  [[nodiscard]] Matrix weights(const Targets& train, Index setting) const override;

 protected:
  /// The coefficients for a batch, laid out as `Targets` describes.
  [[nodiscard]] virtual LinearSolution solve(const Targets& train, Index setting) const = 0;

  [[nodiscard]] const RowSpace& space() const { return space_; }

  /// The number of features that vary in the training rows.
  [[nodiscard]] Index n_varying() const { return n_varying_; }

 private:
  struct Rows;
  PreparedLinear(const FoldFeatures& features, Rows rows);

  const FoldFeatures& features_;
  RowSpace space_;
  Index n_varying_;
};

/// A batch's solution from a solver of single relabellings.
LinearSolution solve_each(Index n_relabelings, const std::function<LinearSolution(Index)>& solve);

/// rows·coefficients + intercepts
Matrix outputs_of(const LinearSolution& solution, MatrixView rows);

/// The fit in the input's units, from weights (features × outputs) or dual coefficients on the
/// preprocessed features, and the centred outputs that they give for the training rows.
/// Without those there are no patterns.
LinearFit to_input_units(const FoldFeatures& features, const LinearSolution& solution, bool dual,
                         const Matrix& train_outputs);

}  // namespace foldwise
