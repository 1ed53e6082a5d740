#pragma once

#include "foldwise/linalg/matrix.hpp"

namespace foldwise {

/// The targets of some rows under a batch of relabellings.
///
/// Relabellings vary fastest, here and in a model's outputs: target or output k of relabelling b is
/// in column k · n_relabelings + b.
struct Targets {
  Matrix values;  ///< class codes or numbers
  Index n_relabelings = 1;
  Index n_classes = 0;  ///< 0 in regression

  [[nodiscard]] Index n_rows() const { return values.rows(); }

  /// How many values a model gives for one row and relabelling: one per target or class. Two
  /// classes have a single one, which is positive for class 1.
  [[nodiscard]] Index n_outputs() const {
    if (n_classes == 0) {
      return values.cols() / n_relabelings;
    }
    return n_classes == 2 ? 1 : n_classes;
  }

  /// The class codes under one relabelling.
  [[nodiscard]] Indices labels(Index relabeling = 0) const;

  /// rows × (classes · relabellings): 1 where the row has the class.
  [[nodiscard]] Matrix indicators() const;

  /// classes × relabellings
  [[nodiscard]] Matrix class_counts() const;

  /// n / (classes · rows of its class) for each row, so that every class weighs the same.
  [[nodiscard]] Array balanced_weights(Index relabeling = 0) const;

  [[nodiscard]] Targets rows(const Indices& rows) const;
  [[nodiscard]] Targets relabelings(const Indices& relabelings) const;
};

/// Writes the outputs of the chosen relabellings into those of a batch of `n_relabelings`.
void set_relabelings(Matrix& batch, const Indices& chosen, Index n_relabelings,
                     const Matrix& outputs);

}  // namespace foldwise
