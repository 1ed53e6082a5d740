#pragma once

#include "foldwise/encode/banded_ridge.hpp"
#include "foldwise/encode/design_products.hpp"

namespace foldwise {

/// Writes what was fitted for some leveled targets, in the input's units. A missing one gets NaN.
class FitWriter {
 public:
  FitWriter(const RidgeProblem& problem, RidgeFits& fits, const Indices& targets)
      : problem_(problem),
        fits_(fits),
        targets_(targets),
        scales_(take_columns(problem.targets.scales, targets)),
        levels_(take_columns(problem.targets.shifts, targets)) {
    scales_ = (scales_ > 0).select(scales_.inverse(), 0 * levels_);
    levels_ *= problem.predicts_residuals ? 0 : 1;
  }

  /// Predicts the cells of the test set, or if there is none, keeps the weights.
  template <class Value>
  void apply(const std::vector<Indices>& tests, const MatrixOf<Value>& weights) const {
    if (tests.empty()) {
      write_weights(weights);
      return;
    }
    apply_design<Value>(
        problem_.design, problem_.nuisance, problem_.folds.rows_of(tests[0]), weights,
        [&](Rows rows, const MatrixOf<Value>& values) { write_predictions(rows, values); });
  }

  template <class Value>
  void write_predictions(Rows rows, const MatrixOf<Value>& values) const {
    for (Index i = 0; i < values.rows(); ++i) {
      write(fits_.predictions, rows[i],
            [&](Index j) { return values(i, j) * scales_(j) + levels_(j); });
    }
  }

 private:
  template <class Row>
  void write(TargetArray out, Index row, const Row& values) const {
    write_row(out, problem_.targets.view.n_columns, row, targets_, values);
  }

  template <class Value>
  void write_weights(const MatrixOf<Value>& weights) const {
    const LaggedDesign& design = problem_.design;
    const auto row_of = [&](Index i) {
      return weights.row(i).template cast<double>().array() * scales_;
    };
    RowArray intercepts = levels_ + row_of(design.n_columns());
    RowArray row;
    for (Index column = 0; column < design.n_columns(); ++column) {
      const Index feature = column % design.n_features();
      row = row_of(column) * design.scales(feature);
      intercepts -= row * design.shifts(feature);
      write(fits_.weights, column, row);
    }
    write(fits_.intercepts.data(), 0, intercepts);
  }

  const RidgeProblem& problem_;
  RidgeFits& fits_;
  const Indices& targets_;
  RowArray scales_;
  RowArray levels_;
};

}  // namespace foldwise
