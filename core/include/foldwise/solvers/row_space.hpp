#pragma once

#include <functional>

#include "foldwise/linalg/factorizations.hpp"
#include "foldwise/linalg/matrix.hpp"
#include "foldwise/runtime/lazy.hpp"

namespace foldwise {

/// Centred training rows Z (n × p) and some test rows, as a penalised linear model sees them.
///
/// In the primal form, coefficients are the weights w. In the dual form they are the a of w = Zᵀa,
/// and only inner products between rows are kept. Solvers written with the operations below serve
/// both: ridge regression, for one, is (moments + αI)⁻¹·pull(y).
class RowSpace {
 public:
  enum class Form : std::uint8_t { primal, dual };

  /// A quicker way to ZᵀZ than from the rows, which may fail.
  using Shortcut = std::function<std::optional<Matrix>()>;

  /// `rows` has the training rows first. Its columns are features in the primal form, and inner
  /// products with the training rows in the dual form.
  RowSpace(Form form, Matrix rows, Index n_train, Shortcut shortcut = {})
      : form_(form), rows_(std::move(rows)), n_train_(n_train), shortcut_(std::move(shortcut)) {}

  [[nodiscard]] bool is_dual() const { return form_ == Form::dual; }
  [[nodiscard]] Index n_train() const { return n_train_; }
  [[nodiscard]] Index n_coefficients() const { return rows_.cols(); }

  /// Times the coefficients, these give the model's outputs.
  [[nodiscard]] MatrixView train() const { return rows_.topRows(n_train_); }
  [[nodiscard]] MatrixView test() const { return rows_.bottomRows(rows_.rows() - n_train_); }

  /// ZᵀZ or ZZᵀ.
  [[nodiscard]] MatrixView moments() const;

  [[nodiscard]] bool has_cheap_moments() const { return is_dual() || shortcut_; }

  /// The coefficients of the weights Zᵀ·values.
  [[nodiscard]] Matrix pull(MatrixView values) const;

  /// ‖z_i‖² for each training row.
  [[nodiscard]] Vector squared_norms() const;

  /// The spectrum of `moments`.
  [[nodiscard]] const Spectrum& spectrum() const;

 private:
  Form form_;
  Matrix rows_;
  Index n_train_;
  Shortcut shortcut_;
  Lazy<Matrix> scatter_;
  Lazy<Spectrum> spectrum_;
};

/// Outputs are RowSpace::train or RowSpace::test times the coefficients, plus the intercepts.
struct LinearSolution {
  Matrix coefficients;
  RowVector intercepts;
};

}  // namespace foldwise
